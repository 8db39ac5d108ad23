//! Finds the literal that spells a test's expected value, and writes the actual one in its place.
//!
//! Invariant: this module runs nothing, and changes no input of the code under test.

use lazy_regex::regex;
use redgreen_core::{Edit, Failure, TestId};
use redgreen_syntax::{Kind, Node, Role, Source};

use super::strings::{pieces, text_of};
use super::{lines, values};
use crate::locate::words;

/// Matchers that look only at what the expected value has, so that a smaller one checks less.
const PARTIAL: [&str; 4] = ["match", "contain", "include", "subset"];

/// Replaces the expected value: in the failing assertion or its variables, or else in its test or its table of cases.
pub(super) fn rewrite(statement: Node, failed: &Failure) -> Option<Vec<Edit>> {
    if checks_a_bound(statement) {
        return None;
    }
    let language = statement.source().language();
    let printed = [failed.expected.as_deref()?, failed.actual.as_deref()?];
    for reading in [as_code, without_class_names, as_string] {
        let [expected, actual] = printed.map(|text| language.parse(&format!("x = {};", reading(text))));
        if let Some(expected) = expected.as_ref().and_then(value_in)
            && let Some(actual) = actual.as_ref().and_then(value_in)
            && let Some(edits) = rewrite_value(statement, &failed.id, expected, actual)
        {
            return Some(edits);
        }
    }
    None
}

fn as_code(printed: &str) -> String {
    printed.to_owned()
}

/// JavaScript prints the class of an object in front of it.
fn without_class_names(printed: &str) -> String {
    let name = regex!(r"(?m)(^\s*|[\[,:] )(?:\[Object: null prototype\]|[A-Z]\w*) ([{\[])");
    // A bracket that ends one match may start the next.
    name.replace_all(&name.replace_all(printed, "$1$2"), "$1$2").into_owned()
}

/// Some runners print a string without its quotes.
fn as_string(printed: &str) -> String {
    serde_json::Value::from(printed).to_string()
}

fn value_in(assignment: &Source) -> Option<Node<'_>> {
    let value = assignment.root().walk().find(|node| node.is(Kind::Assign))?.child(Role::Right)?;
    let is_whole = assignment.syntax_error().is_none() && value.end() + 1 == assignment.text().as_str().len();
    is_whole.then_some(value)
}

fn rewrite_value(statement: Node, test: &TestId, expected: Node, actual: Node) -> Option<Vec<Edit>> {
    let (wanted, got) = (values::canonical(expected)?, values::canonical(actual)?);
    let spells =
        |node: &Node, value: &String| !node.is(Kind::Property) && values::canonical(*node).as_ref() == Some(value);
    let sides = sides(statement);
    if wanted == got || sides.iter().any(|side| is_also_input(*side, statement)) {
        return None;
    }
    let sides: Vec<Node> = sides.into_iter().map(|side| assigned(side).unwrap_or(side)).collect();
    if let Some(side) = sides.iter().rfind(|side| spells(side, &wanted)) {
        return replace(statement, *side, expected, actual);
    }
    // An assertion may have its two sides the other way round.
    if let Some(side) = sides.iter().find(|side| spells(side, &got)) {
        return replace(statement, *side, actual, expected);
    }
    for side in sides.iter().rev().filter(|side| is_put_together(**side)) {
        if let Some(edits) = by_lines(*side, expected, actual) {
            return Some(edits);
        }
    }
    let is_in_row = |node: &Node| node.ancestors().find(|up| !up.is(Kind::Pair)).is_some_and(is_row);
    let is_data = |node: &Node| node.role() != Role::Key && is_in_row(node) && spells(node, &wanted);
    let function = statement.ancestors().filter(|up| up.is(Kind::Function)).last();
    let in_test = function.and_then(|it| in_case(it.whole().walk().filter(is_data).collect(), test));
    let in_table = || in_case(statement.source().root().walk().filter(is_data).collect(), test);
    replace(statement, in_test.or_else(in_table)?, expected, actual)
}

