//! Inputs near those of a test: edits of the test that each change one value that it passes to the code.
//!
//! A varied test is expected to fail. How it fails says what the code gives for that input.

use std::collections::HashSet;

use redgreen_core::words::brief;
use redgreen_core::{Edit, MASK, apply_edits};
use redgreen_syntax::{Kind, Node, Role, Source};

use crate::layout::{Layout, insertion};
use crate::test_code::{is_assertion, is_test};

/// A longer value, in bytes, is a document rather than an input.
const LONGEST_VALUE: usize = 400;
/// How many characters of a varied call are shown.
const SHOWN_WIDTH: usize = 160;
/// What a printed value holds where a part of it was left out.
const OMISSION_MARKS: [&str; 3] = ["...", "\u{2026}", MASK];
const FRACTIONS: [&str; 4] = ["0.0", "0.5", "2.5", "-1.5"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variation {
    pub edit: Edit,
    /// The call that takes the value, or else its statement, as it then reads.
    pub text: String,
}

/// The test of this name, or else the innermost one around this line.
pub fn test_named<'a>(source: &'a Source, name: &str, line: Option<u32>) -> Option<Node<'a>> {
    let tests = source.root().walk().filter(|node| is_test(*node) && !node.is(Kind::Class));
    let mut named = tests.clone().filter(|test| title_ends(name, *test));
    let holds_line = |test: &Node| line.is_some_and(|line| whole(*test).lines().contains(&line));
    named.clone().rfind(holds_line).or_else(|| tests.clone().rfind(holds_line)).or_else(|| named.next())
}

/// Whether the test's own title is the last part of a full name.
fn title_ends(name: &str, test: Node) -> bool {
    let title = match test.kind() {
        Kind::Call => test.arguments().first().and_then(|title| title.string_value()),
        _ => test.name(),
    };
    let Some(title) = title else { return false };
    !title.is_empty() && name.strip_suffix(title).is_some_and(|rest| !rest.ends_with(char::is_alphanumeric))
}

/// The literals that go into the code under test, rather than being a title or what the test expects.
pub fn literal_inputs(test: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    whole(test).walk().filter(|node| can_vary(*node) && is_passed(*node))
}

/// The variables that a test passes to a call, and does not set itself. Only a run knows their values.
pub fn named_inputs(test: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    test.walk().filter(move |&node| node.is_path() && is_argument(node) && is_passed(node) && !is_set_by(test, node))
}

fn is_argument(node: Node) -> bool {
    node.is_in(Kind::Arguments) || (node.is_in(Kind::Keyword) && node.role() != Role::Key)
}

fn is_set_by(test: Node, path: Node) -> bool {
    let binder = path.root().declaration().and_then(Node::binder);
    binder.is_some_and(|binder| test.holds(binder) && matches!(binder.kind(), Kind::Assign | Kind::Declarator))
}

/// The variations of a literal.
pub fn vary(literal: Node) -> Vec<Variation> {
    other_values(literal).into_iter().map(|new| variation(literal, new)).collect()
}

/// The variations of a variable that was recorded as `value`. There are none unless that reads as a whole literal.
pub fn vary_recorded(name: Node, value: &str) -> Vec<Variation> {
    if OMISSION_MARKS.iter().any(|mark| value.contains(mark)) {
        return Vec::new();
    }
    let Some(parsed) = name.source().language().parse(&format!("value = ({value});")) else { return Vec::new() };
    let parentheses = parsed.root().walk().find(|node| node.is(Kind::Paren));
    let Some(literal) = parentheses.and_then(Node::first_part) else { return Vec::new() };
    let is_whole = parsed.syntax_error().is_none() && literal.text() == value;
    if !is_whole || !can_vary(literal) || literal.walk().any(|part| part.is(Kind::Name)) {
        return Vec::new();
    }
    other_values(literal).into_iter().map(|new| variation(name, new)).collect()
}

/// The lines of a test with some edits, under a name that ends in `suffix` if tests are told apart by name.
pub fn copy_of(test: Node, edits: &[Edit], suffix: &str) -> Option<String> {
    let file = test.source().text();
    let lines = whole(test).lines();
    let start = file.line_range(*lines.start()).start;
    let end = file.line_range(*lines.end()).end;
    let renaming = test.child(Role::Name).map(|name| insertion(name.end(), suffix));
    let mut shifted = Vec::new();
    for edit in renaming.iter().chain(edits) {
        shifted.push(Edit::new(edit.range.start.checked_sub(start)?..edit.range.end.checked_sub(start)?, &edit.text));
    }
    let mut copy = apply_edits(&file.as_str()[start..end], &shifted)?;
    if !copy.ends_with(['\n', '\r']) {
        copy += file.newline();
    }
    Some(copy)
}

