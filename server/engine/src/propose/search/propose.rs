//! The search as a proposer: it finds a change for each cause, has them proven together, and looks again at what is
//! still red.

use std::time::{Duration, Instant};

use redgreen_core::{CheckName, Investigator, Patch, PatchKind, Stage, Stats, TestId};
use redgreen_runners::{Run, RunRequest};

use super::contenders::PinnedCandidate;
use super::{PassingCandidate, Search, SearchContext, Summary, by_runner};
use crate::error::EngineError;
use crate::locate::{Group, locate, view};
use crate::observe::open_failures;
use crate::project::Project;
use crate::project::delta_debug::merged;
use crate::project::tree::Tree;
use crate::propose::coordinator::{Extension, FixCoordinator, ProofResult, Round};
use crate::request::Consult;

struct SearchProposer<'a> {
    project: &'a Project<'a>,
    coordinator: &'a FixCoordinator<'a>,
    stats: &'a mut Stats,
    /// What is left of the search's budget. Proofs do not draw on it.
    budget: Duration,
    summary: &'a mut Summary,
}

/// `project` is the job's own, which the coordinator does not cancel when it closes.
pub(crate) fn propose(
    project: &Project,
    coordinator: &FixCoordinator,
    stats: &mut Stats,
    summary: &mut Summary,
) -> Result<(), EngineError> {
    // A preview shows the prompt that starts beside the search, so the search must not win that race.
    if project.job.consult == Consult::Preview {
        return Ok(());
    }
    SearchProposer { project, coordinator, stats, budget: project.settings.budget, summary }.run()
}

impl SearchProposer<'_> {
    fn run(&mut self) -> Result<(), EngineError> {
        let project = self.project;
        let coordinator = self.coordinator;
        let mut waiting = by_runner(project, coordinator.groups.to_vec());
        // The patch that the waiting groups were found with and, unless that is empty, its tree and run.
        let mut located_with = Patch::default();
        let mut patched: Option<(Tree, Run)> = None;
        while !coordinator.is_over() {
            let round = coordinator.round();
            // A fix moves lines, may heal other projects, and may take a test on to its next bug.
            if round.earlier != located_with {
                if waiting.is_empty() && (self.budget.is_zero() || !self.has_touched_red()) {
                    break;
                }
                let (tree, run) = self.run_patched(&round.earlier)?;
                waiting = by_runner(project, locate(project, &tree, &run, &open_failures(project, &run)));
                patched = Some((tree, run));
                located_with = round.earlier.clone();
            }
            let Some(mut groups) = waiting.pop() else { break };
            groups.retain(|group| !coordinator.is_given_up(&group.failures[0]));
            let time = self.budget / (waiting.len() + 1) as u32;
            match &patched {
                Some((tree, run)) => self.search(&round, tree, run, groups.clone(), time)?,
                None => self.search(&round, &project.tree, coordinator.baseline, groups.clone(), time)?,
            }
            if round.is_outdated() {
                waiting.push(groups);
            }
        }
        Ok(())
    }

    /// Searches one runner's groups on `tree`.
    fn search(
        &mut self,
        round: &Round,
        tree: &Tree,
        run: &Run,
        groups: Vec<Group>,
        mut time: Duration,
    ) -> Result<(), EngineError> {
        let events = &self.project.job.events;
        let context = SearchContext::new(self.project, tree, run, &groups);
        let mut search = Search::new(self.project, tree, run, &context, groups, Some(round));
        let mut accepted = Accepted { round, tree, candidates: Vec::new() };
        while self.coordinator.admits(Investigator::Code) && !round.is_outdated() {
            events.stage(Stage::Search);
            let time_before = time;
            let found = search.advance(&mut time, self.stats)?;
            self.budget = self.budget.saturating_sub(time_before - time);
            for passing in &found {
                let patch = tree.edit(&passing.file, &passing.candidate.edits).unwrap_or_default();
                round.heed_dismissal(&passing.candidate.title, &patch)?;
            }
            if found.is_empty() || round.is_outdated() {
                break;
            }
            if round.earlier.is_empty() {
                events.emit(view::located(&[self.summary.groups.clone(), search.groups()].concat()));
            }
            let pinned = self.challenge_each(round, &mut search, &found)?;
            if pinned.is_empty() {
                continue;
            }
            let needed = self.needed(&accepted, pinned)?;
            let is_flaky = accepted.prove_each(&needed, &mut search)?;
            let proven = self.coordinator.proven();
            let survivors: Vec<PassingCandidate> = accepted.candidates.iter().map(|it| it.survivor.clone()).collect();
            search.confirm(&survivors, proven.as_ref().map_or(&[], |proven| proven.targets()));
            if needed.is_empty() || is_flaky || (!accepted.candidates.is_empty() && self.has_touched_red()) {
                break;
            }
        }

        for candidate in &accepted.candidates {
            self.summary.operators.push(candidate.survivor.candidate.operator.to_owned());
        }
        let groups_before = self.summary.groups.len();
        search.finish(self.summary);
        if !round.earlier.is_empty() {
            // Lines of a patched tree would mislead in a report on the user's own.
            self.summary.groups.truncate(groups_before);
        }
        Ok(())
    }

    /// One challenge serves all the groups that its pinned change mends.
    fn challenge_each(
        &self,
        round: &Round,
        search: &mut Search,
        found: &[PassingCandidate],
    ) -> Result<Vec<PinnedCandidate>, EngineError> {
        let mut pinned: Vec<PinnedCandidate> = Vec::new();
        for best in found {
            let is_mended = pinned.iter().any(|it| it.contender.mended.contains(&best.test));
            if !is_mended && !search.is_over(best) {
                pinned.extend(search.challenge(self.coordinator, &round.earlier, best)?);
            }
        }
        Ok(pinned)
    }

    /// Drops candidates that clash with a likelier one, or whose test another turns green too.
    fn needed(&self, accepted: &Accepted, pinned: Vec<PinnedCandidate>) -> Result<Vec<PinnedCandidate>, EngineError> {
        let mut kept: Vec<PinnedCandidate> = Vec::new();
        for candidate in pinned {
            if accepted.patch_with(kept.iter().chain([&candidate])).is_some() {
                kept.push(candidate);
            }
        }
        let tests: Vec<TestId> = kept.iter().map(|candidate| candidate.survivor.test.clone()).collect();
        while kept.len() > 1 {
            let mut requests = Vec::new();
            for left_out in 0..kept.len() {
                let others = kept[..left_out].iter().chain(&kept[left_out + 1..]);
                let patch = accepted.patch_with(others).unwrap_or_default();
                requests.push(self.project.request(&accepted.tree.with(&patch), &tests));
            }
            let runs = self.project.run_all(&requests)?;
            let Some(needless) = runs.iter().rposition(|run| tests.iter().all(|test| run.is_green(test))) else {
                break;
            };
            kept.remove(needless);
        }
        Ok(kept)
    }

    /// Whether a test that is still red runs a patched file, and so may now fail in another way.
    fn has_touched_red(&self) -> bool {
        let Some(proven) = self.coordinator.proven() else { return false };
        let results = &self.coordinator.baseline.results;
        let runs = |id: &TestId, file| id.name().is_none() || !results[id].coverage.lines(file).is_empty();
        self.coordinator.still_red().iter().any(|id| proven.patch().paths().any(|file| runs(id, file)))
    }

    /// Runs the suite on the patched tree.
    fn run_patched(&self, patch: &Patch) -> Result<(Tree, Run), EngineError> {
        let tree = self.project.tree.with(patch);
        let deadline = Some(Instant::now() + self.project.settings.proof_budget);
        let request = RunRequest { patch: tree.patch.clone(), coverage: true, deadline, ..RunRequest::default() };
        Ok((tree, self.project.run(&request)?))
    }
}

