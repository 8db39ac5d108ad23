//! Issues and draft pull requests.

mod pushing;
mod vouching;

use serde_json::{Value, json};

use super::hub::{Hub, TOKEN};
use super::*;
use crate::support::Ran;

const WRITE: [&str; 3] = ["--allow-network", "--draft-pr", "--confirm-github-write"];

/// The expectation is in the last comment, on the second page, after a bot's wrong one.
pub fn issue() -> Value {
    let comments = [
        ("User", "Same here."),
        ("Bot", "`total(5, 2)` should return `99`."),
        ("User", "`total(5, 2)` should return `7`."),
    ];
    let comments =
        comments.map(|(kind, body)| json!({"body": body, "user": {"type": kind}, "author_association": "MEMBER"}));
    json!({"title": "Tax is taken off $(touch x) `touch y`", "body": "`total(5, 2)` returns `3`.", "comments": comments})
}

/// Proposes the known fix, which takes no search.
fn propose(project: &Project, args: &[&str]) -> Ran {
    let file = beside(project, "fix.patch");
    std::fs::write(&file, project.patch(&[("cart.js", Some(FIXED))]).to_diff()).unwrap();
    project.run(&[&["verify", "--patch", &file], args].concat())
}

#[test]
fn an_issue_is_read_with_its_comments_and_each_refusal_has_its_remedy() {
    let mut project = shop();
    let hub = Hub::hosting(&mut project);
    let moved = |to: String| json!({"movedTo": format!("{to}/api/v3/repos/acme/shop/issues/1")});
    // The same server by another name stands for another host.
    let elsewhere = hub.url.replace("127.0.0.1", "localhost");
    let issues = json!({"1": issue(), "2": moved(hub.url.clone()), "3": moved(elsewhere), "4": {"pull_request": {}}, "5": {"title": "Broken", "body": null}});
    let read = |project: &Project, number, faults: Value| {
        hub.set(json!({"issues": issues, "faults": faults}));
        project.run(&["repro", "--analyze-only", "--allow-network", "--report", &hub.issue(number)])
    };
    let fault =
        |status: u16, headers: Value| json!([{"operation": "issues/get", "status": status, "headers": headers}]);
    let passing = json!([
        {"operation": "issues/get", "status": 429, "headers": {"retry-after": "0"}, "once": true},
        {"operation": "issues/list-comments", "status": 502, "once": true},
    ]);
    for (number, faults) in [(1, passing), (2, json!([]))] {
        let ran = read(&project, number, faults).is("analyzed");
        assert!(ran.added().iter().any(|line| line.contains("total(5, 2), 7")), "{:#}", ran.json);
        assert_eq!(ran.json["origin"]["issue"], hub.issue(number));
        fit_the_schema(&project, &[], &[&ran.json]);
    }
    let spent = json!({"x-ratelimit-remaining": "0", "x-ratelimit-reset": "99999999999"});
    for (number, faults, outcome, words) in [
        (3, json!([]), "bad_input", "give its new address"),
        (4, json!([]), "bad_input", "is a pull request"),
        (5, json!([]), "needs_info", ""),
        (9, json!([]), "bad_input", "acme/shop#9, or hides it; check the address"),
        (1, fault(410, json!({})), "bad_input", "no longer has"),
        (1, fault(403, spent), "setup_failure", "rate limit is reached; try again in"),
        (1, fault(429, json!({"retry-after": "120"})), "setup_failure", "try again in 2 minutes"),
        (1, fault(403, json!({})), "setup_failure", "a token that has `issues: read`"),
    ] {
        read(&project, number, faults).is(outcome).says(words);
    }

    let calls = hub.log().len();
    project.run(&["repro", "--report", &hub.issue(1)]).is("bad_input").says("add --allow-network");
    project.write("redgreen.toml", format!("github_api_url = '{}'", hub.url));
    read(&project, 1, json!([])).is("bad_input").says("a project cannot set");
    assert_eq!(hub.log().len(), calls);
    project.write("redgreen.toml", "");
    project.env.insert("GITHUB_TOKEN".to_owned(), "expired".to_owned());
    read(&project, 1, json!([])).is("setup_failure").says("set GITHUB_TOKEN to a token that has not expired");
    project.env.remove("GITHUB_TOKEN");
    read(&project, 1, json!([])).is("analyzed");
}

