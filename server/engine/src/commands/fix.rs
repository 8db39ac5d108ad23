//! `fix`: runs the proposers, and drives the search, which finds a change for each cause, has them proven together,
//! and looks again at what is still red.

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

use redgreen_core::words::{count, list};
use redgreen_core::{CheckName, Edit, Investigator, Outcome, Patch, PatchKind, RelPath, Rival, Stage, Stats, TestId};
use redgreen_runners::{Run, RunRequest};

use super::first_run::{NO_CODE, first_look};
use crate::challenge;
use crate::commands::Finished;
use crate::error::EngineError;
use crate::locate::{Group, locate, view};
use crate::observe::{Purpose, asked_failures, open_failures};
use crate::project::Project;
use crate::project::tree::Tree;
use crate::propose::coordinator::{Case, Demand, Dismissal, FixCoordinator, Proposer, Round, Ruling, Standing};
use crate::propose::model::{self, Model};
use crate::propose::search::{PassingCandidate, Search, SearchContext, Summary, by_runner};
use crate::propose::{build, history, memory};
use crate::request::Consult;

/// These know their answer at once or not at all, so they go before the search, in this order.
const FIRST: [Proposer; 2] = [&memory::propose, &build::propose];

struct Fixer<'a> {
    project: &'a Project<'a>,
    coordinator: &'a FixCoordinator<'a>,
    stats: &'a mut Stats,
    /// What is left of the search's budget. Proofs do not draw on it.
    budget: Duration,
    summary: &'a mut Summary,
}

pub(crate) fn fix(project: &Project, model: Option<&Model>, finished: &mut Finished) -> Result<(), EngineError> {
    let ended = fix_demanding(project, model, &|_, _| None, finished);
    super::fix_dependencies::follow_up(project, ended, finished)
}

pub(crate) fn fix_demanding(
    project: &Project,
    model: Option<&Model>,
    demand: Demand,
    finished: &mut Finished,
) -> Result<(), EngineError> {
    let Some((baseline, groups)) = first_look(project, Purpose::Proof, finished)? else { return Ok(()) };
    let mut summary = Summary::default();
    let mut standing =
        FixCoordinator::hold(project, (&baseline, &groups), demand, &mut finished.report, |coordinator, stats| {
            FIRST.iter().for_each(|&proposer| coordinator.hear(proposer));
            let mut fixer =
                Fixer { project, coordinator, stats, budget: project.settings.budget, summary: &mut summary };
            // These start with the search, each on a thread of its own.
            let ask_model = |coordinator: &FixCoordinator| model::propose(coordinator, model);
            coordinator.beside(&[&history::propose, &ask_model], || fixer.run())?;
            // A group that another investigator has solved may never have been searched.
            let is_new =
                |group: &&Group| !summary.groups.iter().any(|known| known.failures.contains(&group.failures[0]));
            let unsearched: Vec<Group> = groups.iter().filter(is_new).cloned().collect();
            summary.groups.extend(unsearched);
            Ok(summary.groups.clone())
        })?;
    let check = |proven| challenge::check(project, (&project.tree, &baseline), proven, summary.known.as_ref());
    standing.proven = standing.proven.map(check).transpose()?;
    conclude(project, &baseline, standing, &summary, finished);
    if let Some(verified) = &finished.verified {
        memory::learn(project, verified, &finished.report, summary.operators);
    }
    Ok(())
}

