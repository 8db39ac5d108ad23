//! A model reads the reports that the rules cannot, and its example meets the same checks.

use super::{NEW, OLD, SLUG, TESTS, block, holds, model, prompts, run};
use crate::support::web::Server;
use crate::support::{Project, Ran};

const REPORT: &str =
    "Slugs look odd\n\nWhen a title has punctuation, the slug keeps it. Only the words should be left.\n";
const QUOTE: &str = "Only the words should be left.";

fn example(call: &str, actual: &str, expected: &str, quote: &str) -> String {
    format!(
        "```python\nfrom slugs import slug\n{call}\n```\nACTUAL: {actual}\nEXPECTED: {expected}\nQUOTE: \"{quote}\""
    )
}

fn reported(command: &str, code: &str, report: &str, server: &Server) -> Ran {
    let project = Project::new(&[("slugs.py", code), ("test_slugs.py", TESTS)]);
    let file = project.outer.path().join("report.md");
    std::fs::write(&file, report).unwrap();
    run(&project, server, &[command, "--report", file.to_str().unwrap()])
}

#[test]
fn a_report_in_prose_is_reproduced_and_fixed() {
    let good = example("slug('Yes, please!')", "'yes,-please!'", "'yes-please'", QUOTE);
    let server = model(&[&good, &block("slugs.py", OLD, NEW)]);
    let ran = reported("fix", SLUG, REPORT, &server).is("verified");
    holds(&ran.added().join("\n"), &["== 'yes-please'", NEW.trim()]);
    holds(&prompts(&server)[0], &["the slug keeps it", "6|def slug(title):", "1|from slugs import slug"]);
    let notes = ran.json["reproduction"]["notes"].as_array().unwrap();
    assert!(notes.iter().any(|note| note["kind"] == "assumption" && note["line"] == 3), "{notes:?}");
    assert_eq!(
        (&ran.json["model"]["input_tokens"], ran.json["questions"].as_array().map(Vec::len)),
        (&22.into(), Some(0))
    );
}

#[test]
fn an_example_that_fails_for_another_reason_is_no_reproduction() {
    let first = [
        example("slug(None)", "raises AttributeError", "no error", QUOTE),
        example("slug('A b')", "'a-b'", "'a_b'", "Words are joined by underscores."),
        example("assert slug('A b') == 'a_b'", "'a-b'", "'a_b'", QUOTE),
    ];
    let second = [
        // The bug is gone, and the model wants something else still.
        example("slug('Yes, please!')", "'yes,-please!'", "'yes_please'", QUOTE),
        example("slugify('Yes!')", "'yes!'", "'yes'", QUOTE),
        example("'Yes!'.lower()", "'yes!'", "'yes'", QUOTE),
    ];
    for (replies, told) in [
        (first, ["speaks of no `AttributeError`", "not a sentence of the report", "an assertion"]),
        (second, ["does not give what you named", "`slugify`", "rejected"]),
    ] {
        let server = model(&replies.each_ref().map(String::as_str));
        let ran = reported("repro", &SLUG.replace(OLD, NEW), REPORT, &server).is("needs_info");
        told.iter().enumerate().for_each(|(at, why)| holds(&ran.json["model"]["attempts"][at].to_string(), &[why]));
        holds(&prompts(&server)[2], &told[..2]);
        assert!(!prompts(&server).concat().contains("yes-please"));
    }
}

#[test]
fn a_crash_without_an_expectation_gives_a_weak_test() {
    let quote = "Making a slug of a missing title crashes.";
    let server = model(&[&example("slug(None)", "raises AttributeError", "no error", quote)]);
    assert_eq!(reported("repro", SLUG, quote, &server).is("reproduced").json["reproduction"]["weak"], true);
}

#[test]
fn the_model_is_asked_only_when_the_rules_fall_short_and_may_ask_back() {
    let server = model(&["QUESTION: Which title did you use?"]);
    reported("repro", SLUG, "`slug('A!')` returns `'a!'`, but should return `'a'`.", &server).is("reproduced");
    assert!(prompts(&server).is_empty());
    let ran = reported("repro", SLUG, "Slugs are wrong.", &server).is("needs_info");
    holds(&ran.json["questions"].to_string(), &["Which title did you use?"]);
}
