//! What becomes of a patch that is handed in: it is tried, cut down to what is needed, and proven.

use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant};

use redgreen_core::words::brief;
use redgreen_core::{
    Check, CheckName, Evidence, EvidenceKind, Hypothesis, Investigator, Outcome, Patch, PatchKind, Stage, TestId,
    digest,
};
use redgreen_runners::{Run, RunRequest};

use super::{FixCoordinator, Round};
use crate::error::EngineError;
use crate::locate::{Mark, Support};
use crate::project::declares_dependencies;
use crate::project::delta_debug::{hunks, lines_of, merged};
use crate::propose::revert::revert_title;
use crate::verify::{Claim, ProofRequest, VerifiedPatch, prove};

/// For each investigator. A failed proof costs several cold runs.
const MAX_FAILED_PROOFS: usize = 6;
/// How often a revert is widened to spare the tests that it broke, and how many of those it must then pass.
pub(crate) const MAX_WIDENINGS: usize = 2;
pub(crate) const MAX_GUARDS: usize = 10;

/// A patch that a proposer hands in.
pub(crate) struct Entry {
    /// What it does, in a few words, as an order: "Import `math`".
    pub title: String,
    /// Against the project's tree. It may span files, and may add tests.
    pub patch: Patch,
    /// The verdict confirms or refutes it.
    pub hypothesis: Hypothesis,
    /// `None` has the patch cut down to the hunks that are needed.
    pub minimal: Option<Check>,
}

pub(crate) enum Verdict {
    /// It is part of the proven patch. Unless the work is over, other tests are still red.
    Proven,
    /// Why, as a clause with the failing test and its message.
    Refused(String),
    /// Nothing more is wanted of this proposer, or the user has dismissed this patch.
    Closed,
}

/// What the proof said of a patch.
pub(crate) enum Ruling {
    Proven,
    Refused { why: String, broken: Vec<TestId>, is_flaky: bool },
    Closed,
}

/// The whole patch that would take the proven one's place.
pub(crate) struct Case {
    pub patch: Patch,
    /// Of each change that is new in it.
    pub titles: Vec<String>,
    /// What their proposer knows them to be. What they do can still make them a revert or a completion.
    pub kind: PatchKind,
    /// The tests that it turns green, beyond those of the proven patch.
    pub tests: Vec<TestId>,
    pub minimal: Option<Check>,
}

