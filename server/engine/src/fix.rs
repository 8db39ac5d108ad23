//! Finds a change for each cause, proves them together, and looks again at what is still red.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use redgreen_core::words::{count, list};
use redgreen_core::{CheckName, Edit, Outcome, Patch, RelPath, Stage, TestId};
use redgreen_runners::{Run, RunRequest};

use crate::explain::{NO_CODE, first_look};
use crate::locate::{Group, locate, view};
use crate::observe::{Purpose, open_failures};
use crate::search::{Ground, Lead, Search, Summary, by_project};
use crate::session::Session;
use crate::tree::Tree;
use crate::verify::{Claim, Proof, prove};
use crate::{EngineError, Finished, VerifiedPatch};

/// Each failed proof costs several cold runs.
const MAX_FAILED_PROOFS: usize = 6;

struct Fixer<'a> {
    session: &'a Session<'a>,
    baseline: &'a Run,
    demand: Demand<'a>,
    /// What is left of the search's budget. Proofs do not draw on it.
    budget: Duration,
    proven: Option<VerifiedPatch>,
    titles: Vec<String>,
    /// The proof that failed last.
    refused: Option<Proof>,
    failed_proofs: usize,
    summary: Summary,
}

/// A demand beyond the proof. Given a patch and the first run, it says why that patch will not do.
type Demand<'a> = &'a dyn Fn(&Patch, &Run) -> Option<String>;

pub(crate) fn fix(session: &Session, finished: &mut Finished) -> Result<(), EngineError> {
    fix_demanding(session, &|_, _| None, finished)
}

pub(crate) fn fix_demanding(session: &Session, demand: Demand, finished: &mut Finished) -> Result<(), EngineError> {
    let Some((baseline, groups)) = first_look(session, Purpose::Proof, finished)? else { return Ok(()) };
    let budget = session.settings.budget;
    let mut fixer = Fixer {
        session,
        baseline: &baseline,
        demand,
        budget,
        proven: None,
        titles: Vec::new(),
        refused: None,
        failed_proofs: 0,
        summary: Summary::default(),
    };
    let mut projects = by_project(session, groups);
    let mut later: Option<(Tree, Run)> = None;
    while let Some(groups) = projects.pop() {
        let (tree, run) = later.as_ref().map_or((&session.tree, &baseline), |(tree, run)| (tree, run));
        let share = fixer.budget / (projects.len() + 1) as u32;
        let touched = fixer.search(tree, run, groups, share, finished)?;
        // A fix moves lines, may heal other projects, and may take a test on to its next bug.
        if touched && let Some((tree, run)) = fixer.look_again(!projects.is_empty())? {
            projects = by_project(session, locate(session, &tree, &run, &open_failures(session, &run)));
            later = Some((tree, run));
        }
    }
    fixer.conclude(finished);
    Ok(())
}

