//! Tables in Markdown.

use redgreen_core::words::brief;

const MAX_QUOTED: usize = 300;

/// As code, a project's text cannot be taken for markup.
pub fn quoted(text: &str) -> String {
    format!("`{}`", brief(text, MAX_QUOTED).replace('`', "'"))
}

pub fn table(head: &[impl AsRef<str>], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut text = table_line(head) + &"|---".repeat(head.len()) + "|\n";
    for row in rows {
        text += &table_line(&row);
    }
    text
}

fn table_line(cells: &[impl AsRef<str>]) -> String {
    let mut line = String::new();
    for cell in cells {
        line += &format!("| {} ", cell.as_ref().replace('|', "\\|"));
    }
    line + "|\n"
}
