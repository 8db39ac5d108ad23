//! Generates inputs near those of the tests, as copies of a test that each differ from it in one literal.

use std::ops::RangeInclusive;

use redgreen_repair::variations::{Variation, behind, copy_of, literal_inputs, vary as vary_literal};
use redgreen_syntax::{Node, Source};

const MAX_COPIES: usize = 120;

/// One copy, by its lines in the new text.
pub struct Input {
    pub lines: RangeInclusive<u32>,
    /// The call that differs.
    pub text: String,
}

/// The text of a test file with copies of some of its tests, each behind its original.
pub fn vary(source: &Source, tests: &[Node]) -> (String, Vec<Input>) {
    let mut changes: Vec<(Node, Variation)> = Vec::new();
    for &test in tests {
        for variation in literal_inputs(test).flat_map(vary_literal) {
            changes.push((test, variation));
        }
    }
    fastrand::Rng::with_seed(1).shuffle(&mut changes);
    changes.truncate(MAX_COPIES);
    changes.sort_by_key(|(test, _)| test.end());

    let file = source.text().as_str();
    let mut text = String::new();
    let mut inputs = Vec::new();
    let mut copied = 0;
    for (number, (test, variation)) in changes.into_iter().enumerate() {
        let Some(copy) = copy_of(test, &[variation.edit], &format!("_varied{number}")) else { continue };
        let edit = behind(test, &copy);
        text.extend([&file[copied..edit.range.end], &edit.text]);
        copied = edit.range.end;
        let last = text.matches('\n').count() as u32;
        inputs.push(Input { lines: last + 1 - copy.lines().count() as u32..=last, text: variation.text });
    }
    (text + &file[copied..], inputs)
}

#[cfg(test)]
mod tests {
    use redgreen_core::RelPath;
    use redgreen_repair::variations::test_named;

    use super::*;

    #[test]
    fn inputs_are_varied_and_expectations_are_not() {
        for (file, name, text, want) in [
            (
                "test_a.py",
                "test_f",
                "class TestA:\r\n    def test_f(self):\r\n        assert f([7], 'é') == 99",
                "f([], 'é')",
            ),
            (
                "a.test.js",
                "all > f",
                "describe('all', () => {\n  it('f', () => {\n    expect(f('ab')).toBe(99);\n  });\n});\n",
                "f('b')",
            ),
            ("ATest.java", "f", "class ATest {\n  @Test\n  void f() {\n    assertEquals(99, f(7));\n  }\n}\n", "f(8)"),
        ] {
            let parse = |text: &str| Source::parse(RelPath::new(file).unwrap(), text.into()).unwrap();
            let source = parse(text);
            let (varied, inputs) = vary(&source, &[test_named(&source, name, None).unwrap()]);
            let varied = parse(&varied);
            assert_eq!(varied.syntax_error(), None, "{}", varied.text().as_str());
            assert!(inputs.iter().any(|input| input.text.contains(want)), "{}", varied.text().as_str());
            for Input { mut lines, text } in inputs {
                let holds = |line: &str| line.contains(&text) && line.contains("99");
                assert!(lines.any(|line| holds(varied.text().line(line))), "{text}");
            }
        }
    }
}
