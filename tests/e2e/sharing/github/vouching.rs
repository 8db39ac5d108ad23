//! A test that is pushed or applied comes only from the author's and the maintainers' text, as it stood when asked for.

use serde_json::{Value, json};

use super::{Hub, WRITE, beside, shop};
use crate::support::{Project, Ran};

const BEFORE: &str = "2026-03-01T10:00:00Z";
const ASKED: &str = "2026-03-01T11:00:00Z";
const AFTER: &str = "2026-03-01T11:00:30Z";

/// Says that `total(price, 2)` is wrong. Each writer has a price of their own, which shows whose text a test is from.
fn says(price: u32) -> String {
    format!("`total({price}, 2)` returns `{}`, and should return `{}`.", price - 2, price + 2)
}

fn comment(login: &str, association: &str, updated_at: &str, price: u32) -> Value {
    let user = json!({"login": login, "type": "User"});
    json!({"user": user, "author_association": association, "created_at": BEFORE, "updated_at": updated_at, "body": says(price)})
}

fn issue(body: &str, updated_at: &str, comments: &[Value]) -> Value {
    let user = json!({"login": "reporter"});
    json!({"title": "Tax is taken off", "body": body, "user": user, "updated_at": updated_at, "comments": comments})
}

fn prices(ran: &Ran) -> Vec<u32> {
    let patch = ran.json["patch"].as_str().unwrap_or_default();
    (10..=90).step_by(10).filter(|price| patch.contains(&format!("total({price}, 2)"))).collect()
}

fn reproduce(project: &Project, hub: &Hub, flags: &[&str]) -> Ran {
    project.run(&[&["repro", "--report", &hub.issue(1)], flags].concat())
}

#[test]
fn a_strangers_comment_is_read_but_never_pushed_or_applied() {
    let mut project = shop();
    let hub = Hub::hosting(&mut project);
    let issue = issue("It is wrong.", BEFORE, &[comment("passer-by", "NONE", BEFORE, 10)]);
    hub.set(json!({"issues": {"1": issue}}));
    assert_eq!(prices(&reproduce(&project, &hub, &["--allow-network", "--analyze-only"]).is("analyzed")), [10]);
    for flags in [&WRITE[..], &["--allow-network", "--apply"]] {
        let ran = reproduce(&project, &hub, flags).is("needs_info");
        assert!(ran.json["warnings"].to_string().contains("1 comment left out"), "{:#}", ran.json);
    }
    assert!(hub.calls("push").is_empty());
}

#[test]
fn what_is_written_or_edited_after_the_label_is_not_pushed() {
    let mut project = shop();
    let hub = Hub::hosting(&mut project);
    let comments = [
        comment("passer-by", "CONTRIBUTOR", BEFORE, 20),
        comment("reporter", "NONE", AFTER, 30),
        comment("keeper", "MEMBER", AFTER, 40),
        comment("reporter", "NONE", BEFORE, 50),
        comment("keeper", "MEMBER", ASKED, 60),
    ];
    hub.set(json!({"issues": {"1": issue(&says(70), AFTER, &comments)}}));
    let mut then = issue(&says(10), ASKED, &[]);
    then["html_url"] = hub.issue(1).into();
    let event = beside(&project, "event.json");
    std::fs::write(&event, json!({"action": "labeled", "issue": then}).to_string()).unwrap();

    let project = project.with("GITHUB_EVENT_PATH", event);
    let ran = reproduce(&project, &hub, &WRITE).is("reproduced");
    assert_eq!(prices(&ran), [10, 50, 60]);
    let body = hub.calls("pulls/create")[0]["body"]["body"].to_string();
    super::has_all(&body, &["its earlier text is used", "1 comment left out", "2 comments left out"]);
}

#[test]
fn a_workflow_of_another_event_takes_only_an_issue_that_has_not_changed_since() {
    let mut project = shop().with("GITHUB_REPOSITORY", "acme/shop").with("GITHUB_RUN_ID", "5");
    let hub = Hub::hosting(&mut project);
    let with_issue_of = |updated_at: &str| {
        let issue = issue("It is wrong.", updated_at, &[comment("reporter", "NONE", AFTER, 10)]);
        hub.set(json!({"issues": {"1": issue}, "run": {"created_at": ASKED}}));
        reproduce(&project, &hub, &WRITE)
    };
    with_issue_of(AFTER).is("setup_failure").says("has changed since the run was asked for");
    with_issue_of(BEFORE).is("needs_info");
    assert!(hub.calls("push").is_empty());
}
