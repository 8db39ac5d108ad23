//! Decides which of the replayed inputs show a change in behaviour that a caller could meet, and picks the simplest.
//!
//! Invariant: this module runs nothing.

use lazy_regex::regex;
use redgreen_core::{BehaviourChange, Difference, Neighbours};
use redgreen_runners::{CallEnd, CallResult};
use redgreen_syntax::Function;

use super::Subject;
use super::changed::ChangedFunction;
use crate::challenge::behaviour::{Behaviours, Row, is_crash, shown};

const FOR_EACH_FUNCTION: usize = 2;
const STARTS_ALIKE: &str = "another value that starts alike";

/// Which calls of a function are ones that its users could make.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trust {
    AllInputs,
    /// All of them, but they may never get to the change, so it says nothing if the versions agree.
    OnlyDifferences,
    /// It is private, so its callers may never pass a varied value.
    RecordedCalls,
    /// Its callers have changed with it, so what it takes and gives may mean something else now.
    NoInput,
}

/// A difference, with what it takes to write a test of it.
pub(super) struct Witness {
    pub change: BehaviourChange,
    pub row: Row,
}

#[derive(Default)]
pub(super) struct Found {
    pub differences: Vec<Witness>,
    /// Every input that both versions have run on.
    pub rows: Vec<Row>,
    /// Calls on which a private function differs, and which no caller was seen to make.
    pub unreached: Vec<String>,
    /// The rows that could count as a difference.
    trusted: Behaviours,
}

impl Found {
    /// Takes in the rows of `called`, which is `changed` or leads to it. Returns whether any of them says something.
    pub fn take(
        &mut self,
        subject: &Subject,
        changed: &ChangedFunction,
        called: &Function,
        mut rows: Vec<Row>,
        trust: Trust,
        reshapes_objects: bool,
    ) -> bool {
        if rows.iter().any(|row| misfits_old_code(subject, row, reshapes_objects)) {
            rows.retain(|row| row.input.is_source);
        }
        self.rows.extend(rows.iter().cloned());
        rows.retain(|row| match trust {
            Trust::AllInputs => true,
            Trust::OnlyDifferences => shows_difference(row),
            Trust::RecordedCalls => !row.input.varied,
            Trust::NoInput => false,
        });

        let known = self.differences.len();
        for row in &rows {
            let Some((old, new)) = row.change(0) else { continue };
            let Some([before, after]) = contrast(old, new, row.input.is_source, reshapes_objects) else { continue };
            let change = BehaviourChange {
                function: called.name.clone(),
                file: changed.file.clone(),
                line: changed.line,
                input: row.input.call.clone(),
                before,
                after,
                before_is_error: old.kind == CallEnd::Error,
                after_is_error: new.kind == CallEnd::Error,
                crash: is_crash(new) && !is_crash(old),
                ..BehaviourChange::default()
            };
            self.differences.push(Witness { change, row: row.clone() });
        }
        self.keep_best_since(known);
        let says_something = !rows.is_empty();
        self.trusted.rows.extend(rows);
        says_something
    }

    /// Whether a difference after the first `known` has an input that a test could hold.
    pub fn has_plain_input_since(&self, known: usize) -> bool {
        self.differences[known..].iter().any(|witness| witness.row.input.is_source)
    }

    /// Of the differences after the first `known`, keeps the simplest of each sort, such as a value that became an error.
    pub fn keep_best_since(&mut self, known: usize) {
        let mut new = self.differences.split_off(known);
        new.retain(|it| self.differences.iter().all(|earlier| earlier.change.input != it.change.input));
        new.sort_by_key(|Witness { change, row }| {
            let is_hard_to_read = change.after == STARTS_ALIKE;
            (row.old().is_some_and(is_crash), is_hard_to_read, !row.input.is_source, change.input.len())
        });
        let mut sorts = Vec::new();
        for witness in new {
            let sort = witness.row.change(0).map(|(old, new)| (old.kind, new.kind, witness.change.crash));
            if !sorts.contains(&sort) && (sorts.len() < FOR_EACH_FUNCTION || witness.change.crash) {
                sorts.push(sort);
                self.differences.push(witness);
            }
        }
    }

    pub fn neighbours(&self, subject: &Subject) -> Neighbours {
        self.trusted.neighbours(0, subject.baseline.unwrap_or(subject.run)).unwrap_or_default()
    }
}

