//! What counts against a contender: its shape, what it does in replay, and the user's answers.
//!
//! Invariant: this module runs nothing.

use redgreen_core::{Signal, is_same_value};
use redgreen_repair::{Addition, ConstantFunction};
use redgreen_runners::{CallEnd, CallResult, Run};

use super::answer::Answer;
use super::behaviour::{Behaviours, Recorded, Row, is_crash, quoted, shown};
use super::contender::{Contender, Doubt, Origin};
use super::decide::MANY_TESTS;
use crate::project::tree::{Tree, parse};

/// Among this many candidates, one that passes a single test may well do so by accident.
const MANY_MISSES: u64 = 300;
/// In tokens, brackets included, as in `+ 1`. More new code has more ways to fit a few tests by accident.
const SHORT_ADDITION: usize = 2;

pub(super) fn of_shape(tree: &Tree, contender: &Contender) -> Vec<Doubt> {
    let mut doubts = Vec::new();
    if contender.origin == Origin::Known {
        return doubts;
    }
    let mut new_tokens = 0;
    for (file, change) in contender.patch.files() {
        let (Some(before), Some(after)) = (tree.source(file), parse(file, change.after.as_ref())) else { continue };
        new_tokens += after.root().tokens().count().saturating_sub(before.root().tokens().count());
        if let Some(function) = redgreen_repair::changed_constant_function(&before, &after) {
            doubts.extend(of_stub(&function, contender.origin));
        }
        if let Some(code) = redgreen_repair::new_repetition(&before, &after) {
            let text = format!("It makes `{code}` stand twice, so that one of the two has no effect.");
            doubts.push(Doubt::new(Signal::DeadCode, text).ruling_out());
        }
        if let Some(clock) = redgreen_repair::clock_beside_changed_number(&before, &after) {
            let text =
                format!("It changes a number beside `{clock}`, so it may only fit the test to today's date or time.");
            doubts.push(Doubt::new(Signal::FittedToClock, text));
        }
    }
    if matches!(contender.origin, Origin::Search { .. }) {
        let is_few = contender.mends == 1 || (new_tokens > SHORT_ADDITION && contender.mends < MANY_TESTS);
        if contender.adds != Addition::Nothing && is_few {
            doubts.push(Doubt::new(Signal::ThinEvidence, "It adds or moves code, and few tests ask for that."));
        } else if contender.mends == 1 && contender.misses_before > MANY_MISSES {
            let text = "It is one of very many edits that were tried, and only one test speaks for it.";
            doubts.push(Doubt::new(Signal::ThinEvidence, text));
        }
    }
    doubts
}

/// A function that ignores its parameters has yet to be written. A model can do that, and no small edit can.
fn of_stub(function: &ConstantFunction, origin: Origin) -> Option<Doubt> {
    let name = &function.name;
    if function.has_parameters && (function.stays_constant || origin != Origin::Written) {
        let text = format!("`{name}` ignores its parameters and returns a constant, so it has yet to be written.");
        return Some(Doubt::new(Signal::Stub, text).ruling_out());
    }
    if function.stays_constant {
        return Some(Doubt::new(Signal::Stub, format!("`{name}` only returns a constant, and this gives it another.")));
    }
    None
}

/// `index` is the contender's place in `behaviours`.
pub(super) fn add_from_replay(
    contender: &mut Contender,
    index: usize,
    behaviours: &Behaviours,
    run: &Run,
    answers: &[Answer],
) {
    for answer in answers {
        hold_against(answer, contender, index, behaviours);
    }
    if contender.origin == Origin::Known {
        return;
    }
    contender.doubts.extend(unseen_change(contender, index, behaviours));
    contender.doubts.extend(new_crash(index, behaviours));
    contender.doubts.extend(changed_argument(index, behaviours));
    contender.doubts.extend(hidden_error(index, behaviours));
    contender.doubts.extend(switching_off(index, behaviours));
    contender.doubts.extend(changed_passing_call(index, behaviours, run));
}

