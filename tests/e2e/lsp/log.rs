//! The log says why a save has run nothing, and holds no secret.

use serde_json::{Value, json};

use super::client::Client;
use super::{FIXED, calculator};

const TOKEN: &str = "q7Lw2xRv9KpZ4mTn";

#[test]
fn the_log_says_why_a_save_runs_no_tests() {
    let project = calculator(FIXED);
    let mut client = Client::start(&project, json!({ "run": "save" }));
    client.idle();
    client.open("pytest.ini");
    client.save("pytest.ini");
    client.logs("a save runs no tests: no source file has been opened yet");

    // The watcher may report a write along with its save, and then names the reason for that.
    client.open("calc.py");
    // An error that is on disk when the file is opened has not been typed.
    client.catch_up();
    client.retype("calc.py", &FIXED.replace("a + b", "(a +"));
    client.save("calc.py");
    client.logs("runs no tests: there is a syntax error at calc.py");

    project.write("redgreen.toml", "run = 'manual'\n");
    client.settings = Value::Null;
    client.notify("workspace/didChangeConfiguration", json!({ "settings": null }));
    client.idle();
    client.save("calc.py");
    client.logs("runs no tests: the setting `run` is \"manual\"");

    client.command("pause", json!([]));
    client.save("calc.py");
    client.logs("runs no tests: the folder is paused");
    assert_eq!(client.jobs(), 0);
}

#[test]
fn a_secret_does_not_reach_the_log_though_it_is_newer_than_the_last_run() {
    let project = calculator(FIXED);
    project.write(".gitignore", ".env\n");
    project.write(".env", "SHOP_TOKEN=\n");
    project.write("test_token.py", "def test_token():\n    token = open('.env').read()[11:-1]\n    assert not token\n");
    project.commit();
    let mut client = Client::verbose(&project, json!({ "search": false }));
    client.open("calc.py");
    client.hears("3 tests pass");

    // What comes of typing is logged, and not shown.
    client.open(".env");
    client.retype(".env", &format!("SHOP_TOKEN={TOKEN}\n"));
    client.hears("test_token fails");
    assert!(json!(client.diagnostics).to_string().contains(TOKEN), "the failure holds the secret");
    let logged = json!(client.sent("window/logMessage")).to_string();
    assert!(logged.contains("[redacted]") && !logged.contains(TOKEN), "{logged}");

    client.command("pause", json!([]));
    client.save(".env");
    client.logs("runs no tests: the folder is paused");
    let log = client.log.join("\n");
    assert!(log.contains("the test run has ended") && !log.contains(TOKEN), "{log}");
}
