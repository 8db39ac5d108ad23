//! Splits a name into words, and joins words into a name.

use lazy_regex::regex;

pub(crate) fn snake(words: &[String]) -> String {
    words.join("_")
}

pub(crate) fn pascal(words: &[String]) -> String {
    let mut name = String::new();
    for word in words {
        let mut letters = word.chars();
        if let Some(first) = letters.next() {
            name.extend(first.to_uppercase());
        }
        name.extend(letters);
    }
    name
}

pub(crate) fn camel(words: &[String]) -> String {
    let Some((first, rest)) = words.split_first() else { return String::new() };
    format!("{first}{}", pascal(rest))
}

/// The words of a name or a phrase, in lower case. Anything but ASCII letters and digits is left out.
pub(crate) fn words(text: &str) -> Vec<String> {
    let parted = regex!(r"([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])").replace_all(text, "$1$3 $2$4");
    parted.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}
