//! What a model or an agent can ask of a project. Each tool is one file, with its definition and its answer in words.
//!
//! Invariants: a tool does not know who asks, decides nothing about a fix, and writes nothing. Files are read only
//! through [`RedactedProject`]. An answer that is cut says so, and how to get the rest.

mod arguments;
mod callers;
mod edits;
mod evaluate;
mod excerpts;
mod read;
mod redacted;
mod scratch;
mod search;
mod trace;
mod try_edits;
mod warm_test;

use redgreen_core::words::{brief, list};
use redgreen_core::{Mask, Patch, TestId, TestResult, Tool};
use redgreen_runners::Run;
use redgreen_sandbox::Isolation;
use serde_json::Value;

pub(crate) use self::arguments::{object, parse, property};
pub(crate) use self::callers::calls_of;
pub use self::edits::TextEdit;
pub(crate) use self::evaluate::Evaluation;
pub(crate) use self::excerpts::Excerpts;
pub(crate) use self::read::definitions;
pub(crate) use self::redacted::{RedactedProject, Span};
pub(crate) use self::try_edits::{EditsToTry, Tried};
pub(crate) use self::warm_test::{ERROR_WIDTH, WarmTest};
use crate::error::EngineError;
use crate::project::Project;
use crate::trial::WorkerPool;

/// For one answer. That is under 10 KB of code.
const ANSWER_TOKENS: usize = 3300;
const NAME_WIDTH: usize = 120;

pub(crate) struct Definition {
    pub tool: fn() -> Tool,
    answer: fn(&Toolbox, &Value) -> Result<String, ToolError>,
}

/// Those that only read files, which an agent has tools of its own for.
pub(crate) const READING: [Definition; 2] = [read::DEFINITION, search::DEFINITION];
/// Those that need no failing test.
pub(crate) const FOR_REPORTS: [Definition; 3] = [read::DEFINITION, search::DEFINITION, scratch::DEFINITION];
pub(crate) const EXPERIMENTS: [Definition; 5] =
    [callers::DEFINITION, evaluate::DEFINITION, trace::DEFINITION, try_edits::DEFINITION, scratch::DEFINITION];

pub(crate) enum ToolError {
    /// A clause for whoever has called: what to send instead.
    Refused(String),
    Failed(EngineError),
}

impl From<String> for ToolError {
    fn from(why: String) -> ToolError {
        ToolError::Refused(why)
    }
}

impl From<EngineError> for ToolError {
    fn from(error: EngineError) -> ToolError {
        ToolError::Failed(error)
    }
}

/// The tools, on one state of a project.
#[derive(Clone, Copy)]
pub(crate) struct Toolbox<'a> {
    pub redacted: &'a RedactedProject<'a>,
    /// The suite with coverage, on that state or on one shortly before it.
    pub baseline: &'a Run,
    /// What leads from that earlier state to this one.
    pub since_baseline: Option<&'a Patch>,
    /// The tests that are meant where a call names none.
    pub failing: &'a [TestId],
    pub workers: &'a WorkerPool,
}

impl<'a> Toolbox<'a> {
    /// The answer is masked. One that is an error says what to send instead.
    pub fn call(&self, name: &str, arguments: &Value) -> Result<Result<String, String>, EngineError> {
        let mut all = READING.iter().chain(&EXPERIMENTS);
        let Some(definition) = all.find(|definition| (definition.tool)().name == name) else {
            return Ok(Err(format!("There is no tool `{}`.", brief(name, NAME_WIDTH))));
        };
        let why = match (definition.answer)(self, arguments) {
            Ok(answer) => return Ok(Ok(self.redacted.mask.apply(&answer))),
            Err(ToolError::Refused(why)) => why,
            Err(ToolError::Failed(error)) => {
                self.project().job.cancel.check()?;
                error.to_string()
            }
        };
        Ok(Err(self.redacted.mask.apply(&format!("That could not be done: {why}."))))
    }

    fn project(&self) -> &'a Project<'a> {
        self.redacted.project
    }

    /// The one test that a name means, or else the first failing one.
    fn test(&self, name: Option<&str>) -> Result<&'a TestResult, String> {
        let Some(name) = name.filter(|name| !name.is_empty()) else {
            let first = self.failing.first().and_then(|id| self.baseline.results.get(id));
            return first.ok_or_else(|| "no test fails, so name one as `test`".to_owned());
        };
        let tests = self.tests_named(name)?;
        let failing = tests.iter().find(|test| test.error.is_some());
        match (failing, &tests[..]) {
            (Some(test), _) | (None, [test]) => Ok(test),
            _ => Err(format!("that names several tests: {}; give one", list(tests.iter().map(|test| &test.id)))),
        }
    }

    fn tests_named(&self, name: &str) -> Result<Vec<&'a TestResult>, String> {
        let is_meant = |test: &&TestResult| is_meant(name, &test.id, self.redacted.mask);
        let tests: Vec<&TestResult> = self.baseline.results.values().filter(is_meant).collect();
        if tests.is_empty() {
            return Err(format!("no test is called `{}`; give its id, as `file::name`", brief(name, NAME_WIDTH)));
        }
        Ok(tests)
    }
}

/// Whether `name` is this test's id, file, folder or own name.
pub(crate) fn is_meant(name: &str, test: &TestId, mask: &Mask) -> bool {
    TestId::new(name).includes(test) || test.short() == name || (name.contains('[') && mask.apply(test.short()) == name)
}

/// For code that the caller has written only to look around.
fn require_sandbox(project: &Project) -> Result<(), String> {
    if project.sandbox.isolation() == Isolation::None {
        return Err("nothing of yours is run, as there is no sandbox".to_owned());
    }
    Ok(())
}
