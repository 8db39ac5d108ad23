//! Another string: one that the file has elsewhere, another separator or format, or a forgotten interpolation.

use redgreen_core::Edit;
use redgreen_syntax::{Kind, Node, Role, Symptom};

use crate::candidates::{Candidates, Change, use_instead};
use crate::site::Site;
use crate::spelling::Spelling;
use crate::text::{is_short_line, is_word_character};
use crate::weights::{Tally, factor_if};

const SEPARATORS: &[&str] = &["", " ", ",", ", ", "-", "_", ".", "/", ":", "\\n"];
/// Parts of format strings that are mistaken for each other.
const FORMATS: &[&[&str]] = &[
    &["%m", "%d", "%M"],
    &["%H", "%I"],
    &["%y", "%Y"],
    &["%s", "%r", "%d"],
    &["!r", "!s"],
    &[".0f", ".1f", ".2f", ".3f"],
    &["2d", "02d", "03d"],
    &[":<", ":>", ":^"],
    &["MM", "mm"],
    &["HH", "hh"],
    &["yyyy", "YYYY"],
    &["dd", "DD"],
];

const REPLACE_RATE: f64 = 0.6;
const REPLACE_BLAMED_KEY_RATE: f64 = 12.0;
/// An error's wording is seldom why a test fails.
const IN_ERROR_FACTOR: f64 = 0.2;
const FORMAT_RATE: f64 = 0.15;
const INTERPOLATE_RATE: f64 = 3.0;

// The weight of another string.
const SAME_PURPOSE: f64 = 1.0;
const OTHER_PURPOSE: f64 = 0.15;
const MEMBER_NAME: f64 = 0.04;
const SPELLING_EXPONENT: f64 = 1.5;
const SEPARATOR_WITH_OTHER_SPACING: f64 = 0.6;
const OTHER_SEPARATOR: f64 = 0.1;
const OTHER_SPACING_OR_CASE: f64 = 0.06;

const MOST_REPLACEMENTS: usize = 16;
const LONGEST_VALUE: usize = 40;
const LONGEST_FORMAT: usize = 200;

pub fn propose(site: &Site, candidates: &mut Candidates) {
    if site.statement.is(Kind::Import) {
        return;
    }
    for string in site.each(Kind::String).filter(|string| string.child_of_kind(Kind::String).is_none()) {
        if let Some(value) = string.string_value().filter(|value| value.len() < LONGEST_VALUE) {
            replace(site, string, value, candidates);
        }
        if string.text().len() <= LONGEST_FORMAT {
            reformat(string, candidates);
        }
        candidates.add(INTERPOLATE_RATE, || interpolate(site, string));
    }
}

fn replace<'a>(site: &Site<'a>, string: Node<'a>, old: &'a str, candidates: &mut Candidates) {
    let quote = string.text().chars().next_back().unwrap_or('"');
    let is_character = site.rules.has_char_literals && quote == '\'';
    let mut options = strings_nearby(site, string, old);
    options.extend(variants_of(old));
    options
        .retain(|(value, _)| value != old && !value.contains(quote) && (!is_character || value.chars().count() == 1));
    let rate = if site.failure.blames(Symptom::Key, old) {
        REPLACE_BLAMED_KEY_RATE
    } else {
        REPLACE_RATE * factor_if(site.statement.is(Kind::Raise), IN_ERROR_FACTOR)
    };
    let start = start_of_content(string, old, quote);
    candidates.share(rate, MOST_REPLACEMENTS, options, |value| {
        let edit = Edit::new(start..start + old.len(), &value);
        Some(Change::using(string, edit, &format!("{quote}{value}{quote}")))
    });
}

fn start_of_content(string: Node, value: &str, quote: char) -> usize {
    if let Some(content) = string.first_part() {
        return content.start();
    }
    let quotes = string.text().len() - string.text().trim_end_matches(quote).len();
    let closing_quotes = if value.is_empty() { quotes / 2 } else { quotes.min(3) };
    string.end() - closing_quotes - value.len()
}

