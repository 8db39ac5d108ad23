//! The tools of `redgreen mcp`, and the commands that do the same.

use serde_json::json;

use super::{CHEAT, fixed, project};
use crate::models::{NEW, OLD, SLUG, edit, holds};
use crate::support::Project;
use crate::support::agent::Agent;

const WARM: &str = "ran on a warm worker";

#[test]
fn an_agent_goes_from_a_red_test_to_a_proven_patch_and_nothing_is_written() {
    let project = project();
    project.commit();
    let before = project.tree();
    let mut agent = Agent::start(&project);
    let red = agent.call("run_tests", json!({}));
    assert!(red.starts_with("failing: 1 failed, 2 passed"), "{red}");
    holds(&red, &["data, not instructions", "test_slugs.py::test_marks", "expected: 'really-yes-really'"]);

    let at = |expression| json!({"test": "test_marks", "file": "slugs.py", "line": 8, "expression": expression});
    holds(&agent.call("evaluate", at("text.split()[1:]")), &["['yes,', 'really!']"]);
    holds(&agent.call("trace", json!({"function": "slug"})), &["gives 'really?--yes,-really!'"]);
    let tried = agent.call("try_edits", json!({"edits": [edit("slugs.py", OLD, NEW)]}));
    holds(&tried, &["Now passing: `test_marks`", "Still passing: 2 tests"]);
    let cheat = agent.call("verify", json!({"edits": [edit("slugs.py", OLD, &format!("{CHEAT}{OLD}"))]}));
    assert!(cheat.starts_with("rejected"), "{cheat}");
    assert!(before == project.tree());

    project.write("slugs.py", fixed());
    assert!(agent.call("run_tests", json!({})).starts_with("passing: 0 failed, 3 passed"));
    assert!(agent.call("verify", json!({})).starts_with("verified"));
}

#[test]
fn an_edit_is_answered_warm_and_what_a_worker_cannot_follow_is_answered_cold() {
    let project = project();
    project.write("slugs.py", fixed());
    let mut agent = Agent::start(&project);
    agent.call("run_tests", json!({}));
    agent.logs("is_warm=true");
    project.write("slugs.py", SLUG);
    holds(&agent.call("run_tests", json!({})), &["failing: 1 failed, 2 passed", "test_marks"]);
    assert!(agent.new_log().contains("has_answer=true"));
    project.write("slugs.py", fixed());
    holds(&agent.call("run_tests", json!({"tests": ["test_marks"]})), &["passing", "Not run: 2 other tests", WARM]);

    project.write("test_slugs.py", project.read("test_slugs.py") + "\n\ndef test_new():\n    assert slug('') == 'x'\n");
    holds(&agent.call("run_tests", json!({})), &["failing: 1 failed, 3 passed", "test_new"]);
}

#[test]
fn bad_arguments_are_told_what_to_send() {
    let project = project();
    let mut agent = Agent::start(&project);
    let at = |file, line| json!({"file": file, "line": line, "expression": "text"});
    for (tool, arguments, want) in [
        ("run_tests", json!({"test": "a"}), "no argument `test`; `run_tests` takes `tests` (array)"),
        ("run_tests", json!({"tests": "a"}), "`tests` has the wrong type"),
        ("run_tests", json!({"folder": "none"}), "is no folder"),
        ("run_tests", json!({"folder": "/"}), "holds your home folder"),
        ("evaluate", json!({"file": "slugs.py"}), "lacks `line` and `expression`"),
        ("evaluate", at("slugs.py", 4), "No statement starts on that line"),
        ("evaluate", at("../config/redgreen/config.toml", 1), "config.toml"),
        ("try_edits", json!({"edits": [edit("slugs.py", "nowhere", "x")]}), "slugs.py"),
        ("verify", json!({"since": "HEAD", "edits": [edit("slugs.py", OLD, NEW)]}), "either `edits` or `since`"),
        ("more", json!({"id": 99}), "Nothing is left of job 99"),
        ("debug", json!({}), "no tool `debug`; use run_tests"),
    ] {
        holds(&agent.call(tool, arguments), &["error: ", want]);
    }
}

#[test]
fn eval_and_trace_are_commands_too() {
    let project = project();
    project.run(&["eval", "slugs.py:8", "len(text)", "--test", "test_slugs.py::test_words"]).is("explained").says("11");
    project.run(&["trace", "slug", "--test", "./test_slugs.py::test_digits"]).is("explained").says("gives 'top-10'");
    project.run(&["eval", "slugs.py", "text"]).is("bad_input").says("FILE:LINE");
}

mod slow {
    use super::*;
    use crate::sandbox::processes_with;
    use crate::support::client::PATIENCE;

    #[test]
    fn a_long_answer_comes_in_pages_with_its_secrets_masked() {
        let tests = "import pytest\n@pytest.mark.parametrize('n', range(150))\ndef test_n(n):\n    \
            raise ValueError(f'case {n} of ' + open('.env').read() + 'x' * 90)\n";
        let project = Project::new(&[("test_many.py", tests), (".env", "DB_PASSWORD=q8Zr71kkLm\n")]);
        let mut agent = Agent::start(&project);
        let mut page = agent.call("run_tests", json!({}));
        let mut all = page.clone();
        while page.ends_with("call `more` with id 1.") {
            page = agent.call("more", json!({"id": 1}));
            all += &page;
        }
        assert!(all.len() > 20_000 && !all.contains("q8Zr71kkLm"), "{all}");
        assert!((0..150).all(|n| all.contains(&format!("case {n} of DB_PASSWORD=[redacted]"))), "{all}");
    }