/// The edit that puts text behind a test, after a blank line.
pub fn behind(test: Node, text: &str) -> Edit {
    let file = test.source().text();
    let end = file.line_range(*whole(test).lines().end()).end;
    let line_ends = if file.as_str()[..end].ends_with(['\n', '\r']) { 1 } else { 2 };
    insertion(end, file.newline().repeat(line_ends) + text)
}

/// Adds a copy of a varied test that ends with the call that crashed at `line`. Nobody knows what that call should
/// give, so the copy expects nothing of it.
pub fn crash_test(test: Node, variation: &Variation, line: u32) -> Option<Edit> {
    let statement = test.source().statement_node(line).filter(|node| test.holds(*node) && *node != test)?;
    let mut edits = vec![variation.edit.clone()];
    if statement.own().any(is_assertion) {
        let call = asserted_call(statement, variation)?;
        edits.push(Edit::new(statement.start()..call.start(), ""));
        edits.push(Edit::new(call.end()..statement.end(), Layout::around(statement).terminated("")));
    }
    let last = statement.parent()?.parts().last()?;
    edits.push(Edit::new(statement.end()..last.end().max(statement.end()), ""));
    if test.is(Kind::Call) {
        let title = test.arguments().first().copied().filter(|title| title.is(Kind::String))?;
        edits.push(insertion(title.end() - 1, " does not crash on a nearby input"));
    }
    let is_snake_case = test.name().is_some_and(|name| name.contains('_'));
    let suffix = if is_snake_case { "_does_not_crash" } else { "DoesNotCrash" };
    Some(behind(test, &copy_of(test, &edits, suffix)?))
}

/// The call in an assertion that takes the varied value, or else its first, with any `await`.
fn asserted_call<'a>(statement: Node<'a>, variation: &Variation) -> Option<Node<'a>> {
    let calls: Vec<Node> =
        statement.own().filter(|node| matches!(node.kind(), Kind::Call | Kind::New) && !is_assertion(*node)).collect();
    let call = *calls.iter().find(|call| call.range().contains(&variation.edit.range.start)).or(calls.first())?;
    Some(call.parent().filter(|up| up.is(Kind::Await)).unwrap_or(call))
}

/// With its decorators, or as the statement that it is.
fn whole(test: Node) -> Node {
    if test.is(Kind::Call) { test.statement().unwrap_or(test) } else { test.whole() }
}

/// The call or the statement that a value is given to.
fn consumer(value: Node) -> Option<Node> {
    value.ancestors().find(|up| matches!(up.kind(), Kind::Call | Kind::New) || up.is_statement())
}

fn can_vary(node: Node) -> bool {
    matches!(node.kind(), Kind::Number | Kind::String | Kind::Boolean | Kind::List | Kind::Tuple)
        && node.range().len() < LONGEST_VALUE
}

/// Whether a value goes into the code under test.
fn is_passed(value: Node) -> bool {
    let is_key = value.parent().is_some_and(|pair| pair.is(Kind::Pair) && pair.first_part() == Some(value));
    let sets_expectation = value
        .statement()
        .is_some_and(|statement| statement.own().any(|node| node.is_written() && names_expectation(node)));
    let goes_in = consumer(value).is_some_and(|node| !is_assertion(node) && !is_test(node) && !node.is_docstring());
    goes_in && !is_key && !sets_expectation && !names_expectation(value)
}

fn names_expectation(name: Node) -> bool {
    let name = name.text().to_lowercase();
    name.starts_with("expect") || name.starts_with("want")
}

fn variation(old: Node, mut new: String) -> Variation {
    let is_operand = old.is_in(Kind::Unary) || old.is_in(Kind::Binary) || old.role() == Role::Object;
    if is_operand && new.starts_with('-') {
        new = format!("({new})");
    }
    let shown = consumer(old).filter(|node| node.range().len() < LONGEST_VALUE).unwrap_or(old);
    let head = &shown.text()[..old.start() - shown.start()];
    let tail = &shown.text()[old.end() - shown.start()..];
    let pieces: Vec<&str> = head.lines().chain([new.as_str()]).chain(tail.lines()).collect();
    let text = if pieces.len() > 3 {
        [head, &new, tail].concat().lines().map(str::trim).collect::<Vec<_>>().join(" ")
    } else {
        pieces.concat()
    };
    Variation { edit: Edit::new(old.range(), new), text: brief(&text, SHOWN_WIDTH) }
}

