//! From changes that nothing pins, through an answer, to a fix with a test.

use serde_json::{Value, json};

use super::client::Client;
use super::neovim::play;
use super::with_binary;
use crate::support::Project;

const CODE: &str = "def pages(total, size):\n    return total // size\n";
const TEST: &str = "from paging import pages\n\n\ndef test_pages():\n    assert pages(11, 5) == 3\n";
const UNFIXED: [&str; 2] = ["paging.py:1 root-cause", "test_paging.py:4 test-failure"];

/// Its one test accepts several edits.
fn paging() -> Project {
    Project::new(&[("paging.py", CODE), ("test_paging.py", TEST), ("pytest.ini", "[pytest]\n")])
}

fn answers(client: &mut Client, file: &str, line: u32) -> Vec<Value> {
    let mut actions = client.actions(file, line);
    actions.retain(|action| action["command"]["command"] == "redgreen.answer");
    actions
}

mod slow {
    use super::*;

    #[test]
    fn experiments_are_no_fixes_and_an_answer_leads_to_one() {
        let project = paging();
        let mut client = Client::with_status(&project, json!({ "run": "save" }));
        client.command("answer", json!(["1"]));
        client.hears("No question is open");
        client.open("paging.py");
        client.command("fix", json!([]));
        client.hears("No fix is confirmed. What should `pages(");
        client.rests_failing(&["test_paging.py::test_pages"]);
        assert_eq!(client.marks(), UNFIXED);
        assert_eq!(client.status["fix"], Value::Null);
        let question = client.status["question"].clone();
        let call = question["call"].as_str().unwrap();
        let message = client.diagnostics["test_paging.py"][0]["message"].as_str().unwrap();
        assert!(message.contains("(no fix is confirmed; one question for you)"), "{message}");
        assert_eq!(client.lenses("test_paging.py"), ["3: Run (✗ failed)", "3: Find a fix"]);

        for (file, line) in [("paging.py", 1), ("test_paging.py", 4)] {
            let hover = client.hover(file, line).unwrap();
            for part in [call, "**Question:**", "**Experiment 1:**", "+    return total // size + 1", "**Doubt:**"] {
                assert!(hover.contains(part), "no {part} in {hover}");
            }
            assert!(!hover.contains("Verified") && !hover.contains("diff --git"), "{hover}");
            assert_eq!(client.quick_fix(file, line), None);
        }
        let offered = answers(&mut client, "test_paging.py", 4);
        assert_eq!(offered, answers(&mut client, "paging.py", 0));
        assert!(answers(&mut client, "test_paging.py", 0).is_empty());
        let values = question["answers"].as_array().unwrap();
        assert_eq!(offered.len(), values.len(), "this editor cannot ask for another value");
        for (action, value) in offered.iter().zip(values) {
            assert_eq!(action["title"], format!("`{call}` should give {}", value.as_str().unwrap()));
            assert_eq!(action["kind"], Value::Null);
        }

        for (command, arguments, said) in [
            ("apply", json!([]), "no verified fix"),
            ("answer", json!([]), "Give the answer"),
            ("answer", json!([{ "call": "pages()", "value": "1" }]), "Another question"),
        ] {
            client.command(command, arguments);
            client.hears(said);
        }

        client.edit("paging.py", [2, 0, 2, 0], "\n");
        assert!(answers(&mut client, "test_paging.py", 4).is_empty());
        assert!(!client.hover("paging.py", 1).unwrap().contains("Experiment"));
        client.pick(&offered[0]);
        client.hears("The files have changed");
        assert_eq!(client.status["question"], Value::Null);
        client.edit("paging.py", [2, 0, 3, 0], "");

        // The first answer is always that of the likeliest change.
        while let Some(answer) = answers(&mut client, "paging.py", 0).first() {
            let asked = answer["command"]["arguments"][0]["call"].clone();
            client.pick(answer);
            client.until("the search", |client| {
                client.status["idle"] == true && client.status["question"]["call"] != asked
            });
        }
        client.sees(&["paging.py:1 root-cause", "paging.py:1 verified-fix", "test_paging.py:4 test-failure"]);
        assert_eq!(
            (client.tests.len(), &client.status["failed"]),
            (1, &json!(1)),
            "the answer's test is not in the files"
        );

        let since = client.received.len();
        client.edit("paging.py", [0, 0, 0, 0], "\"\"\"Paging.\"\"\"\n\n\n");
        client.save("paging.py");
        client.sees(&["paging.py:4 root-cause", "paging.py:4 verified-fix", "test_paging.py:4 test-failure"]);
        client.rests("failing");
        assert!(client.has_reported("proving", since) && !client.has_reported("searching", since));
        let hover = client.hover("paging.py", 4).unwrap();
        assert!(hover.contains("+def test_pages_of_") && !hover.contains("Experiment"), "{hover}");
        client.act("paging.py", 4, "Apply verified fix");
        client.hears("Applied the patch");
        client.rests("passing");
        assert!(client.tests.len() > 1);
    }

    #[test]
    fn neovim_asks_for_another_value() {
        play(&with_binary(paging()), "with_a_question");
    }
}
