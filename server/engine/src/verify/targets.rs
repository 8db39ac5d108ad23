//! Finds the tests that a patch turns green, and repeats them: three times red before, three times green after.

use redgreen_core::words::{brief, count, list};
use redgreen_core::{Check, CheckName, Status, TestId, TestResult};
use redgreen_runners::{Run, RunRequest};

use super::chance::{self, Passed};
use super::split::Split;
use super::{Claim, Side};
use crate::error::EngineError;
use crate::project::Project;
use crate::project::tree::Tree;

/// The repeats of these tests, made before the suite's run had ended.
pub(super) struct Early {
    pub tests: Vec<TestId>,
    pub runs: Vec<Run>,
}

/// Targets that were repeated between the same two trees.
pub(super) struct Set {
    pub targets: Vec<TestId>,
    pub after: Tree,
    /// The runs of the targets alone.
    pub runs_before: Vec<Run>,
    pub runs_after: Vec<Run>,
}

pub(super) struct Evidence {
    pub sets: Vec<Set>,
    pub fails_before: Check,
    pub passes_after: Check,
    /// Why the targets cannot be relied on.
    pub flaky: Option<String>,
    /// Existing tests that are green with the patch's edits to them, and not without.
    pub only_with_edits: Vec<TestId>,
    pub warnings: Vec<String>,
}

impl Evidence {
    pub fn targets(&self) -> Vec<TestId> {
        self.sets.iter().flat_map(|set| set.targets.iter().cloned()).collect()
    }

    pub fn runs_after(&self) -> impl Iterator<Item = &Run> + Clone {
        self.sets.iter().flat_map(|set| &set.runs_after)
    }
}

/// Two more runs on each tree, in pairs that share a seed. The runs of the suite are the first pair of the three.
pub(super) fn repeats(project: &Project, before: &Tree, after: &Tree, tests: &[TestId]) -> Vec<RunRequest> {
    let runs = [(before, 1), (before, 2), (after, 1), (after, 2)];
    runs.into_iter().map(|(tree, seed)| RunRequest { seed, ..project.request(tree, tests) }).collect()
}

/// The same four runs, with the seed of the suite's.
pub(super) fn repeats_unvaried(project: &Project, before: &Tree, after: &Tree, tests: &[TestId]) -> Vec<RunRequest> {
    [before, before, after, after].iter().map(|tree| project.request(tree, tests)).collect()
}