/// The file's strings and keys, and the names that `getattr(a, "name")` and its like could mean.
fn strings_nearby<'a>(site: &Site<'a>, string: Node<'a>, old: &str) -> Vec<(String, f64)> {
    let own_purpose = purpose(string);
    let mut found = Tally::new();
    for &other in &site.nearby {
        let value = match other.kind() {
            Kind::String => other.string_value(),
            Kind::Property if other.role() == Role::Key => Some(other.text()),
            _ => None,
        };
        let Some(value) = value else { continue };
        let is_prose_for_word = !old.contains(' ') && value.trim().contains(' ');
        if is_short_line(value, LONGEST_VALUE) && !value.contains('\\') && !is_prose_for_word {
            let prior =
                if own_purpose.is_some() && purpose(other) == own_purpose { SAME_PURPOSE } else { OTHER_PURPOSE };
            found.add(value.to_owned(), site.closeness(other) * prior);
        }
    }
    if let Some(object) = string.parent().filter(|up| up.is(Kind::Arguments)).and_then(Node::first_part)
        && object.is_path()
        && old.len() > 2
    {
        for member in site.members_of(object).known {
            found.add(member.name.to_owned(), MEMBER_NAME);
        }
    }
    let spelling = Spelling::of(old);
    let mut options = found.into_options();
    for (value, weight) in &mut options {
        *weight *= Spelling::of(value).affinity(&spelling).powf(SPELLING_EXPONENT);
    }
    options
}

/// Another separator, or the same words with other spacing or case.
fn variants_of(old: &str) -> Vec<(String, f64)> {
    let mut all = Vec::new();
    if SEPARATORS.contains(&old) {
        for &new in SEPARATORS {
            all.push((
                new.to_owned(),
                if new.trim() == old.trim() { SEPARATOR_WITH_OTHER_SPACING } else { OTHER_SEPARATOR },
            ));
        }
    } else if !old.contains('\\') {
        for new in [old.trim().to_owned(), format!("{old} "), format!(" {old}"), old.to_lowercase(), old.to_uppercase()]
        {
            all.push((new, OTHER_SPACING_OR_CASE));
        }
    }
    all
}

/// What a string is used with: the other side of its comparison, the object that it indexes, the function it goes to.
fn purpose(string: Node<'_>) -> Option<&str> {
    let parent = string.parent()?;
    match parent.kind() {
        Kind::Arguments => Some(parent.parent()?.callee_name()?.text()),
        Kind::Return => Some("return"),
        Kind::Index => Some("key"),
        _ if string.role() == Role::Key => Some("key"),
        _ => Some(parent.parts().find(|other| *other != string)?.text()),
    }
}

fn reformat(string: Node, candidates: &mut Candidates) {
    for group in FORMATS {
        for old in *group {
            for (at, _) in string.text().match_indices(old).filter(|(at, _)| stands_alone(string.text(), *at, old)) {
                let start = string.start() + at;
                for &new in group.iter().filter(|new| *new != old) {
                    let edit = Edit::new(start..start + old.len(), new);
                    candidates.add(FORMAT_RATE, || Some(Change::new([edit], use_instead(new, old)).of(string)));
                }
            }
        }
    }
}

/// Whether the `part` at this offset is no part of a longer word.
fn stands_alone(text: &str, at: usize, part: &str) -> bool {
    let is_in_word =
        text[..at].ends_with(char::is_alphanumeric) || text[at + part.len()..].starts_with(char::is_lowercase);
    !part.starts_with(char::is_alphanumeric) || !is_in_word
}

/// Makes a string fill in the variables that it names in braces. `None` if it names none.
fn interpolate(site: &Site, string: Node) -> Option<Change> {
    let interpolation = site.idioms.interpolation.as_ref()?;
    let value = string.string_value()?;
    let is_plain =
        string.text().starts_with(['"', '\'']) && !string.is_in(Kind::String) && string.role() != Role::Object;
    let placeholders = value.split(interpolation.opener).skip(1);
    let mut names = placeholders.filter_map(|rest| rest.split(|letter| !is_word_character(letter)).next());
    if !is_plain || !value.contains('}') || !names.any(|name| site.visible.contains_key(name)) {
        return None;
    }
    let new = match interpolation.quote {
        Some(quote) => format!("{}{quote}{value}{quote}", interpolation.prefix),
        None => format!("{}{}", interpolation.prefix, string.text()),
    };
    Some(Change::retyping(string, &new).titled("Fill in the string's placeholders".to_owned()))
}
