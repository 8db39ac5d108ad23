//! Takes in what a job reports: its failures as they come, and its findings and last word at the end.
//!
//! Invariant: a job clears only the failures of tests that it has run, or that are gone.

use std::collections::{BTreeMap, BTreeSet};

use redgreen_core::words::{brief, count};
use redgreen_core::{Failure, HypothesisStatus, Outcome, PatchKind, Report, Status, TestId};
use redgreen_engine::track::Overview;
use redgreen_engine::{Consult, Finished, Proposal, Task};
use tower_lsp_server::ls_types::MessageType;

use crate::files::Snapshot;
use crate::findings::Fix;
use crate::jobs::{Adopt, Run, Running};
use crate::schedule::Trigger;
use crate::workspace::Workspace;

impl Workspace {
    /// The first run of a longer job has ended.
    pub fn observed(&mut self, failures: &[Failure]) {
        let Some(Running { run, snapshot, .. }) = &self.jobs.running else { return };
        // Which tests a long suite has reached is known only at the end.
        let complete = self.overview.is_quick || (run.asked && run.tests.is_empty());
        self.findings.take(failures, |id| complete && run.covers(id), snapshot, &mut self.files);
        self.findings.hold_for(snapshot, &self.files);
        // A job learns at its start which tests to spare, so one that has met a new test starts again.
        let may_restart = !run.asked && matches!(run.task, Task::Fix);
        if self.note_new_tests(failures)
            && may_restart
            && let Some(run) = self.abandon()
        {
            self.start(run);
        }
        self.tests_changed();
    }

    /// Returns whether one of these tests turns out to be new.
    fn note_new_tests(&mut self, failures: &[Failure]) -> bool {
        let is_new = |failure: &&Failure| {
            self.new_tests.failed(&failure.id, self.files.first_text(&failure.id.file()).map(|text| text.as_str()))
        };
        failures.iter().filter(is_new).count() > 0
    }

    pub fn finish(&mut self, finished: Finished, overview: Overview) {
        let Some(Running { mut run, snapshot, started, progress, .. }) = self.jobs.running.take() else { return };
        progress.report(brief(&finished.report.reason, 120));
        let (report, is_track) = (&finished.report, matches!(run.task, Task::Track(_)));
        let adopted = (!finished.results.is_empty() || (is_track && report.outcome == Outcome::Passing))
            && match run.adopt {
                Adopt::AsTheyCome => true,
                Adopt::GoodNews => report.failures.is_empty() || finished.verified.is_some(),
                Adopt::Never => false,
            };
        if adopted {
            self.adopt(&run, &finished, &overview, &snapshot);
        }
        if adopted {
            self.problem = None;
            self.schedule.complaint = None;
        } else if run.shows_that_no_test_can_run(&finished) {
            self.problem = Some(report.reason.clone());
            self.doubts.raise();
            self.findings.forget(|id| !overview.tests.contains_key(id));
        }
        self.watcher.watch_packages(overview.package_folders.clone(), started);
        self.take_overview(overview);
        self.read_model();
        if !self.files.is_current(&snapshot) {
            self.schedule(Trigger::Edit);
        }
        if let Some(then) = run.then.take() {
            then(self, &finished);
        }
        // The message points at diagnostics, so they go first.
        self.keep_results();
        if self.jobs.running.is_some() {
            return;
        }
        if adopted || run.adopt != Adopt::GoodNews {
            // A run of other tests says nothing new about those that fail.
            let is_aside = is_track
                && adopted
                && self.jobs.last_outcome.as_ref().is_some_and(|(outcome, failing)| {
                    outcome.exit_code() <= 1 && failing.iter().eq(self.findings.failing())
                });
            if is_aside {
                self.editor.log(&report.reason)
            } else {
                self.announce(report, run.asked)
            }
            if !is_aside || (self.findings.failures.is_empty() && !finished.results.is_empty()) {
                self.last_report = Some(report.clone());
            }
        }
        self.go_on();
    }

    pub fn refused(&mut self, report: &Report) {
        self.abandon_saying(&brief(&report.reason, 120));
        self.announce(report, false);
        self.pass = None;
    }

