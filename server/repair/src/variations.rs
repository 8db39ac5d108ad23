//! Inputs near those of a test: edits of the test that each change one value that it passes to the code.
//!
//! A varied test is expected to fail. How it fails says what the code gives for that input.

use redgreen_core::words::brief;
use redgreen_core::{Edit, MASK, apply_edits};
use redgreen_syntax::{Kind, Node, Role, Source};

use crate::layout::Layout;
use crate::test_code::{is_assertion, is_test};

/// A longer value, in bytes, is a document rather than an input.
const LONGEST: usize = 400;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variation {
    pub edit: Edit,
    /// The call that takes the value, or else its statement, as it then reads.
    pub text: String,
}

/// The test of this name, or else the innermost one around this line.
pub fn test_named<'a>(source: &'a Source, name: &str, line: Option<u32>) -> Option<Node<'a>> {
    let tests = || source.root().walk().filter(|node| is_test(*node) && !node.is(Kind::Class));
    let title = |test: Node<'a>| match test.kind() {
        Kind::Call => test.arguments().first().and_then(|title| title.string_value()),
        _ => test.name(),
    };
    let ends = |title: &str| name.strip_suffix(title).is_some_and(|rest| !rest.ends_with(char::is_alphanumeric));
    let holds = |test: &Node| line.is_some_and(|line| whole(*test).lines().contains(&line));
    let named = || tests().filter(|test| title(*test).is_some_and(|it| !it.is_empty() && ends(it)));
    named().rfind(holds).or_else(|| tests().rfind(holds)).or_else(|| named().next())
}

/// The literals that go into the code under test, rather than being a title or what the test expects.
pub fn literal_inputs(test: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    whole(test).walk().filter(|node| is_varied(*node) && is_passed(*node))
}

/// The variables that a test passes to a call, and does not set itself. Only a run knows their values.
pub fn named_inputs(test: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let is_given = move |node: Node| {
        let binder = node.root().declaration().and_then(Node::binder);
        binder.is_none_or(|it| !test.holds(it) || !matches!(it.kind(), Kind::Assign | Kind::Declarator))
    };
    let is_argument =
        |node: &Node| node.is_in(Kind::Arguments) || (node.is_in(Kind::Keyword) && node.role() != Role::Key);
    test.walk()
        .filter(|node| node.is_path())
        .filter(is_argument)
        .filter(move |node| is_passed(*node) && is_given(*node))
}

/// The variations of a literal.
pub fn vary(literal: Node) -> Vec<Variation> {
    others(literal).into_iter().map(|new| variation(literal, new)).collect()
}

/// The variations of a variable that was recorded as `value`. There are none unless that reads as a whole literal.
pub fn vary_recorded(name: Node, value: &str) -> Vec<Variation> {
    let is_whole = !["...", "\u{2026}", MASK].iter().any(|mark| value.contains(mark));
    let parsed = name.source().language().parse(&format!("value = ({value});"));
    let parsed = parsed.filter(|it| is_whole && it.syntax_error().is_none());
    let literal = parsed.as_ref().and_then(|it| it.root().walk().find(|node| node.is(Kind::Paren))?.first_part());
    let is_plain = |it: &Node| it.text() == value && is_varied(*it) && !it.walk().any(|part| part.is(Kind::Name));
    literal.filter(is_plain).into_iter().flat_map(others).map(|new| variation(name, new)).collect()
}

/// The lines of a test with some edits, under a name that ends in `suffix` if tests are told apart by name.
pub fn copy_of(test: Node, edits: &[Edit], suffix: &str) -> Option<String> {
    let (file, lines) = (test.source().text(), whole(test).lines());
    let (start, end) = (file.line_range(*lines.start()).start, file.line_range(*lines.end()).end);
    let name = test.child(Role::Name).map(|name| Edit::new(name.end()..name.end(), suffix));
    let shifted = |edit: &Edit| {
        Some(Edit::new(edit.range.start.checked_sub(start)?..edit.range.end.checked_sub(start)?, &*edit.text))
    };
    let edits: Vec<Edit> = name.iter().chain(edits).map(shifted).collect::<Option<_>>()?;
    let copy = apply_edits(&file.as_str()[start..end], &edits)?;
    Some(if copy.ends_with(['\n', '\r']) { copy } else { copy + file.newline() })
}

