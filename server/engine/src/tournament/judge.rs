//! What becomes of a patch that is handed in: it is tried, cut down to what is needed, and proven.

use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant};

use redgreen_core::words::{brief, count};
use redgreen_core::{
    Check, CheckName, Evidence, EvidenceKind, Hypothesis, Investigator, Outcome, Patch, Stage, TestId, digest,
};
use redgreen_runners::{Run, RunRequest};

use super::{Round, Tournament};
use crate::locate::{Mark, Support};
use crate::pieces::{assemble, hunks, lines_of, merged, reduce};
use crate::verify::{Claim, prove};
use crate::{EngineError, VerifiedPatch};

/// For each investigator. A failed proof costs several cold runs.
const MAX_FAILED_PROOFS: usize = 6;
/// Cutting one patch down stops after this many runs.
const MAX_REDUCTION_RUNS: usize = 16;

/// A patch that a proposer hands in.
pub(crate) struct Entry {
    /// What it does, in a few words, as an order: "Import `math`".
    pub title: String,
    /// Against the session's tree. It may span files, and may add tests.
    pub patch: Patch,
    /// The verdict confirms or refutes it.
    pub hypothesis: Hypothesis,
    /// `None` has the patch cut down to the hunks that are needed.
    pub minimal: Option<Check>,
}

pub(crate) enum Verdict {
    /// It is part of the proven patch. Unless the tournament is over, other tests are still red.
    Proven,
    /// Why, as a clause with the failing test and its message.
    Refused(String),
    /// Nothing more is wanted of this proposer.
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
    /// The tests that it turns green, beyond those of the proven patch.
    pub tests: Vec<TestId>,
    pub minimal: Option<Check>,
}