    fn adopt(&mut self, run: &Run, finished: &Finished, overview: &Overview, snapshot: &Snapshot) {
        let Finished { report, verified, results, .. } = finished;
        self.note_new_tests(&report.failures);
        let is_tried = |it: &&Failure| it.group.is_some() || (run.tests.is_empty() && !self.is_spared(&it.id));
        let left: Vec<&Failure> =
            report.failures.iter().filter(is_tried).filter(|it| !report.targets.contains(&it.id)).collect();
        let (findings, files) = (&mut self.findings, &mut self.files);
        let ran: BTreeSet<&TestId> = results.iter().map(|(id, _)| id).collect();
        let loaded: BTreeSet<_> = ran.iter().filter(|id| id.name().is_some()).map(|id| id.file()).collect();
        // The map also holds what runs have seen that were replaced or not adopted, and so were never heard.
        let is_mended =
            |id: &TestId| overview.tests.get(id).is_none_or(|it| it.is_current && it.status != Status::Failed);
        let covered =
            |id: &TestId| ran.contains(id) || is_mended(id) || (id.name().is_none() && loaded.contains(&id.file()));
        let current = overview.tests.iter().filter(|(id, test)| test.is_current && !ran.contains(id));
        let shown: BTreeMap<&TestId, &String> =
            findings.failures.iter().map(|it| (&it.item.id, &it.item.message)).collect();
        let unheard = current.filter_map(|(_, test)| test.failure.as_ref());
        let unheard = unheard.filter(|failure| shown.get(&failure.id) != Some(&&failure.message));
        let failures: Vec<Failure> = report.failures.iter().chain(unheard).cloned().collect();
        findings.take(&failures, covered, snapshot, files);
        findings.hold_for(snapshot, files);
        let (earlier, left_red) = match (&run.task, &findings.fix) {
            (Task::Verify(Proposal::Patch(_)), Some(fix)) => {
                (Some((fix.title.clone(), fix.is_revert)), fix.left_red.clone())
            }
            (Task::Fix, _) => {
                let groups = report.failures.iter().filter_map(|failure| Some((failure.id.clone(), failure.group?)));
                findings.locate(&report.suspects, &groups.collect(), snapshot, files);
                findings.no_fix.extend(left.iter().map(|failure| (failure.id.clone(), why_none(report))));
                (findings.tried, findings.expectation) = (what_was_tried(report), report.expectation.clone());
                findings.expectation.iter().flat_map(|it| it.patch.paths()).for_each(|file| drop(files.load(file)));
                (None, left.iter().map(|failure| failure.id.clone()).collect())
            }
            _ => return,
        };
        if let Some(verified) = verified.clone() {
            let (title, was_revert) = earlier.unwrap_or_else(|| (verified.title().to_owned(), false));
            let is_revert = was_revert || verified.kind() == PatchKind::Revert;
            findings.offer(Fix { verified, title, is_revert, left_red, snapshot: snapshot.clone() }, files);
        }
    }

    /// Ends a job with one line. An unasked job speaks only if it has news, and green tests at the start are none.
    fn announce(&mut self, report: &Report, asked: bool) {
        let now = (report.outcome, self.findings.failing().cloned().collect());
        let before = self.jobs.last_outcome.replace(now.clone());
        let is_muted =
            !report.failures.is_empty() && report.failures.iter().all(|it| self.choices.muted.contains(&it.id));
        let is_quiet = is_muted || self.pass.as_ref().is_some_and(|pass| pass.is_quiet);
        if !asked && (is_quiet || before.map_or(report.outcome == Outcome::Passing, |before| before == now)) {
            return self.editor.log(&report.reason);
        }
        // A warning stops the user's typing in some editors, which only an answer to their own command may do.
        let typ = if asked && report.outcome.exit_code() > 1 { MessageType::WARNING } else { MessageType::INFO };
        let question = report.questions.first().map(|question| format!(" {question}")).unwrap_or_default();
        self.editor.say(typ, format!("{}{question}", report.reason));
    }
}

impl Run {
    /// As against an error of this one command, such as a wrong name for a test or a model.
    fn shows_that_no_test_can_run(&self, Finished { report, results, .. }: &Finished) -> bool {
        let is_about_suite = match report.outcome {
            Outcome::SetupFailure | Outcome::ToolFailure => true,
            Outcome::BadInput => self.tests.is_empty(),
            _ => false,
        };
        let only_runs_tests =
            matches!(self.task, Task::Test | Task::Track(_) | Task::Fix) && self.consult == Consult::No;
        is_about_suite && only_runs_tests && results.is_empty()
    }
}

fn what_was_tried(report: &Report) -> Vec<String> {
    let mut sentences = Vec::from_iter(report.breaking_change.as_ref().map(|change| change.summary.clone()));
    let refuted = report.hypotheses.iter().filter(|it| it.status == HypothesisStatus::Refuted).take(3);
    sentences.extend(refuted.map(|it| {
        let why = it.refuted_by.as_ref().map(|why| format!(" ({})", why.trim_end_matches('.'))).unwrap_or_default();
        format!("Ruled out: {}{why}.", it.title.trim_end_matches('.'))
    }));
    let trials = report.stats.trials as usize;
    sentences.extend((report.patch.is_some() && trials > 1).then(|| format!("Tried {}.", count(trials, "candidate"))));
    sentences
}

/// What a search has to say to a test that it has left red.
fn why_none(report: &Report) -> String {
    let withheld = report.warnings.iter().filter(|warning| warning.starts_with("Withheld"));
    let reason = match report.outcome {
        Outcome::Partial => {
            format!("No fix for this test was found among {}.", count(report.stats.trials as usize, "candidate"))
        }
        _ => report.reason.clone(),
    };
    std::iter::once(&reason).chain(withheld).map(String::as_str).collect::<Vec<_>>().join(" ")
}
