//! Models: the wire, the reading of replies, and the whole loop. Every service here is a server that the test starts.

mod addresses;
mod agents;
mod client;
mod cloud;
mod consent;
mod fixing;
pub mod full;
mod offers;
mod replies;
mod reports;
mod tools;
mod wire;

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::support::web::{Act, Seen, Server};
use crate::support::{Project, Ran};

pub const SLUG: &str = r#"import re

PASSWORD = "hunter2"


def slug(title):
    text = title.lower()
    return text.replace(" ", "-")


def unused(word):
    return re.escape(word) * 2
"#;
const TESTS: &str = r#"from slugs import slug


def test_words():
    assert slug("Hello World") == "hello-world"


def test_digits():
    assert slug("Top 10") == "top-10"
"#;
const FAILING: &str = "\n\ndef test_marks():\n    assert slug(\"Really?  Yes, really!\") == \"really-yes-really\"\n";
pub const OLD: &str = "    return text.replace(\" \", \"-\")";
pub const NEW: &str = "    return \"-\".join(re.findall(r\"[a-z0-9]+\", text))";

/// A bug that is beyond the search.
pub fn project() -> Project {
    Project::new(&[("slugs.py", SLUG), ("test_slugs.py", &format!("{TESTS}{FAILING}"))])
}

fn block(file: &str, old: &str, new: &str) -> String {
    format!("{file}\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n")
}

fn saying(text: &str) -> Act {
    Act::json(200, &wire::success("local", text, "complete"))
}

pub fn edit(file: &str, old: &str, new: &str) -> Value {
    json!({"file": file, "old": old, "new": new})
}

pub fn calling(calls: &[(&str, Value)]) -> Act {
    Act::json(200, &wire::with_calls("local", calls))
}

pub fn submit(edits: &[Value], new_tests: &[Value]) -> Act {
    calling(&[("submit_fix", json!({"title": "Mend it", "cause": "a slip", "edits": edits, "new_tests": new_tests}))])
}

/// What the tools have answered, as of the last request.
fn results(server: &Server) -> Vec<String> {
    let last = posts(server).pop().unwrap().json();
    let of_tools = last["messages"].as_array().unwrap().iter().filter(|message| message["role"] == "tool");
    of_tools.map(|message| message["content"].as_str().unwrap().to_owned()).collect()
}

/// A server that is not Ollama, and that does these in turn for its prompts, the last one from then on.
pub fn playing(acts: Vec<Act>) -> Server {
    let prompts = AtomicUsize::new(0);
    Server::start(move |seen, _| match seen.method.as_str() {
        "POST" => acts[prompts.fetch_add(1, Ordering::SeqCst).min(acts.len() - 1)].clone(),
        _ => Act::json(404, &Value::Null),
    })
}

/// The requests that hold a prompt.
pub fn posts(server: &Server) -> Vec<Seen> {
    server.seen().into_iter().filter(|seen| seen.method == "POST").collect()
}

/// A model that says these in turn.
fn model(replies: &[&str]) -> Server {
    playing(replies.iter().map(|text| saying(text)).collect())
}

/// The search gets no time to speak of, unless `args` give it some.
#[track_caller]
fn run(project: &Project, server: &Server, args: &[&str]) -> Ran {
    let budget: &[&str] = if args.contains(&"--budget") { &[] } else { &["--budget", "0.01"] };
    project.run(&[args, budget, &["--provider", "local", "--base-url", &server.url()]].concat())
}

/// All that redgreen says in each request.
fn prompts(server: &Server) -> Vec<String> {
    let text = |body: Value| {
        let own = body["messages"].as_array().unwrap().iter().filter(|message| message["role"] != "assistant");
        own.map(|message| message["content"].as_str().unwrap()).collect::<Vec<_>>().join("\n")
    };
    posts(server).iter().map(|seen| text(seen.json())).collect()
}

#[track_caller]
pub fn holds(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in:\n{text}"));
}
