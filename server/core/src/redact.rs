//! Masks secrets in text that came out of a test run, or that goes to a model.
//!
//! Invariant: the number of lines is kept, so a line of masked code is still that line of its file.

use std::sync::LazyLock;

use regex::{Captures, Regex};

pub const MASK: &str = "[redacted]";

/// In each pattern the group `keep` is what precedes the secret.
static SECRETS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    [
        r"(?-u)\b(?:sk-|gsk_|gh[pousr]_|github_pat_|xox[abprs]-|AIza|glpat-|[rs]k_live_|pypi-AgE)[\w-]{16,}",
        r"(?-u)\b(?:hf_|npm_|xai-)[A-Za-z0-9]{30,}",
        r"(?-u)\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
        r"(?-u)\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}",
        r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\z)",
        r"(?P<keep>://[^ /:@\r\n]+:)[^ /@\r\n]+(?P<rest>@)",
        r"(?P<keep>[Bb]earer |[Aa]uthorization.{1,4}Basic )[A-Za-z0-9._~+/=-]{16,}",
        r#"(?P<keep>(?i-u:password|passwd|secret|api_?key|secret_?key|private_?key|(?:access|auth|api)_?token)['"]? ?[=:] ?b?['"])[^'"\r\n]+"#,
        r#"(?P<keep>_(?:TOKEN|SECRET_ACCESS_KEY)['"]? ?[=:] ?['"])[A-Za-z0-9_./+=-]{16,}"#,
        r"(?m)(?P<keep>^(?:export )?[A-Z_]*(?:PASSWORD|SECRET|_KEY|_TOKEN)=)[A-Za-z0-9_/+=-]{8,}(?P<rest>\r?$)",
    ]
    .iter()
    .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    .collect()
});

pub fn redact(text: &str) -> String {
    static LINE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[^\r\n]+").expect("the pattern is valid"));
    let replacement = |found: &Captures| {
        let [keep, rest] = ["keep", "rest"].map(|name| found.name(name).map_or("", |part| part.as_str()));
        format!("{keep}{}{rest}", LINE.replace_all(&found[0][keep.len()..found[0].len() - rest.len()], MASK))
    };
    SECRETS.iter().fold(text.to_owned(), |text, secret| secret.replace_all(&text, replacement).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_masked_and_other_text_is_kept() {
        for (text, want) in [
            ("key sk-abcdefghijklmnop1234 refused", "key [redacted] refused"),
            ("postgres://app:hunter2@db/x", "postgres://app:[redacted]@db/x"),
            ("db_password = 'hunter2', n = 3", "db_password = '[redacted]', n = 3"),
            ("{\"apiKey\": \"abc\"}", "{\"apiKey\": \"[redacted]\"}"),
            ("token = '+', task-abcdefghijklmnopqr", "token = '+', task-abcdefghijklmnopqr"),
            (
                "a\n-----BEGIN PRIVATE KEY-----\r\nMII\n-----END PRIVATE KEY-----'",
                "a\n[redacted]\r\n[redacted]\n[redacted]'",
            ),
            ("A=1\nexport DB_PASSWORD=hunter2hunter2\r\n", "A=1\nexport DB_PASSWORD=[redacted]\r\n"),
            ("BOT_TOKEN = 'abcdefgh12345678'; END_TOKEN = '}'", "BOT_TOKEN = '[redacted]'; END_TOKEN = '}'"),
            ("Authorization: Basic YWxhZGRpbjpvcGVuc2VzYW1l", "Authorization: Basic [redacted]"),
            ("API_KEY=os.environ['API_KEY']", "API_KEY=os.environ['API_KEY']"),
            ("http://host:80/a@b", "http://host:80/a@b"),
        ] {
            assert_eq!(redact(text), want);
        }
    }
}
