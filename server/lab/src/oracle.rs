//! Finds what the fixed revision gives for a question's call.
//!
//! Invariant: the call runs in redgreen's sandbox, as a test that fails with the answer. In doubt there is no answer.

use redgreen_core::{Question, RelPath, Report, TestId};
use redgreen_syntax::Language;
use serde_json::json;

use crate::driver::Driver;
use crate::trees::Revision;

const PYTHON: &str = include_str!("../oracle/answer.py");
const JAVASCRIPT: &str = include_str!("../oracle/answer.js");
/// Stands on both sides of the answer. The added code has it in halves, as a failure may quote that code.
const MARKER: [&str; 2] = ["<lab-", "answer>"];
const PYTHON_TEST: &str = "test_lab_answer";
const MAX_TEST_FILES: usize = 3;

/// Code to add to the end of a file, and the tests that run it.
struct Probe {
    file: RelPath,
    code: String,
    tests: Vec<TestId>,
}

/// `None` unless the question of `report` is a call of a Python or JavaScript function with plain literals.
pub fn evaluate(driver: &Driver, fixed: &Revision, report: &Report) -> Option<String> {
    let question = report.question.as_ref()?;
    let mut test_files: Vec<RelPath> = report.failures.iter().map(|failure| failure.id.file()).collect();
    test_files.dedup();
    test_files.truncate(MAX_TEST_FILES);
    let probe = probe(question, &test_files)?;
    let source = fixed.source(&probe.file)?;
    let text = format!("{}\n\n{}\n", source.text().as_str(), probe.code);
    let patch = fixed.rewrite(&source, &text)?;
    let said = match driver.test_briefly(&fixed.with(&patch), &probe.tests) {
        Ok(run) => run.failures.into_iter().map(|failure| failure.message).collect(),
        // A module that throws may keep the runner from starting.
        Err(blocker) => vec![blocker.detail],
    };
    said.iter().find_map(|message| marked(message))
}

fn probe(question: &Question, test_files: &[RelPath]) -> Option<Probe> {
    let (callee, _) = question.call.split_once('(')?;
    let is_name = callee.chars().all(|letter| letter.is_alphanumeric() || "_$.".contains(letter));
    // A value that is cut short is not the one that was passed.
    if !is_name || question.call.contains('…') {
        return None;
    }
    let data = json!(question);
    let marker = format!("{} + {}", json!(MARKER[0]), json!(MARKER[1]));
    match Language::of(&question.file)?.extension() {
        "py" => {
            let file = test_files.iter().find(|file| file.extension() == Some("py"))?.clone();
            let script = json!(format!("{PYTHON}\nfail_with_answer({data}, {marker})\n"));
            let code = format!("def {PYTHON_TEST}():\n    exec({script}, {{}})");
            Some(Probe { tests: vec![TestId::new(&format!("{file}::{PYTHON_TEST}"))], file, code })
        }
        "java" => None,
        // At the end of its own module a function is in scope, exported or not. No type checker reads the strings.
        _ => {
            let function = json!(format!("{callee}.call, (...labValues) => {callee}(...labValues)"));
            let body = json!(JAVASCRIPT);
            let code =
                format!(";new Function('question', 'callee', 'marker', {body})({data}, eval({function}), {marker});");
            let tests = test_files.iter().map(|file| TestId::new(file.as_str())).collect();
            Some(Probe { file: question.file.clone(), code, tests })
        }
    }
}

fn marked(message: &str) -> Option<String> {
    let marker = MARKER.concat();
    let (_, rest) = message.split_once(&marker)?;
    let (answer, _) = rest.split_once(&marker)?;
    Some(answer.to_owned())
}
