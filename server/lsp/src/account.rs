//! What is known about some failures, as Markdown: briefly for a hover, and in full to hand to someone else.
//!
//! Invariant: it says whether a search has run, so that "no fix" is never mistaken for "not looked for".

use redgreen_core::words::sentence;
use redgreen_core::{EvidenceKind, Failure, Suspect};
use redgreen_report::markdown::{self, code, fence};

use crate::workspace::Workspace;

/// A hover is small; the evidence has more.
const FAILURES_IN_HOVER: usize = 1;
const FAILURES_IN_FULL: usize = 10;
const OTHER_SUSPECTS: usize = 4;
/// How many lines are quoted on each side of a place.
const CONTEXT: u32 = 8;

impl Workspace {
    pub fn hover_text(&self, failures: &[&Failure]) -> String {
        // An editor shows a dozen lines, below diagnostics that have said what fails.
        let mut parts = Vec::from_iter(self.fix(failures));
        parts.push(markdown::failures(failures, FAILURES_IN_HOVER));
        for cause in self.view.causes_of(failures) {
            let has_values = cause.evidence.iter().any(|evidence| evidence.kind == EvidenceKind::Values);
            let hint = self.view.hints.iter().find(|hint| hint.at == cause.location() && !has_values);
            parts.push(markdown::cause(cause) + &hint.map(|it| format!("\n- {}", code(&it.text))).unwrap_or_default());
        }
        parts.extend(self.outcome(failures));
        if !self.view.fixes(failures) {
            parts.extend(self.rerun(&failures[..1]));
        }
        parts.join("\n\n")
    }

    /// Stands alone: its reader has the repository, and neither redgreen nor the editor.
    pub fn evidence_text(&self, failures: &[&Failure]) -> String {
        let mut parts = vec!["# Failing tests".to_owned(), markdown::failures(failures, FAILURES_IN_FULL)];
        parts.extend(self.rerun(&failures[..failures.len().min(FAILURES_IN_FULL)]));
        parts.extend(self.excerpt(&failures[0].location()));
        let causes = self.view.causes_of(failures);
        parts.extend((!causes.is_empty()).then(|| "## Cause".to_owned()));
        for cause in &causes {
            parts.push(markdown::cause(cause));
            parts.extend(self.excerpt(&cause.location()));
        }
        let others = self.other_suspects(failures, &causes);
        let other = |it: &&Suspect| format!("- {}: {}", code(&it.location().to_string()), code(it.code.trim()));
        let others: Vec<String> = others.iter().map(other).collect();
        parts.extend((!others.is_empty()).then(|| format!("Also suspect:\n\n{}", others.join("\n"))));
        let hints = self.view.hints.iter().filter(|hint| failures.iter().any(|failure| failure.id == hint.test));
        let values: Vec<String> =
            hints.map(|it| format!("- {}: {}", code(&it.at.to_string()), code(&it.text))).collect();
        parts.extend((!values.is_empty()).then(|| format!("## Values in the failing run\n\n{}", values.join("\n"))));
        parts.push("## Fix".to_owned());
        parts.extend(self.fix(failures));
        parts.extend(self.outcome(failures));
        parts.join("\n\n") + "\n"
    }

    fn fix(&self, failures: &[&Failure]) -> Option<String> {
        let fix = self.findings.fix.as_ref().filter(|_| self.view.fixes(failures))?;
        let heading =
            if fix.is_revert { "Verified revert, which takes back a change of yours" } else { "Verified fix" };
        let title = markdown::text(&self.view.fix_title);
        Some(format!("**{heading}:** {title}\n\n{}", markdown::diff(fix.verified.patch())))
    }

    /// The proof of the fix, or why there is none.
    fn outcome(&self, failures: &[&Failure]) -> Vec<String> {
        let (view, findings) = (&self.view, &self.findings);
        let learnt: Vec<String> = findings.tried.iter().map(|it| format!("- {}", markdown::text(it))).collect();
        let learnt = (!learnt.is_empty()).then(|| format!("**The search:**\n\n{}", learnt.join("\n")));
        if let Some(fix) = findings.fix.as_ref().filter(|_| view.fixes(failures)) {
            let proof = format!("**Proof:**\n\n{}", markdown::proof(fix.verified.checks()));
            let reach = markdown::text(&format!("It reaches {}", sentence(&fix.verified.impact().summary())));
            return [proof, reach].into_iter().chain(learnt).collect();
        }
        let tried = failures.iter().find_map(|failure| findings.no_fix.get(&failure.id)).cloned();
        let note = match &view.state {
            Some(state) => Some(format!("redgreen: {state}")),
            None if failures.iter().all(|failure| self.new_tests.spared().contains(&failure.id)) => {
                Some("This test is new, so no fix is looked for until you ask.".to_owned())
            }
            None => tried.is_none().then(|| "No fix has been looked for yet.".to_owned()),
        };
        tried.iter().chain(&note).map(|note| markdown::text(note)).chain(learnt.filter(|_| tried.is_some())).collect()
    }

    fn rerun(&self, failures: &[&Failure]) -> Option<String> {
        let known = failures.iter().filter_map(|failure| self.overview.tests.get(&failure.id));
        let commands: Vec<&str> = known.filter_map(|test| test.rerun.as_deref()).collect();
        (!commands.is_empty()).then(|| format!("To run it yourself:\n\n{}", fence("sh", &commands.join("\n"))))
    }

    fn excerpt(&self, at: &redgreen_core::Location) -> Option<String> {
        let text = self.files.text(&at.file)?;
        let lines = at.line.saturating_sub(CONTEXT).max(1)..=(at.line + CONTEXT).min(text.line_count());
        let quote = |line| format!("{}{line:>4}  {}\n", if line == at.line { '>' } else { ' ' }, text.line(line));
        let quoted = lines.map(quote).collect::<String>();
        Some(format!("{}:\n\n{}", code(at.file.as_str()), fence("text", &quoted)))
    }

    /// The runners-up of the last search, as long as their lines still count.
    fn other_suspects(&self, failures: &[&Failure], causes: &[&Suspect]) -> Vec<&Suspect> {
        let Some(report) = self.last_report.as_ref().filter(|_| self.view.state.is_none()) else { return Vec::new() };
        let reported = || report.failures.iter().filter(|it| failures.iter().any(|failure| failure.id == it.id));
        let is_other = |suspect: &&Suspect| {
            reported().any(|failure| failure.group == Some(suspect.group))
                && causes.iter().all(|cause| cause.location() != suspect.location())
        };
        report.suspects.iter().filter(is_other).take(OTHER_SUSPECTS).collect()
    }
}