fn by_lines(expression: Node, old: Node, new: Node) -> Option<Vec<Edit>> {
    lines::rewrite(expression, &text_of(old)?, &text_of(new)?)
}

/// Whether it can be a case of a table, or the arguments with which a test calls its own helper.
fn is_row(node: Node) -> bool {
    let callee = node.parent().and_then(Node::callee_name).filter(|_| node.is(Kind::Arguments));
    let is_helper = |name: Node| name.declaration().is_some_and(|it| it.is_in(Kind::Function));
    node.kind().is_collection()
        || callee.is_some_and(|name| ["param", "of", "arguments"].contains(&name.text()) || is_helper(name))
}

fn replace(statement: Node, literal: Node, old: Node, new: Node) -> Option<Vec<Edit>> {
    let is_identity =
        statement.own().any(|node| node.op() == "is") && !matches!(new.kind(), Kind::Boolean | Kind::Null);
    let is_partial = matcher_words(statement).iter().any(|word| PARTIAL.contains(&&**word));
    let is_smaller = new.walk().len() < old.walk().len() || text_of(new).is_some_and(|text| text.is_empty());
    if is_identity || (is_partial && is_smaller) {
        return None;
    }
    let is_joined = pieces(literal).is_some_and(|pieces| pieces.len() > 1);
    let in_pieces = if is_joined { by_lines(literal, old, new) } else { None };
    in_pieces.or_else(|| Some(vec![Edit::new(literal.range(), values::rewritten(literal, new)?)]))
}

/// The calls that make up an assertion, such as both in `expect(a).toBe(b)`.
fn matchers(statement: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let outermost = statement.own().find(|node| node.is(Kind::Call)).filter(|_| !statement.is(Kind::Assert));
    let chain = std::iter::successors(outermost, |node| node.child(Role::Callee).or(node.child(Role::Object)));
    chain.filter(|node| node.is(Kind::Call))
}

fn matcher_words(statement: Node) -> Vec<String> {
    matchers(statement).take(1).filter_map(Node::callee_name).flat_map(|name| words(name.text())).collect()
}

/// What an assertion compares, from left to right.
fn sides(statement: Node<'_>) -> Vec<Node<'_>> {
    let comparisons = statement.own().filter(|node| statement.is(Kind::Assert) && ["==", "is"].contains(&node.op()));
    let mut sides: Vec<Node> =
        comparisons.flat_map(Node::parts).chain(matchers(statement).flat_map(Node::arguments)).collect();
    sides.sort_by_key(|side| side.id());
    sides
}

/// The value that a variable was last given.
fn assigned(side: Node<'_>) -> Option<Node<'_>> {
    let binder = side.declaration()?.parent().filter(|up| up.is(Kind::Assign) || up.is(Kind::Declarator))?;
    binder.child(Role::Value).or(binder.child(Role::Right))
}

/// Whether a variable that holds no result is also given to the code under test, as in `assert tidy(text) == text`.
fn is_also_input(side: Node, statement: Node) -> bool {
    let holds_result =
        assigned(side).is_some_and(|value| values::canonical(value).is_none() && !is_put_together(value));
    let Some(function) = statement.enclosing(Kind::Function).filter(|_| side.is(Kind::Name) && !holds_result) else {
        return false;
    };
    let is_passed = |it: &Node| it.is_in(Kind::Arguments) && it.text() == side.text() && it.start() < statement.end();
    function.walk().filter(is_passed).any(|it| {
        let is_compared = it.statement().is_some_and(|around| {
            around.is(Kind::ExpressionStatement)
                && sides(around).contains(&it)
                && !around.own().any(|node| node.is(Kind::Assign))
        });
        it.declaration() == side.declaration() && !is_compared
    })
}

/// Whether it is a text that is joined, or tidied, from strings alone.
fn is_put_together(expression: Node) -> bool {
    const TIDYING: [&str; 8] = ["join", "dedent", "cleandoc", "strip", "lstrip", "rstrip", "trim", "stripIndent"];
    let mut callees = expression.walk().filter_map(Node::callee_name).peekable();
    callees.peek().is_some() && callees.all(|name| TIDYING.contains(&name.text()))
}

/// Some runners call a bound the expected value, and moving it would weaken the test.
fn checks_a_bound(assertion: Node) -> bool {
    const BOUNDS: [&str; 9] = ["less", "greater", "below", "above", "least", "most", "within", "lte", "gte"];
    matcher_words(assertion).iter().any(|word| BOUNDS.iter().any(|it| it.trim_end_matches('s') == word))
        || assertion.own().any(|node| node.is(Kind::Binary) && ["<=", ">="].contains(&node.op()))
}

/// The one whose row has most values that stand in the test's name. In a row, the last is expected.
fn in_case<'a>(literals: Vec<Node<'a>>, test: &TestId) -> Option<Node<'a>> {
    let name = bare(test.name().unwrap_or_default());
    // In a table from inputs to results, each entry is a row.
    let is_case =
        |pair: &Node| pair.first_part().is_some_and(|key| key.kind().is_literal() && name.contains(&bare(key.text())));
    let row = |literal: Node<'a>| literal.ancestors().find(|up| !up.is(Kind::Pair) || is_case(up));
    let matches = |literal: Node<'a>| {
        let values = row(literal).into_iter().flat_map(Node::walk).filter(|it| it.kind().is_literal());
        let mut rest = name.clone();
        let others = values.filter(|it| !literal.holds(*it) && take_from(&mut rest, &bare(it.text()))).count();
        let own = usize::from(take_from(&mut rest, &bare(literal.text())));
        // Of two inputs that both stand in the name, one may be a part of the other.
        (others + own, others, std::cmp::Reverse(rest.len()))
    };
    let most = literals.iter().map(|&literal| matches(literal)).max()?;
    let best: Vec<Node> = literals.into_iter().filter(|&literal| matches(literal) == most).collect();
    let last = *best.last()?;
    best.iter().all(|&literal| row(literal).map(Node::id) == row(last).map(Node::id)).then_some(last)
}