/// Values of the same type: nearby ones, and those at which code tends to go wrong, which come first.
fn other_values(literal: Node) -> Vec<String> {
    let mut all = match literal.kind() {
        Kind::Number => other_numbers(literal.text()),
        Kind::Boolean => literal.source().language().idioms.booleans.map(str::to_owned).into(),
        Kind::String => other_strings(literal),
        Kind::List | Kind::Tuple => other_lists(literal),
        _ => Vec::new(),
    };
    let mut seen = HashSet::from([literal.text().to_owned()]);
    all.retain(|new| seen.insert(new.clone()));
    all
}

fn other_numbers(old: &str) -> Vec<String> {
    match old.parse::<i32>().map(i64::from) {
        Ok(n) => [0, n + 1, n - 1, 1, -n, 2 * n + 3].map(|new| new.to_string()).into(),
        Err(_) if old.contains('.') => FRACTIONS.map(str::to_owned).into(),
        Err(_) => Vec::new(),
    }
}

fn other_strings(literal: Node) -> Vec<String> {
    let old = literal.text();
    let Some(value) = literal.string_value() else { return Vec::new() };
    if old.contains('\n') || old.ends_with("\"\"\"") {
        return Vec::new();
    }
    let start = match old.rfind(value) {
        Some(start) if !value.is_empty() => start,
        _ => old.len() - 1,
    };
    other_contents(value).iter().map(|new| format!("{}{new}{}", &old[..start], &old[start + value.len()..])).collect()
}

fn other_lists(literal: Node) -> Vec<String> {
    let old = literal.text();
    // A tuple may have no brackets of its own, and start with those of its first item.
    let is_bracketed = old.starts_with(['[', '(']) && literal.parts().all(|item| item.start() > literal.start());
    if !is_bracketed || old.contains('\n') {
        return Vec::new();
    }
    let items: Vec<&str> = literal.parts().map(Node::text).collect();
    let first = items.iter().take(1).copied().collect();
    let reversed = items.iter().rev().copied().collect();
    let mut all = Vec::new();
    for list in [Vec::new(), first, reversed, items.repeat(2)] {
        if list != items {
            let comma = if list.len() == 1 && literal.is(Kind::Tuple) { "," } else { "" };
            all.push(format!("{}{}{comma}{}", &old[..1], list.join(", "), &old[old.len() - 1..]));
        }
    }
    all
}

/// What may stand between the same quotes. An escape is never cut in two.
fn other_contents(value: &str) -> Vec<String> {
    let units = units_of(value);
    let mut all = vec![
        String::new(),
        with_unit(&units, units.len().saturating_sub(1), ""),
        with_unit(&units, 0, ""),
        recased(&units, str::to_uppercase),
        format!("{value} "),
        format!("0{value}"),
        recased(&units, str::to_lowercase),
        with_unit(&units, units.len() / 2, ""),
        value.repeat(2),
        units.first().copied().unwrap_or_default().to_owned(),
        format!(" {value}"),
        format!("{value}a"),
    ];
    let is_mark = |unit: &&str| unit.len() == 1 && !unit.starts_with(char::is_alphanumeric);
    for at in [units.iter().position(is_mark), units.iter().rposition(is_mark)].into_iter().flatten() {
        let other_mark = if units[at] == "-" { "." } else { "-" };
        all.push(with_unit(&units, at, ""));
        all.push(with_unit(&units, at, &units[at].repeat(2)));
        all.push(with_unit(&units, at, other_mark));
    }
    if let Some(at) = units.iter().rposition(|unit| unit.starts_with(|letter: char| letter.is_ascii_digit())) {
        all.extend(["0", "9", "10"].map(|digits| with_unit(&units, at, digits)));
    }
    all
}

/// The characters and escapes of a string's content.
fn units_of(value: &str) -> Vec<&str> {
    let mut units = Vec::new();
    let mut rest = value;
    while let Some(letter) = rest.chars().next() {
        let width = if letter == '\\' { escape_width(rest) } else { letter.len_utf8() };
        units.push(&rest[..width]);
        rest = &rest[width..];
    }
    units
}

/// The length of the escape that `text` starts with.
fn escape_width(text: &str) -> usize {
    match text.chars().nth(1) {
        Some('u' | 'N') if text[2..].starts_with('{') => text.find('}').map_or(text.len(), |end| end + 1),
        Some('x' | 'u' | 'U') => 2 + text[2..].bytes().take(8).take_while(u8::is_ascii_hexdigit).count(),
        Some(next) => 1 + next.len_utf8(),
        None => 1,
    }
}

/// The text with one unit replaced.
fn with_unit(units: &[&str], at: usize, new: &str) -> String {
    let after = &units[(at + 1).min(units.len())..];
    format!("{}{new}{}", units[..at].concat(), after.concat())
}

fn recased(units: &[&str], change: fn(&str) -> String) -> String {
    units.iter().map(|&unit| if unit.starts_with('\\') { unit.to_owned() } else { change(unit) }).collect()
}
