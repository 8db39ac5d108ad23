//! Turns the user's answer to a question into a test, as if it were a bug report of one call.

use lazy_regex::regex;
use redgreen_core::{Patch, TestId, is_same_value};
use redgreen_repro::{ReportText, ResolvedReport};
use redgreen_runners::RunRequest;
use redgreen_syntax::Language;

use super::{Files, patch_of};
use crate::challenge::Answer;
use crate::error::EngineError;
use crate::project::Project;

pub(crate) struct AnswerTest {
    /// Of the project's tree.
    pub patch: Patch,
    pub tests: Vec<TestId>,
}

/// `None` if the call or the answer cannot be written as source, or if the test does not do what the answer says.
pub(crate) fn test_of_answer(project: &Project, answer: &Answer) -> Result<Option<AnswerTest>, EngineError> {
    let Some(text) = as_report(answer).and_then(|text| ReportText::decode(text.as_bytes()).ok()) else {
        return Ok(None);
    };
    let files = Files::new(&project.mirror, &project.tree);
    let Ok(resolved) = ResolvedReport::read(&text, &files, &project.job.cancel) else { return Ok(None) };
    let Ok(draft) = resolved.judge(None) else { return Ok(None) };
    let file = draft.file(false);
    let patch = patch_of(&project.mirror, &project.tree, &file)?;

    if project.mask.is_given_away_by(&patch) {
        return Ok(None);
    }

    let request =
        RunRequest { coverage: true, first: true, ..project.request(&project.tree.with(&patch), &file.select) };
    let run = project.run(&request)?;
    let asked = &answer.asked;
    let is_so_today = is_same_value(&asked.today, &answer.value);
    let tests: Vec<TestId> = run.results.keys().cloned().collect();
    let mut is_sound = !tests.is_empty();
    for (id, result) in &run.results {
        // Another function may have the same name.
        let calls_it = !result.coverage.lines(&asked.question.file).is_empty();
        is_sound &= id.name().is_some() && calls_it && run.passed(id) == is_so_today;
    }
    Ok(if is_sound { Some(AnswerTest { patch, tests }) } else { None })
}

fn as_report(answer: &Answer) -> Option<String> {
    let asked = &answer.asked;
    if !asked.is_source {
        return None;
    }
    let value = &answer.value;
    let is_listed = asked.question.answers.contains(value);
    let expected = if asked.errors.contains(value) || (!is_listed && is_error_type(value)) {
        format!("It raises `{value}`.")
    } else if asked.literals.contains(value) || (!is_listed && is_literal(value)) {
        format!("```\n{value}\n```")
    } else {
        return None;
    };
    let language = Language::of(&asked.question.file)?.name;
    Some(format!("```{language}\n{}\n```\n\n## Expected\n\n{expected}\n", asked.question.call))
}

fn is_error_type(value: &str) -> bool {
    regex!(r"^[A-Z][[:word:]]*(?:Error|Exception)$").is_match(value)
}

/// A typed value goes into a test only if it is data: numbers, strings, truth values and null, and collections of them.
fn is_literal(value: &str) -> bool {
    let tokens = regex!(
        r#"(?x)^(?:
            [-+,:\[\]{}()\x20]
            | [0-9][0-9_]*(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?[nLfd]?
            | '(?:[^'\\\n\r]|\\[^\n\r])*' | "(?:[^"\\\n\r]|\\[^\n\r])*"
            | True|False|None|true|false|null|undefined|NaN
        )+$"#
    );
    let bare = regex!(r#"'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*""#).replace_all(value, "0");
    // After a value, a bracket would call it or index it, and Java reads an escape such as \u0022 as its character.
    let acts = regex!(r"[[:word:]\])}] *[\[(]").is_match(&bare) || value.contains("\\u");
    tokens.is_match(value) && !acts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_data_goes_into_a_test() {
        for value in ["7", "-2.5e3", "'a(b)'", "\"it's\"", "[1, (2, None)]", "{'a': [true]}", "10L", "'\\''"] {
            assert!(is_literal(value), "{value}");
        }
        for value in ["", "x", "f(1)", "1; exit()", "'a'.upper()", "[]['at']['constructor']('x')()", "`${x}`", "'a\nb'"]
        {
            assert!(!is_literal(value), "{value}");
        }
    }
}
