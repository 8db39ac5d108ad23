//! Finds secrets of well-known shapes, whole or as a runner has shortened them.

use std::ops::Range;

use lazy_regex::{Regex, regex};

fn key_block() -> &'static Regex {
    regex!(r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\z)")
}

/// In each pattern the group `secret` is what is masked. Without that group, all of the match is.
fn shapes() -> [&'static Regex; 15] {
    [
        regex!(
            r"(?-u:\b)(?:sk-|gsk_|gh[pousr]_|github_pat_|xox[abprs]-|AIza|glpat-|[rs]k_live_|pypi-AgE)(?:[A-Za-z0-9_-]+(?:\.\.\.|…)[A-Za-z0-9_-]*|[A-Za-z0-9_-]{16,})"
        ),
        regex!(r"(?-u)\b(?:hf_|npm_|xai-)[A-Za-z0-9]{30,}"),
        regex!(r"(?-u)\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
        regex!(r"(?-u)\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}"),
        regex!(r"(?-u:\b)eyJ[A-Za-z0-9_.-]{8,}(?:\.\.\.|…)[A-Za-z0-9_.-]*"),
        key_block(),
        regex!(r"://[^ /:@\r\n]*:(?P<secret>[^ /@\r\n]+)@"),
        regex!(r"://[^ /:@\r\n]*:(?P<secret>[^ /@\r\n…0-9][^ /@\r\n…]*)…"),
        regex!(r"://(?P<secret>[A-Za-z0-9_.~+-]{16,})@"),
        regex!(r"(?:[Bb]earer |[Aa]uthorization.{1,4}Basic )(?P<secret>[A-Za-z0-9._~+/=-]{16,})"),
        regex!(
            r#"(?i-u:password|passwd|secret|api_?key|secret_?key|private_?key|(?:access|auth|api)_?token)['"]? ?[=:] ?b?['"](?P<secret>[^'"\r\n]+)"#
        ),
        regex!(r#"(?i-u:token|access_?key)['"]? ?[=:] ?b?['"](?P<secret>[A-Za-z0-9_./+=-]{16,})"#),
        regex!(r"(?m)^[-+ ]?(?:export )?[A-Z_]*(?:PASSWORD|SECRET|_KEY|_TOKEN)=(?P<secret>[A-Za-z0-9_/+=-]{8,})\r?$"),
        regex!(r"[?&](?i-u:password|secret|api_?key|(?:access_|auth_)?token)=(?P<secret>[A-Za-z0-9_.%~+-]{16,})"),
        regex!(r"-D[A-Za-z.]*(?i-u:password|secret|token)=(?P<secret>[A-Za-z0-9_.%~+/=@-]{6,})"),
    ]
}

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    for pattern in shapes() {
        for found in pattern.captures_iter(text) {
            spans.push(found.name("secret").unwrap_or_else(|| found.get_match()).range());
        }
    }
    spans
}

pub(super) fn find_key_blocks(text: &str) -> Vec<Range<usize>> {
    key_block().find_iter(text).map(|found| found.range()).collect()
}
