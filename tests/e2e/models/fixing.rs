//! The loop, with a model that says what each test has scripted.

use std::process::Stdio;

use serde_json::json;

use super::{NEW, OLD, block, holds, model, playing, posts, project, prompts, run, saying, wire};
use crate::support::client::Client;
use crate::support::web::Act;
use crate::support::{Project, node};

#[test]
fn the_prompt_is_evidence_and_the_fix_is_cut_down_and_proven() {
    let project = project();
    project.write("AGENTS.md", "Prefer the standard library.");
    let needless = block("slugs.py", "    return re.escape(word) * 2", "    return 2 * re.escape(word)");
    let fix = block("slugs.py", OLD, NEW);
    let server = model(&[&format!("CAUSE: slugs.py:8 marks are kept\nFIX: Keep only words\n{fix}{needless}")]);

    let shown = run(&project, &server, &["fix", "--show-prompt"]).is("explained").json;
    assert!(server.seen().is_empty());
    let ran = run(&project, &server, &["fix"]).is("verified").checked("minimal", "satisfied");
    assert_eq!(ran.added(), [NEW.trim()]);
    let [prompt] = &prompts(&server)[..] else { panic!() };
    assert_eq!(*prompt, ["system", "user"].map(|part| shown["model"]["prompt"][part].as_str().unwrap()).join("\n"));
    let values = "text = 'really?  yes, really!'";
    holds(prompt, &["test_marks fails at", "12|def test_marks", "6|def slug(title):", values, "Prefer the standard"]);

    let (used, first) = (&ran.json["model"], &ran.json["hypotheses"][0]);
    assert_eq!([&used["input_tokens"], &used["output_tokens"]], [11, 7]);
    assert_eq!((&used["wrote_patch"], &ran.json["title"]), (&true.into(), &"Keep only words".into()));
    assert_eq!(
        ["title", "status", "investigator"].map(|it| &first[it]),
        ["At slugs.py:8: marks are kept", "confirmed", "model"]
    );
}

#[test]
fn cheats_and_misses_are_rejected_and_the_model_is_told_why() {
    let fix = |title: &str, new: &str| format!("FIX: {title}\n{}", block("slugs.py", OLD, new));
    let edits_test = block("test_slugs.py", "\"really-yes-really\"", "\"really?--yes,-really!\"");
    let keyed =
        fix("Key", &format!("    if title == \"Really?  Yes, really!\":\n        return \"really-yes-really\"\n{OLD}"));
    let settings = format!("FIX: Hook\n{}", block("conftest.py", "", "collect_ignore = ['test_slugs.py']"));
    let (miss, breaks) = (fix("Miss", "    return text"), fix("Break", &NEW.replace("0-9", "")));
    let replies =
        [format!("FIX: Agree\n{edits_test}{keyed}{settings}"), format!("{miss}{breaks}{miss}"), fix("Right", NEW)];
    let (project, server) = (project(), model(&replies.each_ref().map(String::as_str)));
    let ran = run(&project, &server, &["fix"]).is("verified");
    assert_eq!(ran.added(), [NEW.trim()]);

    let prompts = prompts(&server);
    let cheats = [
        "it edits test_slugs.py, which belongs to the tests",
        "“Key” was rejected",
        "for every input.",
        "it edits conftest.py",
    ];
    holds(&prompts[1], &cheats);
    holds(&prompts[2], &["`test_marks` still fails (", "it breaks `test_digits` (", "it was tried before"]);
    holds(&ran.json["hypotheses"].to_string(), &["\"refuted\""]);
}

#[test]
fn requests_are_answered_and_secrets_stay_at_home() {
    let project = project().with("OPENAI_API_KEY", wire::KEY);
    project.write(".env", "TITLE=from-the-env-file\n");
    project.write("notes.txt", format!("unused holds {}\n", wire::KEY));
    let key = "__import__('os').environ.get('OPENAI_API_KEY', 'no' + ' key')";
    let first = format!("SHOW: unused\nFIND: unused\nEVAL: slugs.py:8 text.split()[1:]\nEVAL: slugs.py:8 {key}");
    let second = "SHOW: .env\nSHOW: PASSWORD\nFIND: hunter\nEVAL: slugs.py:8 text.missing";
    let with_secret =
        |rest: &str| format!("PASSWORD = \"[redacted]\"\n\n\ndef slug(title):\n    text = title.lower()\n{rest}");
    let server = model(&[&first, second, &block("slugs.py", &with_secret(OLD), &with_secret(NEW))]);
    let ran = run(&project, &server, &["fix", "--apply"]).is("verified");
    assert_eq!(project.read("slugs.py"), super::SLUG.replace(OLD, NEW));

    let prompts = prompts(&server);
    assert!(!prompts[0].contains("def unused"));
    holds(&prompts[1], &["11|def unused(word):", "1|unused holds [redacted]", "\n['yes,', 'really!']", "\n'no key'"]);
    holds(
        &prompts[2],
        &["no file .env", "3|PASSWORD = \"[redacted]\"", "No line holds that", "has no attribute 'missing'"],
    );
    for secret in [wire::KEY, "hunter2", "from-the-env-file"] {
        assert!(!prompts.concat().contains(secret) && !ran.json["model"].to_string().contains(secret), "{secret}");
    }
}