#[test]
fn a_proven_patch_becomes_one_draft_however_often_it_is_proposed() {
    let mut project = shop();
    let hub = Hub::hosting(&mut project);
    let (main, out) = (hub.git(&project, &["rev-parse", "main"]), beside(&project, "out"));

    // The branch is pushed, and then GitHub says no.
    hub.set(json!({"faults": [{"operation": "pulls/create", "status": 403, "message": format!("Not {TOKEN}")}]}));
    let refused = propose(&project, &[&WRITE[..], &["--out", &out]].concat()).is("setup_failure");
    let refused = refused.says("`pull-requests: write`").says("turns `adds tax` green");
    assert!(
        read(format!("{out}/candidate.patch")).contains("price + tax") && !refused.json.to_string().contains(TOKEN)
    );

    // GitHub opens it, and its answer is lost.
    hub.set(json!({"faults": [{"operation": "pulls/create", "status": 502, "afterEffect": true}]}));
    let opened = propose(&project, &WRITE).is("verified").json;
    hub.set(json!({}));
    let again = project.run(&[&["fix"], &WRITE[..]].concat()).is("verified").json;
    assert_eq!((&again["pull_request"], &opened["pull_request"]["number"]), (&opened["pull_request"], &100.into()));
    assert_eq!((hub.calls("push").len(), hub.calls("pulls/create").len()), (1, 2));
    fit_the_schema(&project, &[], &[&again]);

    let (request, branch) = (&hub.calls("pulls/create")[1]["body"], again["pull_request"]["branch"].as_str().unwrap());
    assert_eq!([&request["draft"], &request["base"], &request["head"]], [&json!(true), &json!("main"), &json!(branch)]);
    has_all(request["body"].as_str().unwrap(), &["Change verified", "+  return price + tax;", "### Not checked"]);
    assert_eq!(hub.git(&project, &["show", &format!("{branch}:cart.js")]), FIXED);
    assert_eq!(hub.git(&project, &["diff", "--name-only", "main", branch]), "cart.js\n");
    assert_eq!(hub.git(&project, &["rev-parse", "main", &format!("{branch}^")]), main.repeat(2));
    assert_eq!(clones::leftovers(&project).iter().filter(|it| it.parent().unwrap().ends_with("clones")).count(), 0);
}

#[test]
fn nothing_is_written_without_both_flags_a_token_and_a_clean_tree() {
    let mut project = shop();
    let hub = Hub::hosting(&mut project);
    propose(&project, &WRITE[..2]).is("bad_input").says("--confirm-github-write");
    propose(&project, &WRITE[1..]).is("bad_input").says("add --allow-network");
    project.write("package.json", format!("{MANIFEST}\n"));
    propose(&project, &WRITE).is("bad_input").says("your changes to package.json");
    project.env.remove("GITHUB_TOKEN");
    propose(&project, &WRITE).is("bad_input").says("set GITHUB_TOKEN");
    assert_eq!(hub.log(), [] as [Value; 0]);
}

mod full {
    use super::*;

    #[test]
    fn no_branch_is_overwritten_and_no_commit_of_the_users_is_pushed() {
        let mut project = shop();
        let hub = Hub::hosting(&mut project);
        hub.set(json!({"faults": [{"operation": "pulls/create", "status": 422}]}));
        propose(&project, &WRITE).is("setup_failure").says("is pushed");
        let branch = hub.git(&project, &["for-each-ref", "--format=%(refname)", "refs/heads/redgreen"]);
        // Even a fast-forward would move someone's branch.
        hub.git(&project, &["update-ref", branch.trim(), "main"]);
        let refs = hub.git(&project, &["for-each-ref"]);
        hub.set(json!({}));
        assert_eq!(
            propose(&project, &WRITE).is("setup_failure").says("never overwrites").added(),
            ["return price + tax;"]
        );

        project.write("notes.txt", "private");
        project.commit();
        propose(&project, &WRITE).is("bad_input").says("push it first");
        project.env.insert("GITHUB_TOKEN".to_owned(), "expired".to_owned());
        propose(&project, &WRITE).is("setup_failure").says("check that GITHUB_TOKEN");
        assert_eq!((hub.git(&project, &["for-each-ref"]), hub.calls("pulls/create").len()), (refs, 1));
    }

