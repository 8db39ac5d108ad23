//! Judges a test that a model or an agent has written for a report.
//!
//! Invariant: it is held to the same runs as a test of the rules. Besides, it may only add to the tests, must quote the
//! report, and must fail in the way that its author has said, by an assertion or by an error that fits the report.

use lazy_regex::regex;
use redgreen_core::words::{brief, list, occurrences, one_line};
use redgreen_core::{MASK, Note, NoteKind, Outcome, Patch, Report, Status, TestError, TestId, TestResult};
use redgreen_runners::{Role, Run, RunRequest};

use super::confirm::{cold_runs, fails_before, reaches_project};
use super::{BugReport, add_notes, count_runs};
use crate::error::EngineError;
use crate::observe;
use crate::project::Project;
use crate::project::tree::parse;
use crate::propose::model::{TestJudge, WrittenTest};

/// Fewer letters than this are found in any report.
const LEAST_QUOTE: usize = 12;
const MESSAGE_WIDTH: usize = 1200;
const REASON_WIDTH: usize = 160;
const QUESTION_WIDTH: usize = 400;

const MARK_IT: &str =
    "the test holds. Hand it in once more, with each failing test marked as a strict expected failure";

pub(super) struct Judge<'a> {
    project: &'a Project<'a>,
    report: &'a BugReport,
    /// It stays as the rules have left it, until a test holds.
    result: &'a mut Report,
    /// A test that holds, and has yet to be marked as an expected failure.
    unmarked: Option<Shown>,
}

/// What the runs of a test that holds have shown.
#[derive(Clone)]
struct Shown {
    failures: Vec<TestResult>,
    guards: Vec<TestId>,
    /// The report's line, and its words.
    quote: (u32, String),
}

/// An inner error is a clause for the test's author.
type Judged<T> = Result<Result<T, String>, EngineError>;

impl TestJudge for Judge<'_> {
    /// The author's question takes the place of the rules' own, as it has read more.
    fn ask(&mut self, question: &str) {
        self.drop_notes(NoteKind::Question);
        let text = brief(&one_line(&self.project.mask.apply(question)), QUESTION_WIDTH);
        add_notes(&[Note { kind: NoteKind::Question, text, line: None, quote: None }], self.result);
    }

    fn submit(&mut self, author: &str, test: WrittenTest) -> Judged<()> {
        if let Err(why) = self.check_files(&test.patch) {
            return Ok(Err(why));
        }
        let judged = match self.unmarked.clone() {
            Some(shown) => self.run_marked(&test.patch, shown),
            None => self.run(&test),
        };
        let shown = match judged {
            Ok(Ok(shown)) => shown,
            Ok(Err(why)) => return Ok(Err(why)),
            Err(error) => {
                self.project.job.cancel.check()?;
                return Ok(Err(error.to_string()));
            }
        };
        if self.report.expected_failure && self.unmarked.is_none() {
            self.unmarked = Some(shown);
            return Ok(Err(MARK_IT.to_owned()));
        }
        self.adopt(author, test.patch, shown);
        Ok(Ok(()))
    }
}

