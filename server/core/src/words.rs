//! Small pieces of the sentences that people read.

use std::fmt::Display;

use lazy_regex::regex_is_match;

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
    let quoted: Vec<String> = words.into_iter().map(|word| shell_word(word.as_ref())).collect();
    quoted.join(" ")
}

fn shell_word(word: &str) -> String {
    // The library would also quote `--flag=a,b`, which nobody does by hand.
    if regex_is_match!(r"\A[A-Za-z0-9_./:,@-][A-Za-z0-9_./:,@=-]*\z", word) {
        return word.to_owned();
    }
    let quoted = shlex::Quoter::new().allow_nul(true).quote(word);
    quoted.expect("only a NUL is ever refused").into_owned()
}

/// A title, for the middle of a sentence.
pub fn lower_first(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
}

/// `text` with each run of blanks and line ends as one space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// How often `word` stands in `text` without being a part of a longer name.
pub fn occurrences(word: &str, text: &str) -> usize {
    let in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut found = 0;
    for (at, _) in text.match_indices(word) {
        if !text[..at].ends_with(in_name) && !text[at + word.len()..].starts_with(in_name) {
            found += 1;
        }
    }
    found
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
        assert_eq!(shell_line(["a.py::b", "--only=a,b", "^a b$", "=a", ""]), "a.py::b --only=a,b '^a b$' '=a' ''");
        let word = "--name=^it's $HOME$";
        assert_eq!(shlex::split(&shell_line([word])).unwrap(), [word]);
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
