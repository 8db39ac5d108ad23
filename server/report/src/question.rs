//! What every view says of a result's unconfirmed candidates, and of the question that would settle between them.
//!
//! Invariant: a candidate is called an experiment, and never a fix.

use redgreen_core::words::shell_line;
use redgreen_core::{Origin, Report, Unconfirmed};
use serde::Serialize;

const MAX_EXPERIMENTS: usize = 3;
const PLAIN_COMMAND: [&str; 2] = ["redgreen", "fix"];
pub(crate) const NO_FIX: &str = "An experiment turns failing tests green, but is not a fix. `--apply` writes none.";

/// A candidate as a person is shown it.
#[derive(Serialize)]
pub(crate) struct Experiment<'a> {
    /// "Experiment 1".
    pub label: String,
    pub title: &'a str,
    pub diff: String,
    pub doubt: &'a str,
    /// A sentence that says what it gives for the question's call, unless the doubt is about that call.
    pub gives: Option<String>,
}

/// The question, and how it is answered.
#[derive(Serialize)]
pub(crate) struct Asking {
    pub question: String,
    /// Leads up to the command.
    pub instruction: &'static str,
    pub command: String,
}

pub(crate) fn experiments(report: &Report) -> Vec<Experiment<'_>> {
    let mut experiments = Vec::new();
    for (index, candidate) in report.candidates.iter().take(MAX_EXPERIMENTS).enumerate() {
        experiments.push(Experiment {
            label: format!("Experiment {}", index + 1),
            title: &candidate.title,
            diff: without_git_headers(&candidate.diff),
            doubt: &candidate.doubt,
            gives: gives(report, candidate),
        });
    }
    experiments
}

fn without_git_headers(diff: &str) -> String {
    let lines = diff.lines().filter(|line| !line.starts_with("diff --git ") && !line.starts_with("index "));
    lines.flat_map(|line| [line, "\n"]).collect()
}

fn gives(report: &Report, candidate: &Unconfirmed) -> Option<String> {
    let call = &report.question.as_ref()?.call;
    let answer = candidate.answer.as_ref()?;
    if candidate.doubt.contains(call) {
        return None;
    }
    Some(format!("With it, `{call}` gives `{answer}`."))
}

pub(crate) fn asking(report: &Report) -> Option<Asking> {
    let question = report.question.as_ref()?.sentence();
    let (instruction, command) = how_to_answer(&report.origin);
    Some(Asking { question, instruction, command })
}

fn how_to_answer(origin: &Origin) -> (&'static str, String) {
    let typed = origin.command.as_deref().and_then(shlex::split);
    let mut words = typed.unwrap_or_else(|| PLAIN_COMMAND.map(String::from).into());
    let mut instruction = "The search goes on with your answer:";
    // A workflow's flags and folders are of no use on another machine.
    if words.iter().any(|word| word == "--github-actions") {
        instruction = "The search goes on with your answer. In the project's folder, run:";
        words = PLAIN_COMMAND.map(String::from).into();
        if let Some(issue) = &origin.issue {
            words.extend(["--allow-network", "--report", issue].map(String::from));
        }
    }
    let end_of_flags = words.iter().position(|word| word == "--").unwrap_or(words.len());
    words.splice(end_of_flags..end_of_flags, ["--answer".to_owned(), "VALUE".to_owned()]);
    (instruction, shell_line(words))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_that_answers_repeats_the_one_that_asked() {
        for (typed, want) in [
            (None, "redgreen fix --answer VALUE"),
            (Some("redgreen fix 'my shop' --answer -1"), "redgreen fix 'my shop' --answer -1 --answer VALUE"),
            (Some("redgreen fix --apply -- -x"), "redgreen fix --apply --answer VALUE -- -x"),
            (Some("redgreen fix --github-actions -- ."), "redgreen fix --answer VALUE"),
        ] {
            let origin = Origin { command: typed.map(str::to_owned), ..Origin::default() };
            assert_eq!(how_to_answer(&origin).1, want);
        }
    }
}
