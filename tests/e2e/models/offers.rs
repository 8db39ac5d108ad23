//! "Fix with …": what is found, the one question of consent, and `redgreen setup`.

use serde_json::{Value, json};

use super::wire::KEY;
use super::{NEW, OLD, SLUG, edit, holds, posts, project, submit};
use crate::support::Project;
use crate::support::client::Client;
use crate::support::terminal::{Terminal, succeed};
use crate::support::web::{Act, Server};

/// It lists three models, of which one cannot chat, and fixes the bug.
fn service() -> Server {
    let list = json!({"data": [{"id": "old", "created": 1}, {"id": "text-embedding", "created": 3}, {"id": "new", "created": 2}]});
    let fix = submit(&[edit("slugs.py", OLD, NEW)], &[]);
    Server::start(move |seen, _| if seen.method == "GET" { Act::json(200, &list) } else { fix.clone() })
}

fn with_key(server: &Server) -> Project {
    project().with("OPENAI_API_KEY", KEY).with("OPENAI_BASE_URL", server.url())
}

fn editor(project: &Project, settings: Value, shows_dialogs: bool) -> Client {
    let window = if shows_dialogs { json!({ "showMessage": {} }) } else { json!({}) };
    let mut client = Client::connect(project, &project.root, settings, &[], json!({ "window": window }));
    client.open("slugs.py");
    client.hears("No fix was found");
    client
}

fn offers(client: &mut Client) -> Vec<String> {
    let titles = client.actions("test_slugs.py", 12).into_iter().map(|it| it["title"].as_str().unwrap().to_owned());
    titles.filter(|title| title.starts_with("Fix with")).collect()
}

fn sees_fix(client: &mut Client) {
    client.until("the fix", |client| client.marks().contains(&"slugs.py:7 verified-fix".to_owned()));
}

