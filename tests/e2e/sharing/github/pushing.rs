//! The branch goes where `git push` would put it, and what cannot be pushed is refused before the search.

use super::{Hub, WRITE, propose, shop};
use crate::support::Project;

/// A hub that also has the fork `me/shop`.
fn with_fork(project: &mut Project) -> (Hub, String) {
    let hub = Hub::hosting(project);
    let fork = hub.bare().replace("/acme/", "/me/");
    project.git(&["clone", "-q", "--bare", ".", &fork]);
    (hub, fork)
}

/// Each line is a key and a value, in which HUB is the hub's address.
fn configure(project: &Project, hub: &Hub, scope: &str, settings: &str) {
    for line in settings.replace("HUB", &hub.url).lines() {
        let (key, value) = line.split_once(' ').unwrap();
        project.git(&["config", scope, "--add", key, value]);
    }
}

fn check_pushed_to_fork(local: &str, global: &str) {
    let mut project = shop();
    let (hub, fork) = with_fork(&mut project);
    let own = project.root.with_file_name("gitconfig");
    configure(&project, &hub, "--local", local);
    configure(&project, &hub, &format!("--file={}", own.display()), global);
    let project = project.with("GIT_CONFIG_GLOBAL", own);
    let ran = propose(&project, &WRITE).is("verified");
    assert!(ran.json["pull_request"]["url"].as_str().unwrap().contains("/me/shop/pull/"), "{local}{global}");
    let branches = |bare: &str| project.git(&["-C", bare, "for-each-ref", "refs/heads/redgreen"]).lines().count();
    assert_eq!([branches(&fork), branches(&hub.bare())], [1, 0], "{local}{global}");
}

#[test]
fn the_push_url_decides() {
    check_pushed_to_fork("remote.origin.pushurl HUB/me/shop.git", "");
}

#[test]
fn a_remote_that_cannot_be_pushed_to_is_refused_before_any_test_runs() {
    let mut project = shop();
    let hub = Hub::hosting(&mut project);
    let settings = project.read(".git/config");
    for (setting, outcome, words) in [
        ("remote.origin.pushurl DISABLED", "bad_input", "push URL"),
        ("url.DISABLED/.pushInsteadOf HUB/", "setup_failure", "cannot read DISABLED/"),
        ("remote.pushDefault nowhere", "bad_input", "needs a remote"),
    ] {
        project.write(".git/config", &settings);
        configure(&project, &hub, "--local", setting);
        assert_eq!(propose(&project, &WRITE).is(outcome).says(words).counts(), [0, 0, 0]);
    }
    assert!(hub.log().is_empty());
}

#[test]
fn the_merge_commit_of_a_pull_request_is_refused_at_once_with_a_checkout_that_works() {
    let mut project = shop().with("GITHUB_REF", "refs/pull/7/merge");
    let hub = Hub::hosting(&mut project);
    project.git(&["checkout", "-qb", "feature"]);
    project.commit();
    project.git(&["checkout", "-q", "--detach", "main"]);
    project.git(&["merge", "-q", "--no-ff", "-m", "Merge", "feature"]);
    project.git(&["push", "-q", &hub.bare(), "feature", "HEAD:refs/pull/7/merge"]);
    let ran = project.run(&[&["fix"], &WRITE[..]].concat()).is("bad_input").says("ref: ${{ github.head_ref }}");
    assert_eq!(ran.counts(), [0, 0, 0]);

    project.git(&["checkout", "-q", "feature"]);
    propose(&project, &WRITE).is("verified");
    assert_eq!(hub.calls("pulls/create")[0]["body"]["base"], "feature");
}

mod full {
    use super::*;

    #[test]
    fn every_setting_that_sends_a_push_to_a_fork_is_followed() {
        let fork = "remote.fork.url HUB/me/shop.git";
        for (local, global) in [
            (format!("{fork}\nbranch.main.remote origin\nremote.pushDefault fork"), ""),
            (format!("{fork}\nremote.pushDefault origin\nbranch.main.pushRemote fork"), ""),
            (fork.to_owned(), "remote.pushDefault fork"),
            ("branch.main.pushRemote HUB/me/shop.git".to_owned(), ""),
            ("url.HUB/me/.pushInsteadOf HUB/acme/".to_owned(), ""),
            ("remote.origin.pushurl mine:shop.git".to_owned(), "url.HUB/me/.insteadOf mine:"),
            // Git leaves a push URL as it is, and rewrites no address twice.
            ("remote.origin.pushurl HUB/me/shop.git".to_owned(), "url.HUB/acme/.pushInsteadOf HUB/me/"),
            (String::new(), "url.HUB/me/.insteadOf HUB/acme/\nurl.HUB/acme/.insteadOf HUB/me/"),
        ] {
            check_pushed_to_fork(&local, global);
        }
    }
}