impl Tournament<'_> {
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
        let (session, started) = (self.session, Instant::now());
        let run =
            Arc::new(session.run(&RunRequest { test_timeout, ..session.request(&session.tree.with(patch), tests) })?);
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
        self.enter(entry.hypothesis.clone());
        let verdict = match self.judge(&entry) {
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

    fn judge(&self, entry: &Entry) -> Result<Verdict, EngineError> {
        let (session, who) = (self.session, entry.hypothesis.investigator);
        if entry.patch.is_empty() {
            return Ok(Verdict::Refused("it changes nothing".to_owned()));
        }
        let misfit = |(file, change): &(&redgreen_core::RelPath, &redgreen_core::FileChange)| {
            !session.mirror.can_write(file) || session.tree.read(file) != change.before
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
        let mut forms = vec![(entry.patch.clone(), entry.minimal.clone())];
        if entry.minimal.is_none() {
            // A hunk that the red tests can do without may be what keeps another test green.
            let uncut =
                CheckName::Minimal.abstain("the failing tests need only a part of it, and other tests the rest");
            forms = vec![self.cut_down(&earlier, &entry.patch, &tests)?, (entry.patch.clone(), Some(uncut))];
            forms.dedup_by(|a, b| a.0 == b.0);
        }
        let mut verdict = Verdict::Closed;
        for (patch, minimal) in forms {
            let whole = merged(&earlier, &patch).unwrap_or_else(|| whole.clone());
            match self
                .rule(who, Case { patch: whole, titles: vec![entry.title.clone()], tests: tests.clone(), minimal })?
            {
                Ruling::Proven => {
                    self.mark_cure(entry, &patch, &tests);
                    return Ok(Verdict::Proven);
                }
                Ruling::Refused { why, broken, .. } if broken.is_empty() => return Ok(Verdict::Refused(why)),
                Ruling::Refused { why, .. } => verdict = Verdict::Refused(why),
                Ruling::Closed => break,
            }
        }
        Ok(verdict)
    }

    fn cut_down(
        &self,
        earlier: &Patch,
        patch: &Patch,
        tests: &[TestId],
    ) -> Result<(Patch, Option<Check>), EngineError> {
        let is_new_test = |piece: &crate::pieces::Piece| self.session.suite.is_test_file(&piece.file);
        let (kept, code): (Vec<_>, Vec<_>) = hunks(patch).into_iter().partition(is_new_test);
        let (part, mut runs) = (|pieces: &[_]| assemble(patch, &[&kept, pieces].concat()), 0..MAX_REDUCTION_RUNS);
        let needed = reduce(code, |pieces| {
            let Some(patch) = merged(earlier, &part(pieces)).filter(|_| runs.next().is_some()) else { return Ok(None) };
            self.trial(&patch, tests).map(|run| Some(tests.iter().all(|id| run.is_green(id))))
        })?;
        let check = match (needed.is_minimal, needed.pieces.len()) {
            (true, 0 | 1) => CheckName::Minimal.satisfied("one change"),
            (true, hunks) => CheckName::Minimal.satisfied(format!("each of {} is needed", count(hunks, "hunk"))),
            (false, _) => CheckName::Minimal.abstain("it has too many hunks to try without each"),
        };
        Ok((part(&needed.pieces), Some(check)))
    }

    fn mark_cure(&self, entry: &Entry, patch: &Patch, tests: &[TestId]) {
        let text = format!("the change \u{201c}{}\u{201d} passes the proof", entry.title);
        for piece in hunks(patch) {
            let (Some(source), Some(edit)) = (self.session.tree.source(&piece.file), piece.edit) else { continue };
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

    /// The caller holds the bench.
    fn rule(&self, who: Investigator, case: Case) -> Result<Ruling, EngineError> {
        let (titles, known) = {
            let state = self.lock();
            let known = state.proven.as_ref().map_or(&[][..], VerifiedPatch::targets);
            ([&state.titles[..], &case.titles].concat(), known.to_vec())
        };
        let (title, minimal) = match &titles[..] {
            [only] => (only.clone(), "one change".to_owned()),
            _ => (
                format!("Make {} changes", titles.len()),
                format!("each of {} changes turns a test green that is red without it", titles.len()),
            ),
        };
        let refuse = |proof| {
            let mut state = self.lock();
            *state.failed_proofs.entry(who).or_default() += 1;
            state.refused = proof;
        };
        let undone = || {
            let why = "you have undone it before; `redgreen memory --clear` forgets that";
            self.memory.was_undone(&case.patch).then(|| why.to_owned())
        };
        let leaks = || {
            let why = "it would write the value of one of your secrets into the code";
            self.session.mask.is_given_away_by(&case.patch).then(|| why.to_owned())
        };
        if let Some(why) = leaks().or_else(undone).or_else(|| (self.demand)(&case.patch, self.baseline)) {
            self.warn(format!("Withheld: \u{201c}{title}\u{201d} makes the test pass, but {why}."));
            refuse(None);
            return Ok(Ruling::Refused { why, broken: Vec::new(), is_flaky: false });
        }
        let claim = Claim {
            base: &self.session.tree,
            baseline: self.baseline,
            patch: case.patch,
            required: &[known, case.tests].concat(),
            kind: redgreen_core::PatchKind::Repair,
            title,
            minimal: case.minimal.or(Some(CheckName::Minimal.satisfied(minimal))),
        };
        let mut proof = prove(self.session, claim)?;
        let Some(verified) = proof.verified.take() else {
            let why = proof.reason.split_once(": ").map_or(&*proof.reason, |(_, why)| why).trim_end_matches('.');
            let (broken, is_flaky) = (proof.broken.clone(), proof.outcome == Outcome::Flaky);
            let ruling = Ruling::Refused { why: why.to_owned(), broken, is_flaky };
            refuse(Some(proof));
            self.session.job.events.stage(Stage::Search);
            return Ok(ruling);
        };
        {
            let mut state = self.lock();
            (state.proven, state.titles) = (Some(verified), titles);
            state.entries += usize::from(who != Investigator::Code);
        }
        if self.still_red().is_empty() {
            self.close();
        }
        Ok(Ruling::Proven)
    }
}

impl Round<'_> {
    /// Proves what the search has found, once history has had its say.
    pub fn prove(&self, case: Case) -> Result<Ruling, EngineError> {
        let tournament = self.tournament;
        tournament.await_history();
        let _bench = tournament.bench.lock().unwrap_or_else(PoisonError::into_inner);
        if self.is_outdated() || !tournament.admits(Investigator::Code) {
            return Ok(Ruling::Closed);
        }
        tournament.rule(Investigator::Code, case)
    }
}

fn still_fails(run: &Run, id: &TestId) -> String {
    match run.cause(id).map(crate::observe::failure) {
        Some(failure) => format!("`{}` still fails ({})", id.short(), brief(&failure.message, 300)),
        None => format!("`{}` does not run with it", id.short()),
    }
}
