//! Pairs the old statements of a file of tests with the new ones, and says what each edit does to its check.

use lazy_regex::regex_is_match;
use redgreen_core::words::{brief, one_line};
use redgreen_core::{TestEdit, TestEditKind, common_ends};
use redgreen_syntax::{Kind, Node, Role, Source};

use super::compare::{all_words, own_text, surplus};
use super::hunks::{Hunk, hunks, own_words};
use super::statements::label;
use crate::test_code::{is_assertion, is_test, patterns};
use crate::text::lists;
use crate::usage::callee_text;

const WIDTH: usize = 200;
/// To expect one of these is to expect any error.
const ANY_ERROR: &str = "Exception BaseException Error Throwable RuntimeException";

/// What is only added is not listed, and neither are the statements of a test that is gone as a whole.
pub fn edited_checks(before: &Source, after: &Source) -> Vec<TestEdit> {
    let hunks = hunks(Some(before), Some(after));
    let all_removed = || hunks.iter().flat_map(|hunk| hunk.removed.iter().copied());
    let all_added = || hunks.iter().flat_map(|hunk| hunk.added.iter().copied());
    let key = |statement: &Node| (guards(*statement), own_words(*statement).join(" "));
    let removed = surplus(all_removed(), all_added(), key);
    let mut added = surplus(all_added(), all_removed(), key);

    let mut edits = Vec::new();
    let mut note = |kind, line, old: Option<Node>, new: Option<Node>| {
        let test = old.or(new).map(owner).unwrap_or_default();
        let [old, new] = differing_text(old, new);
        edits.push(TestEdit { kind, file: after.path().clone(), line, test, old, new });
    };
    for hunk in &hunks {
        for &old in hunk.removed.iter().filter(|old| removed.contains(old) && !is_gone_with_test(**old, hunk)) {
            let new = successor(old, hunk, &added).map(|place| added.remove(place));
            if let Some(kind) = kind_of(old, new) {
                note(kind, new.map_or(hunk.line, Node::line), Some(old), new);
            }
        }
    }
    for new in added.into_iter().filter(|new| cuts_test_short(*new, &hunks)) {
        note(TestEditKind::Weakened, new.line(), None, Some(new));
    }
    edits
}

fn assertion_of(statement: Node) -> Option<Node> {
    statement.own().find(|node| is_assertion(*node))
}

fn declares_test(statement: Node) -> bool {
    statement.own().any(is_test)
}

fn enclosing_test(statement: Node) -> Option<Node> {
    statement.ancestors().find(|up| is_test(*up) || (up.is(Kind::Wrapper) && up.parts().any(is_test)))
}

/// The test that a statement belongs to, or else what it defines or stands in.
fn owner(statement: Node) -> String {
    let outermost = || std::iter::once(statement).chain(statement.ancestors()).filter(|it| it.is_statement()).last();
    let own = statement.own().find(|node| is_test(*node));
    let function = statement.ancestors().find(|up| up.is(Kind::Function) && up.name().is_some());
    own.or(enclosing_test(statement)).or(function).or_else(outermost).map(label).unwrap_or_default()
}

/// How many constructs between a statement and its test may keep it from running, or from failing.
fn guards(statement: Node) -> usize {
    let inside_test = statement.ancestors().take_while(|up| !is_test(*up));
    let can_swallow = |up: &Node| up.is(Kind::Try) && up.child_of_kind(Kind::Catch).is_some();
    inside_test.filter(|up| up.is(Kind::If) || can_swallow(up)).count()
}

/// Whether its test is removed, and is not merely renamed.
fn is_gone_with_test(statement: Node, hunk: &Hunk) -> bool {
    let test = if declares_test(statement) { Some(statement) } else { enclosing_test(statement) };
    let is_declaration = |old: &Node| test.is_some_and(|test| old.holds(test) || (test.holds(*old) && is_test(*old)));
    hunk.removed.iter().any(|old| declares_test(*old) && is_declaration(old))
        && !hunk.added.iter().any(|new| declares_test(*new))
}

