//! `--out` and `show`.

use std::collections::BTreeSet;

use pulldown_cmark::{Event, Options, Parser, Tag};
use redgreen_core::{Failure, Hypothesis, Investigator, Mask, Outcome, RelPath, Report, TestId, TimedEvent};
use redgreen_report::Record;
use serde_json::Value;

use super::*;

#[test]
fn the_files_tell_the_whole_journey_and_a_past_run_gives_them_again() {
    let project = shop();
    let (out, again) = (beside(&project, "out [é]/a"), beside(&project, "again"));
    let result = project.run(&["fix", "--out", &out]).is("verified").json;
    assert_eq!(serde_json::from_str::<Value>(&read(format!("{out}/report.json"))).unwrap(), result);
    project.git(&["apply", "--check", &format!("{out}/candidate.patch")]);
    let markdown = read(format!("{out}/report.md"));
    let headings: Vec<&str> = markdown.lines().filter_map(|line| line.strip_prefix("### ")).collect();
    let want = "Failure, Investigation, Root cause, Fix, Proof, On nearby inputs, Not checked, How it was run";
    assert_eq!(headings.join(", "), want);
    let facts =
        ["`redgreen fix --out '", "node --test`", "Node.js 2", "redgreen 0.", "bubblewrap", "--test-name-pattern"];
    has_all(&markdown, &facts);
    has_all(
        &markdown,
        &["`cart.js:2`", "+  return price + tax;", "fails-before: 3 of 3", "medium risk", "no test has"],
    );
    has_all(&read(format!("{out}/report.html")), &["default-src 'none'", "\"event\":\"ranked\"", "exports.total ="]);

    let listed = project.run(&["show"]).json;
    let run = listed["runs"][0]["id"].to_string();
    assert_eq!((&listed["outcome"], &listed["runs"][0]["outcome"]), (&"listed".into(), &"verified".into()));
    project.run(&["show", &run, "--out", &again]).is("verified");
    for file in ["report.md", "candidate.patch"] {
        assert_eq!(read(format!("{again}/{file}")), read(format!("{out}/{file}")));
    }
    let opened = beside(&project, "opened.html");
    let browser = format!("sh -c 'cp \"$0\" {opened}.new && mv {opened}.new {opened}'");
    has_all(&succeeds(project.redgreen().args(["show", "last"]).env("BROWSER", browser)), &["price + tax", ".html"]);
    has_all(&eventually(|| std::fs::read_to_string(&opened).ok()), &["Fix verified", "exports.total ="]);
    let missing = project.run(&["show", "99"]).is("bad_input").says("no such run").json;

    // A folder that is used again must not offer the earlier run's patch.
    let failing = project.run(&["test", "--out", &out]).is("failing").json;
    assert_eq!(entries(&out).len(), 3);
    let cleaned = project.run(&["clean"]).is("cleaned").says("1 mirror and 1 page").json;
    fit_the_schema(&project, &[], &[&result, &listed, &missing, &failing, &cleaned]);
    let wrong = beside(&project, "wrong.json");
    std::fs::write(&wrong, result.to_string().replace("\"satisfied\"", "\"fine\"")).unwrap();
    assert!(!script(&project, "schema.mjs").arg(wrong).output().unwrap().status.success());
}

#[test]
fn a_folder_that_cannot_be_written_is_refused_before_the_run() {
    let ran = shop().run(&["fix", "--out", "cart.js/out"]).is("bad_input").says("give --out a folder");
    assert!(ran.json["isolation"].is_null());
}

#[test]
fn markup_stays_text() {
    let project = full_of_markup();
    let out = beside(&project, "out");
    project.run(&["explain", "--budget", "0.3", "--out", &out]).is("explained");
    let markdown = read(format!("{out}/report.md"));
    let (mut headings, mut is_code, mut prose) = (BTreeSet::new(), false, String::new());
    for event in Parser::new_ext(&markdown, Options::all()) {
        match event {
            Event::Html(_)
            | Event::InlineHtml(_)
            | Event::Start(Tag::Link { .. } | Tag::Image { .. } | Tag::Table(_)) => {
                panic!("{event:?} in {markdown}")
            }
            Event::Start(Tag::Heading { level, .. }) => drop(headings.insert(level as usize)),
            Event::Start(Tag::CodeBlock(_)) => is_code = true,
            Event::End(_) => is_code = false,
            Event::Text(text) if !is_code => prose += &text,
            _ => {}
        }
    }
    assert!(markdown.contains(MARKUP) && headings == BTreeSet::from([2, 3]), "{markdown}");
    assert!(!prose.contains("@ann") && !prose.contains("://"), "{prose}");
    let page = read(format!("{out}/report.html"));
    assert!(page.contains("\\u003cimg src=x") && !page.contains("<img") && page.matches("</script>").count() == 2);
}

/// An event and a new ranking for each of 100,000 trials, and `failures` tests with long messages.
pub fn long_run(failures: usize) -> Record {
    let failure = |at: usize| Failure {
        id: TestId::new(&format!("t.py::test_{at}")),
        file: RelPath::new("t.py").unwrap(),
        line: 1,
        message: format!("{}\n", "<é>".repeat(100)).repeat(30),
        fingerprint: String::new(),
        kind: String::new(),
        expected: None,
        actual: None,
        frames: Vec::new(),
        group: None,
    };
    let mut report =
        Report { failures: (0..failures).map(failure).collect(), ..Report::new(Outcome::NoFix, "No fix.") };
    (report.tests.failed, report.stats.trials, report.stats.seconds) = (failures, 100_000, 100.0);
    let events = (1..=100_000u32).flat_map(|trial| {
        let hypothesis = |at: u32| {
            Hypothesis::new(Investigator::Code, format!("Line {at}"), f64::from((trial / 999 + at) % 9) / 9.0)
        };
        let (seconds, hypotheses) = (f64::from(trial) / 1000.0, (1..=5).map(hypothesis).collect());
        [redgreen_core::Event::Trials { trials: trial.into() }, redgreen_core::Event::Ranked { hypotheses }]
            .map(|event| TimedEvent { seconds, event })
    });
    Record::new(&report, &events.collect::<Vec<_>>(), &Mask::default())
}

#[test]
fn a_huge_run_gives_a_small_page_and_markdown_that_github_takes() {
    let record = long_run(600);
    let (page, markdown) = (record.html(), record.markdown());
    assert!(page.len() < 5_000_000 && page.contains("\"trials\":100000"), "{} bytes", page.len());
    assert!(markdown.len() < 65_000 && markdown.matches("```").count() % 2 == 0, "{} bytes", markdown.len());
    has_all(&markdown, &["600 failed", "test_0", "Left out for its size"]);
    let plain = long_run(1).html().len();
    assert!(plain < 1_000_000);
    println!("{plain} bytes with one failure, {} with 600", page.len());
}
