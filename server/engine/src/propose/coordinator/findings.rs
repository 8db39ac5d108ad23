//! What the proposers find out besides patches: hypotheses, evidence about lines, and notes for the report.

use redgreen_core::{BreakingChange, Event, EvidenceKind, Expectation, Hypothesis, Investigator, Report, Stats};

use super::FixCoordinator;
use crate::locate::{Group, Mark, view};

/// So many places of the ranking are kept for the search. What was tried and refuted says more than a third line that
/// merely ran.
const PLACES_FOR_CODE: usize = 2;
const ORDER_CONFIDENCE: f64 = 0.8;

#[derive(Default)]
pub(super) struct Board {
    /// The hypotheses of all proposers but the search.
    of_others: Vec<Hypothesis>,
    of_search: Vec<Hypothesis>,
    /// The ranking that listeners have last been told.
    shown: Vec<Hypothesis>,
    pub marks: Vec<Mark>,
    /// The first that history has found.
    breaking_change: Option<BreakingChange>,
    expectation: Option<Expectation>,
    recalled: Option<Recalled>,
    warnings: Vec<String>,
    stats: Stats,
}

/// What the proposers have found so far, beyond the search.
pub(crate) struct Findings {
    pub hypotheses: Vec<Hypothesis>,
    pub marks: Vec<Mark>,
    pub breaking_change: Option<BreakingChange>,
}

/// What an earlier job has found. It holds only if the files are still the same.
pub(crate) struct Recalled {
    pub snapshot: Option<String>,
    pub breaking_change: Option<BreakingChange>,
}

impl Board {
    pub fn new(groups: &[Group]) -> Board {
        let of_search = view::hypotheses(groups.iter());
        Board { shown: of_search.clone(), of_search, ..Board::default() }
    }

    fn ranking(&self) -> Vec<Hypothesis> {
        let by_merit =
            |a: &Hypothesis, b: &Hypothesis| a.status.cmp(&b.status).then(b.confidence.total_cmp(&a.confidence));
        let mut ranking = self.of_others.clone();
        ranking.sort_by(by_merit);
        ranking.truncate(view::HYPOTHESES - self.of_search.len().min(PLACES_FOR_CODE));
        ranking.extend(self.of_search.iter().take(view::HYPOTHESES - ranking.len()).cloned());
        ranking.sort_by(by_merit);
        ranking
    }
}

impl FixCoordinator<'_> {
    /// In place of any hypothesis with the same title.
    pub fn add_hypothesis(&self, hypothesis: Hypothesis) {
        let mut board = self.board.lock();
        board.of_others.retain(|known| known.title != hypothesis.title);
        board.of_others.push(hypothesis);
        self.show_ranking(&mut board);
    }

    pub(super) fn set_search_hypotheses(&self, hypotheses: Vec<Hypothesis>) {
        let mut board = self.board.lock();
        board.of_search = hypotheses;
        self.show_ranking(&mut board);
    }

    fn show_ranking(&self, board: &mut Board) {
        let ranking = board.ranking();
        if ranking != board.shown {
            board.shown.clone_from(&ranking);
            self.project.job.events.emit(Event::Ranked { hypotheses: ranking });
        }
    }

    /// Waits until history has had its say.
    pub fn findings(&self) -> Findings {
        self.await_history();
        let board = self.board.lock();
        Findings {
            hypotheses: board.of_others.clone(),
            marks: board.marks.clone(),
            breaking_change: board.breaking_change.clone(),
        }
    }

    /// Adds evidence to the suspects at some lines.
    pub fn mark(&self, mark: Mark) {
        self.board.lock().marks.push(mark);
    }

    /// Only the first is reported.
    pub fn note_breaking_change(&self, change: BreakingChange) {
        self.board.lock().breaking_change.get_or_insert(change);
    }

    /// Only the first is reported.
    pub(super) fn note_expectation(&self, expectation: Expectation) {
        self.board.lock().expectation.get_or_insert(expectation);
    }

    pub fn recall(&self, recalled: Recalled) {
        self.board.lock().recalled = Some(recalled);
    }

    pub fn warn(&self, warning: String) {
        self.board.lock().warnings.push(warning);
    }

    /// Adds trials that the main search has not made.
    pub fn add_trials(&self, stats: Stats) {
        let all = &mut self.board.lock().stats;
        all.trials += stats.trials;
        all.trial_seconds += stats.trial_seconds;
    }

    /// The first question about the tests themselves, which the run of a test alone has answered.
    pub(super) fn suspect_the_order(&self) {
        if self.baseline.results.len() <= 1 {
            return;
        }
        let tried = self.groups.iter().filter_map(|group| Some((group.fails_alone?, group.failures[0].short())));
        let Some((fails_alone, test)) = tried.min() else { return };
        let title = format!("`{test}` depends on other tests, or on chance");
        let hypothesis = Hypothesis::new(Investigator::Test, title, ORDER_CONFIDENCE);
        self.add_hypothesis(if fails_alone {
            hypothesis.refuted("it fails when it runs alone too")
        } else {
            hypothesis.because(EvidenceKind::Experiment, "it fails in the suite, and passes when it runs alone")
        });
    }

    /// These are written however the job ends.
    pub(super) fn report_notes(&self, report: &mut Report) {
        let mut board = self.board.lock();
        if let Some(recalled) = board.recalled.take().filter(|recalled| recalled.snapshot == report.snapshot) {
            report.breaking_change = recalled.breaking_change;
        }
        report.breaking_change = report.breaking_change.take().or(board.breaking_change.take());
        report.expectation = report.expectation.take().or(board.expectation.take());
        report.warnings.append(&mut board.warnings);
        report.stats.trials += board.stats.trials;
        report.stats.trial_seconds += board.stats.trial_seconds;
    }

    pub(super) fn report_ranking(&self, mut groups: Vec<Group>, report: &mut Report) {
        for mark in &self.board.lock().marks {
            for group in &mut groups {
                group.mark(mark);
            }
        }
        view::publish(&groups, report);
        self.set_search_hypotheses(std::mem::take(&mut report.hypotheses));
        report.hypotheses = self.board.lock().shown.clone();
    }
}