/// The place in `added` of the statement that is most like `old`, of those in its hunk or its test.
fn successor(old: Node, hunk: &Hunk, added: &[Node]) -> Option<usize> {
    let old_words = own_words(old);
    let is_check = assertion_of(old).is_some();
    let mut best = None;
    for (place, &new) in added.iter().enumerate().rev() {
        let is_alike = assertion_of(new).is_some() == is_check && (is_check || new.kind() == old.kind());
        if is_alike && (hunk.added.contains(&new) || (is_check && owner(new) == owner(old))) {
            let shared = own_words(new).iter().filter(|word| old_words.contains(word)).count();
            best = best.max(Some((owner(new) == owner(old), shared, std::cmp::Reverse(place))));
        }
    }
    best.map(|(_, _, place)| place.0)
}

/// `None` for an edit that is not worth listing.
fn kind_of(old: Node, new: Option<Node>) -> Option<TestEditKind> {
    if let Some(check) = assertion_of(old) {
        let holds = new.is_some_and(|new| guards(new) <= guards(old))
            && new.and_then(assertion_of).is_some_and(|new_check| !accepts_more(check, new_check));
        return Some(if holds { TestEditKind::Expectation } else { TestEditKind::Weakened });
    }
    let Some(new) = new else { return (!old.is_top_level_import()).then_some(TestEditKind::Other) };
    if surplus(own_words(old), own_words(new), Clone::clone).is_empty() || old.is_top_level_import() {
        return None;
    }
    let is_about_values = shape(old) == shape(new) && !declares_test(old);
    Some(if is_about_values { TestEditKind::Expectation } else { TestEditKind::Other })
}

/// The names and keywords of a statement, without its data.
fn shape(statement: Node<'_>) -> Vec<&str> {
    let is_apart = |node: Node| node.kind().is_literal() || node.is(Kind::Block);
    let leaves = statement.walk_except(is_apart).filter(|node| node.is_leaf() && !node.is(Kind::Comment));
    leaves.map(Node::text).filter(|text| text.contains(char::is_alphabetic)).collect()
}

fn accepts_more(old: Node, new: Node) -> bool {
    let is_gained = |has: &dyn Fn(Node) -> bool| has(new) && !has(old);
    let old_words = all_words(old);
    let has_new_word = |names: &str| all_words(new).iter().any(|it| lists(names, it) && !old_words.contains(it));
    // As `assertRaisesRegex` does with `assertRaises`.
    let extends_it = !comparison(old).is_empty()
        && comparison(new).starts_with(&comparison(old))
        && new.arguments().len() > old.arguments().len();
    if comparison(old) != comparison(new) && !is_exact(new) && !extends_it {
        return true;
    }
    let drops_argument = comparison(old) == comparison(new) && new.arguments().len() < old.arguments().len();
    drops_argument
        || is_gained(&compares_with_itself)
        || is_gained(&is_constant)
        || is_gained(&|check| patterns(check.source()).wildcards.matches(check.text()))
        || has_new_word(ANY_ERROR)
        || has_new_word("approx ANY")
        || (!tolerances(new).is_empty() && tolerances(old) != tolerances(new))
        || wraps_subject(old, new)
}

/// The operator of an `assert`, or the method that compares, with any negation before it.
fn comparison(check: Node) -> String {
    if check.is(Kind::Assert) {
        return check.first_part().map_or("", |condition| condition.bare().op()).to_owned();
    }
    let is_negated = check.receiver().is_some_and(|chain| chain.last_name().is_some_and(|name| name.text() == "not"));
    format!("{}{}", if is_negated { "not " } else { "" }, callee_text(check))
}

fn is_exact(check: Node) -> bool {
    let comparison = comparison(check);
    regex_is_match!(r"(?i)^(==|is)$|(equals?|equalto|tobe|same|assertis|snapshot|null|none|undefined)$", &comparison)
        && !regex_is_match!(r"(?i)not|almost", &comparison)
}

/// The values that an assertion is given.
fn sides(check: Node) -> Vec<Node> {
    if check.is(Kind::Assert) {
        let condition = check.first_part().map(Node::bare);
        return condition
            .into_iter()
            .flat_map(|it| if it.is(Kind::Binary) { it.parts().collect() } else { vec![it] })
            .collect();
    }
    let mut sides = check.arguments();
    let mut chain = check.receiver();
    while let Some(link) = chain {
        sides.extend(link.arguments());
        chain = link.receiver().or(link.child(Role::Object));
    }
    sides
}

