//! A model or an agent writes the test for a report that the rules cannot read, and that test meets the same runs.

use serde_json::json;

use super::{
    NEW, OLD, SLUG, TESTS, agents, block, calling, edit, holds, model, playing, prompts, results, run, submit,
};
use crate::support::web::{Act, Server};
use crate::support::{Project, Ran};

const REPORT: &str =
    "Slugs look odd\n\nWhen a title has punctuation, the slug keeps it. Only the words should be left.\n";
const QUOTE: &str = "Only the words should be left.";
const GOOD: &str = "\n\ndef test_marks():\n    assert slug('Yes, please!') == 'yes-please'\n";

fn project(report: &str) -> Project {
    Project::new(&[("slugs.py", SLUG), ("test_slugs.py", TESTS), ("../report.md", report)])
}

fn reported(command: &str, report: &str, server: &Server, flags: &[&str]) -> Ran {
    let project = project(report);
    let file = project.outer.path().join("report.md");
    run(&project, server, &[&[command, "--report", file.to_str().unwrap()], flags].concat())
}

fn hand_in(edit: serde_json::Value, fails_with: &str, quote: &str) -> Act {
    calling(&[("submit_test", json!({"edits": [edit], "fails_with": fails_with, "quote": quote}))])
}

fn adding(test: &str, fails_with: &str) -> Act {
    hand_in(edit("test_slugs.py", "", test), fails_with, QUOTE)
}

#[test]
fn a_report_in_prose_is_reproduced_and_fixed() {
    let server = playing(vec![adding(GOOD, "yes,-please!"), submit(&[edit("slugs.py", OLD, NEW)], &[])]);
    let ran = reported("fix", REPORT, &server, &[]).is("verified");
    holds(&ran.added().join("\n"), &["== 'yes-please'", NEW.trim()]);
    holds(&prompts(&server)[0], &["the slug keeps it", "6|def slug(title):", "1|from slugs import slug"]);
    holds(&prompts(&server)[1], &["the slug keeps it", "test_marks fails at"]);
    let notes = ran.json["reproduction"]["notes"].as_array().unwrap();
    assert!(notes.iter().any(|note| note["kind"] == "assumption" && note["line"] == 3), "{notes:?}");
    assert_eq!((&ran.json["questions"], &ran.json["reproduction"]["comment"]), (&json!([]), &json!(null)));
}

#[test]
fn a_test_that_shows_something_else_is_sent_back() {
    let test = |body: &str| format!("\n\ndef test_new():\n    {body}\n");
    let (acts, told): (Vec<Act>, Vec<&str>) = [
        (hand_in(edit("slugs.py", OLD, NEW), "x", QUOTE), "fix nothing"),
        (hand_in(edit("test_slugs.py", "top-10", "top_10"), "top", QUOTE), "only add tests"),
        (hand_in(edit("test_slugs.py", "", GOOD), "yes", "Words are joined by underscores."), "not in the report"),
        (adding(&test("assert slug('A b') == 'a-b'"), "a-b"), "it passes"),
        (adding(&test("assert 'Yes!'.lower() == 'yes'"), "yes!"), "without running the project's code"),
        (adding(&test("assert slug('A!') == wanted"), "NameError"), "the test's own"),
        (adding(GOOD, "KeyError"), "does not fail as you said"),
        (calling(&[("ask_reporter", json!({"question": "Which title did you use?"}))]), ""),
    ]
    .into_iter()
    .unzip();
    let server = playing(acts);
    let ran = reported("repro", REPORT, &server, &[]).is("needs_info");
    assert_eq!(results(&server).len(), told.len() - 1);
    for (result, why) in results(&server).iter().zip(told) {
        holds(result, &[why]);
    }
    assert_eq!((&ran.json["questions"], &ran.json["patch"]), (&json!(["Which title did you use?"]), &json!(null)));
    holds(ran.json["reproduction"]["comment"].as_str().unwrap(), &["- Which title did you use?"]);
}

#[test]
fn a_model_without_tools_writes_the_test_as_text() {
    let test = block("test_marks.py", "", &format!("from slugs import slug\n{GOOD}"));
    let server = model(&["SHOW: slug", &format!("{test}FAILS WITH: `yes,-please!`\nQUOTE: {QUOTE}")]);
    let ran = reported("repro", REPORT, &server, &[]).is("reproduced");
    assert_eq!(ran.json["reproduction"]["tests"], json!(["test_marks.py::test_marks"]));
}

#[test]
fn an_expected_failure_is_first_seen_to_fail() {
    let marked = GOOD.replace("def ", "import pytest\n\n\n@pytest.mark.xfail(strict=True)\ndef ");
    let server = playing(vec![adding(&marked, "yes"), adding(GOOD, "yes"), adding(&marked, "yes")]);
    let ran = reported("repro", REPORT, &server, &["--expected-failure"]).is("reproduced");
    holds(&ran.added().join("\n"), &["xfail"]);
    holds(&results(&server)[1], &["strict expected failure"]);
}

#[test]
fn an_agent_writes_the_test_in_its_copy() {
    let says = format!("FAILS WITH: yes,-please!\nQUOTE: {QUOTE}");
    let turns = json!([
        {"files": {"test_slugs.py": format!("{TESTS}{GOOD}")}, "says": "It fails."},
        {"files": {}, "says": says},
    ]);
    let project = project(REPORT);
    let file = project.outer.path().join("report.md");
    let agent = agents::scripted(&project, &turns);
    let ran = project.run(&["repro", "--report", file.to_str().unwrap(), "--agent", &agent, "--allow-external"]);
    assert_eq!(ran.is("reproduced").json["reproduction"]["tests"], json!(["test_slugs.py::test_marks"]));
}

#[test]
fn the_model_is_asked_only_when_the_rules_fall_short() {
    let server = model(&["QUESTION: Which title did you use?"]);
    reported("repro", "`slug('A!')` returns `'a!'`, but should return `'a'`.", &server, &[]).is("reproduced");
    assert!(prompts(&server).is_empty());
    let ran = reported("repro", "Slugs are wrong.", &server, &[]).is("needs_info");
    holds(&ran.json["questions"].to_string(), &["Which title did you use?"]);
}