/// The candidates of one round that have been proven.
struct Accepted<'a> {
    round: &'a Round<'a>,
    tree: &'a Tree,
    candidates: Vec<PinnedCandidate>,
}

impl Accepted<'_> {
    /// `None` if two candidates edit the same lines.
    fn patch_with<'c>(&'c self, more: impl IntoIterator<Item = &'c PinnedCandidate>) -> Option<Patch> {
        let mut patch = Patch::default();
        for candidate in self.candidates.iter().chain(more) {
            patch = merged(&patch, &candidate.contender.patch)?;
        }
        Some(patch)
    }

    /// Proves `more` together or, as one at fault must not take the others with it, one by one. Returns whether the
    /// last that was refused is flaky.
    fn prove_each(&mut self, more: &[PinnedCandidate], search: &mut Search) -> Result<bool, EngineError> {
        if more.len() > 1 && !matches!(self.prove(more)?, ProofResult::Refused(_)) {
            return Ok(false);
        }
        let mut is_flaky = false;
        for passing in more {
            if let ProofResult::Refused(refusal) = self.prove(std::slice::from_ref(passing))? {
                search.refute(&passing.survivor, &refusal.broken, &refusal.why);
                is_flaky = refusal.is_flaky;
            }
        }
        Ok(is_flaky)
    }

    /// Proves the accepted candidates together with `more`, and on success accepts those too.
    fn prove(&mut self, more: &[PinnedCandidate]) -> Result<ProofResult, EngineError> {
        let Some(patch) = self.patch_with(more) else { return Ok(ProofResult::Closed) };
        let is_first = self.round.earlier.is_empty() && self.candidates.is_empty();
        let mut minimal = None;
        if is_first && matches!(more, [only] if only.survivor.candidate.is_pair) {
            minimal = Some(CheckName::Minimal.satisfied("two edits, of which neither was enough in trials"));
        }
        let result = self.round.prove(Extension {
            patch: self.round.earlier.then(&patch),
            changes: more.iter().map(|candidate| candidate.pinned.clone()).collect(),
            kind: PatchKind::Repair,
            tests: more.iter().map(|candidate| candidate.survivor.test.clone()).collect(),
            also_mended: more.iter().flat_map(|candidate| candidate.contender.mended.iter().cloned()).collect(),
            minimal,
        })?;
        if result.is_proven() {
            self.candidates.extend(more.iter().cloned());
        }
        Ok(result)
    }
}