pub(super) fn shows_difference(row: &Row) -> bool {
    row.change(0).is_some_and(|(old, new)| contrast(old, new, row.input.is_source, false).is_some() && !is_crash(old))
}

/// The old code passed this very test, so if it goes wrong on the test's call, the new objects are not made for it.
fn misfits_old_code(subject: &Subject, row: &Row, reshapes_objects: bool) -> bool {
    let Some((old, new)) = row.change(0) else { return false };
    let passed_before = row.is_of_passing_test(subject.baseline.unwrap_or(subject.run));
    let goes_wrong = (is_crash(old) && !is_crash(new)) || (reshapes_objects && old.text != new.text);
    !row.input.is_source && passed_before && goes_wrong
}

/// The two results as a person reads them. `None` if they are no difference in behaviour, or cannot be shown to be.
fn contrast(old: &CallResult, new: &CallResult, is_plain_input: bool, reshapes_objects: bool) -> Option<[String; 2]> {
    // An input on which the old code falls over may be none that it was made for.
    if old.kind == CallEnd::Hang || (is_crash(old) && (is_crash(new) || !is_plain_input)) {
        return None;
    }
    if old.kind == CallEnd::Error && new.kind == CallEnd::Error && old.text == new.text {
        return None;
    }
    let [before, after] = if reshapes_objects { [old, new].map(without_arguments) } else { [old, new].map(shown) };
    if before == after {
        let is_long_data = regex!(r#"^['"\[{(].*(\.\.\.|…)$"#).is_match(&before) && !reshapes_objects;
        return is_long_data.then(|| [before, STARTS_ALIKE.to_owned()]);
    }
    // What is inside an object is the object's own business, as far as its class has changed.
    let is_object = |result: &CallResult| result.kind == CallEnd::Value && !result.is_source;
    if reshapes_objects && is_object(old) && is_object(new) && without_literals(&before) != without_literals(&after) {
        return None;
    }
    Some([before, after])
}

fn without_arguments(result: &CallResult) -> String {
    shown(&CallResult { changed: None, ..result.clone() })
}

fn without_literals(text: &str) -> String {
    let literal = regex!(r#"'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\b\d[\w.]*|\b(?i:true|false|none|null|undefined)\b"#);
    literal.replace_all(text, "_").into_owned()
}

/// For a difference that a test has shown with one of its values varied.
pub(super) fn of_varied_test(difference: &Difference, changed: &ChangedFunction) -> BehaviourChange {
    BehaviourChange {
        function: changed.function.name.clone(),
        file: changed.file.clone(),
        line: changed.line,
        input: difference.input.clone(),
        before: difference.before.trim_matches('`').to_owned(),
        after: difference.after.trim_matches('`').to_owned(),
        crash: difference.crash,
        ..BehaviourChange::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `!E` is an error that the code raises, `?E` a crash, and a text with brackets an object.
    fn result(text: &str) -> CallResult {
        let is_error = text.starts_with(['!', '?']);
        CallResult {
            kind: if is_error { CallEnd::Error } else { CallEnd::Value },
            text: text.trim_start_matches(['!', '?']).to_owned(),
            is_source: !is_error && !text.contains('('),
            digest: String::new(),
            changed: None,
            raised: text.starts_with('!'),
        }
    }

    #[test]
    fn only_what_a_caller_could_see_is_a_difference() {
        for (old, new, is_plain_input, reshapes_objects, want) in [
            ("1", "2", false, false, true),
            ("1", "?TypeError", false, false, true),
            ("!ValueError", "1", false, false, true),
            ("!ValueError", "?ValueError", true, false, false),
            ("?IndexError", "0", true, false, true),
            ("?IndexError", "0", false, false, false),
            ("?IndexError", "?KeyError", true, false, false),
            ("Cart(a=1)", "Cart(a=1)", true, false, false),
            ("'long...", "'long...", true, false, true),
            ("Cart(a=1)", "Cart(b=1)", true, false, true),
            ("Cart(a=1)", "Cart(b=1)", true, true, false),
            ("Cart(a=[1])", "Cart(a={1})", true, true, false),
            ("Cart(a=1)", "Cart(a=2)", true, true, true),
            ("Cart(a=1)", "None", true, true, true),
        ] {
            let found = contrast(&result(old), &result(new), is_plain_input, reshapes_objects);
            assert_eq!(found.is_some(), want, "{old} to {new}, reshaped: {reshapes_objects}");
        }
    }
}
