//! Evaluates an expression in a failing test's run, just before a statement.
//!
//! Invariant: the expression runs only in a sandbox, and on a worker of its own, since it may do anything to that.

use redgreen_core::{Edit, Patch, RelPath};
use redgreen_runners::Watch;
use redgreen_sandbox::Isolation;
use redgreen_syntax::{Kind, Source};

use super::warm_test::{WarmTest, error_of};
use crate::error::EngineError;
use crate::project::tree::Tree;
use crate::trial::{Attempt, TrialMode, TrialRunner, limits};

const VARIABLE: &str = "redgreenValue";

pub(crate) enum Evaluation {
    /// The value at the first visit of the line, and those at the last ones.
    Values {
        first: String,
        last: Vec<String>,
    },
    NotReached,
    /// It has no value, and the test ends with this error.
    Failed(String),
    /// Why nothing was run, as a clause.
    Refused(&'static str),
}

impl WarmTest<'_> {
    /// What `expression` holds each time that the statement at `line` is about to run.
    pub fn evaluate(&self, file: &RelPath, line: u32, expression: &str) -> Result<Evaluation, EngineError> {
        let project = self.project;
        if project.sandbox.isolation() == Isolation::None {
            return Ok(Evaluation::Refused("nothing is evaluated, as there is no sandbox"));
        }
        let (patch, line) = match assignment(&project.tree, file, line, expression) {
            Ok(assignment) => assignment,
            Err(why) => return Ok(Evaluation::Refused(why)),
        };
        let tree = project.tree.with(&patch);
        let tests = std::slice::from_ref(&self.test.id);
        let watch = [Watch { file: file.clone(), line, names: vec![VARIABLE.to_owned()] }];
        let attempt =
            Attempt { change: None, tests, mode: TrialMode::FRESH, timeout: limits::ample([self.test]), watch: &watch };
        let reply = TrialRunner::new(project, &tree, tests).attempt(attempt, &project.job.cancel)?;
        let mut values = reply.visits.iter().flat_map(|visit| &visit.values).map(|value| value.text.clone());
        Ok(match values.next() {
            Some(first) => Evaluation::Values { first, last: values.collect() },
            None if self.ends_as_unpatched(&reply) => Evaluation::NotReached,
            None => Evaluation::Failed(error_of(&reply)),
        })
    }
}

/// The patch that keeps the expression's value in a variable, and the line before which that is set.
fn assignment(tree: &Tree, file: &RelPath, line: u32, expression: &str) -> Result<(Patch, u32), &'static str> {
    let source = tree.source(file).ok_or("that file is no code")?;
    let line = statement_start(&source, line).ok_or("no statement starts on that line; name one that does")?;
    let declare = source.language().idioms.declare_any;
    let start = source.text().line_range(line).start;
    let code = format!("{}{declare}{VARIABLE} = ({expression});{}", source.indent(line), source.text().newline());
    let patch = tree.edit(file, &[Edit::new(start..start, code)]).ok_or("it cannot be written in that file")?;
    let parses = tree.with(&patch).source(file).is_some_and(|patched| patched.syntax_error().is_none());
    if parses { Ok((patch, line + 1)) } else { Err("that is no expression") }
}

/// The first line of the statement at `line`, if another statement can be put above it.
fn statement_start(source: &Source, line: u32) -> Option<u32> {
    let statement = source.statement_node(line)?.whole();
    let first = statement.line();
    let starts_line = statement.start() == source.text().line_range(first).start + source.indent(first).len();
    let is_in_list = [Kind::Block, Kind::Module, Kind::Case].into_iter().any(|kind| statement.is_in(kind));
    if starts_line && is_in_list { Some(first) } else { None }
}