/// The edit that puts text behind a test, after a blank line.
pub fn behind(test: Node, text: &str) -> Edit {
    let file = test.source().text();
    let end = file.line_range(*whole(test).lines().end()).end;
    let breaks = if file.as_str()[..end].ends_with(['\n', '\r']) { 1 } else { 2 };
    Edit::new(end..end, file.newline().repeat(breaks) + text)
}

/// Adds a copy of a varied test that ends with the call that crashed at `line`. Nobody knows what that call should
/// give, so the copy expects nothing of it.
pub fn crash_test(test: Node, variation: &Variation, line: u32) -> Option<Edit> {
    let statement = test.source().statement_node(line).filter(|it| test.holds(*it) && *it != test)?;
    let layout = Layout::around(statement);
    let mut edits = vec![variation.edit.clone()];
    if statement.own().any(is_assertion) {
        let is_plain_call = |it: &Node| matches!(it.kind(), Kind::Call | Kind::New) && !is_assertion(*it);
        let is_varied = |it: &Node| it.range().contains(&variation.edit.range.start);
        let calls = || statement.own().filter(is_plain_call);
        let call = calls().find(is_varied).or_else(|| calls().next())?;
        let call = call.parent().filter(|up| up.is(Kind::Await)).unwrap_or(call);
        let end = layout.simple("").concat();
        edits.extend([Edit::new(statement.start()..call.start(), ""), Edit::new(call.end()..statement.end(), end)]);
    }
    let last = statement.parent()?.parts().last()?;
    edits.push(Edit::new(statement.end()..last.end().max(statement.end()), ""));
    if test.is(Kind::Call) {
        let end = test.arguments().first().filter(|title| title.is(Kind::String))?.end() - 1;
        edits.push(Edit::new(end..end, " does not crash on a nearby input"));
    }
    let is_snake = test.name().is_some_and(|name| name.contains('_'));
    Some(behind(test, &copy_of(test, &edits, if is_snake { "_does_not_crash" } else { "DoesNotCrash" })?))
}

/// With its decorators, or as the statement that it is.
fn whole(test: Node) -> Node {
    if test.is(Kind::Call) { test.statement().unwrap_or(test) } else { test.whole() }
}

/// The call or the statement that a value is given to.
fn user(value: Node) -> Option<Node> {
    value.ancestors().find(|up| matches!(up.kind(), Kind::Call | Kind::New) || up.is_statement())
}

fn is_varied(node: Node) -> bool {
    matches!(node.kind(), Kind::Number | Kind::String | Kind::Boolean | Kind::List | Kind::Tuple)
        && node.range().len() < LONGEST
}

fn is_passed(value: Node) -> bool {
    let is_key = value.parent().is_some_and(|pair| pair.is(Kind::Pair) && pair.first_part() == Some(value));
    let is_expected = |name: Node| ["expect", "want"].iter().any(|it| name.text().to_lowercase().starts_with(it));
    let sets_expectation = value.statement().is_some_and(|it| it.own().any(|it| it.is_written() && is_expected(it)));
    let goes_in = user(value).is_some_and(|it| !is_assertion(it) && !is_test(it) && !it.is_docstring());
    goes_in && !is_key && !sets_expectation && !is_expected(value)
}

fn variation(old: Node, new: String) -> Variation {
    let is_operand = old.is_in(Kind::Unary) || old.is_in(Kind::Binary) || old.role() == Role::Object;
    let new = if is_operand && new.starts_with('-') { format!("({new})") } else { new };
    let around = user(old).filter(|it| it.range().len() < LONGEST).unwrap_or(old);
    let (head, tail) = (&around.text()[..old.start() - around.start()], &around.text()[old.end() - around.start()..]);
    let lines: Vec<&str> = head.lines().chain([&*new]).chain(tail.lines()).collect();
    let text = match lines.len() > 3 {
        true => [head, &new, tail].concat().lines().map(str::trim).collect::<Vec<_>>().join(" "),
        false => lines.concat(),
    };
    Variation { edit: Edit::new(old.range(), new), text: brief(&text, 160) }
}