impl<'a> Judge<'a> {
    pub fn new(project: &'a Project<'a>, report: &'a BugReport, result: &'a mut Report) -> Judge<'a> {
        Judge { project, report, result, unmarked: None }
    }

    fn check_files(&self, patch: &Patch) -> Result<(), String> {
        let project = self.project;
        for (file, change) in patch.files() {
            if project.suite.role(file) != Role::Test {
                return Err(format!(
                    "it changes {file}, which is not among the tests; only add tests, and fix nothing"
                ));
            }
            if change.text_after().as_str().matches(MASK).count() > change.text_before().as_str().matches(MASK).count()
            {
                return Err("it holds a masked secret; use a made-up value".to_owned());
            }
            let sources = project.tree.source(file).zip(parse(file, change.after.as_ref()));
            let edits = sources.map(|(old, new)| redgreen_repair::test_edits(&old, &new));
            let only_adds = edits.is_some_and(|edits| edits.changed.is_empty() && edits.hooks.is_empty());
            if change.before.is_some() && !only_adds {
                return Err(format!("it changes what {file} already does; only add tests, in a new file if need be"));
            }
        }
        if !patch.paths().any(|file| project.suite.is_test_file(file)) {
            return Err("it has no file that the runner takes for a test file".to_owned());
        }
        Ok(())
    }

    fn run(&mut self, test: &WrittenTest) -> Judged<Shown> {
        let project = self.project;
        let Some(line) = line_of_quote(&test.quote, &project.mask.apply(self.report.text())) else {
            return Ok(Err("its quote is not in the report; copy a sentence exactly".to_owned()));
        };
        let tests = match self.new_tests(&test.patch)? {
            Ok(tests) => tests,
            Err(why) => return Ok(Err(why)),
        };
        let runs = cold_runs(project, &project.request(&project.tree.with(&test.patch), &tests), self.result)?;
        let failures: Vec<TestResult> = runs[0].failures().cloned().collect();
        if failures.is_empty() {
            return Ok(Err("it passes. If the bug is not there, ask the reporter; do not look for another".to_owned()));
        }
        let guards: Vec<TestId> = runs[0].passes().map(|test| test.id.clone()).collect();
        let is_steady = |run: &Run| {
            failures.iter().all(|first| run.results.get(&first.id).is_some_and(|again| again.fails_like(first)))
                && guards.iter().all(|id| run.passed(id))
        };
        if !runs.iter().all(is_steady) {
            return Ok(Err("it does not end in the same way in every run".to_owned()));
        }
        for failure in &failures {
            if let Some(why) = self.objection(failure) {
                return Ok(Err(format!("{why}: {}", self.told(failure))));
            }
        }
        let claimed = letters(&test.fails_with);
        if claimed.is_empty() || !failures.iter().any(|failure| letters(&self.told(failure)).contains(&claimed)) {
            let remedy = "If that is what the report describes, hand it in again with a part of this message";
            return Ok(Err(format!("it does not fail as you said: {}\n{remedy}", self.told(&failures[0]))));
        }
        Ok(Ok(Shown { failures, guards, quote: (line, test.quote.clone()) }))
    }

    /// The tests that the patch adds. It must leave the others of their files as they are.
    fn new_tests(&mut self, patch: &Patch) -> Judged<Vec<TestId>> {
        let project = self.project;
        let files = || patch.files().filter(|(file, _)| project.suite.is_test_file(file));
        let all: Vec<TestId> = files().map(|(file, _)| TestId::new(file.as_str())).collect();
        let old: Vec<TestId> =
            files().filter(|(_, it)| it.before.is_some()).map(|(file, _)| TestId::new(file.as_str())).collect();
        let mut requests = vec![RunRequest { first: true, ..project.request(&project.tree.with(patch), &all) }];
        if !old.is_empty() {
            requests.push(project.request(&project.tree, &old));
        }
        count_runs(self.result, requests.len());
        let mut runs = project.run_all(&requests)?.into_iter();
        let (after, before) = (runs.next().unwrap_or_default(), runs.next().unwrap_or_default());
        if let Some(broken) = after.failures().find(|test| test.id.name().is_none() || before.passed(&test.id)) {
            return Ok(Err(format!("it breaks its file, or a test that was there: {}", self.told(broken))));
        }
        let new = after.results.values().filter(|test| test.status != Status::Skipped);
        let new: Vec<TestId> = new.map(|test| test.id.clone()).filter(|id| !before.results.contains_key(id)).collect();
        Ok(if new.is_empty() { Err("the runner finds no new test in it".to_owned()) } else { Ok(new) })
    }

    /// Why a failure is not the reported one.
    fn objection(&self, failure: &TestResult) -> Option<&'static str> {
        if !reaches_project(self.project, failure) {
            return Some("it fails without running the project's code");
        }
        let error = failure.error.as_ref()?;
        let is_in_project = error.frames.iter().any(|frame| self.project.suite.role(&frame.file) == Role::Source);
        unfitting(error, is_in_project, self.report.text())
    }

    fn run_marked(&mut self, patch: &Patch, shown: Shown) -> Judged<Shown> {
        let tests: Vec<TestId> = shown.failures.iter().map(|test| test.id.clone()).collect();
        let request = self.project.request(&self.project.tree.with(patch), &tests);
        let run = self.project.run(&request)?;
        count_runs(self.result, 1);
        if let Some(failure) = run.failures().next() {
            return Ok(Err(format!("with its mark it should not fail, but: {}", self.told(failure))));
        }
        if !tests.iter().all(|id| run.results.contains_key(id)) {
            return Ok(Err(format!("these have to keep their names: {}", list(&tests))));
        }
        Ok(Ok(shown))
    }

    /// A failure as its author is told it.
    fn told(&self, test: &TestResult) -> String {
        let failure = observe::failure(test);
        let values =
            [&failure.expected, &failure.actual].into_iter().flatten().filter(|it| !failure.message.contains(*it));
        let whole = values.fold(failure.message.clone(), |text, value| format!("{text} {value}"));
        let message = brief(&one_line(&self.project.mask.apply(&whole)), MESSAGE_WIDTH);
        format!("`{}` fails at {} with {message}", test.id.short(), failure.location())
    }

    fn drop_notes(&mut self, kind: NoteKind) {
        self.result.reproduction.get_or_insert_default().notes.retain(|note| note.kind != kind);
        match kind {
            NoteKind::Question => self.result.questions.clear(),
            NoteKind::Assumption => self.result.assumptions.clear(),
            NoteKind::Fact => {}
        }
    }

    fn adopt(&mut self, author: &str, patch: Patch, Shown { failures, guards, quote: (line, quote) }: Shown) {
        for kind in [NoteKind::Fact, NoteKind::Assumption, NoteKind::Question] {
            self.drop_notes(kind);
        }
        let text = format!("The test is not the reporter's: {author} wrote it from the report.");
        let quote = Some(brief(&quote, REASON_WIDTH));
        add_notes(&[Note { kind: NoteKind::Assumption, text, line: Some(line), quote }], self.result);
        let result = &mut *self.result;
        let reproduction = result.reproduction.get_or_insert_default();
        reproduction.file = Some(failures[0].id.file());
        reproduction.tests = failures.iter().map(|test| test.id.clone()).collect();
        reproduction.guards = guards;
        reproduction.weak = false;
        result.failures = failures.iter().map(observe::failure).collect();
        result.checks = vec![fails_before()];
        result.patch = Some(patch);
        let message = brief(&one_line(&self.project.mask.apply(&result.failures[0].message)), REASON_WIDTH);
        result.end(Outcome::Reproduced, format!("`{}` fails with {message}.", failures[0].id.short()));
    }
}

