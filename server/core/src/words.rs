//! Small pieces of the sentences that people read.

use std::fmt::Display;

/// "1 test", "2 tests".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "a", "a and b", "a, b, c and 4 more".
pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 3;
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.len() > SHOWN + 1 {
        let more = items.split_off(SHOWN).len();
        items.push(format!("{more} more"));
    }
    match items.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, rest)) => format!("{} and {last}", rest.join(", ")),
        None => String::new(),
    }
}

/// The first line of `text`, cut to `width` characters.
pub fn brief(text: &str, width: usize) -> String {
    let line = text.trim().lines().next().unwrap_or_default();
    match line.char_indices().nth(width) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    }
}

/// An error's message as a sentence.
pub fn sentence(text: &str) -> String {
    // Names keep their spelling, so only an article or the like is capitalised.
    let starts_plainly =
        ["a ", "an ", "the ", "no ", "none ", "cannot ", "there ", "this "].iter().any(|word| text.starts_with(word));
    let mut sentence = if starts_plainly { text[..1].to_uppercase() + &text[1..] } else { text.to_owned() };
    if !sentence.ends_with(['.', '?']) {
        sentence.push('.');
    }
    sentence
}

/// Words as a person would type them into a shell.
pub fn shell_line(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let is_plain =
        |word: &str| word.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./:=,@".contains(letter));
    let quoted = |word: &str| match !word.is_empty() && !word.starts_with('=') && is_plain(word) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    };
    words.into_iter().map(|word| quoted(word.as_ref())).collect::<Vec<_>>().join(" ")
}

/// `text` with each run of blanks and line ends as one space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// How often `word` stands in `text` without being a part of a longer name.
pub fn occurrences(word: &str, text: &str) -> usize {
    let in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let stands_alone =
        |&(at, _): &(usize, &str)| !text[..at].ends_with(in_name) && !text[at + word.len()..].starts_with(in_name);
    text.match_indices(word).filter(stands_alone).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_read_as_prose() {
        assert_eq!([1, 2, 4, 6].map(|n| list(1..=n)), ["1", "1 and 2", "1, 2, 3 and 4", "1, 2, 3 and 3 more"]);
    }

    #[test]
    fn only_words_that_a_shell_would_change_are_quoted() {
        let line = shell_line(["a.py::b", "--name=^it's $HOME$", ""]);
        assert_eq!(line, r"a.py::b '--name=^it'\''s $HOME$' ''");
    }

    #[test]
    fn text_is_cut_between_characters() {
        assert_eq!(brief("\u{e9}\u{e9}\u{e9}\nnext", 2), "\u{e9}\u{e9}…");
    }

    #[test]
    fn a_word_is_not_found_inside_a_name() {
        assert_eq!(occurrences("total", "total(subtotal, total_net, a.total)"), 2);
    }
}
