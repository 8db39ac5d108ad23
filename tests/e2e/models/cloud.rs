//! Models that an Ollama on this machine passes on to another host.

use redgreen_core::Mask;
use redgreen_models::{Answer, Client, Stop};
use serde_json::{Value, json};

use super::wire::{ask, base, success};
use super::{NEW, OLD, block, holds, posts, project};
use crate::support::web::{Act, Server};

const REMOTE: &str = "https://cloud.invalid";

/// An Ollama with the local model `tiny`, and `team/Helper` that is made from a cloud model.
fn ollama(reply: &str) -> Server {
    let reply = reply.to_owned();
    let models = json!({"models": [
        {"name": "tiny:latest", "model": "tiny:latest"},
        {"name": "team/Helper:latest", "model": "team/Helper:latest", "remote_model": "big", "remote_host": REMOTE},
    ]});
    Server::start(move |seen, _| match seen.target.as_str() {
        "/api/tags" => Act::json(200, &models),
        "/api/chat" => Act::json(200, &success("ollama", &reply, "complete")),
        "/v1/chat/completions" => Act::json(200, &success("local", &reply, "complete")),
        _ => Act::json(404, &json!({})),
    })
}

fn answer(settings: Value) -> String {
    let settings = serde_json::from_value(settings).unwrap();
    let mut client = Client::new(&settings, &Default::default(), Mask::default()).unwrap().unwrap();
    match ask(&mut client) {
        Ok(Answer::Complete(message)) => message.text,
        Err(Stop::Over(text)) => text,
        other => format!("{other:?}"),
    }
}

#[test]
fn a_cloud_model_needs_consent_under_any_name_and_on_either_route() {
    for provider in ["ollama", "local"] {
        for (model, allowed, is_asked) in [
            ("tiny", false, true),
            ("team/helper:small", false, true),
            ("team/Helper", false, false),
            ("TEAM/helper:latest", false, false),
            ("registry.ollama.ai/team/helper", false, false),
            ("team/Helper", true, true),
        ] {
            let server = ollama("text");
            let url = base(provider, &server);
            let said =
                answer(json!({"provider": provider, "model": model, "base_url": url, "allow_external": allowed}));
            holds(&said, &[if is_asked { "text" } else { "--allow-external" }]);
            assert_eq!(posts(&server).len(), usize::from(is_asked), "{model} at {provider}");
        }
    }
}

#[test]
fn a_fallback_does_not_lead_from_a_local_model_to_a_cloud_one() {
    let (broken, server) = (Server::playing(vec![Act::json(404, &json!({}))]), ollama("text"));
    for (model, want) in [("team/helper", "never leads off this machine"), ("tiny", "text")] {
        let fallback = [json!({"provider": "ollama", "model": model, "base_url": server.url()})];
        assert!(posts(&server).is_empty());
        let settings =
            json!({"provider": "local", "base_url": broken.url(), "allow_external": true, "fallback": fallback});
        holds(&answer(settings), &[want]);
    }
}

#[test]
fn a_server_that_cannot_say_gets_no_prompt_and_one_that_passed_a_prompt_on_gets_no_second() {
    let settings = |server: &Server| json!({"provider": "ollama", "model": "m", "base_url": server.url()});
    let failing = Server::playing(vec![Act::json(500, &json!({"error": "busy"})).with("retry-after", "0")]);
    holds(&answer(settings(&failing)), &["does not say whether its model runs on this machine"]);
    assert!(posts(&failing).is_empty());

    let mut reply = success("ollama", "text", "complete");
    reply["remote_host"] = REMOTE.into();
    let silent = Server::playing(vec![Act::json(404, &json!({})), Act::json(200, &reply)]);
    holds(&answer(settings(&silent)), &["has passed one prompt on to another host"]);
}

mod slow {
    use super::*;

    #[test]
    fn a_flag_for_a_cloud_model_is_refused_and_a_setting_is_passed_over() {
        let (project, server) = (project(), ollama(&block("slugs.py", OLD, NEW)));
        let url = server.url();
        let quick = ["fix", "--budget", "0.01"];
        let named = [&quick[..], &["--provider", "ollama", "--model", "team/helper", "--base-url", &url]].concat();
        project.run(&named).is("bad_input").says("is a cloud model").says("--allow-external");

        let project = project.configured(&format!("provider = 'local'\nmodel = 'team/helper'\nbase_url = '{url}/v1'"));
        holds(&project.run(&quick).is("no_fix").json["warnings"].to_string(), &["is a cloud model"]);
        holds(&project.run(&["doctor"]).is("ready").json["warnings"].to_string(), &["is a cloud model"]);
        assert!(posts(&server).is_empty());
        project.run(&[&named[..], &["--allow-external"]].concat()).is("verified");
    }
}