/// `is_lost` says that the patch is rejected anyway, so that nothing is spent on ruling out chance.
pub(super) fn repeat(
    project: &Project,
    claim: &Claim,
    split: &Split,
    (code, whole): (&Side, Option<&Side>),
    early: Option<Early>,
    is_lost: bool,
) -> Result<Evidence, EngineError> {
    let (baseline, last) = (claim.baseline, whole.unwrap_or(code));
    let named = claim.minimal.is_none() && !claim.required.is_empty();
    let is_wanted = |id: &TestId| !named || claim.required.iter().any(|name| name.includes(id) || id.includes(name));
    let red: Vec<&TestId> = baseline.failures().map(|result| &result.id).filter(|id| is_wanted(id)).collect();
    let old: Vec<TestId> = red.iter().filter(|id| code.run.is_green(id)).map(|&id| id.clone()).collect();
    let only_with_edits: Vec<TestId> =
        red.iter().filter(|id| !code.run.is_green(id) && last.run.is_green(id)).map(|&id| id.clone()).collect();

    let uses_hash_order = chance::uses_hash_order(&split.code);
    let mut trial = Trial {
        project,
        is_lost,
        uses_hash_order,
        guards: if uses_hash_order { chance::quick_guards(baseline, &split.code) } else { Vec::new() },
        sets: Vec::new(),
        unsteady_before: Vec::new(),
        unsteady_after: Vec::new(),
        more: Vec::new(),
    };
    let early = early.filter(|early| early.tests == old).map(|early| early.runs);
    trial.add(old, (claim.base, baseline), &code.tree, early)?;
    let mut own_red = Vec::new();
    if let Some(whole) = whole {
        // The patch's own tests are the new ones, and the old ones that it has made stricter.
        let is_new = |id: &TestId| !baseline.results.contains_key(id) && !code.run.results.contains_key(id);
        let is_stricter =
            |id: &TestId| split.tests.get(&id.file()).is_some() && baseline.passed(id) && code.run.passed(id);
        let own: Vec<TestId> = whole
            .run
            .passes()
            .map(|test| test.id.clone())
            .filter(|id| is_wanted(id) && (is_new(id) || is_stricter(id)))
            .collect();
        own_red = whole.run.failures().filter(|test| is_new(&test.id)).collect();
        if !own.is_empty() {
            let before = claim.base.with(&split.tests);
            let first = project.run(&project.request(&before, &own))?;
            let fails = |id: &TestId| if is_new(id) { first.cause(id).is_some() } else { first.failure(id).is_some() };
            trial.add(own.into_iter().filter(fails).collect(), (&before, &first), &whole.tree, None)?;
        }
    }

    let Trial { sets, unsteady_before, unsteady_after, more, .. } = trial;
    let targets: Vec<&TestId> = sets.iter().flat_map(|set| &set.targets).collect();
    let unsteady = [&unsteady_before[..], &unsteady_after].concat();
    let is_required = |id: &TestId| claim.required.iter().any(|name| name.includes(id) || id.includes(name));
    // A target that passes only sometimes speaks against the patch. One that fails only sometimes is just no target.
    let decisive = !unsteady_after.is_empty()
        || (!unsteady.is_empty() && (targets.is_empty() || unsteady.iter().any(is_required)));
    let retried: Vec<&TestId> =
        red.iter().copied().filter(|id| code.run.results.get(*id).is_some_and(|result| result.retried)).collect();
    let flaky = match (decisive, unsteady_before.is_empty()) {
        (true, false) => {
            Some(format!("{} did not fail the same way in all three runs without the patch", list(&unsteady_before)))
        }
        (true, true) => Some(format!("{} did not pass in every run with the patch", list(&unsteady_after))),
        (false, _) => {
            (targets.is_empty() && !retried.is_empty()).then(|| format!("{} passed only on a retry", list(&retried)))
        }
    };
    let missed: Vec<&TestId> = red
        .iter()
        .copied()
        .filter(|id| !code.run.is_green(id) && !only_with_edits.contains(id) && !retried.contains(id))
        .collect();
    let missed_required: Vec<&TestId> = missed.iter().copied().filter(|id| is_required(id)).collect();
    let idle_name = claim.required.iter().find(|name| {
        !targets
            .iter()
            .copied()
            .chain(&unsteady)
            .chain(red.iter().copied())
            .any(|id| name.includes(id) || id.includes(name))
    });

    let (before, after) = (CheckName::FailsBefore, CheckName::PassesAfter);
    let subject = if targets.len() == 1 { String::new() } else { format!("{}, ", count(targets.len(), "test")) };
    let fails_before = match (&flaky, idle_name) {
        (_, Some(name))
            if !last.run.results.keys().any(|id| name.includes(id))
                && !baseline.results.keys().any(|id| name.includes(id)) =>
        {
            return Err(EngineError::BadInput(format!(
                "no test has the id `{name}`; give one as `redgreen test --json` shows it"
            )));
        }
        (_, Some(name)) if own_red.is_empty() => before.violation(format!("{name} does not fail without the patch")),
        (Some(why), _) if !unsteady_before.is_empty() => before.abstain(why),
        _ if !targets.is_empty() || !unsteady_after.is_empty() => before.satisfied(format!("{subject}3 of 3 runs")),
        _ if red.is_empty() && own_red.is_empty() && split.edited.is_empty() => {
            before.violation("no test fails without it, so the tests show nothing about it; add one that does")
        }
        _ => before.abstain("no test turned green, so none was repeated"),
    };
    let passes_after = match &flaky {
        _ if !own_red.is_empty() => after.violation(format!("its own new test {}", fate(&last.run, &own_red[0].id))),
        _ if !missed_required.is_empty() => after.violation(fate(&code.run, missed_required[0])),
        Some(why) if unsteady_before.is_empty() => after.abstain(why),
        _ if !targets.is_empty() => after.satisfied(format!("{subject}3 of 3 runs{}", further_runs(&more))),
        None if only_with_edits.is_empty() && !missed.is_empty() => after.violation(fate(&code.run, missed[0])),
        _ => after.abstain("no original test is shown to turn green"),
    };
    let left_out =
        (!decisive && !unsteady.is_empty()).then(|| format!("Flaky, and not counted as fixed: {}.", list(&unsteady)));
    Ok(Evidence { sets, fails_before, passes_after, flaky, only_with_edits, warnings: left_out.into_iter().collect() })
}