fn compares_with_itself(check: Node) -> bool {
    matches!(sides(check)[..], [one, other, ..] if all_words(one) == all_words(other))
}

fn is_constant(check: Node) -> bool {
    sides(check).iter().all(|side| !side.walk().any(|node| node.is(Kind::Name) || node.is(Kind::This)))
}

/// The numbers that say how close is close enough.
fn tolerances(check: Node<'_>) -> Vec<&str> {
    let mut numbers = Vec::new();
    for call in check.walk().filter(|node| *node == check || callee_text(*node) == "approx") {
        let compared = if call == check && sides(check).len() == check.arguments().len() { 2 } else { 1 };
        for argument in call.arguments().into_iter().skip(compared) {
            let value = argument.child(Role::Value).unwrap_or(argument);
            if value.is(Kind::Number) {
                numbers.push(value.text());
            }
        }
    }
    numbers
}

/// Whether only a part of what was checked is checked now, as in `len(result)` or `result[0]`.
fn wraps_subject(old: Node, new: Node) -> bool {
    let new_sides = sides(new);
    let mut subjects = sides(old).into_iter().filter(|side| matches!(side.kind(), Kind::Call | Kind::Name));
    subjects.any(|subject| {
        let words = all_words(subject);
        let is_it = |node: Node| node.kind() == subject.kind() && all_words(node) == words;
        !new_sides.iter().any(|side| is_it(*side)) && new_sides.iter().any(|side| side.walk().any(is_it))
    })
}

/// A `return` that is added to an existing test, above one of its assertions.
fn cuts_test_short(statement: Node, hunks: &[Hunk]) -> bool {
    let Some(function) = statement.enclosing(Kind::Function).filter(|_| statement.is(Kind::Return)) else {
        return false;
    };
    let is_body_of_test = is_test(function) || function.ancestors().nth(1).is_some_and(is_test);
    let is_old = |check: Node| !hunks.iter().any(|hunk| hunk.added.iter().any(|new| Some(*new) == check.statement()));
    is_body_of_test && function.walk().any(|node| node.start() >= statement.end() && is_assertion(node) && is_old(node))
}

/// Of two long statements, only the lines from the first that differs to the last.
fn differing_text(old: Option<Node>, new: Option<Node>) -> [String; 2] {
    let lines = |statement: Option<Node>| -> Vec<String> {
        match statement {
            Some(it) if it.walk().any(|node| node.is(Kind::Block)) => vec![own_text(it)],
            Some(it) => it.text().lines().map(one_line).collect(),
            None => Vec::new(),
        }
    };
    let [old, new] = [lines(old), lines(new)];
    let (head, tail) = if old == new { (0, 0) } else { common_ends(&old, &new) };
    [old, new].map(|lines| brief(&lines[head..lines.len() - tail].join(" "), WIDTH))
}

#[cfg(test)]
mod tests {
    use redgreen_core::RelPath;
    use redgreen_core::TestEditKind::{Expectation, Other, Weakened};

    use super::*;

    const PYTHON: &str = "@mark.parametrize('n', [\n    1,\n    2,\n])\ndef test_a(n):\n    price = load(n)\n    \
        assert cost(price) == 12\n    with raises(KeyError, match='n'):\n        cost(None)\n    \
        self.assertAlmostEqual(rate(), 0.5, 3)\n";
    const SCRIPT: &str = "test('a', () => {\n  expect(cost(1)).toBe(12);\n  assert.deepEqual(all(), [1]);\n});\n";
    const JAVA: &str = "class T {\n  @Test void a() {\n    assertEquals(12, cost(1));\n  }\n}\n";

    fn edits(file: &str, before: &str, after: &str) -> Vec<TestEdit> {
        let parse = |text: &str| Source::parse(RelPath::new(file).unwrap(), text.into()).unwrap();
        edited_checks(&parse(before), &parse(after))
    }

