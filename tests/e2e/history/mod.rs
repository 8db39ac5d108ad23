//! The investigators: the change that broke a test, repairs that keep its intent, memory, risk and broken builds.

mod builds;
mod dismissals;
mod full;
mod large;
mod memory;
mod repairs;
mod reverts;

use redgreen_engine::Job;
use serde_json::Value;

use crate::support::{Project, Ran, binary};

/// No operator of the search leads from one to the other.
const GOOD: &str = "    return sum(ord(letter) * 31 for letter in text) % 97\n";
const BAD: &str = "    return 7\n";
const TESTS: &str = "from codes import code\n\n\ndef test_code():\n    assert [code('abc'), code('b')] == [93, 31]\n";

fn module(body: &str, steps: usize) -> String {
    let helpers = (0..steps).map(|step| format!("def step{step}():\n    return {step}\n\n\n"));
    format!("{}def code(text):\n{body}", helpers.collect::<String>())
}

fn green() -> Project {
    let project = Project::new(&[("codes.py", &module(GOOD, 0)), ("test_codes.py", TESTS)]);
    project.commit();
    project
}

/// For what the command line has no way to ask.
fn job(project: &Project) -> Job {
    let mut host = project.host();
    // The sandbox's helper is the binary.
    host.env.insert("PATH".to_owned(), format!("{}:{}", binary().parent().unwrap().display(), project.env["PATH"]));
    Job { host, ..Job::new(&project.root) }
}

/// Returns the commit's id.
fn commit(project: &Project, file: &str, text: &str) -> String {
    project.write(file, text);
    project.commit();
    project.git(&["rev-parse", "HEAD"]).trim().to_owned()
}

/// The patch is the revert of the one bad statement.
#[track_caller]
fn reverted(project: &Project) -> Value {
    let ran = project.run(&["fix"]).is("verified");
    assert_eq!(ran.added(), [GOOD.trim()]);
    let removed = ran.json["patch"].as_str().unwrap().lines().filter(|line| line.starts_with("- "));
    assert_eq!(removed.collect::<Vec<_>>(), ["-    return 7"]);
    assert!(ran.json["title"].as_str().unwrap().starts_with("Revert the change to `code`"), "{:#}", ran.json);
    assert_eq!(ran.json["kind"], "revert");
    ran.json
}

#[track_caller]
fn hypothesis<'a>(ran: &'a Ran, investigator: &str) -> &'a Value {
    let all = ran.json["hypotheses"].as_array().unwrap();
    all.iter().find(|it| it["investigator"] == investigator).unwrap_or_else(|| panic!("no {investigator} in {all:#?}"))
}

#[test]
fn a_new_key_is_not_renamed_and_the_test_may_expect_it() {
    let code = "def user(row):\n    return {'id': row[0], 'name': row[1]}\n";
    let test = "from m import user\n\n\ndef test_user():\n    assert user((1, 'Ann')) == {'id': 1, 'name': 'Ann'}\n";
    let project = Project::new(&[("m.py", code), ("test_m.py", test)]);
    project.commit();
    project.write("m.py", code.replace("row[1]}", "row[1], 'active': True}"));
    let ran = project.run(&["fix"]).is("verified");
    assert_eq!(ran.json["kind"], "revert");
    assert_eq!(ran.json["expectation"]["new"], "{'id': 1, 'name': 'Ann', 'active': True}");
}

#[test]
fn when_the_budget_ends_in_mid_bisection_a_range_is_named() {
    // The first commit is the first that needs a run, and that run outlasts the budget.
    let project = Project::new(&[("codes.py", &module(&format!("    __import__('time').sleep(0.6)\n{GOOD}"), 0))]);
    project.write("test_codes.py", TESTS);
    project.commit();
    let mut commits = vec![commit(&project, "codes.py", &module(BAD, 0))];
    commits.extend((0..6).map(|note| commit(&project, "notes.md", &note.to_string())));
    let change = &project.run(&["explain", "--budget", "1"]).is("explained").json["breaking_change"];
    let range = format!("in one of the 4 commits from {} to {}", &commits[0][..7], &commits[3][..7]);
    assert!(change["commit"].is_null() && change["summary"].as_str().unwrap().contains(&range), "{change:#}");
}

#[test]
fn a_merge_is_followed_into_its_branch_and_a_shallow_clone_says_where_it_ends() {
    let mut project = green();
    project.git(&["checkout", "-qb", "side"]);
    let culprit = commit(&project, "codes.py", &module(BAD, 0));
    commit(&project, "codes.py", &module(BAD, 1));
    project.git(&["checkout", "-q", "-"]);
    commit(&project, "README.md", "Codes.");
    project.git(&["merge", "-q", "--no-edit", "side"]);
    let ran = project.run(&["explain", "--budget", "30"]).is("explained");
    assert_eq!(ran.json["breaking_change"]["commit"]["id"], culprit);

    let clone = project.outer.path().canonicalize().unwrap().join("clone");
    project.git(&["clone", "-q", "--depth=1", &format!("file://{}", project.root.display()), clone.to_str().unwrap()]);
    project.root = clone;
    let ran = project.run(&["fix", "--budget", "0.5"]).is("no_fix");
    assert!(hypothesis(&ran, "history")["refuted_by"].as_str().unwrap().contains("git fetch --unshallow"));
    assert!(ran.json["breaking_change"].is_null());
}