impl Fixer<'_> {
    /// Searches one project's groups on `tree`, and returns whether the proven patch has grown.
    fn search(
        &mut self,
        tree: &Tree,
        run: &Run,
        groups: Vec<Group>,
        mut time: Duration,
        finished: &mut Finished,
    ) -> Result<bool, EngineError> {
        let (session, events) = (self.session, &self.session.job.events);
        let ground = Ground::new(session, tree, run, &groups);
        let mut search = Search::new(session, tree, run, &ground, groups);
        let (earlier, mut accepted) =
            (self.proven.as_ref().map(|proven| proven.patch().clone()).unwrap_or_default(), Vec::<Lead>::new());
        while self.failed_proofs < MAX_FAILED_PROOFS {
            events.stage(Stage::Search);
            let started = Instant::now();
            let leads = search.advance(time, &mut finished.report.stats)?;
            (time, self.budget) =
                (time.saturating_sub(started.elapsed()), self.budget.saturating_sub(started.elapsed()));
            if leads.is_empty() {
                break;
            }
            if earlier.is_empty() {
                events.emit(view::located(&[self.summary.groups.clone(), search.groups()].concat()));
            }
            let together = self.needed(tree, &accepted, leads)?;
            if !self.accept(tree, &earlier, &mut accepted, &together)? {
                // Whichever of them is at fault must not take the others with it.
                for lead in &together {
                    if together.len() == 1 || !self.accept(tree, &earlier, &mut accepted, std::slice::from_ref(lead))? {
                        search.refute(lead, self.refused.as_ref().map_or(&[], |proof| &proof.broken));
                    }
                }
            }
            search.confirm(&accepted, self.proven.as_ref().map_or(&[], VerifiedPatch::targets));
            let is_flaky = self.refused.as_ref().is_some_and(|proof| proof.outcome == Outcome::Flaky);
            let is_outdated = !accepted.is_empty() && self.has_touched_red();
            if together.is_empty() || is_flaky || is_outdated || self.still_red().is_empty() {
                break;
            }
        }
        self.titles.extend(accepted.iter().map(|lead| lead.candidate.title.clone()));
        let known = self.summary.groups.len();
        search.finish(&mut self.summary);
        if !earlier.is_empty() {
            // Lines of a patched tree would mislead in a report on the user's own.
            self.summary.groups.truncate(known);
        }
        Ok(!accepted.is_empty())
    }

    /// Drops leads that clash with a likelier one, or whose test another lead turns green too.
    fn needed(&self, tree: &Tree, accepted: &[Lead], leads: Vec<Lead>) -> Result<Vec<Lead>, EngineError> {
        let mut kept: Vec<Lead> = Vec::new();
        for lead in leads {
            let repeats =
                kept.iter().any(|other| other.file == lead.file && other.candidate.edits == lead.candidate.edits);
            if !repeats && patch_of(tree, accepted.iter().chain(&kept).chain([&lead])).is_some() {
                kept.push(lead);
            }
        }
        let tests: Vec<TestId> = kept.iter().map(|lead| lead.test.clone()).collect();
        while kept.len() > 1 {
            let without = |index: usize| {
                let others = kept.iter().enumerate().filter(|(other, _)| *other != index).map(|(_, lead)| lead);
                self.session
                    .request(&tree.with(&patch_of(tree, accepted.iter().chain(others)).unwrap_or_default()), &tests)
            };
            let runs = self.session.run_all(&(0..kept.len()).map(without).collect::<Vec<_>>())?;
            let Some(spare) = runs.iter().rposition(|run| tests.iter().all(|test| run.is_green(test))) else { break };
            kept.remove(spare);
        }
        Ok(kept)
    }

    /// Proves the accepted leads together with `more`, and on success makes those accepted too.
    fn accept(
        &mut self,
        tree: &Tree,
        earlier: &Patch,
        accepted: &mut Vec<Lead>,
        more: &[Lead],
    ) -> Result<bool, EngineError> {
        let leads: Vec<&Lead> = accepted.iter().chain(more).collect();
        let Some(patch) = patch_of(tree, leads.iter().copied()).filter(|_| !more.is_empty()) else {
            return Ok(more.is_empty());
        };
        let titles: Vec<&str> = self
            .titles
            .iter()
            .map(String::as_str)
            .chain(leads.iter().map(|lead| lead.candidate.title.as_str()))
            .collect();
        let (title, minimal) = match titles[..] {
            [only] => (only.to_owned(), "one change".to_owned()),
            _ => (
                format!("Make {} changes", titles.len()),
                format!("each of {} changes turns a test green that is red without it", titles.len()),
            ),
        };
        if let Some(why) = (self.demand)(&earlier.then(&patch), self.baseline) {
            self.summary.warnings.push(format!("Withheld: \u{201c}{title}\u{201d} makes the test pass, but {why}."));
            (self.refused, self.failed_proofs) = (None, self.failed_proofs + 1);
            return Ok(false);
        }
        let known = self.proven.iter().flat_map(|proven| proven.targets());
        let required: Vec<TestId> = known.chain(leads.iter().map(|lead| &lead.test)).cloned().collect();
        let claim = Claim {
            base: &self.session.tree,
            baseline: self.baseline,
            patch: earlier.then(&patch),
            required: &required,
            title,
            minimal: Some(CheckName::Minimal.satisfied(minimal)),
        };
        let mut proof = prove(self.session, claim)?;
        let Some(verified) = proof.verified.take() else {
            (self.refused, self.failed_proofs) = (Some(proof), self.failed_proofs + 1);
            return Ok(false);
        };
        self.proven = Some(verified);
        accepted.extend(more.iter().cloned());
        Ok(true)
    }

    /// The tests that are red in spite of the proven patch.
    fn still_red(&self) -> Vec<&TestId> {
        let targets = self.proven.as_ref().map_or(&[][..], VerifiedPatch::targets);
        let before = open_failures(self.session, self.baseline).into_iter().map(|result| &result.id);
        before.filter(|id| !targets.contains(id)).collect()
    }

    /// Whether a test that is still red runs a patched file, and so may now fail in another way.
    fn has_touched_red(&self) -> bool {
        let patched = || self.proven.iter().flat_map(|proven| proven.patch().paths());
        let runs =
            |id: &TestId, file| id.name().is_none() || !self.baseline.results[id].coverage.lines(file).is_empty();
        self.still_red().iter().any(|id| patched().any(|file| runs(id, file)))
    }

    /// Runs the suite on the patched tree, if that can tell anything new about what is still red.
    fn look_again(&self, more_projects: bool) -> Result<Option<(Tree, Run)>, EngineError> {
        let is_worth_it = more_projects || (!self.budget.is_zero() && self.has_touched_red());
        let Some(proven) = self.proven.as_ref().filter(|_| is_worth_it) else { return Ok(None) };
        let tree = self.session.tree.with(proven.patch());
        let deadline = Some(Instant::now() + self.session.settings.proof_budget);
        let run = self.session.run(&RunRequest {
            patch: tree.patch.clone(),
            coverage: true,
            deadline,
            ..RunRequest::default()
        })?;
        Ok(Some((tree, run)))
    }

    fn conclude(self, finished: &mut Finished) {
        view::publish(&self.summary.groups, &mut finished.report);
        finished.report.warnings.extend(self.summary.warnings.iter().cloned());
        let (red, trials) = (self.still_red(), finished.report.stats.trials as usize);
        if let Some(proven) = &self.proven {
            let (outcome, rest) = match red.len() {
                0 => (Outcome::Verified, String::new()),
                1 => (Outcome::Partial, format!(" {} is not shown to be fixed.", red[0])),
                several => (Outcome::Partial, format!(" {several} failing tests are not shown to be fixed.")),
            };
            finished.end(outcome, format!("{}{rest}", proven.summary()));
            return finished.offer(proven.clone());
        }
        if let Some(proof) = self.refused.as_ref().filter(|proof| proof.outcome == Outcome::Flaky) {
            finished.report.checks = proof.checks.clone();
            return finished.end(Outcome::Flaky, proof.reason.clone());
        }
        let (unsteady, groups) = (&self.summary.unsteady, &self.summary.groups);
        if !unsteady.is_empty() && unsteady.len() == groups.len() {
            let reason = format!(
                "Run alone, {} did not fail as in the suite: that is chance, or the order of the tests.",
                list(unsteady)
            );
            return finished.end(Outcome::Flaky, reason);
        }
        if groups.iter().all(|group| group.sites.is_empty()) {
            return finished.end(
                Outcome::NoFix,
                if groups.is_empty() { "The failing tests are red on purpose." } else { NO_CODE },
            );
        }
        let within = if self.summary.unfinished {
            format!(" within {} s", self.session.settings.budget.as_secs_f64())
        } else {
            String::new()
        };
        let place = finished
            .report
            .suspects
            .first()
            .map_or(String::new(), |suspect| format!("; the likeliest cause is {}", view::place(suspect)));
        finished.end(Outcome::NoFix, format!("No fix was found among {}{within}{place}.", count(trials, "candidate")));
        let warnings = &mut finished.report.warnings;
        if self.summary.withheld > 0 {
            let changes = count(self.summary.withheld, "change");
            warnings.push(format!(
                "Withheld: {changes} that would only silence the failure, or fit only some of its cases."
            ));
        }
        warnings.extend(
            self.refused.map(|proof| format!("A candidate passed its trials, but not the proof. {}", proof.reason)),
        );
    }
}

/// `None` if two leads edit the same text.
fn patch_of<'l>(tree: &Tree, leads: impl Iterator<Item = &'l Lead>) -> Option<Patch> {
    let mut files: BTreeMap<&RelPath, Vec<Edit>> = BTreeMap::new();
    leads.for_each(|lead| files.entry(&lead.file).or_default().extend(lead.candidate.edits.iter().cloned()));
    files.into_iter().try_fold(Patch::default(), |patch, (file, edits)| Some(patch.then(&tree.edit(file, &edits)?)))
}