    #[test]
    fn a_later_commit_or_a_closed_draft_opens_no_second_one() {
        let mut project = shop();
        let hub = Hub::hosting(&mut project);
        assert_eq!(propose(&project, &WRITE).is("verified").json["pull_request"]["created"], true);
        hub.set(json!({"closed": true}));
        assert_eq!(propose(&project, &WRITE).is("verified").json["pull_request"]["created"], false);
        hub.set(json!({}));
        project.commit();
        project.git(&["push", "-q", &hub.bare(), "main"]);
        assert_eq!(propose(&project, &WRITE).is("verified").json["pull_request"]["number"], 100);
        assert_eq!(hub.calls("pulls/create").len(), 1);
    }

    #[test]
    fn a_project_in_a_folder_keeps_its_place_its_modes_and_its_line_ends() {
        let mut project = shop();
        let test = project.read("cart.test.js");
        ["cart.js", "cart.test.js", "package.json"]
            .iter()
            .for_each(|file| std::fs::remove_file(project.root.join(file)).unwrap());
        project.write(".gitattributes", "*.js text eol=crlf\n");
        for (file, text) in [("cart.js", CODE), ("cart.test.js", &test), ("package.json", MANIFEST)] {
            project.write(&format!("my [é]/{file}"), text.replace('\n', "\r\n"));
        }
        succeeds(project.command("chmod").args(["+x", "my [é]/cart.js"]));
        let hub = Hub::hosting(&mut project);
        let ran = project.run(&[&["fix", "my [é]"], &WRITE[..]].concat()).is("verified");
        let branch = ran.json["pull_request"]["branch"].as_str().unwrap();
        assert_eq!(hub.git(&project, &["show", &format!("{branch}:my [é]/cart.js")]), FIXED);
        assert!(hub.git(&project, &["diff", "--raw", "main", branch]).starts_with(":100755 100755"));
    }

    #[test]
    fn an_issue_of_a_private_repository_is_fixed_from_its_two_urls() {
        let mut project =
            shop_with("assert.doesNotMatch(require('node:fs').readFileSync('.git/config', 'utf8'), /token|Basic/);");
        project.write(
            "cart.test.js",
            project.read("cart.test.js").replace("10), 110", "0), 100").replace("4), 7", "0), 3"),
        );
        let hub = Hub::hosting(&mut project);
        hub.set(json!({"issues": {"1": issue()}}));
        let (url, issue) = (format!("{}/acme/shop.git", hub.url), hub.issue(1));
        let ran = project.run(&[&["fix", &url, "--report", &issue], &WRITE[..]].concat()).is("verified");
        assert_eq!(ran.counts()[0], 1);
        let request = &hub.calls("pulls/create")[0]["body"];
        has_all(&request.to_string(), &["Fix issue 1: ", "### Reproduction", &format!("Reported in {issue}")]);
        let diff = hub.git(&project, &["diff", "main", request["head"].as_str().unwrap()]);
        has_all(&diff, &["+  return price + tax;", "total(5, 2), 7"]);
        fit_the_schema(&project, &["--closed"], &[&ran.json]);

        let with_login = url.replace("://", &format!("://x-access-token:{TOKEN}@"));
        project.env.remove("GITHUB_TOKEN");
        let ran = project.run(&["test", &with_login, "--allow-network"]).is("passing");
        assert!(!ran.json.to_string().contains(TOKEN) && clones::leftovers(&project).is_empty());
    }
}