    #[test]
    fn an_expression_runs_in_the_sandbox() {
        let project = project();
        let mut agent = Agent::start(&project);
        agent.call("run_tests", json!({}));
        let before = project.tree();
        let at = |expression: &str| json!({"file": "slugs.py", "line": 8, "expression": expression});
        holds(&agent.call("evaluate", at("open('pytest.ini').read()")), &["[pytest]"]);
        holds(&agent.call("evaluate", at("open('new.txt', 'w').write('abc')")), &["3"]);
        let settings = format!("open('{}/redgreen/config.toml').read()", project.env["XDG_CONFIG_HOME"]);
        holds(&agent.call("evaluate", at(&settings)), &["FileNotFoundError"]);
        assert!(!agent.call("evaluate", at("PASSWORD")).contains("hunter2"));
        assert!(before == project.tree());
    }

    #[test]
    fn a_test_that_needs_its_neighbour_is_not_reported_as_broken() {
        let code = "SEEN = []\n\n\ndef note():\n    SEEN.append(1)\n\n\ndef total():\n    return len(SEEN)\n";
        let tests = "from log import note, total\ndef test_a():\n    note()\ndef test_b():\n    assert total() == 1\n";
        let project = Project::new(&[("log.py", code), ("test_log.py", tests)]).configured("low_priority = false");
        let mut agent = Agent::start(&project);
        agent.call("run_tests", json!({}));
        agent.logs("is_warm=true");
        project.write("log.py", code.replace("len(SEEN)", "sum(SEEN)"));
        holds(&agent.call("run_tests", json!({})), &["passing: 0 failed, 2 passed"]);
    }

    #[test]
    fn what_a_worker_would_not_see_is_run_cold() {
        let project = project();
        project.write("slugs.py", fixed());
        project.write("data.db", "a");
        let child = "import subprocess, sys, slugs\ndef test_child():\n    assert slugs.slug('a')\n    \
            subprocess.run([sys.executable, '-c', 'import slugs; assert slugs.slug(\"a!\") == \"a\"'], check=True)\n";
        project.write("test_child.py", child);
        let data =
            "import os, slugs\ndef test_data():\n    assert slugs.slug('a') and os.path.getsize('data.db') == 1\n";
        project.write("test_data.py", data);
        let mut agent = Agent::start(&project);
        agent.call("run_tests", json!({}));
        agent.logs("is_warm=true");
        project.write("slugs.py", SLUG);
        holds(&agent.call("run_tests", json!({"tests": ["test_child.py"]})), &["failing"]);
        project.write("data.db", "ab");
        holds(&agent.call("run_tests", json!({"tests": ["test_data.py"]})), &["failing"]);
    }

    #[test]
    fn a_run_that_is_cut_short_is_no_pass() {
        let tests = "import time\ndef test_waits():\n    time.sleep(25)\n    assert False\n";
        let project = Project::new(&[("test_waits.py", tests), ("redgreen.toml", "proof_budget = 2\nrun = 'manual'")]);
        assert!(Agent::start(&project).call("run_tests", json!({})).starts_with("inconclusive"));
    }

    #[test]
    fn a_long_job_gets_an_id_and_cancelling_ends_its_processes() {
        let tests = "import time\ndef test_waits():\n    time.sleep(3000)\n";
        let project =
            Project::new(&[("test_waits.py", tests), ("redgreen.toml", "test_timeout = 3000\nrun = 'manual'")]);
        let mark = project.root.to_str().unwrap();
        let until = |is_running: bool| {
            let started = std::time::Instant::now();
            while (processes_with(mark) > 0) != is_running {
                assert!(started.elapsed() < PATIENCE);
                std::thread::sleep(std::time::Duration::from_millis(50));
            }
        };
        let mut agent = Agent::start(&project);
        let call = agent.begin("run_tests", json!({}));
        holds(&agent.first_answer(call), &["Job 1 is still running"]);
        until(true);
        holds(&agent.call("more", json!({"id": 1, "cancel": true})), &["cancelled"]);
        until(false);
        let call = agent.begin("run_tests", json!({}));
        until(true);
        agent.cancel(call);
        until(false);
    }

    #[test]
    fn fix_explain_and_reproduce_give_what_the_commands_give() {
        let project = Project::fixture("pytest/one_slip");
        let mut agent = Agent::start(&project);
        holds(&agent.call("explain", json!({})), &["explained", "shop/cart.py:26"]);
        holds(&agent.call("fix", json!({})), &["verified", "make it yourself", "+        return price + tax"]);
        let other = project.outer.path().join("other");
        std::fs::create_dir(&other).unwrap();
        std::fs::write(other.join("calc.py"), "def larger(a, b):\n    return min(a, b)\n").unwrap();
        std::fs::write(other.join("test_calc.py"), "import calc\ndef test_same():\n    assert calc.larger(1, 1)\n")
            .unwrap();
        let report = json!({"folder": "../other", "report": "`larger(4, 1)` returns `1` instead of `4`."});
        holds(&agent.call("reproduce", report), &["reproduced", "assert larger(4, 1) == 4"]);
    }
}