/// Values of the same type: nearby ones, and those at which code tends to go wrong, which come first.
fn others(literal: Node) -> Vec<String> {
    let old = literal.text();
    // A tuple may have no brackets of its own, and start with those of its first item.
    let is_bracketed = old.starts_with(['[', '(']) && literal.parts().all(|item| item.start() > literal.start());
    let mut all: Vec<String> = match (literal.kind(), old.parse::<i32>().map(i64::from), literal.string_value()) {
        (Kind::Number, Ok(n), _) => [0, n + 1, n - 1, 1, -n, 2 * n + 3].map(|it| it.to_string()).into(),
        (Kind::Number, ..) if old.contains('.') => ["0.0", "0.5", "2.5", "-1.5"].map(str::to_owned).into(),
        (Kind::Boolean, ..) => literal.source().language().idioms.booleans.map(str::to_owned).into(),
        (Kind::String, _, Some(value)) if !old.contains('\n') && !old.ends_with("\"\"\"") => {
            let at = old.rfind(value).filter(|_| !value.is_empty()).unwrap_or(old.len() - 1);
            texts(value).iter().map(|new| format!("{}{new}{}", &old[..at], &old[at + value.len()..])).collect()
        }
        (Kind::List | Kind::Tuple, ..) if is_bracketed && !old.contains('\n') => {
            let items: Vec<&str> = literal.parts().map(Node::text).collect();
            let (first, reversed) = (items.iter().take(1), items.iter().rev());
            let lists = [Vec::new(), first.copied().collect(), reversed.copied().collect(), items.repeat(2)];
            let written = |list: &Vec<&str>| {
                let comma = if list.len() == 1 && literal.is(Kind::Tuple) { "," } else { "" };
                format!("{}{}{comma}{}", &old[..1], list.join(", "), &old[old.len() - 1..])
            };
            lists.iter().filter(|list| **list != items).map(written).collect()
        }
        _ => Vec::new(),
    };
    let mut seen = std::collections::HashSet::from([old.to_owned()]);
    all.retain(|new| seen.insert(new.clone()));
    all
}

/// What may stand between the same quotes. An escape is never cut in two.
fn texts(value: &str) -> Vec<String> {
    let (mut units, mut rest) = (Vec::new(), value);
    while let Some(letter) = rest.chars().next() {
        let code = rest.get(2..).filter(|_| letter == '\\').unwrap_or_default();
        let width = match (letter, rest.chars().nth(1)) {
            ('\\', Some('u' | 'N')) if code.starts_with('{') => rest.find('}').map_or(rest.len(), |end| end + 1),
            ('\\', Some('x' | 'u' | 'U')) => 2 + code.bytes().take(8).take_while(u8::is_ascii_hexdigit).count(),
            ('\\', Some(next)) => 1 + next.len_utf8(),
            _ => letter.len_utf8(),
        };
        units.push(&rest[..width]);
        rest = &rest[width..];
    }
    let (length, middle) = (units.len(), units.len() / 2);
    let with = |at: usize, new: &str| [&units[..at], &[new], &units[(at + 1).min(length)..]].concat().concat();
    let recased = |change: fn(&str) -> String| {
        units.iter().map(|unit| if unit.starts_with('\\') { (*unit).to_owned() } else { change(unit) }).collect()
    };
    let mut all = vec![String::new(), with(length.max(1) - 1, ""), with(0, ""), recased(str::to_uppercase)];
    all.extend([format!("{value} "), format!("0{value}"), recased(str::to_lowercase), with(middle, "")]);
    all.extend([value.repeat(2), units.iter().take(1).copied().collect(), format!(" {value}"), format!("{value}a")]);
    let is_mark = |unit: &&str| unit.len() == 1 && !unit.starts_with(char::is_alphanumeric);
    for at in [units.iter().position(is_mark), units.iter().rposition(is_mark)].into_iter().flatten() {
        all.extend([with(at, ""), with(at, &units[at].repeat(2)), with(at, if units[at] == "-" { "." } else { "-" })]);
    }
    let digit = units.iter().rposition(|unit| unit.starts_with(|it: char| it.is_ascii_digit()));
    all.extend(digit.into_iter().flat_map(|at| [with(at, "0"), with(at, "9"), with(at, "10")]));
    all
}
