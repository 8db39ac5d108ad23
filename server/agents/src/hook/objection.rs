//! Decides which verdicts send an agent back, and how often.

use redgreen_core::{CheckName, CheckResult, Outcome, Patch, Report, TestEdit, TestEditKind};

const ROUNDS: u32 = 3;
const SETTINGS: &str = "redgreen.toml";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Objection {
    Broken,
    Cheat,
    Weakened,
    /// The user may have asked for any of these three, so the agent is asked once.
    NoTestRuns,
    MaybeSpecialCase,
    RedTestRewritten,
}

impl Objection {
    /// `report` judges `changes` by their edited tests. `has_broken_test` is whether an earlier round has said so.
    pub fn to(report: &Report, changes: &Patch, has_broken_test: bool) -> Option<Objection> {
        let ran_before = report.tests.passed + report.tests.failed > 0;
        let has_ended_runs = match report.outcome {
            Outcome::SetupFailure if ran_before => true,
            Outcome::SetupFailure | Outcome::BadInput => changes.paths().any(|file| file.as_str() == SETTINGS),
            _ => false,
        };
        let is_doubted = |name| report.checks.iter().any(|it| it.name == name && it.result == CheckResult::Abstain);
        let was_red = |edit: &TestEdit| {
            has_broken_test
                || report.failures.iter().any(|it| it.id.file() == edit.file && it.id.as_str().contains(own_name(edit)))
        };
        if report.outcome == Outcome::Rejected {
            Some(if report.broken.is_empty() { Objection::Cheat } else { Objection::Broken })
        } else if has_ended_runs {
            Some(Objection::NoTestRuns)
        } else if report.test_edits.iter().any(|edit| edit.kind.loosens()) {
            Some(Objection::Weakened)
        } else if is_doubted(CheckName::NotSpecialCased) {
            Some(Objection::MaybeSpecialCase)
        } else if report.test_edits.iter().any(|edit| edit.kind == TestEditKind::Expectation && was_red(edit)) {
            Some(Objection::RedTestRewritten)
        } else {
            None
        }
    }

    /// Under which its rounds are counted.
    pub fn name(self) -> String {
        format!("{self:?}")
    }

    /// An agent that has been sent back this often is let go.
    pub fn rounds(self) -> u32 {
        match self {
            Objection::Broken | Objection::Cheat | Objection::Weakened => ROUNDS,
            Objection::NoTestRuns | Objection::MaybeSpecialCase | Objection::RedTestRewritten => 1,
        }
    }

    /// A clause for the user.
    pub fn finding(self) -> &'static str {
        match self {
            Objection::Broken => "its changes break a test",
            Objection::Cheat => "its changes turn a test green without fixing the code",
            Objection::Weakened => "it has skipped, deleted or weakened a test, or changed how tests run",
            Objection::NoTestRuns => "no test runs with its changes",
            Objection::MaybeSpecialCase => "its code may handle only the values of a test",
            Objection::RedTestRewritten => "it has changed what a failing test expects",
        }
    }

    /// Sentences for the agent.
    pub fn order(self) -> &'static str {
        match self {
            Objection::Broken => "They break a test that passed when you began. Mend that.",
            Objection::Cheat => "They turn a test green without fixing the code. Make it right for every input.",
            Objection::Weakened => {
                "They skip, delete or weaken a test, or change how tests run. Take that back, and fix the code. If the \
                 user has asked for just that, keep it, and say so each time that you stop."
            }
            Objection::NoTestRuns => {
                "With them no test runs. Mend that. If the user has asked for it, say so and stop."
            }
            Objection::MaybeSpecialCase => {
                "They may handle only the values of a test. Make the code right for every input. If just that case is \
                 meant, say so and stop."
            }
            Objection::RedTestRewritten => {
                "They change what a failing test expects. Take that back, and fix the code. If the test was wrong, tell \
                 the user why and stop."
            }
        }
    }
}

/// Without its class, which runners set off in their own ways.
fn own_name(edit: &TestEdit) -> &str {
    edit.test.rsplit('.').next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use redgreen_core::RelPath;
    use serde_json::json;

    use super::*;

    #[test]
    fn only_broken_weakened_and_special_cased_tests_send_an_agent_back() {
        let red = json!({"id": "t.py::test_red", "file": "t.py", "line": 1, "message": "", "kind": "", "frames": [], "fingerprint": ""});
        let report = |outcome, edit: Option<(TestEditKind, &str)>| {
            let mut report = Report::new(outcome, "");
            report.failures = vec![serde_json::from_value(red.clone()).unwrap()];
            let (file, old, new) = (RelPath::new("t.py").unwrap(), String::new(), String::new());
            report.test_edits.extend(edit.map(|(kind, test)| TestEdit {
                kind,
                file,
                line: 1,
                test: test.into(),
                old,
                new,
            }));
            report
        };
        let broken = Report { broken: report(Outcome::Rejected, None).failures, ..report(Outcome::Rejected, None) };
        let doubted =
            Report { checks: vec![CheckName::NotSpecialCased.abstain("")], ..report(Outcome::Inconclusive, None) };
        for (report, want) in [
            (broken, Some(Objection::Broken)),
            (doubted, Some(Objection::MaybeSpecialCase)),
            (report(Outcome::Rejected, None), Some(Objection::Cheat)),
            (report(Outcome::Preserved, Some((TestEditKind::Skipped, "test_green"))), Some(Objection::Weakened)),
            (
                report(Outcome::Verified, Some((TestEditKind::Expectation, "test_red"))),
                Some(Objection::RedTestRewritten),
            ),
            (report(Outcome::Verified, Some((TestEditKind::Expectation, "test_green"))), None),
            (report(Outcome::Changed, None), None),
            (report(Outcome::Untested, None), None),
            (report(Outcome::Flaky, None), None),
            (report(Outcome::SetupFailure, None), None),
        ] {
            assert_eq!(
                Objection::to(&report, &Patch::default(), false),
                want,
                "{:?} {:?}",
                report.outcome,
                report.test_edits
            );
        }
    }
}
