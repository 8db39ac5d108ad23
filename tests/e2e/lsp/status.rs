//! What the editor is told when the verdicts are not the whole truth.

use std::fs;
use std::path::Path;

use serde_json::json;

use super::client::Client;
use super::idle::{at_rest, set_dependency, tangled};
use super::{BROKEN, FIXED, calculator};
use crate::support::Project;
use crate::support::terminal::succeed;

pub const BROKEN_CONFTEST: &str = "import no_such_module\n";

/// Gives the project an environment of its own, and returns what uninstalls pytest from it or installs it again.
pub fn with_own_pytest(project: &Project) -> impl Fn(bool) + use<> {
    let shared = Path::new(&project.env["VIRTUAL_ENV"]).to_owned();
    succeed(project.command(shared.join("bin/python")).args(["-m", "venv", "--without-pip", ".venv"]));
    let packages =
        |prefix: &Path| fs::read_dir(prefix.join("lib")).unwrap().next().unwrap().unwrap().path().join("site-packages");
    let own = packages(&project.root.join(".venv"));
    let needed = ["pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py.py"];
    for entry in fs::read_dir(packages(&shared)).unwrap().map(Result::unwrap) {
        // A package's metadata is in a folder that is named after it and its version.
        if needed.contains(&entry.file_name().to_string_lossy().split('-').next().unwrap()) {
            succeed(project.command("cp").arg("-Rp").arg(entry.path()).arg(&own));
        }
    }
    let aside = project.outer.path().join("uninstalled");
    move |is_installed| {
        let (from, to) =
            if is_installed { (aside.clone(), own.join("pytest")) } else { (own.join("pytest"), aside.clone()) };
        fs::rename(from, to).unwrap();
    }
}

#[track_caller]
fn has_reason(client: &Client, words: &str) {
    assert!(client.status["reason"].as_str().is_some_and(|reason| reason.contains(words)), "{}", client.status);
}

#[test]
fn tests_that_cannot_run_are_errored_with_the_reason() {
    let project = calculator(FIXED);
    let install = with_own_pytest(&project);
    let mut client = at_rest(&project, "calc.py");
    install(false);
    client.rests("errored");
    has_reason(&client, "pytest");
    assert_eq!((client.tests_with("errored").len(), &client.status["passed"]), (2, &json!(0)));
    install(true);
    client.rests("passing");

    project.write("conftest.py", BROKEN_CONFTEST);
    client.until("the errors", |client| client.status["idle"] == true && client.tests_with("errored").len() == 2);
    assert!(client.status["state"] != "passing" && client.status["passed"] == 0, "{}", client.status);
    let errored = client.tests.iter().find(|test| test["status"] == "errored").unwrap();
    assert!(errored["error"].as_str().unwrap().contains("no_such_module"), "{errored}");
    assert_eq!(client.lenses("test_calc.py")[0], "3: Run (could not run)");
}

#[test]
fn a_saved_syntax_error_or_a_muted_failure_is_not_green() {
    let project = calculator(FIXED);
    let mut client = at_rest(&project, "calc.py");
    client.retype("calc.py", &FIXED.replace("a + b", "(a +"));
    client.save("calc.py");
    client.rests("stale");
    has_reason(&client, "syntax error at calc.py");
    assert!(client.tests.iter().all(|test| test["stale"] == true));

    client.retype("calc.py", BROKEN);
    client.save("calc.py");
    client.rests("failing");
    client.command("mute", json!([]));
    client.rests("muted");
    assert_eq!((&client.status["failed"], &client.status["muted"]), (&json!(0), &json!(1)));
}

#[test]
fn one_test_that_passes_after_an_install_does_not_make_the_others_current() {
    let project = tangled();
    let mut client = at_rest(&project, "app.py");
    client.command("pause", json!([]));
    set_dependency(&project, 2);
    client.rests("stale");
    client.command("runTests", json!(["test_a.py", { "ticket": 1 }]));
    client.until("its end", |client| client.status["ticket"] == 1 && client.status["idle"] == true);
    assert_eq!(client.status["state"], "stale");
}

#[test]
fn a_sandbox_that_allows_no_unasked_run_makes_no_test_errored() {
    let project = calculator(FIXED).in_sandbox("none");
    let mut client = Client::with_status(&project, json!({}));
    client.command("runTests", json!(["test_calc.py::test_add"]));
    client.hears("only in a full sandbox");
    client.rests("stale");
    assert_eq!(client.tests_with("passed"), ["test_calc.py::test_add"]);
}