/// An error that is no assertion has to be one that the report names or, if it names none, come from the project.
fn unfitting(error: &TestError, is_in_project: bool, report: &str) -> Option<&'static str> {
    let name = error.kind.rsplit(['.', '$']).next().unwrap_or_default();
    // Jest's assertions throw a plain `Error`, and a hang has no type.
    let is_plain = name == "Error" && (is_in_project || error.message.starts_with("expect"));
    let is_named = name != "Error" && occurrences(name, report) > 0;
    if error.is_assertion() || is_plain || is_named || name == TestError::TIMEOUT {
        None
    } else if regex!(r"[a-z](Error|Exception)(?-u:\b)").is_match(report) {
        Some("it fails with another error than the report names")
    } else if is_in_project {
        None
    } else {
        Some("the error is the test's own; assert what the report asks for")
    }
}

fn letters(text: &str) -> String {
    text.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "")
}

/// The line of the report that the quote starts on. Only letters and digits are compared.
fn line_of_quote(quote: &str, report: &str) -> Option<u32> {
    let quote = letters(quote);
    let lines: Vec<String> = report.lines().map(letters).collect();
    let whole = lines.concat();
    if quote.len() < LEAST_QUOTE.min(whole.len()) {
        return None;
    }
    let start = whole.find(&quote)?;
    let mut end = 0;
    for (line, number) in lines.iter().zip(1..) {
        end += line.len();
        if end > start {
            return Some(number);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_has_to_fit_the_report() {
        for (kind, is_in_project, report, fits) in [
            ("AssertionError", false, "It gives KeyError.", true),
            ("KeyError", true, "It gives KeyError.", true),
            ("java.io.IOException", false, "Es gibt eine IOException.", true),
            ("TypeError", true, "It gives KeyError.", false),
            ("TypeError", true, "It crashes.", true),
            ("Error", false, "It crashes with an Error.", false),
            ("Error", true, "It crashes.", true),
            ("NameError", false, "It crashes.", false),
        ] {
            let error = TestError { kind: kind.to_owned(), ..TestError::default() };
            assert_eq!(unfitting(&error, is_in_project, report).is_none(), fits, "{kind} {report}");
        }
    }
}
