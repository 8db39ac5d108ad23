//! Finds secrets of well-known shapes, whole or as a runner has shortened them.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

const KEY_BLOCK: &str = r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\z)";

/// In each pattern the group `secret` is what is masked. Without that group, all of the match is.
const SHAPES: [&str; 15] = [
    r"(?-u:\b)(?:sk-|gsk_|gh[pousr]_|github_pat_|xox[abprs]-|AIza|glpat-|[rs]k_live_|pypi-AgE)(?:[A-Za-z0-9_-]+(?:\.\.\.|…)[A-Za-z0-9_-]*|[A-Za-z0-9_-]{16,})",
    r"(?-u)\b(?:hf_|npm_|xai-)[A-Za-z0-9]{30,}",
    r"(?-u)\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"(?-u)\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}",
    r"(?-u:\b)eyJ[A-Za-z0-9_.-]{8,}(?:\.\.\.|…)[A-Za-z0-9_.-]*",
    KEY_BLOCK,
    r"://[^ /:@\r\n]*:(?P<secret>[^ /@\r\n]+)@",
    r"://[^ /:@\r\n]*:(?P<secret>[^ /@\r\n…0-9][^ /@\r\n…]*)…",
    r"://(?P<secret>[A-Za-z0-9_.~+-]{16,})@",
    r"(?:[Bb]earer |[Aa]uthorization.{1,4}Basic )(?P<secret>[A-Za-z0-9._~+/=-]{16,})",
    r#"(?i-u:password|passwd|secret|api_?key|secret_?key|private_?key|(?:access|auth|api)_?token)['"]? ?[=:] ?b?['"](?P<secret>[^'"\r\n]+)"#,
    r#"(?i-u:token|access_?key)['"]? ?[=:] ?b?['"](?P<secret>[A-Za-z0-9_./+=-]{16,})"#,
    r"(?m)^[-+ ]?(?:export )?[A-Z_]*(?:PASSWORD|SECRET|_KEY|_TOKEN)=(?P<secret>[A-Za-z0-9_/+=-]{8,})\r?$",
    r"[?&](?i-u:password|secret|api_?key|(?:access_|auth_)?token)=(?P<secret>[A-Za-z0-9_.%~+-]{16,})",
    r"-D[A-Za-z.]*(?i-u:password|secret|token)=(?P<secret>[A-Za-z0-9_.%~+/=@-]{6,})",
];

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    static PATTERNS: LazyLock<[Regex; SHAPES.len()]> =
        LazyLock::new(|| SHAPES.map(|shape| Regex::new(shape).expect("the pattern is valid")));
    let mut spans = Vec::new();
    for pattern in PATTERNS.iter() {
        for found in pattern.captures_iter(text) {
            spans.push(found.name("secret").unwrap_or_else(|| found.get_match()).range());
        }
    }
    spans
}

pub(super) fn find_key_blocks(text: &str) -> Vec<Range<usize>> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new(KEY_BLOCK).expect("the pattern is valid"));
    PATTERN.find_iter(text).map(|found| found.range()).collect()
}