#[test]
fn a_key_is_offered_and_nothing_is_sent_before_the_one_consent() {
    let server = service();
    let project = with_key(&server);
    let mut client = editor(&project, json!({ "budget": 0.01 }), true);
    let title = "Fix with OpenAI (your OPENAI_API_KEY)";
    assert_eq!(offers(&mut client), [title]);
    holds(&client.hover("test_slugs.py", 12).unwrap(), &["**Fix with OpenAI"]);

    client.choices.push_back("Never");
    client.act("test_slugs.py", 12, title);
    client.hears("Nothing is sent");
    let question = client.sent("window/showMessageRequest")[0].to_string();
    holds(&question, &[&format!("go to OpenAI at 127.0.0.1:{}", server.port)]);
    assert!(offers(&mut client).is_empty() && server.seen().is_empty());

    client.choices.extend(["OpenAI", "Yes", "new"]);
    client.command("chooseModel", json!([]));
    client.hears("now offers new (openai)");
    holds(&client.sent("window/showMessageRequest")[3].to_string(), &[r#"[{"title":"new"},{"title":"old"}]"#]);
    assert!(posts(&server).is_empty());
    drop(client);

    // The answer holds in the next session and in the terminal, and for no other project.
    let mut client = editor(&project, json!({ "budget": 0.01 }), true);
    client.act("test_slugs.py", 12, "Fix with new (openai)");
    sees_fix(&mut client);
    assert!(client.sent("window/showMessageRequest").is_empty());
    let other = with_key(&server).with("XDG_CONFIG_HOME", &project.env["XDG_CONFIG_HOME"]);
    let other = other.with("XDG_STATE_HOME", &project.env["XDG_STATE_HOME"]);
    holds(&other.run(&["fix", "--budget", "0.01"]).is("no_fix").json["warnings"].to_string(), &["--allow-external"]);
    project.run(&["memory", "--clear"]);
    project.run(&["fix", "--budget", "0.01"]).is("verified");
    succeed(project.redgreen().args(["setup", "--forget"]));
    project.run(&["memory", "--clear"]);
    project.run(&["fix", "--budget", "0.01"]).is("no_fix");
    client.choices.push_back("Never");
    client.command("askModel", json!([]));
    client.hears("Nothing is sent");
}

#[test]
fn without_dialogs_the_title_asks_and_an_error_is_shown_with_its_remedy() {
    let server = Server::playing(vec![Act::json(401, &json!({"error": {"message": "Wrong key"}}))]);
    let project = with_key(&server).configured("provider = 'openai'\nmodel = 'm'");
    let mut client = editor(&project, json!({ "budget": 0.01 }), false);
    client.command("askModel", json!([]));
    client.hears("Nothing is sent before you agree");
    assert!(server.seen().is_empty());
    client.act("test_slugs.py", 12, &format!("Fix with m (openai): sends code to OpenAI at 127.0.0.1:{}", server.port));
    client.hears("Wrong key; check OPENAI_API_KEY");
    holds(&client.hover("test_slugs.py", 12).unwrap(), &["Wrong key"]);
    assert_eq!(offers(&mut client), ["Fix with m (openai)"]);
}

#[test]
fn setup_lists_what_is_at_hand_and_keeps_the_rest_of_the_file() {
    let tags = json!({"models": [{"name": "coder:7b"}, {"name": "far", "remote_host": "https://example.invalid"}]});
    let (ollama, hosted) = (Server::playing(vec![Act::json(200, &tags)]), service());
    let own = "# Mine.\r\nworkers = 1 # few\r\nprovider = 'groq'\r\nbase_url = 'https://example.invalid'\r\nallow_external = true\r\n\r\n[env]\r\nA = 'b'\r\n";
    let setup = |project: &Project, args: &[&str]| succeed(project.redgreen().arg("setup").args(args));
    holds(&setup(&project(), &[]), &["No model or agent was found; install"]);

    let project = with_key(&hosted).with("OLLAMA_HOST", ollama.url()).configured(own);
    let listed = setup(&project, &[]);
    holds(&listed, &["coder:7b (ollama): runs on this machine", "setup --provider ollama --model coder:7b", "OpenAI"]);
    assert!(!listed.contains("far") && hosted.seen().is_empty(), "{listed}");
    let refused = project.redgreen().args(["setup", "--provider", "openai"]).output().unwrap();
    holds(&String::from_utf8_lossy(&refused.stdout), &["add --model with one of new, old"]);

    setup(&project, &["--provider", "ollama", "--model", "coder:7b"]);
    let file = std::fs::read_to_string(format!("{}/redgreen/config.toml", project.env["XDG_CONFIG_HOME"])).unwrap();
    let kept = own.replace("'groq'", "\"ollama\"").replace("base_url", "# base_url").replace("allow_", "# allow_");
    assert_eq!(file, kept.replace("true\r\n", "true\r\nmodel = \"coder:7b\"\r\n"));
}

mod slow {
    use super::*;

    #[test]
    fn a_model_is_asked_after_a_save_only_on_request_and_within_the_days_budget() {
        for (own, requests, end) in [
            ("", 0, "A worker is warm"),
            ("model_on_save = true\nmodel_daily_tokens = 100", 0, "A worker is warm"),
            ("model_on_save = true", 1, "turns `test_marks` green"),
        ] {
            let server = service();
            let project = project().configured(&format!("provider = 'local'\nbase_url = '{}'\n{own}", server.url()));
            let mut client = editor(&project, json!({ "budget": 0.01 }), false);
            client.hears("A worker is warm");
            assert!(posts(&server).is_empty());
            client.retype("slugs.py", &format!("{SLUG}# Saved.\n"));
            client.save("slugs.py");
            client.hears(end);
            assert_eq!(posts(&server).len(), requests, "{own}");
            let hover = client.hover("test_slugs.py", 12).unwrap();
            assert_eq!(hover.contains("100 tokens a day"), own.contains("100"), "{hover}");
        }
    }

    #[test]
    fn the_terminal_names_what_could_fix_it_and_asks_once() {
        let server = service();
        let project = with_key(&server);
        let piped = project.redgreen().args(["fix", "--budget", "0.01"]).output().unwrap().stdout;
        holds(&String::from_utf8_lossy(&piped), &["Fix with OpenAI (your OPENAI_API_KEY): add --provider openai"]);

        let (binary, fix) = (crate::support::binary(), "\"$0\" fix --budget 0.01; echo ended; cat");
        let terminal = Terminal::start(&project, &["sh", "-c", fix, binary.to_str().unwrap()]);
        terminal.sees("[y/N/never]");
        assert!(server.seen().is_empty());
        terminal.press(&["y", "Enter"]);
        terminal.sees("Which model?");
        terminal.press(&["1", "Enter"]);
        terminal.sees("ended");
        terminal.keep("terminal-model");
        assert_eq!(posts(&server)[0].json()["model"], "new");
    }
}