#[test]
fn a_change_to_the_test_is_named_and_never_reverted() {
    let project = Project::new(&[("m.py", "N = 'a'\n"), ("test_m.py", "def test_m():\n    assert len('a') == 1\n")]);
    project.commit();
    project.write("test_m.py", "def test_m():\n    assert len('a') == 2\n");
    let ran = project.run(&["fix"]).is("no_fix");
    assert_eq!(ran.json["breaking_change"]["locations"][0]["file"], "test_m.py");
}

#[test]
fn without_a_green_state_the_latest_commit_still_raises_its_line() {
    let code = |step: &str| format!("def first(n):\n    return n * 2\n\n\ndef second(n):\n    return n {step}\n");
    let test = "from m import first, second\n\n\ndef test_m():\n    assert str(first(2) + second(2)) == 'never'\n";
    let project = Project::new(&[("m.py", &code("* 2")), ("test_m.py", test)]);
    project.commit();
    commit(&project, "m.py", &code("* 3"));
    let json = project.run(&["explain", "--budget", "1"]).is("explained").json;
    let best = &json["suspects"][0];
    assert!(best["function"] == "second" && best["evidence"].to_string().contains("last changed by"), "{json:#}");
    let confidences = json["hypotheses"].as_array().unwrap().iter().map(|it| it["confidence"].as_f64().unwrap());
    assert_eq!(
        confidences.clone().filter(|it| (0.1..0.95).contains(it)).count(),
        confidences.count().max(3),
        "{json:#}"
    );
}

mod slow {
    use super::*;
    #[test]
    fn without_git_the_last_green_run_is_the_way_back() {
        let project = Project::new(&[("codes.py", &module(GOOD, 0)), ("test_codes.py", TESTS)]);
        project.run(&["test"]).is("passing");
        project.write("codes.py", module(BAD, 1));
        project.run(&["test"]).is("failing");
        assert!(
            reverted(&project)["breaking_change"]["summary"].as_str().unwrap().contains("since the last green run")
        );
    }

    #[test]
    fn among_commits_that_cannot_be_run_a_range_is_named() {
        let project = green();
        let first = commit(&project, "codes.py", &(module(BAD, 0) + "def (\n"));
        let last = commit(&project, "codes.py", &module(BAD, 1));
        let change = &reverted(&project)["breaking_change"];
        let range = format!("in one of the 2 commits from {} to {}", &first[..7], &last[..7]);
        assert!(change["commit"].is_null() && change["summary"].as_str().unwrap().contains(&range), "{change:#}");
    }

    #[test]
    fn an_edit_is_narrowed_to_a_statement_in_a_worktree_with_crlf() {
        let mut project = green();
        let linked = project.outer.path().canonicalize().unwrap().join("linked é");
        project.git(&["worktree", "add", "-q", "--detach", linked.to_str().unwrap()]);
        project.root = linked;
        project
            .write("codes.py", module(&format!("    # Quick.\n    text = str(text)\n{BAD}"), 3).replace('\n', "\r\n"));
        let change = &reverted(&project)["breaking_change"];
        assert_eq!((&change["commit"], &change["locations"][0]["line"]), (&Value::Null, &16.into()));
    }

    /// `Project::run` also holds the whole of `.git` to be unchanged.
    #[test]
    fn the_commit_is_found_in_few_runs_past_commits_that_do_not_build() {
        let (project, mut culprit) = (green(), String::new());
        for step in 1..=40 {
            let slip = if [33, 9, 10].contains(&step) { "def (\n" } else { "" };
            let id = commit(&project, "codes.py", &(module(if step < 30 { GOOD } else { BAD }, step) + slip));
            culprit.extend((step == 30).then_some(id));
        }
        project.write("notes.txt", "stashed");
        project.git(&["stash", "-u"]);
        let json = reverted(&project);
        let change = &json["breaking_change"];
        assert_eq!((&change["commit"]["id"], &change["locations"][0]["line"]), (&culprit.into(), &162.into()));
        assert!(change["runs"].as_u64().unwrap() <= 16, "{change:#}");
        assert_eq!(json["expectation"]["title"], "Update 1 test, from [93, 31] to [7, 7]");
        assert_eq!(json["hypotheses"][0]["status"], "confirmed");
        assert!(json["suspects"][0]["evidence"].as_array().unwrap().iter().any(|it| it["kind"] == "history"));
    }
}
