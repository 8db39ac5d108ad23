//! The inputs near a test's own, and the test for a crash on one.

use proptest::prelude::*;
use redgreen_core::apply_edits;

use super::parse;
use crate::variations::{crash_test, literal_inputs, named_inputs, test_named, vary, vary_recorded};

#[test]
fn what_goes_in_is_varied_and_what_is_expected_is_not() {
    for (file, text, want) in [
        ("test_a.py", "def test_f(case):\n    expected = 5\n    assert f(1, key=case) == [expected, 6]", "1 case"),
        ("a.test.js", "it('test_f', () => {\n  const n = 2;\n  expect(f({ 'k': n }, row.a)).toBe(7);\n});", "2 row.a"),
        ("ATest.java", "class ATest {\n  @Test\n  void test_f() {\n    assertEquals(9, f(\"x\"));\n  }\n}", "\"x\""),
    ] {
        let source = parse(file, text);
        let test = test_named(&source, "all > test_f", None).unwrap();
        let inputs: Vec<&str> = literal_inputs(test).chain(named_inputs(test)).map(|node| node.text()).collect();
        assert_eq!(inputs.join(" "), want, "{text}");
    }
}

#[test]
fn a_tuple_without_brackets_is_varied_by_its_items() {
    let source = parse("test_a.py", "def test_f():\n    rows, name = [1], caf\u{e9}\n");
    let inputs = literal_inputs(test_named(&source, "test_f", None).unwrap());
    let texts: Vec<String> = inputs.flat_map(vary).map(|it| it.text).collect();
    assert_eq!(texts[..2], ["rows, name = [], caf\u{e9}", "rows, name = [1, 1], caf\u{e9}"]);
}

#[test]
fn a_recorded_value_is_varied_only_if_it_is_a_whole_literal() {
    let source = parse("test_a.py", "def test_f(case):\n    f(case)\n");
    let name = named_inputs(test_named(&source, "test_f", Some(1)).unwrap()).next().unwrap();
    let first = |value| vary_recorded(name, value).first().map(|it| it.text.clone());
    assert_eq!([first("[1, 2]"), first("'ab'")], [Some("f([])".to_owned()), Some("f('')".to_owned())]);
    for value in ["[1, ...]", "Cart(items=[])", "[__import__('os')]", "1); run(", "<object>"] {
        assert_eq!(first(value), None, "{value}");
    }
}

#[test]
fn the_test_for_a_crash_ends_with_the_call_and_expects_nothing() {
    for (file, text, line, want) in [
        (
            "test_a.py",
            "def test_f():\r\n    assert f(7) == 1\r\n    assert f(8) == 2",
            2,
            "\r\n\r\ndef test_f_does_not_crash():\r\n    f(0)\r\n",
        ),
        (
            "a.test.js",
            "it('test_f', async () => {\n  expect(await f(7)).toBe(1);\n});\n",
            2,
            "\nit('test_f does not crash on a nearby input', async () => {\n  await f(0);\n});\n",
        ),
    ] {
        let source = parse(file, text);
        let test = test_named(&source, "test_f", None).unwrap();
        let variation = vary(literal_inputs(test).next().unwrap()).remove(0);
        assert_eq!(crash_test(test, &variation, line).unwrap().text, want);
    }
}

proptest! {
    #![proptest_config(redgreen_fuzz::seeded(200))]

    #[test]
    fn a_varied_string_stays_one_string(value in r#"([aZ7 é.'-]|\\[n"\\]|\\x41|\\u00e9){0,6}"#) {
        for (file, text) in [("test_a.py", "def test_f():\n    f(\"§\")\n"), ("a.js", "it('test_f', () => f(\"§\"));\n")] {
            let source = parse(file, &text.replace('§', &value));
            for variation in literal_inputs(test_named(&source, "test_f", None).unwrap()).flat_map(vary) {
                let varied = parse(file, &apply_edits(source.text().as_str(), &[variation.edit]).unwrap());
                prop_assert_eq!(literal_inputs(test_named(&varied, "test_f", None).unwrap()).count(), 1);
            }
        }
    }
}
