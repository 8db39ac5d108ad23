//! Turns the user's answer to a question into a test.

use lazy_regex::regex;
use redgreen_core::{Patch, TestId, is_same_value};
use redgreen_runners::RunRequest;

use super::call_test::{CallTest, Expected, draft_call_test};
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
    let question = &answer.asked.question;
    let Some(expected) = expected_by(answer) else { return Ok(None) };
    let Some(CallTest { patch, select }) =
        draft_call_test(project, &project.tree, &question.file, &question.call, expected)?
    else {
        return Ok(None);
    };
    let request = RunRequest { coverage: true, first: true, ..project.request(&project.tree.with(&patch), &select) };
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

fn expected_by(answer: &Answer) -> Option<Expected<'_>> {
    let asked = &answer.asked;
    let value = &answer.value;
    let is_listed = asked.question.answers.contains(value);
    if !asked.is_source {
        None
    } else if asked.errors.contains(value) || (!is_listed && is_error_type(value)) {
        Some(Expected::Error(value))
    } else if asked.literals.contains(value) || (!is_listed && is_literal(value)) {
        Some(Expected::Value(value))
    } else {
        None
    }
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
