//! Masks secrets in text that came out of a test run.

use std::sync::LazyLock;

use regex::Regex;

const MASK: &str = "[redacted]";

/// In each pattern the group `keep` is what precedes the secret.
static SECRETS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    [
        r"(?-u)\b(?:sk-|gsk_|gh[pousr]_|github_pat_|xox[abprs]-|AIza|glpat-)[\w-]{16,}",
        r"(?-u)\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
        r"(?-u)\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}",
        r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\z)",
        r"(?P<keep>://[^ /:@\n]+:)[^ /@\n]+(?P<rest>@)",
        r"(?P<keep>[Bb]earer )[A-Za-z0-9._~+/=-]{16,}",
        r#"(?P<keep>(?i-u:password|passwd|secret|api_?key|secret_?key|private_?key|(?:access|auth|api)_?token)['"]? ?[=:] ?b?['"])[^'"\n]+"#,
    ]
    .iter()
    .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    .collect()
});

pub fn redact(text: &str) -> String {
    let replacement = format!("${{keep}}{MASK}${{rest}}");
    SECRETS.iter().fold(text.to_owned(), |text, secret| secret.replace_all(&text, &replacement).into_owned())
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
            ("http://host:80/a@b", "http://host:80/a@b"),
        ] {
            assert_eq!(redact(text), want);
        }
    }
}
