//! An issue and its comments as one bug report.

use redgreen_core::words::count;
use serde_json::Value;

use crate::client::{GitHub, Purpose};
use crate::error::GitHubError;
use crate::site::Issue;
use crate::trust::{Asked, is_by_author_or_maintainer};

pub struct IssueText {
    /// Markdown: the title, the body, and the comments that people wrote, oldest first.
    pub text: String,
    /// They say what was left out.
    pub warnings: Vec<String>,
}

impl GitHub {
    /// Comments that would take the text past `max_bytes` are left out. With `vouched`, the text is only that of the
    /// author and the maintainers, as it stood then.
    pub fn read(&self, issue: &Issue, vouched: Option<&Asked>, max_bytes: usize) -> Result<IssueText, GitHubError> {
        let Issue { repository, number, .. } = issue;
        let purpose = Purpose { subject: format!("the issue {repository}#{number}"), permission: "issues: read" };
        let found = self.get(self.site.endpoint(repository, &format!("issues/{number}")), &purpose)?;
        if found.get("pull_request").is_some() {
            return Err(GitHubError::BadInput(format!(
                "{repository}#{number} is a pull request, not an issue; check it out, and use `redgreen verify --since`"
            )));
        }
        let mut warnings = Vec::new();
        let mut title = found["title"].as_str().unwrap_or_default();
        let mut body = found["body"].as_str().unwrap_or_default();
        match vouched {
            Some(Asked::WithText { title: old_title, body: old_body, .. }) => {
                if title != old_title || body != old_body {
                    warnings
                        .push("The issue was edited after the run was asked for; its earlier text is used.".to_owned());
                }
                title = old_title;
                body = old_body;
            }
            // The API has no earlier text, and does not tell an edit from any other change.
            Some(asked) if asked.is_before(&found["updated_at"]) => {
                return Err(GitHubError::Refused(format!(
                    "{repository}#{number} has changed since the run was asked for; read it again, and start a new run"
                )));
            }
            _ => {}
        }
        let mut text = format!("# {title}\n\n{}", with_fence_closed(body));

        let (comments, mut too_long) = self.comments(issue, &found, &purpose)?;
        let mut by_others = 0;
        let mut too_late = 0;
        for comment in comments.iter().filter(|comment| comment["user"]["type"] != "Bot") {
            // The heading keeps a comment out of the body's last section, such as "Expected".
            let part = format!("\n# Comment\n\n{}", with_fence_closed(comment["body"].as_str().unwrap_or_default()));
            if vouched.is_some() && !is_by_author_or_maintainer(comment, &found) {
                by_others += 1;
            } else if vouched.is_some_and(|asked| asked.is_before(&comment["updated_at"])) {
                too_late += 1;
            } else if text.len() + part.len() > max_bytes {
                too_long += 1;
            } else {
                text += &part;
            }
        }
        for (left_out, why) in [
            (by_others, "Only the issue's author and the maintainers are read, who can repeat what others wrote"),
            (too_late, "What was written or edited after the run was asked for is not read"),
            (too_long, "The issue is too long to read whole"),
        ] {
            if left_out > 0 {
                warnings.push(format!("{why}: {} left out.", count(left_out, "comment")));
            }
        }
        Ok(IssueText { text, warnings })
    }

    /// The comments of the issue that the API has described as `found`, and the number of those that were not fetched.
    fn comments(&self, issue: &Issue, found: &Value, purpose: &Purpose) -> Result<(Vec<Value>, usize), GitHubError> {
        let total = found["comments"].as_u64().unwrap_or(0) as usize;
        if total == 0 {
            return Ok((Vec::new(), 0));
        }
        // An issue that was transferred has its comments at its new place.
        let moved = found["comments_url"].as_str().and_then(|url| url.parse().ok()).filter(|url| self.site.holds(url));
        let url = moved
            .unwrap_or_else(|| self.site.endpoint(&issue.repository, &format!("issues/{}/comments", issue.number)));
        let (comments, are_all) = self.list(url, purpose)?;
        let missing = if are_all { 0 } else { total.saturating_sub(comments.len()) };
        Ok((comments, missing))
    }
}

/// GitHub ends an open code fence with its comment. Joined to the next one, it would swallow that.
fn with_fence_closed(markdown: &str) -> String {
    let mut open: Option<&str> = None;
    for line in markdown.lines().map(str::trim) {
        let mark = ['`', '~'].map(|c| &line[..line.len() - line.trim_start_matches(c).len()]);
        let Some(mark) = mark.into_iter().find(|mark| mark.len() >= 3) else { continue };
        open = match open {
            Some(fence) if mark == line && mark.starts_with(fence) => None,
            None if !line[mark.len()..].contains('`') => Some(mark),
            same => same,
        };
    }
    format!("{}\n{}", markdown.trim_end(), open.map(|fence| format!("{fence}\n")).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_open_fence_is_closed() {
        for (text, added) in [
            ("```py\r\na\r\n```", ""),
            ("```py\na", "```\n"),
            ("````\n```\na", "````\n"),
            ("~~~\n```", "~~~\n"),
            ("```a``` b", ""),
        ] {
            assert_eq!(with_fence_closed(text), format!("{text}\n{added}"));
        }
    }
}