/// What every target has had beyond its three runs.
fn further_runs(more: &[chance::Repeats]) -> String {
    let cold = more.iter().map(|repeats| repeats.cold).min().unwrap_or_default();
    let warm = more.iter().map(|repeats| repeats.warm).min().unwrap_or_default();
    let mut text = String::new();
    if cold > 0 {
        text += &format!(", {cold} with other seeds");
    }
    if warm > 0 {
        text += &format!(", and {}", count(warm, "warm repeat"));
    }
    text
}

/// What became of a test that should have passed.
pub(super) fn fate(run: &Run, id: &TestId) -> String {
    let message = |result: &TestResult| {
        result.error.as_ref().map_or(String::new(), |error| format!(" ({})", brief(&error.message, 100)))
    };
    match (run.results.get(id).map(|result| result.status), run.cause(id)) {
        (_, Some(cause)) => format!("{id} fails{}", message(cause)),
        (Some(Status::Skipped), _) => format!("{id} is skipped"),
        (Some(_), _) => format!("{id} passes only on a retry"),
        (None, _) => format!("{id} does not run"),
    }
}

struct Trial<'a> {
    project: &'a Project<'a>,
    is_lost: bool,
    uses_hash_order: bool,
    guards: Vec<TestId>,
    more: Vec<chance::Repeats>,
    sets: Vec<Set>,
    unsteady_before: Vec<TestId>,
    unsteady_after: Vec<TestId>,
}

impl Trial<'_> {
    fn add(
        &mut self,
        mut targets: Vec<TestId>,
        (before, first): (&Tree, &Run),
        after: &Tree,
        made: Option<Vec<Run>>,
    ) -> Result<(), EngineError> {
        if targets.is_empty() {
            return Ok(());
        }
        let project = self.project;
        let mut runs_before = match made {
            Some(runs) => runs,
            None => project.run_all(&repeats(project, before, after, &targets))?,
        };
        let mut runs_after = runs_before.split_off(2);
        let fingerprint = |run: &Run, id: &TestId| run.cause(id).map(TestResult::fingerprint);
        let wavers = |runs: &[Run], id: &TestId| runs.iter().any(|run| fingerprint(run, id) != fingerprint(first, id));
        // A bug in the order of a set shows under some seeds only. It is still a bug if it is steady under one.
        let depends_on_seed = targets.iter().any(|id| has_seed(id) && wavers(&runs_before, id));
        let mut under_other_seeds = Vec::new();
        if depends_on_seed {
            runs_before = project.run_all(&repeats_unvaried(project, before, after, &targets))?;
            under_other_seeds = std::mem::replace(&mut runs_after, runs_before.split_off(2));
        }
        self.unsteady_before.extend(targets.extract_if(.., |id| wavers(&runs_before, id)));
        let is_steady = |id: &TestId| {
            runs_after.iter().all(|run| run.is_green(id))
                && under_other_seeds.iter().all(|run| run.failure(id).is_none())
        };
        let mut unsteady_after: Vec<TestId> = targets.extract_if(.., |id| !is_steady(id)).collect();
        if !targets.is_empty() && unsteady_after.is_empty() && !self.is_lost {
            let may_depend_on_seed = depends_on_seed || self.uses_hash_order;
            // The guards are the original tests, so they go with the first set alone.
            let guards = std::mem::take(&mut self.guards);
            let passed = Passed {
                tree: after,
                before,
                targets: &targets,
                guards: &guards,
                run: &runs_after[0],
                may_depend_on_seed,
            };
            let more = chance::repeat(project, &passed)?;
            targets.retain(|id| !more.failed.contains(id));
            unsteady_after.extend(more.failed.iter().cloned());
            self.more.push(more);
        }
        self.unsteady_after.extend(unsteady_after);
        self.sets.push(Set { targets, after: after.with(&Default::default()), runs_before, runs_after });
        Ok(())
    }
}

/// Only Python has a seed that decides the order of its sets.
fn has_seed(test: &TestId) -> bool {
    test.file().extension() == Some("py")
}
