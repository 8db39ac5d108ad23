//! Finds or opens the one draft pull request for a problem.

use redgreen_core::PullRequest;
use serde_json::{Value, json};

use crate::client::{GitHub, Purpose};
use crate::error::GitHubError;
use crate::site::Repository;

/// A draft pull request that is yet to be opened.
pub struct Draft {
    pub repository: Repository,
    pub base: String,
    /// How the name of every branch for this problem starts, whichever commit it was made on.
    pub topic: String,
    pub branch: String,
    pub title: String,
    pub body: String,
}

impl Draft {
    fn purpose(&self) -> Purpose {
        Purpose { subject: format!("the pull requests of {}", self.repository), permission: "pull-requests: write" }
    }
}

impl GitHub {
    /// An open pull request for the same problem, or the one for the same branch, even if someone has closed it.
    pub fn find(&self, draft: &Draft) -> Result<Option<PullRequest>, GitHubError> {
        let owner = &draft.repository.owner;
        let head = format!("{owner}:{}", draft.branch);
        // The label has the owner in it, so a fork's branch of the same name does not count.
        let topic = format!("{owner}:{}", draft.topic).to_lowercase();
        let is_ours =
            |pull: &&Value| pull["head"]["label"].as_str().is_some_and(|it| it.to_lowercase().starts_with(&topic));
        for query in [[("state", "all"), ("head", head.as_str())], [("state", "open"), ("base", draft.base.as_str())]] {
            let mut url = self.site.endpoint(&draft.repository, "pulls");
            url.query_pairs_mut().extend_pairs(query);
            let (pulls, _) = self.list(url, &draft.purpose())?;
            if let Some(found) = pulls.iter().find(is_ours) {
                return pull_request(found, false).map(Some);
            }
        }
        Ok(None)
    }

    /// The branch must have been pushed.
    pub fn open(&self, draft: &Draft) -> Result<PullRequest, GitHubError> {
        let Draft { repository, base, branch, title, body, .. } = draft;
        let request = json!({ "title": title, "head": branch, "base": base, "body": body, "draft": true });
        match self.post(self.site.endpoint(repository, "pulls"), &request, &draft.purpose()) {
            Ok(opened) => pull_request(&opened, true),
            // Another run may have been quicker, or only the answer was lost.
            Err(error) => self.find(draft).ok().flatten().ok_or(error),
        }
    }
}

fn pull_request(pull: &Value, created: bool) -> Result<PullRequest, GitHubError> {
    let url = pull["html_url"].as_str().and_then(|url| url.parse::<redgreen_http::Url>().ok());
    match (url, pull["number"].as_u64(), pull["head"]["ref"].as_str()) {
        (Some(url), Some(number), Some(branch)) => {
            Ok(PullRequest { url: url.into(), number, branch: branch.to_owned(), created })
        }
        _ => Err(GitHubError::Unanswered("the answer describes no pull request; check --github-api-url".to_owned())),
    }
}