impl Fixer<'_> {
    fn run(&mut self) -> Result<(), EngineError> {
        let (project, coordinator) = (self.project, self.coordinator);
        let mut runners = by_runner(project, coordinator.groups.to_vec());
        let (mut later, mut searched): (Option<(Tree, Run)>, Patch) = (None, Patch::default());
        // A preview shows the prompt that starts beside the search, so the search must not win that race.
        while !coordinator.is_over() && project.job.consult != Consult::Preview {
            let round = coordinator.round();
            // A fix moves lines, may heal other projects, and may take a test on to its next bug.
            if round.earlier != searched {
                if runners.is_empty() && (self.budget.is_zero() || !self.has_touched_red()) {
                    break;
                }
                let (tree, run) = self.look_again(&round.earlier)?;
                runners = by_runner(project, locate(project, &tree, &run, &open_failures(project, &run)));
                (later, searched) = (Some((tree, run)), round.earlier.clone());
            }
            let Some(mut groups) = runners.pop() else { break };
            groups.retain(|group| !coordinator.is_given_up(&group.failures[0]));
            let (tree, run) = later.as_ref().map_or((&project.tree, coordinator.baseline), |(tree, run)| (tree, run));
            self.search(&round, (tree, run), groups.clone(), self.budget / (runners.len() + 1) as u32)?;
            runners.extend(round.is_outdated().then_some(groups));
        }
        Ok(())
    }

    /// Searches one project's groups on `tree`.
    fn search(
        &mut self,
        round: &Round,
        (tree, run): (&Tree, &Run),
        groups: Vec<Group>,
        mut time: Duration,
    ) -> Result<(), EngineError> {
        let (project, events) = (self.project, &self.project.job.events);
        let ground = SearchContext::new(project, tree, run, &groups);
        let mut search = Search::new(project, tree, run, &ground, groups, Some(round));
        let mut accepted = Vec::<PassingCandidate>::new();
        while self.coordinator.admits(Investigator::Code) && !round.is_outdated() {
            events.stage(Stage::Search);
            let before = time;
            let leads = search.advance(&mut time, self.stats)?;
            self.budget = self.budget.saturating_sub(before - time);
            for lead in &leads {
                round.heed_dismissal(&lead.candidate.title, &patch_of(tree, [lead].into_iter()).unwrap_or_default())?;
            }
            if leads.is_empty() || round.is_outdated() {
                break;
            }
            if round.earlier.is_empty() {
                events.emit(view::located(&[self.summary.groups.clone(), search.groups()].concat()));
            }
            let together = self.needed(tree, &accepted, leads)?;
            let mut is_flaky = false;
            if let refusal @ Ruling::Refused { .. } = accept(round, tree, &mut accepted, &together)? {
                // Whichever of them is at fault must not take the others with it.
                let mut only = (together.len() == 1).then_some(refusal);
                for lead in &together {
                    let alone = || accept(round, tree, &mut accepted, std::slice::from_ref(lead));
                    if let Ruling::Refused { broken, is_flaky: wavers, why } = only.take().map_or_else(alone, Ok)? {
                        search.refute(lead, &broken, &why);
                        is_flaky = wavers;
                    }
                }
            }
            search.confirm(&accepted, self.coordinator.proven().as_ref().map_or(&[], |proven| proven.targets()));
            if together.is_empty() || is_flaky || (!accepted.is_empty() && self.has_touched_red()) {
                break;
            }
        }
        self.summary.operators.extend(accepted.iter().map(|lead| lead.candidate.operator.to_owned()));
        if let ([only], Some(patch)) = (&accepted[..], patch_of(tree, accepted.iter())) {
            let (comparison, rival) = (only.comparison.clone(), only.rival.clone());
            self.summary.known = Some(challenge::Known { patch, comparison, rival });
        }
        let known = self.summary.groups.len();
        search.finish(self.summary);
        if !round.earlier.is_empty() {
            // Lines of a patched tree would mislead in a report on the user's own.
            self.summary.groups.truncate(known);
        }
        Ok(())
    }

    /// Drops leads that clash with a likelier one, or whose test another lead turns green too.
    fn needed(
        &self,
        tree: &Tree,
        accepted: &[PassingCandidate],
        leads: Vec<PassingCandidate>,
    ) -> Result<Vec<PassingCandidate>, EngineError> {
        let mut kept: Vec<PassingCandidate> = Vec::new();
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
                self.project
                    .request(&tree.with(&patch_of(tree, accepted.iter().chain(others)).unwrap_or_default()), &tests)
            };
            let runs = self.project.run_all(&(0..kept.len()).map(without).collect::<Vec<_>>())?;
            let Some(spare) = runs.iter().rposition(|run| tests.iter().all(|test| run.is_green(test))) else { break };
            kept.remove(spare);
        }
        Ok(kept)
    }

    /// Whether a test that is still red runs a patched file, and so may now fail in another way.
    fn has_touched_red(&self) -> bool {
        let (proven, results) = (self.coordinator.proven(), &self.coordinator.baseline.results);
        let patched = || proven.iter().flat_map(|proven| proven.patch().paths());
        let runs = |id: &TestId, file| id.name().is_none() || !results[id].coverage.lines(file).is_empty();
        self.coordinator.still_red().iter().any(|id| patched().any(|file| runs(id, file)))
    }

    /// Runs the suite on the patched tree.
    fn look_again(&self, patch: &Patch) -> Result<(Tree, Run), EngineError> {
        let tree = self.project.tree.with(patch);
        let deadline = Some(Instant::now() + self.project.settings.proof_budget);
        let request = RunRequest { patch: tree.patch.clone(), coverage: true, deadline, ..RunRequest::default() };
        Ok((tree, self.project.run(&request)?))
    }
}

