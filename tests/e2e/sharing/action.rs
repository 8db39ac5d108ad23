//! The Action's scripts, run as a runner would run them.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::hub::{Hub, TOKEN};
use super::*;
use crate::support::binary;

struct Step {
    code: Option<i32>,
    /// The lines of the log that a runner would obey.
    commands: Vec<String>,
    summary: String,
    outputs: String,
}

impl Step {
    fn output(&self, name: &str) -> &str {
        self.outputs.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('=')).unwrap()
    }
}

fn step(project: &Project, mut inputs: Value) -> Step {
    (inputs["binary"], inputs["token"]) = (json!(binary()), TOKEN.into());
    let files = ["GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT"].map(|name| (name, beside(project, name)));
    files.iter().for_each(|(_, file)| std::fs::write(file, "").unwrap());
    let mut command = script(project, "action.mjs");
    command.arg(inputs.to_string()).envs(files.clone()).env_remove("GITHUB_TOKEN");
    let output =
        command.env("RUNNER_TEMP", project.outer.path()).env("GITHUB_WORKSPACE", &project.root).output().unwrap();
    let log = String::from_utf8_lossy(&output.stdout);
    assert!(output.stderr.is_empty() && !log.contains(TOKEN), "{log}{}", String::from_utf8_lossy(&output.stderr));
    let (mut commands, mut resume) = (Vec::new(), None);
    for line in log.lines().map(str::trim).filter(|line| line.starts_with("::") || line.contains("##[")) {
        match (&resume, line.strip_prefix("::stop-commands::")) {
            (None, Some(word)) => resume = Some(format!("::{word}::")),
            (None, None) => commands.push(line.to_owned()),
            (Some(word), _) if word == line => resume = None,
            _ => {}
        }
    }
    Step { code: output.status.code(), commands, summary: read(&files[0].1), outputs: read(&files[1].1) }
}

#[test]
fn a_red_build_gets_a_summary_annotations_and_a_patch() {
    let project = shop();
    for file in ["cart.js", "cart.test.js", "package.json"] {
        project.write(&format!("a, b/{file}"), project.read(file));
    }
    let ran = step(&project, json!({"path": "a, b", "budget": "30"}));
    assert_eq!((ran.code, ran.output("outcome"), ran.output("pull-request")), (Some(0), "verified", ""));
    let starts =
        ["::notice file=a%2C b/cart.js,line=2,", "::error file=a%2C b/cart.test.js,line=7,", "::warning file="];
    assert_eq!(ran.commands.len(), starts.len(), "{:#?}", ran.commands);
    assert!(ran.commands.iter().zip(starts).all(|(line, start)| line.starts_with(start)), "{:#?}", ran.commands);
    has_all(&ran.commands[0], &["title=redgreen%3A Fix verified::", "%0A+  return price + tax;"]);
    assert_eq!(ran.summary, read(format!("{}/report.md", ran.output("folder"))));
    assert!(read(ran.output("patch")).contains("+  return price + tax;"));
}

#[test]
fn a_pull_request_is_judged_against_its_base_and_fails_the_step_only_if_it_is_rejected() {
    let project = shop();
    let fixed = CODE.replace("price - tax", "price + tax");
    project.write("cart.js", &fixed);
    project.commit();
    let ran = step(&project, json!({"command": "verify", "since": "HEAD~9"}));
    assert!(ran.code == Some(2) && ran.commands[0].contains("fetch-depth"), "{:#?}", ran.commands);

    project.write("cart.js", fixed.replace("price + tax", "price + Math.max(tax, 0)"));
    project.commit();
    let ran = step(&project, json!({"command": "verify"}));
    assert_eq!((ran.code, ran.output("outcome")), (Some(0), "changed"));
    has_all(&ran.commands[1], &["::warning file=cart.js,line=2,title=Changed behaviour::", "and now gives"]);
    has_all(&ran.summary, &["## redgreen: Behaviour changed", "### The change", "A test that keeps the old result"]);

    project.write("cart.js", CODE);
    project.commit();
    let ran = step(&project, json!({"command": "verify"}));
    assert_eq!((ran.code, ran.output("outcome")), (Some(1), "rejected"));
    assert!(ran.commands[1].starts_with("::error file=cart.test.js,line=7,"), "{:#?}", ran.commands);
    has_all(&ran.summary, &["### Broken tests"]);
}

