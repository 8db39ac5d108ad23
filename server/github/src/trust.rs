//! Which of an issue's text may become code that leaves the sandbox.
//!
//! Whoever asks for a run vouches for what the author and the maintainers had written by then, and for nothing else.

use serde_json::Value;

use crate::client::{GitHub, Purpose};
use crate::error::GitHubError;
use crate::site::{Issue, Repository};

const MAINTAINERS: [&str; 3] = ["OWNER", "MEMBER", "COLLABORATOR"];
/// Every deleted account has this name.
const DELETED_USER: &str = "ghost";

/// When a run was asked for. Times are as the API writes them, so they sort as text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Asked {
    Now,
    /// By an event on the issue itself, which has kept the issue's text.
    WithText {
        time: String,
        title: String,
        body: String,
    },
    At(String),
}

impl Asked {
    pub(crate) fn is_before(&self, change: &Value) -> bool {
        match self {
            Asked::Now => false,
            Asked::WithText { time, .. } | Asked::At(time) => {
                change.as_str().is_none_or(|change| change > time.as_str())
            }
        }
    }
}

impl GitHub {
    /// `None` unless the payload of this workflow event is about `issue`.
    pub fn asked_by_event(&self, issue: &Issue, event: &Value) -> Option<Asked> {
        let then = &event["issue"];
        let about = self.site.issue(then["html_url"].as_str()?).ok()?;
        let is_same_repository = about.repository.to_string().eq_ignore_ascii_case(&issue.repository.to_string());
        if !is_same_repository || about.number != issue.number {
            return None;
        }
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let time = text(&then["updated_at"]).max(text(&event["comment"]["updated_at"]));
        Some(Asked::WithText { time, title: text(&then["title"]), body: text(&then["body"]) })
    }

    /// When a workflow run was created. `repository` is `OWNER/NAME`.
    pub fn asked_by_run(&self, repository: &str, run: &str) -> Result<Asked, GitHubError> {
        let repository = repository.split_once('/').and_then(|(owner, name)| Repository::new(owner, name));
        let (Some(repository), Ok(run)) = (repository, run.parse::<u64>()) else {
            let why = "GITHUB_REPOSITORY and GITHUB_RUN_ID name no workflow run; unset them outside GitHub Actions";
            return Err(GitHubError::BadInput(why.to_owned()));
        };
        let purpose =
            Purpose { subject: format!("the workflow run {run} of {repository}"), permission: "actions: read" };
        let found = self.get(self.site.endpoint(&repository, &format!("actions/runs/{run}")), &purpose)?;
        Ok(Asked::At(found["created_at"].as_str().unwrap_or_default().to_owned()))
    }
}

pub(crate) fn is_by_author_or_maintainer(comment: &Value, issue: &Value) -> bool {
    let writer = &comment["user"];
    let author = &issue["user"];
    let has_account = writer["login"].as_str().is_some_and(|login| login != DELETED_USER);
    let is_author = has_account && writer["login"] == author["login"] && writer["id"] == author["id"];
    is_author || MAINTAINERS.iter().any(|role| comment["author_association"] == *role)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_author_and_the_maintainers_count() {
        let user = |login: &str, id: u32| json!({"login": login, "id": id});
        for (author, writer, association, want) in [
            (user("reporter", 1), user("reporter", 1), "NONE", true),
            (user("reporter", 1), user("other", 2), "OWNER", true),
            (user("reporter", 1), user("other", 2), "MEMBER", true),
            (user("reporter", 1), user("other", 2), "COLLABORATOR", true),
            (user("reporter", 1), user("other", 2), "CONTRIBUTOR", false),
            (user("reporter", 1), user("other", 2), "FIRST_TIMER", false),
            (user("reporter", 1), user("reporter", 2), "NONE", false),
            (user("ghost", 3), user("ghost", 3), "NONE", false),
            (Value::Null, Value::Null, "NONE", false),
        ] {
            let comment = json!({"user": writer, "author_association": association});
            assert_eq!(is_by_author_or_maintainer(&comment, &json!({"user": author})), want, "{comment}");
        }
    }
}
