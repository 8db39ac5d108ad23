//! How one varied test has ended.

use std::sync::Arc;

use redgreen_core::words::brief;
use redgreen_core::{RelPath, TestError};
use redgreen_repair::subjects;
use redgreen_runners::{Examined, TrialOutcome};
use redgreen_syntax::{Kind, Node, Source};

use crate::project::tree::Tree;

const EXPECTED: &str = "what it expects";
const WIDTH: usize = 80;
/// So much of what two long values share is shown before the place where they differ.
const CONTEXT: usize = 20;

/// Long values often differ only far from their start, of which `shared` characters are the same in both.
fn quoted(text: String, shared: usize) -> String {
    if text == EXPECTED {
        return text;
    }
    if shared + CONTEXT < WIDTH {
        return format!("`{}`", brief(&text, WIDTH));
    }
    let rest: String = text.chars().skip(shared - CONTEXT).collect();
    format!("`\u{2026}{}`", brief(&rest, WIDTH))
}

/// Whether a line of a test file belongs to code that the file defines in order to test it.
fn is_under_test(test_file: &Source, line: u32) -> bool {
    subjects(test_file).iter().any(|function| function.lines.contains(&line))
}

#[derive(Clone, Debug)]
pub(super) struct Sample {
    /// `None` for a pass.
    error: Option<TestError>,
    /// The first lines of the statements in the test's file that it has stopped at, outermost first.
    lines: Vec<u32>,
}

impl Sample {
    /// `None` if the test has not run, as when the varied value was a part of its name.
    pub fn of(examined: Examined, test_file: &Source) -> Option<Sample> {
        if examined.reply.outcome == TrialOutcome::Passed {
            return Some(Sample { error: None, lines: Vec::new() });
        }
        let kind = examined.reply.kind.filter(|kind| kind != "NotFound" && kind != "Skipped")?;
        let error = examined.error.unwrap_or_else(|| TestError::new(&kind, examined.reply.message.unwrap_or_default()));
        let start = |line| test_file.statement_node(line).map_or(line, Node::line);
        Some(Sample { lines: error.lines_in(test_file.path()).into_iter().map(start).collect(), error: Some(error) })
    }

    pub fn is_pass(&self) -> bool {
        self.error.is_none()
    }

    pub fn kind(&self) -> &str {
        self.error.as_ref().map_or("", |error| &error.kind)
    }

    pub fn line(&self) -> Option<u32> {
        self.lines.first().copied()
    }

    /// What each of two runs of one test got where the earlier of them stopped. `None` if that is the same.
    pub fn contrast(&self, other: &Sample) -> Option<[String; 2]> {
        let at = |one: &Sample, other: &Sample| if one.outlasts(other) { EXPECTED.to_owned() } else { one.result() };
        let [ours, theirs] = [at(self, other), at(other, self)];
        if ours == theirs {
            return None;
        }
        let shared = ours.chars().zip(theirs.chars()).take_while(|(a, b)| a == b).count();
        Some([ours, theirs].map(|text| quoted(text, shared)))
    }

    /// Whether the code has given a result for the call in which the `other` run stopped.
    pub fn gets_past(&self, other: &Sample) -> bool {
        let is_checked = self.error.as_ref().is_some_and(TestError::is_assertion);
        self.outlasts(other) || (is_checked && self.parting(other).is_none())
    }

    /// Whether the project's code hangs, ends its process, or fails with an error that it does not raise on purpose.
    pub fn is_crash(&self, tree: &Tree, test_file: &RelPath) -> bool {
        let Some(error) = self.error.as_ref().filter(|error| !error.is_assertion()) else { return false };
        let is_accident = |(source, line): (Arc<Source>, u32)| {
            let is_product = source.path() != test_file || is_under_test(&source, line);
            // `if (empty) throw new RangeError()` is one line, and its condition can fail too.
            let raises = |(at, it): (usize, &Node)| it.is(Kind::Raise) && (at == 0 || it.text().contains(&error.kind));
            let statements = source.statement_nodes(line);
            is_product && !statements.is_empty() && !statements.iter().enumerate().any(raises)
        };
        let origin = error.frames.last().and_then(|frame| Some((tree.source(&frame.file)?, frame.line)));
        [TestError::TIMEOUT, TestError::CRASH].contains(&&*error.kind) || origin.is_some_and(is_accident)
    }

    /// Whether the varied value has broken the test's own statements, so that the code may never have seen it.
    pub fn breaks_in_test(&self, test_file: &Source) -> bool {
        let Some(error) = self.error.as_ref().filter(|error| !error.is_assertion()) else { return false };
        let Some(origin) = error.frames.last() else { return false };
        origin.file == *test_file.path() && !is_under_test(test_file, origin.line)
    }

    fn outlasts(&self, other: &Sample) -> bool {
        self.is_pass() || self.parting(other).is_some_and(|(ours, theirs)| ours > theirs)
    }

    /// The lines at which two runs part ways. A stop deeper inside the same statement is no further on.
    fn parting(&self, other: &Sample) -> Option<(u32, u32)> {
        self.lines.iter().copied().zip(other.lines.iter().copied()).find(|(ours, theirs)| ours != theirs)
    }

    /// The wording of an error is no behaviour, but its kind is.
    fn result(&self) -> String {
        let value = |error: &TestError| error.actual.clone().unwrap_or_else(|| error.message.clone());
        let Some(error) = &self.error else { return EXPECTED.to_owned() };
        let text = if error.is_assertion() { value(error) } else { error.kind.clone() };
        // Objects are printed with addresses, which differ from one process to the next.
        let mut parts = text.split(" at 0x");
        let rest =
            parts.next().into_iter().chain(parts.map(|it| it.trim_start_matches(|c: char| c.is_ascii_hexdigit())));
        rest.collect::<String>().replace('`', "'").lines().map(str::trim).collect::<Vec<_>>().join(" ")
    }
}