impl FixCoordinator<'_> {
    /// A cold run of `tests` with `patch`. The same question is not run twice.
    pub fn trial(&self, patch: &Patch, tests: &[TestId]) -> Result<Arc<Run>, EngineError> {
        self.trial_within(patch, tests, None).map(|(run, _)| run)
    }

    /// With a limit for each test. Also says whether a run was made.
    pub fn trial_within(
        &self,
        patch: &Patch,
        tests: &[TestId],
        test_timeout: Option<Duration>,
    ) -> Result<(Arc<Run>, bool), EngineError> {
        let files = patch.files().map(|(file, change)| (file, change.after.as_ref().map(digest)));
        let question = digest(format!("{:?} {tests:?} {test_timeout:?}", files.collect::<Vec<_>>()));
        if let Some(run) = self.lock().trials.get(&question) {
            return Ok((run.clone(), false));
        }
        let (project, started) = (self.project, Instant::now());
        let run =
            Arc::new(project.run(&RunRequest { test_timeout, ..project.request(&project.tree.with(patch), tests) })?);
        let mut state = self.lock();
        state.stats.trials += 1;
        state.stats.trial_seconds += started.elapsed().as_secs_f64();
        state.trials.insert(question, run.clone());
        Ok((run, true))
    }

    /// What the quickest trial so far took.
    pub fn trial_seconds(&self) -> f64 {
        self.lock().trials.values().map(|run| run.seconds).fold(self.baseline.seconds, f64::min)
    }

    /// The passing tests that broke in the last proof that failed.
    pub fn broken_last(&self) -> Vec<TestId> {
        self.lock().refused.as_ref().map(|proof| proof.broken.clone()).unwrap_or_default()
    }

    /// Tries an entry on the tests that are still red and, if one turns green, proves it with the proven patch.
    pub fn submit(&self, entry: Entry) -> Result<Verdict, EngineError> {
        self.submit_as(PatchKind::Repair, entry)
    }

    /// For a proposer that knows its patch to be a revert or a completion.
    pub fn submit_as(&self, kind: PatchKind, entry: Entry) -> Result<Verdict, EngineError> {
        self.enter(entry.hypothesis.clone());
        let verdict = match self.judge(kind, &entry) {
            Err(_) if self.is_over() => Verdict::Closed,
            verdict => verdict?,
        };
        match &verdict {
            Verdict::Proven => {
                let text = format!("the change \u{201c}{}\u{201d} passes the proof", entry.title);
                self.enter(entry.hypothesis.because(EvidenceKind::Experiment, text).confirmed());
            }
            Verdict::Refused(why) => self.enter(entry.hypothesis.refuted(why)),
            Verdict::Closed => {}
        }
        Ok(verdict)
    }

    fn judge(&self, kind: PatchKind, entry: &Entry) -> Result<Verdict, EngineError> {
        let (project, who) = (self.project, entry.hypothesis.investigator);
        if entry.patch.is_empty() {
            return Ok(Verdict::Refused("it changes nothing".to_owned()));
        }
        let misfit = |(file, change): &(&redgreen_core::RelPath, &redgreen_core::FileChange)| {
            !project.mirror.can_write(file) || project.tree.read(file) != change.before
        };
        if let Some((file, _)) = entry.patch.files().find(misfit) {
            return Ok(Verdict::Refused(format!("it does not apply to {file}")));
        }
        if who > Investigator::History {
            self.await_history();
        }
        let _bench = self.bench.lock().unwrap_or_else(PoisonError::into_inner);
        if !self.admits(who) {
            return Ok(Verdict::Closed);
        }
        let (earlier, red) = (self.proven().map(|proven| proven.patch().clone()).unwrap_or_default(), self.still_red());
        let Some(whole) = merged(&earlier, &entry.patch) else {
            return Ok(Verdict::Refused("it changes lines that a proven patch has changed already".to_owned()));
        };
        let run = self.trial(&whole, &red)?;
        let tests: Vec<TestId> = red.iter().filter(|id| run.is_green(id)).cloned().collect();
        if tests.is_empty() {
            return Ok(Verdict::Refused(still_fails(&run, &red[0])));
        }
        if self.is_dismissed(&entry.patch) && self.give_up(&entry.title, &whole)? {
            return Ok(Verdict::Closed);
        }
        let hearing = Hearing { coordinator: self, entry, kind, earlier, tests };
        let is_revert = kind == PatchKind::Revert || self.past.title_of_revert(project, &entry.patch).is_some();
        // A remembered patch was cut for other files. A lock file that follows its manifest is no part to cut out.
        let is_stale = who == Investigator::Memory && !entry.patch.paths().any(declares_dependencies);
        let ruling = match &entry.minimal {
            minimal if is_revert && (minimal.is_none() || is_stale) => hearing.cut_revert()?,
            None => hearing.cut_or_whole()?,
            Some(minimal) => hearing.prove(&entry.patch, minimal.clone())?,
        };
        Ok(match ruling {
            Ruling::Proven => Verdict::Proven,
            Ruling::Refused { why, .. } => Verdict::Refused(why),
            Ruling::Closed => Verdict::Closed,
        })
    }

    fn mark_cure(&self, entry: &Entry, patch: &Patch, tests: &[TestId]) {
        let text = format!("the change \u{201c}{}\u{201d} passes the proof", entry.title);
        for piece in hunks(patch) {
            let (Some(source), Some(edit)) = (self.project.tree.source(&piece.file), piece.edit) else { continue };
            let (lines, tests) = (lines_of(source.text(), &edit), tests.to_vec());
            let evidence = Evidence { kind: EvidenceKind::Experiment, text: text.clone() };
            self.mark(Mark { source, lines, tests, evidence, lift: 0.0, support: Support::Proven });
        }
    }

    /// Whether this investigator may still have a patch proven.
    pub fn admits(&self, who: Investigator) -> bool {
        let failed = self.lock().failed_proofs.get(&who).copied().unwrap_or(0);
        !self.is_over() && failed < MAX_FAILED_PROOFS && !self.still_red().is_empty()
    }

    /// The kind and the title of a patch that is made of these parts. It is a revert if any part is one.
    fn describe(&self, patch: &Patch, parts: &[(String, PatchKind)]) -> (PatchKind, String) {
        let title = match parts {
            [(title, PatchKind::Revert)] => return (PatchKind::Revert, title.clone()),
            [(title, _)] => title.clone(),
            _ => format!("Make {} changes", parts.len()),
        };
        if let Some(title) = self.past.title_of_revert(self.project, patch) {
            return (PatchKind::Revert, title);
        }
        if let Some((revert, _)) = parts.iter().find(|(_, kind)| *kind == PatchKind::Revert) {
            return (PatchKind::Revert, format!("{revert}, among {} changes", parts.len()));
        }
        let is_completion = parts.iter().all(|(_, kind)| *kind == PatchKind::Completion)
            || self.past.is_completion(self.project, patch);
        (if is_completion { PatchKind::Completion } else { PatchKind::Repair }, title)
    }

    /// The caller holds the bench.
    fn rule(&self, who: Investigator, case: Case) -> Result<Ruling, EngineError> {
        let (mut parts, known) = {
            let state = self.lock();
            (state.parts.clone(), state.proven.as_ref().map_or(&[][..], VerifiedPatch::targets).to_vec())
        };
        parts.extend(case.titles.iter().map(|title| (title.clone(), case.kind)));
        let (kind, title) = self.describe(&case.patch, &parts);
        let minimal = match parts.len() {
            1 => "one change".to_owned(),
            changes => format!("each of {changes} changes turns a test green that is red without it"),
        };
        if self.is_dismissed(&case.patch) && self.give_up(&title, &case.patch)? {
            return Ok(Ruling::Closed);
        }
        let refuse = |proof| {
            let mut state = self.lock();
            *state.failed_proofs.entry(who).or_default() += 1;
            state.refused = proof;
        };
        let leaks = || {
            let why = "it would write the value of one of your secrets into the code";
            self.project.mask.is_given_away_by(&case.patch).then(|| why.to_owned())
        };
        if let Some(why) = leaks().or_else(|| (self.demand)(&case.patch, self.baseline)) {
            self.warn(format!("Withheld: \u{201c}{title}\u{201d} makes the test pass, but {why}."));
            refuse(None);
            return Ok(Ruling::Refused { why, broken: Vec::new(), is_flaky: false });
        }
        let request = ProofRequest {
            base: &self.project.tree,
            baseline: self.baseline,
            patch: case.patch,
            kind,
            title,
            claim: Claim::OwnFix {
                tests: [known, case.tests].concat(),
                minimal: case.minimal.unwrap_or(CheckName::Minimal.satisfied(minimal)),
            },
        };
        let mut proof = prove(self.project, request)?;
        let Some(verified) = proof.verified.take() else {
            let why = proof.reason.split_once(": ").map_or(&*proof.reason, |(_, why)| why).trim_end_matches('.');
            let (broken, is_flaky) = (proof.broken.clone(), proof.outcome == Outcome::Flaky);
            let ruling = Ruling::Refused { why: why.to_owned(), broken, is_flaky };
            refuse(Some(proof));
            self.project.job.events.stage(Stage::Search);
            return Ok(ruling);
        };
        {
            let mut state = self.lock();
            (state.proven, state.parts) = (Some(verified), parts);
            state.entries += usize::from(who != Investigator::Code);
        }
        if self.still_red().is_empty() {
            self.close();
        }
        Ok(Ruling::Proven)
    }
}

