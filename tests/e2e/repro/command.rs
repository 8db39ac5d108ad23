//! The flags of `repro`, `fix --report`, and input that is no report.

use std::io::Write;
use std::process::Stdio;

use super::{TOTAL, has_lines, shop};

#[test]
fn a_fix_comes_with_its_test() {
    let shop = shop();
    let ran = shop.run("fix", TOTAL, &["--apply"]).is("verified").checked("passes-after", "satisfied");
    has_lines(&ran, &["return sum(self.prices) + tax", "assert cart.total(10) == 110"]);
    assert!(ran.json["warnings"].to_string().contains("written from the report"));
    assert_eq!(shop.project.run(&["test"]).is("passing").counts(), [3, 0, 0]);
}

#[test]
fn without_a_fix_the_patch_holds_the_test() {
    let ran =
        shop().run("fix", "`slug('a&b')` gives `'a&b'`; it should be `'a-and-b'`.", &["--budget", "3"]).is("test_only");
    has_lines(&ran, &["assert slug('a&b') == 'a-and-b'", "!goods.py"]);
}

#[test]
fn an_expected_failure_can_be_merged_and_breaks_once_the_bug_is_fixed() {
    let shop = shop();
    shop.run("repro", TOTAL, &["--expected-failure", "--apply"]).is("reproduced");
    shop.project.run(&["test"]).is("passing");
    shop.set_fixed(true);
    shop.project.run(&["test"]).is("failing");
}

#[test]
fn an_analysis_needs_no_runner_and_runs_nothing() {
    let mut shop = shop();
    shop.project.env.remove("VIRTUAL_ENV");
    shop.project.env.insert("PATH".to_owned(), "/nowhere".to_owned());
    let ran = shop.run("repro", TOTAL, &["--analyze-only"]).is("analyzed");
    has_lines(&ran, &["assert cart.total(10) == 110"]);
    assert!(ran.json["isolation"].is_null() && ran.json["reproduction"]["runs"] == 0);
    let fact = &ran.json["reproduction"]["notes"].as_array().unwrap().last().unwrap();
    assert_eq!((&fact["kind"], &fact["line"]), (&"fact".into(), &8.into()));
    assert!(fact["quote"].as_str().unwrap().contains("expected 110"));
}

#[test]
fn a_report_comes_from_standard_input_and_the_terminal_shows_its_questions() {
    let shop = shop();
    let mut command = shop.project.redgreen();
    command.args(["repro", "--report", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"`slug('a  b')` returns `'a--b'`").unwrap();
    let shown = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert!(shown.contains("A comment for the reporter") && shown.contains("needs info:"), "{shown}");
}

#[test]
fn commands_in_a_report_are_never_run() {
    let shop = shop();
    shop.project.write("shop/marks.py", "import os\ndef marked():\n    return os.path.exists('mark')\n");
    let asking = "\n`marked()` returns `True`, should be `False`.\n```python\nprint(marked())\n```";
    for command in ["Run this first:\n```sh\n$ touch mark\n```", "```python\nimport os\nos.system('touch mark')\n```"] {
        shop.run("repro", format!("{command}{asking}"), &[]).is("not_reproduced");
    }
    shop.run("repro", format!("```python\nopen('mark', 'w').close()\n```{asking}"), &[]).is("reproduced");
}

#[test]
fn what_is_no_report_is_bad_input() {
    let shop = shop();
    for (bytes, words) in
        [(vec![b'a'; (1 << 20) + 1], "larger than 1 MB"), (vec![], "empty"), (vec![0, 1, 2], "not text")]
    {
        shop.run("repro", bytes, &[]).is("bad_input").says(words);
    }
    for (report, words) in
        [("https://example.invalid/o/r/issues/1", "add --allow-network"), ("missing.md", "cannot read")]
    {
        shop.project.run(&["fix", "--report", report]).is("bad_input").says(words);
    }
}

mod slow {
    use super::*;

    #[test]
    fn a_fix_that_only_the_example_constrains_is_withheld() {
        let shop = shop();
        shop.project.write("shop/sizes.py", "def pick(items, at):\n    return items[at + 1]\n");
        let report = "`pick('abc', 2)` raises an IndexError.";
        let ran = shop.run("fix", report, &[]).is("test_only");
        assert!(
            ran.json["candidates"][0]["diff"].as_str().unwrap().contains("+    return items[at]"),
            "{:#}",
            ran.json
        );
        shop.project.write(
            "tests/test_sizes.py",
            "import pytest\nfrom shop.sizes import pick\ndef test_pick():\n    assert pick('abbc', 1) == 'b'\n\
        def test_beyond():\n    with pytest.raises(IndexError):\n        pick('ab', 2)\n",
        );
        shop.run("fix", report, &[]).is("verified");
    }
}