fn hold_against(answer: &Answer, contender: &mut Contender, index: usize, behaviours: &Behaviours) {
    let Answer { asked, value, tests } = answer;
    let is_about_it = asked.about.iter().chain(tests).any(|test| contender.mended.contains(test));
    let call = &asked.question.call;
    let changes_call = behaviours.only_row(&asked.question.file, call).is_some_and(|row| row.change(index).is_some());
    if !is_about_it && !changes_call {
        return;
    }
    let is_so_today = is_same_value(&asked.today, value);
    let gives_it = if tests.is_empty() || !is_about_it {
        gives(answer, contender, index, behaviours)
    } else {
        // A test that passes today is among the guards.
        Some(is_so_today || tests.iter().all(|test| contender.mended.contains(test)))
    };
    match gives_it {
        Some(true) if is_so_today => {}
        Some(true) => {
            contender.confirmations += 1;
            contender.accepted.extend(&asked.shows);
        }
        Some(false) => {
            let text = format!("With it `{call}` does not give `{value}`.");
            contender.doubts.push(Doubt::new(Signal::ContradictsAnswer, text).ruling_out());
        }
        None => {
            let text = format!("What `{call}` gives with it could not be held against your answer.");
            contender.doubts.push(Doubt::new(Signal::ContradictsAnswer, text));
        }
    }
}

/// By the replay that led to the question, or by this one. `None` if neither has made that call with the contender.
fn gives(answer: &Answer, contender: &Contender, index: usize, behaviours: &Behaviours) -> Option<bool> {
    let question = &answer.asked.question;
    let replayed = || behaviours.only_row(&question.file, &question.call)?.of(index).map(shown);
    let given = answer.asked.result_of(&contender.patch).or_else(replayed)?;
    Some(is_same_value(&given, &answer.value))
}

/// The rows whose change `shows` picks, and words for the first. Those that a person can see come first, and then the shortest.
fn simplest(
    index: usize,
    behaviours: &Behaviours,
    shows: impl Fn(&Row, &CallResult, &CallResult) -> bool,
) -> Option<(Vec<usize>, String)> {
    let mut showing: Vec<_> = behaviours.changes(index).filter(|(_, row, old, new)| shows(row, old, new)).collect();
    showing.sort_by_key(|(_, row, old, new)| (shown(old) == shown(new), row.input.call.len()));
    let numbers = showing.iter().map(|(number, ..)| *number).collect();
    let (_, row, old, new) = showing.first()?;
    if shown(old) == shown(new) {
        return Some((numbers, format!("`{}` now leaves other values inside its objects", row.input.call)));
    }
    Some((numbers, format!("`{}` gave {}, and now gives {}", row.input.call, quoted(old), quoted(new))))
}

fn new_crash(index: usize, behaviours: &Behaviours) -> Option<Doubt> {
    // An error that the old code has too, or that a test expects, is how the function meets a bad input. The error
    // that the change cures is not: on another input, it has only been moved.
    let is_usual = |function: &Recorded, crash: &CallResult| {
        let is_same = |result: &CallResult| result.kind == CallEnd::Error && result.text == crash.text;
        let is_expected = |row: &Row| !row.input.varied && row.of(index).is_some_and(is_same);
        let is_cured = |row: &Row| {
            let gives_value = row.of(index).is_some_and(|new| new.kind == CallEnd::Value);
            !row.input.varied && row.old().is_some_and(is_same) && gives_value
        };
        let rows = || behaviours.rows_of(function);
        rows().any(is_expected) || (rows().any(|row| row.old().is_some_and(is_same)) && !rows().any(is_cured))
    };
    let shows = |row: &Row, old: &CallResult, new: &CallResult| {
        row.input.varied && old.kind == CallEnd::Value && is_crash(new) && !is_usual(&row.function, new)
    };
    let (rows, change) = simplest(index, behaviours, shows)?;
    Some(Doubt::new(Signal::NewCrash, format!("It brings a new crash or hang: {change}.")).shown_by(rows))
}

