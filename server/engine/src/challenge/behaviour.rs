//! What the old code and each contender make of the replayed inputs.

use redgreen_core::{Difference, Neighbours, RelPath};
use redgreen_runners::{CallEnd, CallResult, ReplayedCall, Run};

const SHOWN_DIFFERENCES: usize = 5;

/// A function whose calls were recorded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Recorded {
    pub file: RelPath,
    pub line: u32,
}

/// One input on which the old code repeats its result.
#[derive(Clone)]
pub(crate) struct Row {
    pub function: Recorded,
    /// Its results are those of the old code, of each contender, and then of each switched-off version.
    pub input: ReplayedCall,
    /// The old code alters the receiver or an argument.
    pub alters_arguments: bool,
}

impl Row {
    /// What all versions alter in a way that reads the same is no part of their results for a person.
    pub fn new(function: Recorded, mut input: ReplayedCall) -> Row {
        let altered = input.results.first().and_then(|old| old.as_ref()?.changed.clone());
        let mut values: Vec<_> = input.results.iter_mut().flatten().filter(|it| it.kind == CallEnd::Value).collect();
        if values.iter().all(|result| result.changed == altered) {
            for result in &mut values {
                result.changed = None;
            }
        }
        Row { function, input, alters_arguments: altered.is_some() }
    }

    pub fn old(&self) -> Option<&CallResult> {
        self.input.results.first()?.as_ref()
    }

    /// Of a contender, or a switched-off version.
    pub fn of(&self, version: usize) -> Option<&CallResult> {
        self.input.results.get(version + 1)?.as_ref()
    }

    /// What the old code and a contender give, if that differs.
    pub fn change(&self, contender: usize) -> Option<(&CallResult, &CallResult)> {
        self.old().zip(self.of(contender)).filter(|(old, new)| old.digest != new.digest)
    }

    pub fn tells_apart(&self, one: usize, other: usize) -> bool {
        self.of(one).zip(self.of(other)).is_some_and(|(one, other)| one.digest != other.digest)
    }

    /// A test that passes with the old code has made this very call.
    pub fn is_of_passing_test(&self, run: &Run) -> bool {
        !self.input.varied && self.input.tests.iter().all(|test| run.passed(test))
    }
}

#[derive(Default)]
pub(crate) struct Behaviours {
    pub rows: Vec<Row>,
    /// For each contender, the numbers of its switched-off versions.
    pub switched_off: Vec<Vec<usize>>,
}

impl Behaviours {
    pub fn rows_of<'b>(&'b self, function: &'b Recorded) -> impl Iterator<Item = &'b Row> {
        self.rows.iter().filter(move |row| row.function == *function)
    }

    /// `None` if several inputs read like this, as those of closures and of objects that are cut short do.
    pub fn only_row(&self, file: &RelPath, call: &str) -> Option<&Row> {
        let mut rows = self.rows.iter().filter(|row| row.function.file == *file && row.input.call == call);
        rows.next().filter(|_| rows.next().is_none())
    }

    /// Whether two versions give the same on all inputs. That says something only if some input shows their change.
    pub fn are_alike(&self, one: usize, other: usize) -> bool {
        let shows_both = |row: &Row| row.change(one).is_some() && row.change(other).is_some();
        self.rows.iter().any(shows_both) && !self.rows.iter().any(|row| row.tells_apart(one, other))
    }

    /// The rows on which a contender differs from the old code, with their numbers.
    pub fn changes(&self, contender: usize) -> impl Iterator<Item = (usize, &Row, &CallResult, &CallResult)> {
        self.rows.iter().enumerate().filter_map(move |(number, row)| {
            let (old, new) = row.change(contender)?;
            Some((number, row, old, new))
        })
    }

    /// How a contender differs from the old code. `None` if no input has run on both.
    pub fn neighbours(&self, contender: usize, run: &Run) -> Option<Neighbours> {
        let inputs = self.rows.iter().filter(|row| row.old().is_some() && row.of(contender).is_some()).count();
        if inputs == 0 {
            return None;
        }
        let mut differences = Vec::new();
        for (_, row, old, new) in self.changes(contender) {
            let Some(test) = row.input.tests.first() else { continue };
            differences.push(Difference {
                test: test.clone(),
                file: test.file(),
                line: run.results.get(test).and_then(|result| result.line).unwrap_or(1),
                input: row.input.call.replace('`', "'"),
                before: quoted(old),
                after: quoted(new),
                crash: row.input.varied && is_crash(new) && old.kind == CallEnd::Value,
            });
        }
        let differing = differences.len();
        differences.retain(|difference| difference.before != difference.after);
        differences.sort_by_key(|it| (!it.crash, !run.passed(&it.test), it.input.len()));
        differences.truncate(SHOWN_DIFFERENCES);
        Some(Neighbours { inputs, differing, differences, rival: None, crash_test: None })
    }
}

/// A hang, or an error that the project's code does not raise on purpose.
pub(crate) fn is_crash(result: &CallResult) -> bool {
    result.kind == CallEnd::Hang || (result.kind == CallEnd::Error && !result.raised)
}

/// A result as a person reads it, and as they give it in an answer.
pub(crate) fn shown(result: &CallResult) -> String {
    match (&result.kind, &result.changed) {
        (CallEnd::Hang, _) => "no result in time".to_owned(),
        (CallEnd::Value, Some(changed)) => format!("{}, with {changed}", result.text),
        _ => result.text.clone(),
    }
}

pub(super) fn quoted(result: &CallResult) -> String {
    if result.kind == CallEnd::Hang {
        return shown(result);
    }
    format!("`{}`", shown(result).replace('`', "'"))
}
