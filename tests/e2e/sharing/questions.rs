//! An `unconfirmed` result in every view, and the answer to its question.

use redgreen_core::{Mask, RelPath, Report};
use redgreen_report::{Record, actions, terminal};
use serde_json::{Value, json};

use super::*;

const TOKEN: &str = "Wn4-cache-w0rd-Hq7Lm2Xc9";

/// Both a sum and a product pass its one test.
pub fn ambiguous() -> Project {
    let project = shop();
    let test = "const assert = require('node:assert');\nconst { test } = require('node:test');\n\
        const { total } = require('./cart.js');\n\ntest('adds tax', () => {\n  assert.equal(total(2, 2), 4);\n});\n";
    project.write("cart.test.js", test);
    project
}

/// What the right candidate of a result for [`ambiguous`] gives.
pub fn answer_of_the_sum(result: &Value) -> &str {
    let mut candidates = result["candidates"].as_array().unwrap().iter();
    let sum = candidates.find(|it| it["diff"].as_str().unwrap().contains("price + tax")).unwrap();
    sum["answer"].as_str().unwrap()
}

/// A result whose texts hold markup and a secret.
fn with_markup_and_a_secret(outcome: &str) -> Record {
    let diff = format!("diff --git a/m.js b/m.js\n--- a/m.js\n+++ b/m.js\n@@ -1 +1 @@\n-f(1)\n+f('{TOKEN}')\n");
    let text = format!("{TOKEN} {MARKUP}\x1b[2J");
    let report = json!({
        "outcome": outcome,
        "candidates": [{"title": text, "diff": diff, "doubt": text, "answer": text, "tests": []}],
        "survivors": [{"title": text, "diff": diff, "mends": 1, "signals": ["has-rival"], "answer": text}],
        "question": {"call": format!("f('{TOKEN}')"), "answers": [text, "2"], "file": "m.js", "line": 1},
    });
    let report: Report = serde_json::from_value(report).unwrap();
    Record::new(&report, &[], &Mask::of([(&"API_TOKEN".to_owned(), &TOKEN.to_owned())]))
}

#[test]
fn every_view_shows_experiments_and_the_question_with_no_secret() {
    for outcome in ["unconfirmed", "partial"] {
        let record = with_markup_and_a_secret(outcome);
        let annotations = actions::annotations(&record, &RelPath::default());
        let screen = terminal::render(record.report());
        for view in [&screen, &record.markdown(), &annotations, &record.html()] {
            has_all(view, &["Experiment 1", "not a fix", "+f('[redacted]')", "What should", "fix --answer VALUE"]);
            assert!(!view.contains(TOKEN) && !view.contains("diff --git"), "{view}");
        }
        assert!(!json!(record.report()).to_string().contains(TOKEN) && !screen.contains("[2J"));
        assert!(annotations.lines().all(|line| line.starts_with("::notice ")), "{annotations}");
        assert_eq!((record.report().survivors.len(), record.diff()), (1, None));
    }
}

mod slow {
    use super::*;

    #[test]
    fn an_unconfirmed_result_writes_nothing_and_its_answer_leads_to_the_fix() {
        let project = ambiguous();
        let out = beside(&project, "out");
        let asked = project.run(&["fix", "--apply", "--out", &out]).is("unconfirmed").json;
        assert!(asked["patch"].is_null() && project.read("cart.js") == CODE);
        assert!(!Path::new(&out).join("candidate.patch").exists());
        fit_the_schema(&project, &["--closed"], &[&asked]);
        let call = asked["question"]["call"].as_str().unwrap();
        has_all(&read(format!("{out}/report.md")), &["No fix confirmed", "**Experiment 2:**", call, "--answer VALUE"]);
        let shown = succeeds(project.redgreen().args(["show", "last"]).env("BROWSER", "true"));
        has_all(&shown, &["Experiment 1", "unconfirmed:", call]);

        let answered = project.run(&["fix", "--apply", "--answer", answer_of_the_sum(&asked)]).is("verified");
        has_all(&answered.added().join("\n"), &["return price + tax;", call]);
        assert_eq!(project.read("cart.js"), FIXED);
    }
}