/// Proves the accepted leads together with `more`, and on success makes those accepted too.
fn accept(
    round: &Round,
    tree: &Tree,
    accepted: &mut Vec<PassingCandidate>,
    more: &[PassingCandidate],
) -> Result<Ruling, EngineError> {
    let Some(patch) = patch_of(tree, accepted.iter().chain(more)).filter(|_| !more.is_empty()) else {
        return Ok(Ruling::Closed);
    };
    let is_one_pair = round.earlier.is_empty() && accepted.is_empty() && matches!(more, [it] if it.candidate.is_pair);
    let ruling = round.prove(Case {
        patch: round.earlier.then(&patch),
        titles: more.iter().map(|lead| lead.candidate.title.clone()).collect(),
        kind: PatchKind::Repair,
        tests: more.iter().map(|lead| lead.test.clone()).collect(),
        minimal: is_one_pair.then(|| CheckName::Minimal.satisfied("two edits, of which neither was enough in trials")),
    })?;
    if matches!(ruling, Ruling::Proven) {
        accepted.extend(more.iter().cloned());
    }
    Ok(ruling)
}

fn conclude(project: &Project, baseline: &Run, standing: Standing, summary: &Summary, finished: &mut Finished) {
    finished.report.warnings.extend(summary.warnings.iter().cloned());
    let trials = finished.report.stats.trials as usize;
    let dismissals: Vec<String> = standing.dismissals.iter().map(Dismissal::summary).collect();
    if let Some(proven) = standing.proven {
        finished.report.warnings.extend(dismissals);
        let targets: HashSet<&TestId> = proven.targets().iter().collect();
        let before = asked_failures(project, baseline).into_iter().map(|result| &result.id);
        let red: Vec<&TestId> = before.filter(|id| !targets.contains(id)).collect();
        let (outcome, rest) = match red.len() {
            0 => (Outcome::Verified, String::new()),
            1 => (Outcome::Partial, format!(" {} is not shown to be fixed.", red[0])),
            several => (Outcome::Partial, format!(" {several} failing tests are not shown to be fixed.")),
        };
        finished.end(outcome, format!("{}{rest}", proven.summary()));
        finished.report.warnings.extend(proven.neighbours().and_then(|it| it.rival.as_ref()).map(Rival::summary));
        return finished.offer(proven);
    }
    if !dismissals.is_empty() {
        return finished.end(Outcome::NoFix, dismissals.join(" "));
    }
    if let Some(proof) = standing.refused.as_ref().filter(|proof| proof.outcome == Outcome::Flaky) {
        finished.report.checks = proof.checks.clone();
        return finished.end(Outcome::Flaky, proof.reason.clone());
    }
    let (unsteady, groups) = (&summary.unsteady, &summary.groups);
    if !unsteady.is_empty() && unsteady.len() == groups.len() {
        let reason = format!(
            "Run alone, {} did not fail as in the suite: that is chance, or the order of the tests.",
            list(unsteady)
        );
        return finished.end(Outcome::Flaky, reason);
    }
    if groups.iter().all(|group| group.sites.is_empty()) {
        let reason = match (groups.is_empty(), asked_failures(project, baseline).is_empty()) {
            (true, true) => "The failing tests are red on purpose.",
            (true, false) => "The tests seem to fail because of the sandbox, so the code is left as it is.",
            (false, _) => NO_CODE,
        };
        return finished.end(Outcome::NoFix, reason);
    }
    let within =
        if summary.unfinished { format!(" within {} s", project.settings.budget.as_secs_f64()) } else { String::new() };
    let place = finished
        .report
        .suspects
        .first()
        .map_or(String::new(), |suspect| format!("; the likeliest cause is {}", view::place(suspect)));
    finished.end(Outcome::NoFix, format!("No fix was found among {}{within}{place}.", count(trials, "candidate")));
    let warnings = &mut finished.report.warnings;
    if summary.withheld > 0 {
        let changes = count(summary.withheld, "change");
        warnings.push(format!("Withheld: {changes} that would only silence the failure, or may pass by accident."));
    }
    warnings.extend(
        standing.refused.map(|proof| format!("A candidate passed its trials, but not the proof. {}", proof.reason)),
    );
}

/// `None` if two leads edit the same text.
fn patch_of<'l>(tree: &Tree, leads: impl Iterator<Item = &'l PassingCandidate>) -> Option<Patch> {
    let mut files: BTreeMap<&RelPath, Vec<Edit>> = BTreeMap::new();
    leads.for_each(|lead| files.entry(&lead.file).or_default().extend(lead.candidate.edits.iter().cloned()));
    files.into_iter().try_fold(Patch::default(), |patch, (file, edits)| Some(patch.then(&tree.edit(file, &edits)?)))
}