/// Returns whether the value stood in the name, and not as a part of a longer number.
fn take_from(name: &mut String, value: &str) -> bool {
    let is_digit = |letter: char| letter.is_ascii_digit();
    let stands_alone = |&at: &usize| !name[..at].ends_with(is_digit) && !name[at + value.len()..].starts_with(is_digit);
    let found = name.match_indices(value).map(|(at, _)| at).find(stands_alone).filter(|_| !value.is_empty());
    found.inspect(|&at| name.replace_range(at..at + value.len(), " ")).is_some()
}

/// Without what differs between the way that a value is written and the way that it is printed.
fn bare(text: &str) -> String {
    text.chars().filter(|letter| !letter.is_whitespace() && !"'\",".contains(*letter)).collect()
}

#[cfg(test)]
mod tests {
    use redgreen_core::{RelPath, TestError, TestResult, apply_edits};

    use super::*;
    use crate::observe::failure;

    #[test]
    fn in_a_table_the_row_of_the_failing_case_is_rewritten() {
        let code = "CASES = [(1, 5), (10, 5), (5, 5)]\n@parametrize('n, want', CASES)\ndef test(n, want):\n    assert f(n) == want\n";
        let source = Source::parse(RelPath::new("t.py").unwrap(), code.into()).unwrap();
        for (case, want) in [("10-5", Some("(10, 7)")), ("5-5", Some("(5, 7)")), ("other", None)] {
            let error = TestError { expected: Some("5".into()), actual: Some("7".into()), ..Default::default() };
            let failed = failure(&TestResult::failed(TestId::new(&format!("t.py::test[{case}]")), error));
            let edited =
                rewrite(source.statement_node(4).unwrap(), &failed).and_then(|edits| apply_edits(code, &edits));
            assert_eq!(edited.is_some(), want.is_some(), "{case}");
            assert!(edited.zip(want).is_none_or(|(edited, want)| edited.contains(want)), "{case}");
        }
    }

