//! Reports that are written loosely, and reports on an earlier revision.

use super::{TOTAL, shop};
use crate::support::Project;

#[test]
fn a_slip_of_the_reporter_is_put_right_where_a_run_bears_that_out() {
    let want = "assert slug('a  b') == 'a-b'";
    for report in [
        "slug(('a  b')\n==>'a--b'\n\nit should be 'a-b'",
        "# A slug has two dashes\n\n'a  b' should be 'a-b', but I get 'a--b'.",
        "I would expect\n\n`slug('a  b')`\n\nto return\n\n`'a-b'`\n\nbut it returns\n\n`'a--b'`",
        "`slug('a  b');` returns `'a--b'`. It should return `'a-b'`.",
    ] {
        let library = shop();
        let ran = library.reproduces(report, &[]);
        let added = ran.added().join("\n").replace("(('a  b'))", "('a  b')");
        assert!(added.contains(want), "{report}\n{added}");
    }
    // The same slips, where the code does not give the reported value.
    for report in
        ["slug(('a  b')\n==>'a b'\n\nit should be 'ab'", "# A slug\n\n'a  b' should be 'ab', but I get 'a b'."]
    {
        shop().run("repro", report, &[]).is("needs_info");
    }
}

#[test]
fn a_package_may_have_another_name_in_the_report() {
    let test = "const words = require('..');\nrequire('node:test')('a', () => words('a'));\ntest('b', () => {});\n";
    let project = Project::new(&[
        ("package.json", r#"{"name": "word-count", "scripts": {"test": "node --test"}}"#),
        ("index.js", "module.exports = (text) => text.split(/ /).length;\n"),
        ("test/a.test.js", &format!("const test = require('node:test');\n{test}")),
        ("../report.md", "`tally('a  b')` returns `3`, but it should return `2`."),
    ]);
    let project = crate::support::node::equip(project, "node");
    let report = project.outer.path().join("report.md");
    let ran = project.run(&["repro", "--report", report.to_str().unwrap()]).is("reproduced");
    assert_eq!(ran.json["assumptions"][0], "`tally` is what the project's tests import as `words`.");
}

#[test]
fn the_test_goes_where_the_runner_looks() {
    let test = "const test = require('node:test');\nconst { half } = require('../..');\ntest('a', () => half(2));\n";
    let project = Project::new(&[
        ("package.json", r#"{"name": "halves", "scripts": {"test": "node --test test/unit/*.js"}}"#),
        ("index.js", "exports.half = (n) => n / 3;\n"),
        ("test/browser/half.test.js", test),
        ("test/unit/all.test.js", test),
        ("../report.md", "`half(6)` returns `2`, but it should return `3`."),
    ]);
    let project = crate::support::node::equip(project, "node");
    let report = project.outer.path().join("report.md");
    let ran = project.run(&["repro", "--report", report.to_str().unwrap()]).is("reproduced");
    assert!(ran.json["reproduction"]["file"].as_str().unwrap().starts_with("test/unit/"), "{}", ran.json);
}

#[test]
fn a_doubtful_reading_is_a_question_with_a_comment() {
    for report in [
        "```python\nif slug('a  b') == 'a-b':\n    print('fine')\nelse:\n    print('ERROR')\n```\nI get the ERROR line.",
        "`slug('a b')` should return `'a-b'`, and it does. But with two spaces it does not.",
        "```python\nassert slug('a b') == 'a-b'  # works\n```\nWith a number it raises AttributeError.",
        "```python\nportion(1, -20)\n```\nraises ValueError, which is fine. But\n```python\nportion(1, 2)\n```\nraises ValueError too.",
        "I clicked \"Pay\" and portion raised TypeError for the price 1,200.",
        "`slug(3)` raises `KeyError`. It should return `'3'`.",
        ">>> portion(1, 0)\nZeroDivisionError: integer division or modulo by zero\n>>> portion(8, -2)  <-- wrong\n-4",
    ] {
        let ran = shop().run("repro", report, &[]).is("needs_info");
        let comment = ran.json["reproduction"]["comment"].as_str().unwrap();
        assert!(comment.contains(ran.json["questions"][0].as_str().unwrap()), "{comment}");
    }
}

#[test]
fn a_value_is_masked_before_it_is_cut() {
    let library = shop();
    library.project.write(".env", "DB_PASSWORD=Xk29fLq83mZp71RtVw45\n");
    library.project.write("shop/db.py", "def address():\n    return 'x' * 66 + 'Xk29fLq83m' + 'Zp71RtVw45'\n");
    let ran = library.run("repro", "```python\nprint(address())\n```\nThis is wrong.", &[]).is("needs_info");
    let questions = ran.json["questions"].to_string();
    assert!(questions.contains("xxxx") && !questions.contains("Xk29"), "{questions}");
}

#[test]
fn what_an_error_says_is_no_expectation() {
    let library = shop();
    library.project.write("shop/pairs.py", "def pair(text):\n    a, b = text.split('=')\n    return a, b\n");
    let report = "```python\npair('a=b=c')  # ValueError: too many values to unpack (expected 2)\n```";
    let ran = library.run("repro", report, &[]).is("reproduced");
    assert_eq!(ran.json["reproduction"]["weak"], true, "{:?}", ran.added());
}

#[test]
fn a_report_on_a_release_is_followed_to_the_commit_that_fixed_it() {
    let library = shop();
    let project = &library.project;
    project.commit();
    project.git(&["tag", "v1"]);
    for step in ["one", "Try it", "two", "three", "Revert", "Add the tax"] {
        project.write("NOTES", step);
        library.set_fixed(["Try it", "two", "three"].contains(&step));
        if step == "Add the tax" {
            library.run("repro", TOTAL, &["--at", "v1"]).is("reproduced").says("still so today");
            library.set_fixed(true);
            library.run("repro", TOTAL, &["--at", "v1"]).is("not_reproduced").says("not committed");
        }
        project.git(&["add", "-A"]);
        project.git(&["commit", "-qm", step]);
    }
    let ran = library.run("repro", TOTAL, &["--at", "v1", "--apply"]).is("not_reproduced").says("Already fixed");
    assert_eq!(ran.json["reproduction"]["fixed_by"]["subject"], "Add the tax");
    assert!(ran.json["patch"].is_null());
    // What is fixed is only a part of the report, or only its error.
    let more = format!("{TOTAL}\n`slug(3)` raises AttributeError.");
    for report in [&more, "`Cart().mean()` raises ZeroDivisionError."] {
        let ran = library.run("repro", report, &["--at", "v1"]).says("Today");
        assert!(ran.json["reproduction"]["fixed_by"].is_null(), "{report}");
    }
    library.set_fixed(false);
    library.run("repro", TOTAL, &["--at", "HEAD"]).is("reproduced");
    library.run("repro", TOTAL, &["--at", "v9"]).is("bad_input");
}
