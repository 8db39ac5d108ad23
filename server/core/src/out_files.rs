//! The names of the files that `--out` writes.

/// Written only if there is a patch.
pub const PATCH: &str = "candidate.patch";
pub const JSON: &str = "report.json";
pub const MARKDOWN: &str = "report.md";
pub const HTML: &str = "report.html";
/// Written for every run.
pub const REPORTS: [&str; 3] = [JSON, MARKDOWN, HTML];