/// Such a change mends its test by a side effect, as on a cache or on the words of an error.
fn unseen_change(contender: &Contender, index: usize, behaviours: &Behaviours) -> Option<Doubt> {
    let is_replayed = behaviours.rows.iter().any(|row| row.of(index).is_some());
    let is_seen = behaviours.changes(index).next().is_some();
    if contender.origin == Origin::Written || contender.mends > 1 || !is_replayed || is_seen {
        return None;
    }
    Some(Doubt::new(Signal::ThinEvidence, "It changes no result that was replayed, and only one test speaks for it."))
}

fn changed_argument(index: usize, behaviours: &Behaviours) -> Option<Doubt> {
    let ever_did = |function: &Recorded| behaviours.rows_of(function).any(|row| row.alters_arguments);
    let shows = |row: &Row, old: &CallResult, new: &CallResult| {
        // Where the result stays the same, altering the argument is all that the change is for.
        let gives_more = old.kind == CallEnd::Value && old.text != new.text;
        gives_more && new.changed.is_some() && !ever_did(&row.function)
    };
    let (rows, change) = simplest(index, behaviours, shows)?;
    Some(Doubt::new(Signal::ChangesArgument, format!("It alters what the caller passes in: {change}.")).shown_by(rows))
}

fn hidden_error(index: usize, behaviours: &Behaviours) -> Option<Doubt> {
    let still_raises =
        |function: &Recorded| behaviours.rows_of(function).any(|row| row.of(index).is_some_and(|new| new.raised));
    let shows =
        |row: &Row, old: &CallResult, _: &CallResult| old.raised && row.input.varied && !still_raises(&row.function);
    let (rows, change) = simplest(index, behaviours, shows)?;
    let text = format!("With it no input that was tried raises the function's own error any more: {change}.");
    Some(Doubt::new(Signal::HidesError, text).shown_by(rows))
}

fn switching_off(index: usize, behaviours: &Behaviours) -> Option<Doubt> {
    let versions = behaviours.switched_off.get(index)?;
    let is_told_apart = |&version: &usize| behaviours.rows.iter().any(|row| row.tells_apart(index, version));
    if versions.iter().all(is_told_apart) {
        return None;
    }
    let text = "The tests pass with that statement switched off too, and no input shows that this does anything else.";
    Some(Doubt::new(Signal::SwitchesOff, text))
}

fn changed_passing_call(index: usize, behaviours: &Behaviours, run: &Run) -> Option<Doubt> {
    let (rows, change) = simplest(index, behaviours, |row, _, _| row.is_of_passing_test(run))?;
    let text = format!("It changes a call that a passing test makes: {change}.");
    Some(Doubt::new(Signal::ChangesPassingCall, text).shown_by(rows))
}

/// The doubt that `other` casts on `one`.
pub(super) fn of_rivalry(contenders: &[Contender], one: usize, other: usize, behaviours: &Behaviours) -> Doubt {
    let title = &contenders[other].title;
    let mut differences = Vec::new();
    for row in &behaviours.rows {
        if let Some((ours, theirs)) = row.of(one).zip(row.of(other)).filter(|(a, b)| shown(a) != shown(b)) {
            differences.push((&row.input.call, quoted(ours), quoted(theirs)));
        }
    }
    let text = match differences.into_iter().min_by_key(|(call, ..)| call.len()) {
        Some((call, ours, theirs)) => {
            format!("\u{201c}{title}\u{201d} passes too, and `{call}` gives {theirs} with that and {ours} with this.")
        }
        None => format!("\u{201c}{title}\u{201d} passes too, and the two are not shown to behave alike."),
    };
    Doubt::new(Signal::HasRival, text)
}
