//! What leaves the user's screen holds none of their secrets, and what stays on it can be read.

use std::fs;

use serde_json::json;

use super::*;
use crate::support::web::{Act, Server};

/// None has a well-known shape. The runner shortens the long one.
const VALUES: [&str; 4] =
    ["Wn4-cache-w0rd", "Hq7Lm2Xc9Vb4Zk1Rt6Py3Gd8Js5Fw0NaUe7Oi2", "from-the-json-71", "passed-on-4416"];
const CONF: &str = "import json, os\n\ndef load():\n    lines = open('.env', encoding='utf-8-sig').read().splitlines()\n    \
    pairs = dict(line.removeprefix('export ').split('=', 1) for line in lines)\n    \
    return pairs['CACHE'], pairs['HOOK'].strip('\"'), json.load(open('local.json'))['password'], os.environ['PASSED']\n\n\
    def size(a, b, c, d):\n    return len(a.split(':')[2][:-8] + b + c + d)\n";
const TESTS: &str = "import conf, pytest\n\ndef test_size():\n    print(conf.load())\n    assert conf.size(*conf.load()) == 98765\n\n\
    @pytest.mark.parametrize('value', conf.load())\ndef test_each(value):\n    assert value == 'x'\n";

#[track_caller]
fn holds_no_part(place: &str, text: &[u8]) {
    let text = String::from_utf8_lossy(text);
    for part in VALUES.iter().flat_map(|value| (0..=value.len() - 8).map(|start| &value[start..start + 8])) {
        assert!(!text.contains(part), "`{part}` is in {place}: {text:.3000}");
    }
}

#[test]
fn private_values_reach_no_file_database_prompt_or_log() {
    let env = format!("\u{feff}CACHE=redis://:{}@cache/0\r\nexport HOOK=\"{}\"\r\n", VALUES[0], VALUES[1]);
    let local = json!({"password": VALUES[2]}).to_string();
    let files = [
        (".gitignore", ".env\nlocal.json\n"),
        (".env", &env),
        ("local.json", &local),
        ("conf.py", CONF),
        ("test_conf.py", TESTS),
    ];
    let project = Project::new(&files).with("PASSED", VALUES[3]);
    let allow = format!("[allow.{:?}]\nvariables = [\"PASSED\"]\n", project.root.display().to_string());
    let project = project.configured(&allow);
    project.commit();
    let reply = json!({"choices": [{"message": {"content": "No idea."}, "finish_reason": "stop"}]});
    let model = Server::playing(vec![Act::json(200, &reply)]);
    let (out, summary) = (beside(&project, "out"), beside(&project, "summary.md"));

    let flags = ["fix", "--budget", "1", "--out", &out, "--provider", "local", "--base-url", &model.url()];
    let result = project.run(&flags).is("no_fix").json.to_string();
    assert!(result.contains("[redacted]") && result.contains("98765"), "{result}");
    holds_no_part("the result", result.as_bytes());
    let prompts: String = model.seen().iter().map(|request| request.body.clone()).collect();
    assert!(prompts.contains("def size"), "{prompts}");
    holds_no_part("a prompt", prompts.as_bytes());
    let log =
        project.redgreen().args(["test", "--github-actions"]).env("GITHUB_STEP_SUMMARY", &summary).output().unwrap();
    holds_no_part("the job's log", &[log.stdout, log.stderr].concat());
    let database = Path::new(&project.env["XDG_STATE_HOME"]).join("redgreen/redgreen.sqlite");
    for file in entries(&out).into_iter().chain([database, summary.into()]) {
        holds_no_part(&file.display().to_string(), &fs::read(&file).unwrap());
    }
}

#[test]
fn literals_of_the_project_can_be_read_by_whoever_has_its_files() {
    let code =
        "exports.address = (word) => {\n  const fallback = 'amqp://guest:left-in@queue';\n  return word + 1;\n};\n";
    let test = "const { address } = require('./cart.js');\nconst { test } = require('node:test');\nconst assert = require('node:assert');\n\
        test('counts', () => {\n  assert.equal(address(5), 4);\n  assert.equal(address(9), 8);\n});\n\
        test('quotes', () => assert.equal(['amqp://ann:', 'a+b', '@queue'].join(''), 'amqp://ann:a%2Bb@queue'));\n";
    let project = shop();
    project.write("cart.js", code);
    project.write("cart.test.js", test);
    project.commit();
    let out = beside(&project, "out");
    let result = project.run(&["fix", "--test", "cart.test.js::counts", "--out", &out]).is("verified").json;
    has_all(&result["failures"].to_string(), &["ann:a+b@queue", "ann:a%2Bb@queue"]);

    for file in ["report.md", "report.html"] {
        let text = read(format!("{out}/{file}"));
        assert!(!text.contains("left-in") && !text.contains("a%2Bb"), "{text}");
    }
    let opened = beside(&project, "opened.html");
    let browser = format!("sh -c 'cp \"$0\" {opened}.new && mv {opened}.new {opened}'");
    succeeds(project.redgreen().args(["show", "last"]).env("BROWSER", browser));
    has_all(&eventually(|| fs::read_to_string(&opened).ok()), &["\"patch\":\"diff --git", "guest:left-in@"]);
}

#[test]
fn a_private_value_is_never_written_into_the_code() {
    let project = Project::new(&[
        (".gitignore", ".env\n"),
        (".env", &format!("WORD={}\n", VALUES[0])),
        ("conf.py", "def word():\n    return 'unset'\n"),
        ("test_conf.py", "import conf\ndef test_word():\n    assert conf.word() == open('.env').read().strip()[5:]\n"),
    ]);
    let ran = project.run(&["fix", "--budget", "3", "--apply"]);
    holds_no_part("conf.py", project.read("conf.py").as_bytes());
    holds_no_part("the result", ran.json.to_string().as_bytes());
}