    #[test]
    fn an_assertion_is_weakened_unless_it_still_compares_as_strictly() {
        for (file, text, old, new, want) in [
            ("test_a.py", PYTHON, "== 12", "== 15", Some(Expectation)),
            ("test_a.py", PYTHON, "cost(price) == 12", "price_of(price) == [12]", Some(Expectation)),
            ("test_a.py", PYTHON, "assert cost(price) == 12", "self.assertEqual(cost(price), 12)", Some(Expectation)),
            ("test_a.py", PYTHON, "    2,", "    3,", Some(Expectation)),
            ("test_a.py", PYTHON, "    2,", "    2,\n    3,", None),
            ("test_a.py", PYTHON, "load(n)", "fetch(n)", Some(Other)),
            ("test_a.py", PYTHON, "== 12", "== 12\n    assert more()", None),
            ("test_a.py", PYTHON, "== 12", ">= 12", Some(Weakened)),
            ("test_a.py", PYTHON, "== 12", "== 12 or True", Some(Weakened)),
            ("test_a.py", PYTHON, "== 12", "is not None", Some(Weakened)),
            ("test_a.py", PYTHON, "== 12", "== cost(price)", Some(Weakened)),
            ("test_a.py", PYTHON, "== 12", "== approx(12, abs=9)", Some(Weakened)),
            ("test_a.py", PYTHON, "cost(price) == 12", "12 == 12", Some(Weakened)),
            ("test_a.py", PYTHON, "cost(price) == 12", "type(cost(price)) == int", Some(Weakened)),
            ("test_a.py", PYTHON, "    assert cost(price) == 12\n", "", Some(Weakened)),
            ("test_a.py", PYTHON, "    assert cost", "    if n > 5:\n        assert cost", Some(Weakened)),
            ("test_a.py", PYTHON, "    assert cost", "    return\n    assert cost", Some(Weakened)),
            ("test_a.py", PYTHON, "KeyError", "Exception", Some(Weakened)),
            ("test_a.py", PYTHON, "KeyError", "ValueError", Some(Expectation)),
            ("test_a.py", "def test():\n    self.assertRaises(E)\n", "(E)", "Regex(E, 'n')", Some(Expectation)),
            ("test_a.py", PYTHON, ", match='n'", "", Some(Weakened)),
            ("test_a.py", PYTHON, "0.5, 3", "0.5, 1", Some(Weakened)),
            ("test_a.py", PYTHON, "0.5, 3", "0.6, 3", Some(Expectation)),
            ("test_a.py", PYTHON, PYTHON, "", None),
            ("a.test.js", SCRIPT, "toBe(12)", "toEqual(15)", Some(Expectation)),
            ("a.test.js", SCRIPT, "[1]", "[1, 2]", Some(Expectation)),
            ("a.test.js", SCRIPT, "toBe(12)", "toBeDefined()", Some(Weakened)),
            ("a.test.js", SCRIPT, "toBe(12)", "not.toBe(0)", Some(Weakened)),
            ("a.test.js", SCRIPT, "toBe(12)", "toEqual(expect.anything())", Some(Weakened)),
            ("a.test.js", SCRIPT, SCRIPT, "", None),
            ("T.java", JAVA, "12, cost(1)", "15, cost(1)", Some(Expectation)),
            ("T.java", JAVA, "12, cost(1)", "12, cost(1), 5.0", Some(Weakened)),
            ("T.java", JAVA, "assertEquals(12, ", "assertNotNull(", Some(Weakened)),
        ] {
            let kinds: Vec<_> = edits(file, text, &text.replace(old, new)).iter().map(|edit| edit.kind).collect();
            assert_eq!(kinds, Vec::from_iter(want), "{old} to {new}");
        }
    }

    #[test]
    fn an_edit_shows_its_test_and_the_lines_that_differ() {
        let edits = edits("test_a.py", PYTHON, &PYTHON.replace("    2,", "    3,").replace("12", "15"));
        let shown: Vec<_> = edits.iter().map(|edit| [&*edit.test, &edit.old, &edit.new]).collect();
        assert_eq!(shown, [["test_a", "2,", "3,"], ["test_a", "assert cost(price) == 12", "assert cost(price) == 15"]]);
    }
}