/// An entry that turns some tests green, on its way to the proof. The bench is held.
struct Hearing<'a> {
    coordinator: &'a FixCoordinator<'a>,
    entry: &'a Entry,
    kind: PatchKind,
    /// The proven patch.
    earlier: Patch,
    tests: Vec<TestId>,
}

impl Hearing<'_> {
    /// Proves the entry's patch, or a part of it.
    fn prove(&self, patch: &Patch, minimal: Check) -> Result<Ruling, EngineError> {
        let Hearing { coordinator, entry, kind, earlier, tests } = self;
        let Some(whole) = merged(earlier, patch) else { return Ok(Ruling::Closed) };
        let mut title = entry.title.clone();
        if *kind == PatchKind::Revert && *patch != entry.patch {
            title = revert_title(patch, None);
        }
        if coordinator.is_dismissed(patch) && coordinator.give_up(&title, &whole)? {
            return Ok(Ruling::Closed);
        }
        let case =
            Case { patch: whole, titles: vec![title], kind: *kind, tests: tests.clone(), minimal: Some(minimal) };
        let ruling = coordinator.rule(entry.hypothesis.investigator, case)?;
        if matches!(ruling, Ruling::Proven) {
            coordinator.mark_cure(entry, patch, tests);
        }
        Ok(ruling)
    }

    /// A hunk that the red tests can do without may be what keeps another test green.
    fn cut_or_whole(&self) -> Result<Ruling, EngineError> {
        let whole = &self.entry.patch;
        let (part, minimal) = self.coordinator.trim(&self.earlier, whole, &self.tests)?;
        match self.prove(&part, minimal)? {
            Ruling::Refused { broken, .. } if !broken.is_empty() && part != *whole => {
                let why = "the failing tests need only a part of it, and other tests the rest";
                self.prove(whole, CheckName::Minimal.abstain(why))
            }
            ruling => Ok(ruling),
        }
    }

    /// A revert is never proven uncut. If its cut breaks other tests, it is cut again so that those pass too.
    fn cut_revert(&self) -> Result<Ruling, EngineError> {
        let (coordinator, whole) = (self.coordinator, &self.entry.patch);
        let mut tests = self.tests.clone();
        let mut widenings = 0..MAX_WIDENINGS;
        loop {
            let Some(part) = coordinator.trim_revert(&self.earlier, whole, &tests)? else {
                let why = "it takes back too many changes to find those that the tests need".to_owned();
                return Ok(Ruling::Refused { why, broken: Vec::new(), is_flaky: false });
            };
            let ruling = self.prove(&part, CheckName::Minimal.satisfied("each change that it takes back is needed"))?;
            let Ruling::Refused { broken, .. } = &ruling else { return Ok(ruling) };
            tests.extend(broken.iter().take(MAX_GUARDS).cloned());
            let can_widen = !broken.is_empty() && part != *whole && widenings.next().is_some();
            if !can_widen || !coordinator.passes(&self.earlier, whole, &tests)? {
                return Ok(ruling);
            }
        }
    }
}

impl Round<'_> {
    /// Proves what the search has found, once history has had its say.
    pub fn prove(&self, case: Case) -> Result<Ruling, EngineError> {
        let coordinator = self.coordinator;
        coordinator.await_history();
        let _bench = coordinator.bench.lock().unwrap_or_else(PoisonError::into_inner);
        if self.is_outdated() || !coordinator.admits(Investigator::Code) {
            return Ok(Ruling::Closed);
        }
        coordinator.rule(Investigator::Code, case)
    }
}

fn still_fails(run: &Run, id: &TestId) -> String {
    match run.cause(id).map(crate::observe::failure) {
        Some(failure) => format!("`{}` still fails ({})", id.short(), brief(&failure.message, 300)),
        None => format!("`{}` does not run with it", id.short()),
    }
}