    #[test]
    fn only_the_expected_value_is_rewritten_and_only_to_a_value() {
        for (file, code, expected, actual, want) in [
            ("t.py", "assert f(10) == 10", "10", "-3", Some("assert f(10) == -3")),
            ("t.py", "assert 10 == f(10)", "10", "11", Some("assert 11 == f(10)")),
            ("t.py", "assert f() == [\"a\", 1]", "['a', 1]", "['b']", Some("assert f() == [\"b\"]")),
            ("t.py", "assert f() == \"a\"", "'a'", "'b c'", Some("assert f() == \"b c\"")),
            (
                "t.js",
                "expect(f(2)).toEqual({ n: 2 });",
                "{\n  \"n\": 2,\n}",
                "{ n: 3 }",
                Some("expect(f(2)).toEqual({ n: 3 });"),
            ),
            ("T.java", "assertEquals(\"a\", f(\"a\"));", "a", "b\"", Some("assertEquals(\"b\\\"\", f(\"a\"));")),
            ("t.py", r"assert f() == r'\a'", r"'\\a'", r"'\\b'", Some(r"assert f() == r'\b'")),
            (
                "t.py",
                "x = {'b': 1,  # why\n  'a': 2}\nassert f() == x",
                "{'a': 2, 'b': 1}",
                "{'a': 3, 'b': 1}",
                Some("x = {'b': 1,  # why\n  'a': 3}\nassert f() == x"),
            ),
            (
                "t.py",
                "x = [\n  1,\n]\nassert f() == x",
                "[1]",
                "[1, 'a']",
                Some("x = [\n  1,\n  \"a\",\n]\nassert f() == x"),
            ),
            ("t.py", "assert f() == (1, 2)", "(1, 2)", "(2,)", Some("assert f() == (2,)")),
            ("t.py", "assert f() == P(x=1)", "P(x=1)", "P(x=2)", Some("assert f() == P(x=2)")),
            (
                "t.py",
                r"assert f() == '\n'.join(['a 1', 'b'])",
                r"'a 1\nb'",
                r"'a 2\nb'",
                Some(r"assert f() == '\n'.join(['a 2', 'b'])"),
            ),
            (
                "t.py",
                "x = dedent('''\n  a\n  b''')\nassert f() == x",
                r"'\na\nb'",
                r"'\na\nc'",
                Some("x = dedent('''\n  a\n  c''')\nassert f() == x"),
            ),
            (
                "t.js",
                "same(f(), { a: 'x' });",
                "{ a: 'x' }",
                "A { a: 'x', \"b\": \"y\" }",
                Some("same(f(), { a: 'x', b: 'y' });"),
            ),
            ("T.java", "assertEquals(f(), 1L);", "2", "1", Some("assertEquals(f(), 2L);")),
            ("t.py", "def test():\n  x = 'a'\n  assert tidy(x) == x", "'a'", "'b'", None),
            ("t.py", "assert f(1) == g()", "1", "2", None),
            ("t.py", "assert f() is None", "None", "2", None),
            ("t.js", "expect(f()).toMatchObject({ a: 1, b: 2 });", "{ a: 1, b: 2 }", "{ a: 1 }", None),
            ("t.py", "assert f() == [1]", "[1]", "[1, Exit(0)]", None),
            ("t.py", "assert f() == 1", "1", "exit(0)", None),
            ("t.py", "assert f() == 1", "1", "2; import os", None),
            ("t.py", "assert f() <= 1", "1", "2", None),
            ("t.js", "expect(f()).toBeLessThanOrEqual(1);", "1", "2", None),
            ("t.js", "expect(f()).to.be.at.most(1);", "1", "2", None),
            ("t.py", "assert f() == g()", "1", "2", None),
        ] {
            let source = Source::parse(RelPath::new(file).unwrap(), code.into()).unwrap();
            let error =
                TestError { expected: Some(expected.into()), actual: Some(actual.into()), ..Default::default() };
            let edit = rewrite(
                source.statement_node(source.text().line_count()).unwrap(),
                &failure(&TestResult::failed(TestId::new(file), error)),
            );
            assert_eq!(edit.and_then(|edits| apply_edits(code, &edits)).as_deref(), want, "{code}");
        }
    }
}
