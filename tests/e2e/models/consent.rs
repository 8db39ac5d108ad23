//! Who can agree to code leaving the machine.

use super::{NEW, OLD, block, holds, model, project, wire};

#[test]
fn only_the_user_can_give_consent() {
    let (project, server) = (project().with("OPENAI_API_KEY", wire::KEY), model(&[&block("slugs.py", OLD, NEW)]));
    let (url, quick) = (server.url(), ["fix", "--budget", "0.01"]);
    let named = [&quick[..], &["--provider", "openai", "--model", "m", "--base-url", &url]].concat();
    project.run(&named).is("bad_input").says("--allow-external");
    project.run(&["fix", "--model", "m"]).is("bad_input").says("add --provider");
    project.run(&["fix", "--provider", "oracle"]).is("bad_input").says("no provider");

    for setting in ["allow_external = true", "provider = 'local'", &format!("base_url = '{url}'"), "fallback = []"] {
        project.write("redgreen.toml", setting);
        project.run(&named).is("bad_input").says("a project cannot set");
    }
    project.write("redgreen.toml", "");
    project.write("own/redgreen/config.toml", "allow_external = true");
    let (home, inside) = (project.env["XDG_CONFIG_HOME"].clone(), project.root.join("own"));
    let project = project.with("XDG_CONFIG_HOME", inside);
    project.run(&named).is("bad_input").says("a project cannot set");

    let (project, standing) =
        (project.with("XDG_CONFIG_HOME", home), format!("provider = 'openai'\nmodel = 'm'\nbase_url = '{url}'"));
    let project = project.configured(&format!("{standing}\nmodel_attempts = 'many'"));
    project.run(&quick).is("bad_input").says("line 4");
    let project = project.configured(&standing);
    holds(&project.run(&quick).is("no_fix").json["warnings"].to_string(), &["No model was asked", "--allow-external"]);
    assert!(server.seen().is_empty());

    project.run(&[&quick[..], &["--allow-external"]].concat()).is("verified");
    assert_eq!(server.seen()[0].headers["authorization"], format!("Bearer {}", wire::KEY));
}
