//! An issue and its comments as one bug report.

use redgreen_core::words::count;

use crate::client::Purpose;
use crate::{GitHub, GitHubError, Issue};

pub struct IssueText {
    /// Markdown: the title, the body, and the comments that people wrote, oldest first.
    pub text: String,
    /// Says what was left out.
    pub warning: Option<String>,
}

impl GitHub {
    /// Comments that would take the text past `max_bytes` are left out.
    pub fn read(&self, issue: &Issue, max_bytes: usize) -> Result<IssueText, GitHubError> {
        let Issue { repository, number, .. } = issue;
        let purpose = Purpose { subject: format!("the issue {repository}#{number}"), permission: "issues: read" };
        let found = self.get(self.site.endpoint(repository, &format!("issues/{number}")), &purpose)?;
        if found.get("pull_request").is_some() {
            return Err(GitHubError::BadInput(format!(
                "{repository}#{number} is a pull request, not an issue; check it out, and use `redgreen verify --since`"
            )));
        }
        let (title, body) = (found["title"].as_str().unwrap_or_default(), found["body"].as_str().unwrap_or_default());
        let mut text = format!("# {title}\n\n{}", closed(body));
        let total = found["comments"].as_u64().unwrap_or(0) as usize;
        if total == 0 {
            return Ok(IssueText { text, warning: None });
        }
        // An issue that was transferred has its comments at its new place.
        let moved = found["comments_url"].as_str().and_then(|url| url.parse().ok()).filter(|url| self.site.holds(url));
        let url = moved.unwrap_or_else(|| self.site.endpoint(repository, &format!("issues/{number}/comments")));
        let (comments, are_all) = self.list(url, &purpose)?;
        let mut left_out = if are_all { 0 } else { total.saturating_sub(comments.len()) };
        for comment in comments.iter().filter(|comment| comment["user"]["type"] != "Bot") {
            // The heading keeps a comment out of the body's last section, such as "Expected".
            let part = format!("\n# Comment\n\n{}", closed(comment["body"].as_str().unwrap_or_default()));
            if text.len() + part.len() <= max_bytes { text += &part } else { left_out += 1 }
        }
        let warning = (left_out > 0)
            .then(|| format!("The issue is too long to read whole: {} left out.", count(left_out, "comment")));
        Ok(IssueText { text, warning })
    }
}

/// GitHub ends an open code fence with its comment. Joined to the next one, it would swallow that.
fn closed(markdown: &str) -> String {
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
            assert_eq!(closed(text), format!("{text}\n{added}"));
        }
    }
}
