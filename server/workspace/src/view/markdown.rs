//! What is known about some failures, as Markdown: briefly for a hover, and in full to hand to someone else.
//!
//! Invariant: it says whether a search has run, so that "no fix" is never mistaken for "not looked for".

use redgreen_core::words::sentence;
use redgreen_core::{EvidenceKind, Failure, Location, Patch, Suspect};
use redgreen_report::markdown::{self, code, fence};

use super::View;
use crate::findings::{Fix, FixKind};

/// A hover is small; the evidence has more.
const FAILURES_IN_HOVER: usize = 1;
const FAILURES_IN_FULL: usize = 10;
const OTHER_SUSPECTS: usize = 4;
/// How many lines are quoted on each side of a place.
const CONTEXT: u32 = 8;

impl View<'_> {
    pub fn hover_text(&self, failures: &[&Failure]) -> String {
        // An editor shows a dozen lines, below diagnostics that have said what fails.
        let causes = self.annotations.causes_of(failures);
        let mut parts = Vec::from_iter(self.fix_text(failures, markdown::changed_lines));
        parts.extend(self.update_text(failures, markdown::changed_lines));
        parts.extend(causes.iter().map(|cause| markdown::chain(failures[0], cause, self.values_at(cause))));
        let below_causes = parts.len();
        parts.extend(self.experiments_text(failures));
        parts.push(markdown::failures(failures, FAILURES_IN_HOVER));
        let has_fix = self.annotations.fixes(failures);
        let evidence = causes.iter().flat_map(|cause| &cause.evidence);
        let is_new = |kind| kind != EvidenceKind::Values && !(has_fix && kind == EvidenceKind::Experiment);
        parts.extend(list_under(
            "**Why that line:**",
            evidence.filter(|it| is_new(it.kind)).map(|it| markdown::text(&it.text)),
        ));
        parts.extend(self.outcome(failures));
        if !self.annotations.fixes(failures) {
            // An offer goes on the first screen, and the lack of one below all that is known.
            parts.insert(
                if self.assistants.offers().is_empty() { parts.len() } else { below_causes },
                self.offer_text(),
            );
            parts.extend(self.rerun(&failures[..1]));
        }
        parts.join("\n\n")
    }

    /// Stands alone: its reader has the repository, and neither redgreen nor the editor. It is not masked.
    pub fn evidence_text(&self, failures: &[&Failure]) -> String {
        let mut parts = vec!["# Failing tests".to_owned(), markdown::failures(failures, FAILURES_IN_FULL)];
        parts.extend(self.rerun(&failures[..failures.len().min(FAILURES_IN_FULL)]));
        parts.extend(self.excerpt(&failures[0].location()));

        let causes = self.annotations.causes_of(failures);
        if !causes.is_empty() {
            parts.push("## Cause".to_owned());
        }
        for cause in &causes {
            parts.push(markdown::cause(cause));
            parts.extend(self.excerpt(&cause.location()));
        }
        let others = self.other_suspects(failures, &causes);
        let others = others.iter().map(|other| located(&other.location(), other.code.trim()));
        parts.extend(list_under("Also suspect:", others));

        let hints = self.annotations.hints.iter().filter(|hint| failures.iter().any(|failure| failure.id == hint.test));
        parts.extend(list_under("## Values in the failing run", hints.map(|hint| located(&hint.at, &hint.text))));

        parts.push("## Fix".to_owned());
        parts.extend(self.fix_text(failures, markdown::diff));
        parts.extend(self.update_text(failures, markdown::diff));
        parts.extend(self.experiments_text(failures));
        parts.extend(self.outcome(failures));
        parts.join("\n\n") + "\n"
    }

    fn offer_text(&self) -> String {
        let names: Vec<String> = self.assistants.offers().iter().map(|it| markdown::text(&it.name)).collect();
        if names.is_empty() {
            return format!(
                "No model or agent is at hand to try a fix; {} says how to get one.",
                code("redgreen setup")
            );
        }
        format!("**Fix with {}:** in this line's code actions.", names.join(", or "))
    }

    fn fix_for(&self, failures: &[&Failure]) -> Option<&Fix> {
        if self.annotations.fixes(failures) { self.findings.fix.as_ref() } else { None }
    }

    fn values_at<'s>(&'s self, cause: &'s Suspect) -> Option<&'s str> {
        let seen = cause.evidence.iter().find(|evidence| evidence.kind == EvidenceKind::Values).map(|it| &*it.text);
        seen.or(self.annotations.hints.iter().find(|hint| hint.at == cause.location()).map(|hint| &*hint.text))
    }

    fn fix_text(&self, failures: &[&Failure], show: fn(&Patch) -> String) -> Option<String> {
        let fix = self.fix_for(failures)?;
        let heading = match fix.kind {
            FixKind::Fix => "Verified fix",
            FixKind::Revert => "If your change was a slip",
        };
        let title = markdown::text(&self.annotations.fix_title);
        Some(format!("**{heading}:** {title}\n\n{}", show(fix.verified.patch())))
    }

    fn update_text(&self, failures: &[&Failure], show: fn(&Patch) -> String) -> Option<String> {
        let update = self.update_for(failures.iter().map(|failure| &failure.id))?;
        let is_reverted = self.fix_for(failures).is_some_and(|fix| fix.kind == FixKind::Revert);
        let heading = if is_reverted { "If you meant it" } else { "If the code is right" };
        Some(format!("**{heading}:** {}\n\n{}", markdown::text(&update.title), show(&update.patch)))
    }

    fn experiments_text(&self, failures: &[&Failure]) -> Vec<String> {
        let Some(experiments) = self.experiments() else { return Vec::new() };
        if !self.annotations.has_experiments(failures) {
            return Vec::new();
        }
        let mut parts = Vec::new();
        if let Some(question) = &experiments.question {
            parts.push(format!("**Question:** {}", markdown::text(&question.sentence())));
        }
        parts.push(
            "An experiment turns failing tests green, but is not a fix: nothing shows that it is right.".to_owned(),
        );
        for (index, candidate) in experiments.candidates.iter().enumerate() {
            parts.push(format!("**Experiment {}:** {}", index + 1, markdown::text(&candidate.title)));
            let lines = candidate.diff.lines().filter(|line| !line.starts_with("diff --git "));
            parts.push(fence("diff", &lines.collect::<Vec<_>>().join("\n")));
            let mut facts = format!("- **Doubt:** {}", markdown::text(&candidate.doubt));
            if let (Some(question), Some(answer)) = (&experiments.question, &candidate.answer) {
                facts += &format!("\n- With it, {} gives {}.", code(&question.call), code(answer));
            }
            parts.push(facts);
        }
        parts
    }

    /// The proof of the fix, or why there is none.
    fn outcome(&self, failures: &[&Failure]) -> Vec<String> {
        let search = list_under("**The search:**", self.findings.tried.iter().map(|tried| markdown::text(tried)));
        let mut parts = Vec::new();
        if let Some(fix) = self.fix_for(failures) {
            parts.push(format!("**Proof:**\n\n{}", markdown::proof(fix.verified.checks())));
            parts.push(markdown::text(&format!("It reaches {}", sentence(&fix.verified.impact().summary()))));
            parts.extend(search);
            return parts;
        }
        let why_none = failures.iter().find_map(|failure| self.findings.no_fix.get(&failure.id));
        if let Some(why_none) = why_none {
            parts.push(markdown::text(why_none));
        }
        if let Some(note) = &self.annotations.note {
            parts.push(markdown::text(&format!("redgreen: {note}")));
        } else if failures.iter().all(|failure| self.new_tests.failing().contains(&failure.id)) {
            parts.push(markdown::text("This test is new, so no fix is looked for until you ask."));
        } else if why_none.is_none() {
            parts.push(markdown::text("No fix has been looked for yet."));
        }
        if why_none.is_some() {
            parts.extend(search);
        }
        parts
    }

    fn rerun(&self, failures: &[&Failure]) -> Option<String> {
        let known = failures.iter().filter_map(|failure| self.overview.tests.get(&failure.id));
        let commands: Vec<&str> = known.filter_map(|test| test.rerun.as_deref()).collect();
        if commands.is_empty() {
            return None;
        }
        Some(format!("To run it yourself:\n\n{}", fence("sh", &commands.join("\n"))))
    }

    fn excerpt(&self, at: &Location) -> Option<String> {
        let text = self.documents.text(&at.file)?;
        let first = at.line.saturating_sub(CONTEXT).max(1);
        let last = (at.line + CONTEXT).min(text.line_count());
        let mut quoted = String::new();
        for line in first..=last {
            let pointer = if line == at.line { '>' } else { ' ' };
            quoted += &format!("{pointer}{line:>4}  {}\n", text.line(line));
        }
        Some(format!("{}:\n\n{}", code(at.file.as_str()), fence("text", &quoted)))
    }

    /// The runners-up of the last search, as long as their lines still count.
    fn other_suspects(&self, failures: &[&Failure], causes: &[&Suspect]) -> Vec<&Suspect> {
        let (Some(report), None) = (self.last_report, &self.annotations.note) else { return Vec::new() };
        let reported = report.failures.iter().filter(|reported| failures.iter().any(|asked| asked.id == reported.id));
        let groups: Vec<usize> = reported.filter_map(|failure| failure.group).collect();
        let is_other = |suspect: &&Suspect| {
            groups.contains(&suspect.group) && causes.iter().all(|cause| cause.location() != suspect.location())
        };
        report.suspects.iter().filter(is_other).take(OTHER_SUSPECTS).collect()
    }
}

fn located(at: &Location, text: &str) -> String {
    format!("{}: {}", code(&at.to_string()), code(text))
}

/// `None` without items.
fn list_under(heading: &str, items: impl Iterator<Item = String>) -> Option<String> {
    let lines: Vec<String> = items.map(|item| format!("- {item}")).collect();
    if lines.is_empty() { None } else { Some(format!("{heading}\n\n{}", lines.join("\n"))) }
}
