//! Small questions about the text of code, and how it is quoted in a message.

use redgreen_core::words::brief;

/// How many characters of code a message quotes.
const QUOTED_WIDTH: usize = 60;

/// Code as it is quoted in a title or a message: on one line, shortened, in backticks.
pub fn code(text: &str) -> String {
    if !is_one_line(text) {
        return code(&text.split_whitespace().take(QUOTED_WIDTH).collect::<Vec<_>>().join(" "));
    }
    format!("`{}`", brief(text, QUOTED_WIDTH))
}

pub fn is_one_line(text: &str) -> bool {
    !text.contains(['\n', '\r'])
}

/// Whether it is one line of fewer than `limit` bytes.
pub fn is_short_line(text: &str, limit: usize) -> bool {
    text.len() < limit && is_one_line(text)
}

pub fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

/// Whether it starts as the name of a class or a constant does.
pub fn is_capitalised(text: &str) -> bool {
    text.starts_with(char::is_uppercase)
}

pub fn is_word_character(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// Whether a list of names that is separated by spaces has this one.
pub fn lists(names: &str, name: &str) -> bool {
    let is_whole = |at: usize| {
        let after = &names[at + name.len()..];
        (at == 0 || names[..at].ends_with(' ')) && (after.is_empty() || after.starts_with(' '))
    };
    !name.is_empty() && names.match_indices(name).any(|(at, _)| is_whole(at))
}