#[test]
fn a_projects_text_starts_no_command_and_an_input_reaches_no_shell() {
    let project = full_of_markup();
    let ran = step(&project, json!({"command": "test"}));
    assert_eq!((ran.code, ran.output("outcome"), ran.commands.len()), (Some(0), "failing", 2), "{:#?}", ran.commands);
    has_all(&ran.commands[1], &["%3A%3Aerror%3A%3Ax%2C 100%250A::", "100%250A%0A::warning::own line"]);

    for (inputs, words) in [
        (json!({"command": "$(touch x)"}), "must be fix"),
        (json!({"issue": "$(touch x)"}), "must be a URL"),
        (json!({"path": "$(touch x); touch x"}), "annot open"),
        (json!({"draft-pr": "yes"}), "true or false"),
    ] {
        let ran = step(&project, inputs);
        assert!(ran.code == Some(2) && ran.commands[0].contains(words), "{:#?}", ran.commands);
    }
    assert!(!project.root.join("x").exists());
}

#[test]
fn each_job_of_a_matrix_has_an_artifact_of_its_own() {
    let project = shop().with("GITHUB_JOB", "test");
    for (name, index, total, want) in [
        ("redgreen", 0, 1, "redgreen"),
        ("redgreen", 0, 2, "redgreen-test-0"),
        ("redgreen", 1, 2, "redgreen-test-1"),
        ("own", 1, 2, "own"),
    ] {
        // The name is made before redgreen starts, so a folder that it refuses at once will do.
        let inputs = json!({"path": "absent", "artifact": name, "strategy": {"job-index": index, "job-total": total}});
        assert_eq!(step(&project, inputs).output("artifact"), want);
    }
}

#[test]
fn a_build_for_the_cache_runs_no_test() {
    let ran = step(&shop(), json!({"command": "build"}));
    assert_eq!((ran.code, ran.outputs.as_str()), (Some(0), ""));
}

/// Stand-ins play the runner's programs: `bwrap` works once the program `cure` has been called.
#[test]
fn the_sandbox_gets_the_mildest_cure_that_works() {
    for (cure, runner, calls, code) in [
        ("true", "github-hosted", "", 0),
        ("apparmor_parser", "github-hosted", "apparmor_parser ", 0),
        ("sysctl", "github-hosted", "apparmor_parser sysctl ", 0),
        ("sysctl", "self-hosted", "apparmor_parser ", 1),
    ] {
        let project = Project::new(&[("calls", "")]);
        for (name, body) in [
            ("bwrap", format!("[ {cure} = true ] || grep -q {cure} calls")),
            ("sudo", "shift; exec \"$@\"".to_owned()),
            ("apparmor_parser", "grep -q userns && printf 'apparmor_parser ' >>calls".to_owned()),
            ("sysctl", "printf 'sysctl ' >>calls".to_owned()),
        ] {
            project.write(name, format!("#!/bin/sh\n{body}\n"));
            std::fs::set_permissions(project.root.join(name), PermissionsExt::from_mode(0o755)).unwrap();
        }
        let mut bash = project.command("bash");
        bash.arg(repository().join("action/sandbox.sh")).env("RUNNER_ENVIRONMENT", runner);
        let output = bash.env("PATH", format!("{}:{}", project.root.display(), project.env["PATH"])).output().unwrap();
        assert_eq!((project.read("calls").as_str(), output.status.code()), (calls, Some(code)), "{cure} on {runner}");
    }
}

mod full {
    use super::*;

    #[test]
    fn a_labelled_issue_becomes_a_draft_and_the_token_never_reaches_the_tests() {
        let mut project = shop();
        // The module that the new test loads looks wherever a test could, with a word that is there as the control.
        let look = format!(
            "const fs = require('node:fs');\nconst files = fs.readdirSync('/proc').map((pid) => `/proc/${{pid}}/environ`);\n\
             const seen = [...files, '.git/config'].map((file) => {{ try {{ return fs.readFileSync(file); }} catch {{}} }}).join();\n\
             if (seen.includes('{}' + '{}') || !seen.includes('PATH=')) process.exit(9);\n",
            &TOKEN[..3],
            &TOKEN[3..]
        );
        project.write("cart.js", look + CODE);
        let hub = Hub::hosting(&mut project);
        hub.set(json!({"issues": {"1": github::issue()}}));
        let inputs = json!({"command": "repro", "issue": hub.issue(1), "draft-pr": "true"});
        let ran = step(&project, inputs.clone());
        assert_eq!((ran.code, ran.output("outcome")), (Some(0), "reproduced"), "{}", ran.summary);
        assert_eq!(ran.output("pull-request"), format!("{}/acme/shop/pull/100", hub.url));
        assert_eq!(hub.calls("pulls/create")[0]["body"]["title"], "Add a failing test for issue 1");
        assert_eq!(project.git(&["status", "--porcelain"]), "");

        project.git(&["config", &format!("http.{}/.extraheader", hub.url), "AUTHORIZATION: basic abc"]);
        let ran = step(&project, inputs);
        assert!(ran.code == Some(2) && ran.commands[0].contains("persist-credentials: false"), "{:#?}", ran.commands);
    }
}
