//! The shapes of reports, each run against a library with and without its bugs.

use super::{TOTAL, shop};

#[test]
fn a_wrong_value_gives_a_minimal_test_in_the_projects_style() {
    let ran = shop().reproduces(
        TOTAL,
        &[
            "from shop import Cart",
            "def test_total_of_10_gives_110():",
            "cart = Cart()",
            "cart.add(100)",
            "assert cart.total(10) == 110",
            "!count()",
            "!slug",
        ],
    );
    assert_eq!(ran.failures(), ["tests/test_total.py::test_total_of_10_gives_110"]);
    assert_eq!((&ran.json["reproduction"]["runs"], &ran.json["reproduction"]["weak"]), (&4.into(), &false.into()));
}

#[test]
fn a_transcript_shows_the_wrong_value_and_working_calls_become_guards() {
    let report =
        ">>> import shop\n>>> shop.slug('a b')  # works\n'a-b'\n>>> shop.slug('a  b')\n'a--b'\n\nI expected `a-b`.";
    let ran = shop().reproduces(report, &["assert shop.slug('a  b') == \"a-b\"", "assert shop.slug('a b') == 'a-b'"]);
    assert_eq!(ran.json["reproduction"]["guards"].as_array().unwrap().len(), 1);
}

#[test]
fn sections_give_printed_output() {
    let report = "### Steps\n```py\nprint(receipt(['tea', 'jam']))\n```\n### Expected\n```\n1. tea\n2. jam\n```\n\
        ### Actual\n```\n0. tea\n1. jam\n```\n### Anything else?\n_No response_\n";
    shop().reproduces(report, &["from shop.goods import receipt", "\"1. tea\",", "\"2. jam\","]);
}

#[test]
fn printed_quotes_are_part_of_the_text() {
    let report = "```python\nprint(json.dumps(slug('a  b')))  # expected \"a-b\"\n```\nPrints `\"a--b\"`.";
    shop().reproduces(report, &["import json", r#"assert json.dumps(slug('a  b')) == "\"a-b\"""#]);
}

#[test]
fn prose_can_ask_for_an_error() {
    let report = "portion(10, -2) returns -5 but it should raise a ValueError.";
    shop().reproduces(report, &["with pytest.raises(ValueError):", "portion(10, -2)"]);
}

#[test]
fn a_crash_without_an_expectation_is_weak_and_keeps_its_state() {
    let report = "```python\ntags = Tags()\ntags.add('new')\ntags.add(7)\ntags.joined()\n```\n```\n\
        Traceback (most recent call last):\n  File \"/srv/env/site-packages/shop/goods.py\", line 412, in joined\n\
        TypeError: sequence item 1: expected str instance, int found\n```";
    let ran = shop().reproduces(report, &["tags.add('new')", "tags.add(7)", "tags.joined()", "!assert"]).says("weak");
    assert_eq!(ran.json["reproduction"]["weak"], true);
    assert!(ran.json["questions"][0].as_str().unwrap().contains("tags.joined()"));
}

#[test]
fn a_crash_before_the_printed_value_keeps_its_expectation() {
    let report =
        "```python\nmean = Cart().mean()\nprint(mean)\n```\nThis raises a ZeroDivisionError. Expected: Returns `0.0`.";
    shop().reproduces(report, &["mean = Cart().mean()", "assert str(mean) == \"0.0\""]);
}

#[test]
fn a_statement_that_only_global_state_needs_is_kept() {
    shop().reproduces("```python\nprint(label(1))\nprint(label(True))  # '1', should be 'True'\n```", &["label(1)"]);
}

#[test]
fn a_call_that_only_the_right_value_depends_on_is_kept() {
    shop().reproduces(
        ">>> tick = counter()\n>>> tick()\n0\n>>> tick()\n0\n\nThe second call should give 2.",
        &["tick()", "assert tick() == 2"],
    );
}

#[test]
fn a_ready_made_test_goes_where_its_fixture_is() {
    let report = "```python\ndef test_tax(full_cart):\n    assert full_cart.total(3) == 33\n```";
    let ran = shop().reproduces(report, &["def test_total_of_3_gives_33(full_cart):"]);
    assert_eq!(ran.json["reproduction"]["file"], "tests/test_shop.py");
}

#[test]
fn a_stated_time_zone_is_pinned() {
    let source = "import time\n\ndef year(seconds):\n    return time.[[localtime|gmtime]](seconds).tm_year\n";
    let library = super::Library::new(shop().project, "clock.py", source);
    let report = "```python\nfrom clock import year\nprint(year(0))  # 1969, expected 1970\n```";
    library.run("repro", report, &[]).is("not_reproduced");
    library.reproduces(&format!("{report}\nTime zone: UTC-5"), &["with patch.dict(environ, TZ=\"Etc/GMT+5\"):"]);
}

mod slow {
    use super::*;

    #[test]
    fn what_is_no_reproduction_is_told_apart() {
        let shop = shop();
        for (report, outcome, words) in [
            ("`slug('A b')` returns `'A-b'`, should be `'a-b'`.", "not_reproduced", "as the report expects"),
            ("`slug('A b')` returns `'A b'`, should be `'ab'`.", "needs_info", "gives `'a-b'` here"),
            ("`int('7')` returns `7`, should be `8`.", "needs_info", "no code of this project"),
            ("`slug('a  b')` returns `'a--b'`.", "needs_info", "no exact result"),
            ("```python\nslug('a  b')  # 'a-b'\n```", "needs_info", "what it got or what it wants"),
            ("```python\nslug(title)  # NameError\n```", "needs_info", "without defining it"),
            ("```python\nfrom shop import slugg\nslugg('a')  # expected 'b'\n```", "needs_info", "has no `slugg`"),
            ("```python\nimport nowhere\nslug(nowhere.x)  # expected 'b'\n```", "needs_info", "needs `nowhere`"),
            ("```python\nfrom shop import checkout\ncheckout(1)  # expected 2\n```", "stale", "`checkout`"),
            // It holds only under the scratch test, so it is seen once and never again.
            ("`started_by('observe')` returns `True`, should be `False`.", "flaky", "in none of 3"),
        ] {
            let ran = shop.run("repro", report, &[]).is(outcome).says(words);
            assert!(ran.json["patch"].is_null() && ran.json["questions"][0].is_string(), "{report}");
        }
    }

    #[test]
    fn a_hang_is_bounded_by_the_test_itself() {
        shop().reproduces("`digits(-5)` hangs.", &["signal.alarm(4)", "digits(-5)"]);
    }
}
