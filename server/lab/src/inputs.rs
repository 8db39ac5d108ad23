//! Generates inputs near those of the tests, as copies of a test that each differ from it in one literal.
//!
//! A copy's assertion is expected to fail. How it fails says what the code gives for that input.

use std::ops::RangeInclusive;

use redgreen_core::words::brief;
use redgreen_core::{Edit, apply_edits};
use redgreen_repair::{is_assertion, is_test};
use redgreen_syntax::{Kind, Node, Role, Source};

const MAX_COPIES: usize = 120;

/// One copy, by its lines in the new text.
pub struct Input {
    pub lines: RangeInclusive<u32>,
    /// The line that differs.
    pub text: String,
}

/// The text of a test file with copies of the tests that `is_wanted` picks, each behind its original.
pub fn vary(source: &Source, is_wanted: &dyn Fn(Node) -> bool) -> (String, Vec<Input>) {
    let (file, mut random) = (source.text(), fastrand::Rng::with_seed(1));
    let is_own_test = |node: &Node| is_test(*node) && !node.is(Kind::Class) && !node.walk().skip(1).any(is_test);
    let tests = source.root().walk().filter(is_own_test).filter(|test| is_wanted(*test));
    let mut changes: Vec<(Node, Edit)> = Vec::new();
    for test in tests {
        let literals = whole(test).walk().filter(|node| is_input(*node));
        changes.extend(
            literals.flat_map(|node| others(node).into_iter().map(move |it| (test, Edit::new(node.range(), it)))),
        );
    }
    random.shuffle(&mut changes);
    changes.truncate(MAX_COPIES);
    changes.sort_by_key(|(test, _)| test.start());

    let (mut text, mut inputs, mut copied) = (String::new(), Vec::new(), 0);
    for (number, (test, edit)) in changes.into_iter().enumerate() {
        let lines = whole(test).lines();
        let (start, end) = (file.line_range(*lines.start()).start, file.line_range(*lines.end()).end);
        let name = test.child(Role::Name).map(|name| Edit::new(name.end()..name.end(), format!("_varied{number}")));
        let shifted = |edit: &Edit| Edit::new(edit.range.start - start..edit.range.end - start, &*edit.text);
        let edits: Vec<Edit> = name.iter().chain([&edit]).map(shifted).collect();
        let Some(copy) = apply_edits(&file.as_str()[start..end], &edits) else { continue };
        text += &file.as_str()[copied.min(end)..end];
        text += file.newline();
        copied = copied.max(end);
        let first = text.matches('\n').count() as u32 + 1;
        let changed = copy.lines().nth((file.line_of(edit.range.start) - lines.start()) as usize).unwrap_or_default();
        inputs.push(Input { lines: first..=first + copy.lines().count() as u32 - 1, text: brief(changed, 160) });
        text += &copy;
    }
    (text + &file.as_str()[copied..], inputs)
}

/// With its decorators, or as the statement that it is.
fn whole(test: Node) -> Node {
    if test.is(Kind::Call) { test.statement().unwrap_or(test) } else { test.whole() }
}

/// Whether a literal goes into the code under test, rather than being a title or what the test expects.
fn is_input(node: Node) -> bool {
    if !matches!(node.kind(), Kind::Number | Kind::String | Kind::Boolean | Kind::List | Kind::Tuple) {
        return false;
    }
    let user = node.ancestors().find(|up| matches!(up.kind(), Kind::Call | Kind::New) || up.is_statement());
    let is_key = node.parent().is_some_and(|pair| pair.is(Kind::Pair) && pair.first_part() == Some(node));
    !is_key && user.is_some_and(|user| !is_assertion(user) && !is_test(user) && !user.is_docstring())
}

/// Values of the same type: nearby ones, and those at which code tends to go wrong.
fn others(literal: Node) -> Vec<String> {
    let old = literal.text();
    let mut all: Vec<String> = match (literal.kind(), old.parse::<i32>().map(i64::from), literal.string_value()) {
        (Kind::Number, Ok(n), _) => [0, 1, n - 1, n + 1, 2 * n + 3].map(|it| it.abs().to_string()).into(),
        (Kind::Number, ..) if old.contains('.') => ["0.0", "0.5", "2.5"].map(str::to_owned).into(),
        (Kind::Boolean, ..) => literal.source().language().idioms.booleans.map(str::to_owned).into(),
        (Kind::String, _, Some(value)) if !old.contains(['\n', '\\']) => {
            let at = old.rfind(value).filter(|_| !value.is_empty()).unwrap_or(old.len() - 1);
            let cut = |skip, take| value.chars().skip(skip).take(take).collect::<String>();
            let length = value.chars().count();
            let values = [cut(0, 0), cut(0, 1), cut(1, length), cut(0, length.max(1) - 1), value.repeat(2)];
            let values = values.into_iter().chain([format!("{value} "), format!("0{value}"), value.to_uppercase()]);
            values.map(|new| format!("{}{new}{}", &old[..at], &old[at + value.len()..])).collect()
        }
        (Kind::List | Kind::Tuple, ..) if old.starts_with(['[', '(']) && !old.contains('\n') => {
            let items: Vec<String> = literal.parts().map(|item| format!("{},", item.text())).collect();
            let lists = [Vec::new(), items.iter().take(1).cloned().collect(), [&items[..], &items].concat()];
            let lists = lists.into_iter().chain([items.iter().rev().cloned().collect()]);
            lists
                .filter(|list| *list != items)
                .map(|it| format!("{}{}{}", &old[..1], it.join(" "), &old[old.len() - 1..]))
                .collect()
        }
        _ => Vec::new(),
    };
    all.sort();
    all.dedup();
    all.retain(|new| new != old);
    all
}

#[cfg(test)]
mod tests {
    use redgreen_core::RelPath;

    use super::*;

    #[test]
    fn inputs_are_varied_and_expectations_are_not() {
        for (file, text, want) in [
            ("test_a.py", "class TestA:\r\n    def test_f(self):\r\n        assert f([7], 'é') == 99", "f([], 'é')"),
            (
                "a.test.js",
                "describe('all', () => {\n  it('f', () => {\n    expect(f('ab')).toBe(99);\n  });\n});\n",
                "f('b')",
            ),
            ("ATest.java", "class ATest {\n  @Test\n  void f() {\n    assertEquals(99, f(7));\n  }\n}\n", "f(8)"),
        ] {
            let parse = |text: &str| Source::parse(RelPath::new(file).unwrap(), text.into()).unwrap();
            let (varied, inputs) = vary(&parse(text), &|_| true);
            let varied = parse(&varied);
            assert_eq!(varied.syntax_error(), None, "{}", varied.text().as_str());
            assert!(inputs.iter().any(|input| input.text.contains(want)), "{}", varied.text().as_str());
            for Input { mut lines, text } in inputs {
                assert!(text.contains("99") && lines.any(|line| varied.text().line(line).trim() == text), "{text}");
            }
        }
    }
}
