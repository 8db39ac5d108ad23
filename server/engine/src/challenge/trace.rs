//! Whether a change alters what passing tests do inside its function, although they do not notice.

use std::collections::BTreeMap;

use redgreen_core::{Edit, TestResult, Visit};
use redgreen_runners::Watch;
use redgreen_syntax::{Kind, Node, Source};

use super::bench::{Bench, time_for};
use super::chosen;
use crate::error::EngineError;

const LINES: usize = 40;
const NAMES: usize = 8;

/// For each watched statement that ran, by its place among them, the values at its visits.
type Trace = BTreeMap<usize, Vec<String>>;

/// The share of a few passing tests that take another way through the changed function, or leave it with other values.
/// `None` if none could be followed.
pub(crate) fn changed_share(bench: &mut Bench, tests: &[&TestResult]) -> Result<Option<f64>, EngineError> {
    let Some((source, edits)) = bench.change else { return Ok(None) };
    let [old, new] = watches(source, edits);
    let (mut followed, mut changed) = (0, 0);
    for test in chosen(tests).filter(|test| test.error.is_none() && !old.is_empty()) {
        let mut trace = |is_new: bool| {
            let watch = if is_new { &new } else { &old };
            let examined = bench.run(is_new, &test.id, None, time_for(test) * 4, watch)?;
            Ok::<_, EngineError>(examined.map(|it| trace_of(&it.reply.visits, watch)))
        };
        let (Some(before), Some(after)) = (trace(false)?, trace(true)?) else { continue };
        if !before.is_empty() && (before == after || trace(false)?.is_some_and(|again| again == before)) {
            (followed, changed) = (followed + 1, changed + u32::from(before != after));
        }
    }
    Ok((followed > 0).then(|| f64::from(changed) / f64::from(followed)))
}

/// The statements of the function that the edits leave alone, before the edits and after them.
fn watches(source: &Source, edits: &[Edit]) -> [Vec<Watch>; 2] {
    let text = source.text();
    let function = edits.first().and_then(|edit| source.function_node_at(text.line_of(edit.range.start)));
    let statements = function.into_iter().flat_map(|(_, node)| node.walk().skip(1));
    let is_kept = |it: &Node| {
        let own = text.line_range(it.line());
        !edits.iter().any(|edit| edit.range.start < own.end && own.start < edit.range.end && !edit.range.is_empty())
    };
    let statements = statements.filter(|it| it.is_statement() && !it.is_docstring()).filter(is_kept).take(LINES);
    let pair = |statement: Node| {
        let mut names = if statement.is(Kind::Return) { source.scope_names(statement.line()) } else { Vec::new() };
        names.truncate(NAMES);
        let watch = |line| Watch { file: source.path().clone(), line, names: names.clone() };
        (watch(statement.line()), watch(crate::project::delta_debug::line_after(text, edits, statement.start())))
    };
    let (old, new) = statements.map(pair).unzip();
    [old, new]
}

fn trace_of(visits: &[Visit], watch: &[Watch]) -> Trace {
    let mut trace = Trace::new();
    for visit in visits {
        let Some(place) = watch.iter().position(|watch| watch.line == visit.line) else { continue };
        trace.entry(place).or_default().push(visit.values.iter().map(|value| &*value.text).collect());
    }
    trace
}