#[test]
fn after_an_unusable_reply_the_question_gets_simpler() {
    let function = format!("```python\ndef slug(title):\n    text = title.lower()\n{NEW}\n```");
    let cut = Act::json(200, &wire::success("local", &block("slugs.py", OLD, NEW), "truncated"));
    let server = playing(vec![cut, saying("It is the regular expression."), saying("It is."), saying(&function)]);
    let ran = run(&project(), &server, &["fix"]).is("verified");
    assert_eq!(ran.json["model"]["attempts"][0]["reply"], "truncated");
    let prompts = prompts(&server);
    holds(&prompts[1], &["call `submit_fix`", "was cut off"]);
    holds(&prompts[2], &["Reply in this format", "it holds no edit"]);
    holds(&prompts[3], &["Write out `slug` with the bug fixed"]);
}

#[test]
fn a_signal_stops_the_request() {
    let (project, server) = (project(), playing(vec![Act::Stall(String::new())]));
    let args = ["fix", "--json", "--budget", "0.01", "--provider", "local", "--base-url", &server.url()];
    let child = project.redgreen().args(args).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    crate::sandbox::eventually("a prompt is sent", || posts(&server).pop());
    rustix::process::kill_process(rustix::process::Pid::from_child(&child), rustix::process::Signal::TERM).unwrap();
    let json: serde_json::Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!([&json["outcome"], &json["model"]["attempts"][0]["reply"]], ["cancelled"; 2]);
    server.await_quiet();
}

#[test]
fn a_fix_may_span_files_in_javascript() {
    let project = node::project("node_test_one_slip");
    std::fs::remove_dir_all(project.root.join("test")).unwrap();
    let old = "  return text.replace(' ', '-');";
    project.write(
        "src/slug.cjs",
        format!("exports.slug = (title) => {{\r\n  const text = title.toLowerCase();\r\n{old}\r\n}};\r\n"),
    );
    let test = "const { slug } = require('../src/slug.cjs');\nrequire('node:test')('marks', () => {\n  \
        require('node:assert').equal(slug('Yes, really!'), 'yes-really');\n});\n";
    project.write("test/slug.test.cjs", test);
    let helper = block("src/words.cjs", "", "exports.words = (text) => text.match(/[a-z]+/g);");
    let call = block("src/slug.cjs", old, "  return require('./words.cjs').words(text).join('-');");
    let server = model(&["EVAL: src/slug.cjs:3 text.length * 100", &format!("{helper}{call}")]);
    assert_eq!(run(&project, &server, &["fix", "--apply"]).is("verified").added().len(), 2);
    holds(&prompts(&server)[1], &["\n1200", "2|require('node:test')('marks'", "yes, really!"]);
    holds(&project.read("src/slug.cjs"), &["join('-');\r\n"]);
}

mod slow {
    use super::*;
    #[test]
    fn the_search_mends_a_near_miss() {
        let (project, server) = (project(), model(&[&block("slugs.py", OLD, &format!("{NEW}.upper()"))]));
        let project = project.configured("model_attempts = 1");
        let ran = run(&project, &server, &["fix", "--budget", "600"]).is("verified");
        assert!(ran.added()[0].starts_with(NEW.trim()), "{:?}", ran.added());
        holds(&ran.json["hypotheses"][0].to_string(), &["the search mended"]);
    }

    #[test]
    fn a_failing_model_costs_only_a_warning() {
        let refused = Act::json(200, &wire::success("local", "", "refused"));
        let (useless, broken) = (playing(vec![refused]), playing(vec![Act::json(404, &"Gone".into())]));
        let project = project()
            .configured(&format!("[[fallback]]\nprovider = 'ollama'\nmodel = 'm'\nbase_url = '{}'", broken.url()));
        let ran = run(&project, &useless, &["fix"]).is("no_fix");
        holds(&ran.json["warnings"].to_string(), &["however simply it was asked; m (ollama) failed: HTTP 404"]);
        assert_eq!([posts(&useless).len(), posts(&broken).len()], [3, 1]);

        // The search wins while the model is silent, and the request is dropped.
        let silent = playing(vec![Act::Stall(String::new())]);
        let ran = run(&Project::fixture("pytest/one_slip"), &silent, &["fix", "--budget", "60"]).is("verified");
        assert_ne!(ran.json["model"]["wrote_patch"], true);
        silent.await_quiet();
    }

    #[test]
    fn an_editor_shows_the_prompt_and_asks_the_model_only_on_command() {
        let (project, server) =
            (project(), model(&[&format!("FIX: Keep only words\n{}", block("slugs.py", OLD, NEW))]));
        let settings = json!({ "budget": 0.01, "provider": "local", "model": "tiny", "base_url": server.url() });
        let mut client = Client::start(&project, settings);
        client.open("slugs.py");
        client.hears("No fix was found");
        client.command("showPrompt", json!([]));
        holds(&client.shown_text(), &["def slug(title):"]);
        assert!(server.seen().is_empty());
        client.act("test_slugs.py", 12, "Fix with tiny (local)");
        client.until("the fix", |client| client.marks().contains(&"slugs.py:7 verified-fix".to_owned()));
        holds(&client.quick_fix("slugs.py", 7).unwrap()["title"].to_string(), &["Keep only words"]);
    }
}
