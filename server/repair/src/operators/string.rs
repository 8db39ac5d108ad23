//! Another string: one that the file has elsewhere, another separator or format, or a forgotten interpolation.

use redgreen_core::Edit;
use redgreen_syntax::{Kind, Node, Role, Symptom};

use crate::offers::{Change, Offers, code, tally};
use crate::site::Site;
use crate::spelling::Spelling;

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

pub fn propose(site: &Site, offers: &mut Offers) {
    for string in site
        .each(Kind::String)
        .filter(|it| !site.statement.is(Kind::Import) && it.child_of_kind(Kind::String).is_none())
    {
        // An error's wording is seldom why a test fails.
        let rate = if site.statement.is(Kind::Raise) { 0.2 } else { 1.0 };
        if let Some(value) = string.string_value().filter(|it| it.len() < 40) {
            replace(site, string, value, rate, offers);
        }
        reformat(string, offers);
        interpolate(site, string, offers);
    }
}

fn replace<'a>(site: &Site<'a>, string: Node<'a>, old: &'a str, rate: f64, offers: &mut Offers) {
    let quote = string.text().chars().next_back().unwrap_or('"');
    let (spelling, is_letter) = (Spelling::of(old), site.typed && quote == '\'');
    let mut options: Vec<(String, f64)> = Vec::new();
    for &other in
        site.nearby.iter().filter(|it| it.is(Kind::String) || (it.is(Kind::Property) && it.role() == Role::Key))
    {
        let value = if other.is(Kind::String) { other.string_value() } else { Some(other.text()) };
        if let Some(value) = value.filter(|it| {
            it.len() < 40 && !it.contains(['\n', '\r', '\\']) && (old.contains(' ') || !it.trim().contains(' '))
        }) {
            let same_use = purpose(other).is_some() && purpose(other) == purpose(string);
            options.push((value.to_owned(), site.closeness(other) * if same_use { 1.0 } else { 0.15 }));
        }
    }
    // `getattr(a, "name")` and its like.
    if let Some(object) = string
        .parent()
        .filter(|it| it.is(Kind::Arguments))
        .and_then(Node::first_part)
        .filter(|it| it.is_path() && old.len() > 2)
    {
        options.extend(site.members_of(object).known.iter().map(|member| (member.name.to_owned(), 0.04)));
    }
    let mut options = tally(options.into_iter().map(|(value, weight)| (value.clone(), value, weight)));
    options.iter_mut().for_each(|(value, weight)| *weight *= Spelling::of(value).pull(&spelling).powf(1.5));
    if SEPARATORS.contains(&old) {
        options.extend(SEPARATORS.iter().map(|it| (it.to_string(), if it.trim() == old.trim() { 0.6 } else { 0.1 })));
    } else {
        let variants =
            [old.trim().to_owned(), format!("{old} "), format!(" {old}"), old.to_lowercase(), old.to_uppercase()];
        options.extend(variants.into_iter().filter(|_| !old.contains('\\')).map(|it| (it, 0.06)));
    }
    options.retain(|(value, _)| value != old && !value.contains(quote) && (!is_letter || value.chars().count() == 1));
    let is_blamed = site.failure.shows(Symptom::Key) && site.failure.blames(old);
    let quotes = string.text().len() - string.text().trim_end_matches(quote).len();
    let end = string.end() - if old.is_empty() { quotes / 2 } else { quotes.min(3) };
    let inner = string.first_part().map_or(end - old.len(), Node::start);
    offers.share(if is_blamed { 12.0 } else { 0.6 * rate }, 16, options, |value| {
        let edit = Edit::new(inner..inner + old.len(), &value);
        Some(Change::using(string, edit, &format!("{quote}{value}{quote}")))
    });
}

/// What a string is used with: the other side of its comparison, the object that it indexes, the function it goes to.
fn purpose(string: Node<'_>) -> Option<&str> {
    let parent = string.parent()?;
    match parent.kind() {
        Kind::Arguments => Some(parent.parent()?.callee_name()?.text()),
        Kind::Return => Some("return"),
        Kind::Index => Some("key"),
        _ if string.role() == Role::Key => Some("key"),
        _ => Some(parent.parts().find(|it| *it != string)?.text()),
    }
}

fn reformat(string: Node, offers: &mut Offers) {
    let text = string.text();
    if text.len() > 200 {
        return;
    }
    for (group, old) in FORMATS.iter().flat_map(|group| group.iter().map(move |old| (group, old))) {
        let stands_alone = |at: usize| {
            let (before, after) = (&text[..at], &text[at + old.len()..]);
            !old.starts_with(char::is_alphanumeric)
                || !(before.ends_with(char::is_alphanumeric) || after.starts_with(char::is_lowercase))
        };
        for (at, _) in text.match_indices(old).filter(|it| stands_alone(it.0)) {
            for new in group.iter().filter(|new| *new != old) {
                let edit = Edit::new(string.start() + at..string.start() + at + old.len(), *new);
                offers.offer(0.15, || {
                    Some(Change::new([edit], format!("Use {} instead of {}", code(new), code(old))).of(string))
                });
            }
        }
    }
}

/// A string that names a variable in braces, but does not fill it in.
fn interpolate(site: &Site, string: Node, offers: &mut Offers) {
    let Some(value) = string.string_value().filter(|_| !site.typed && string.role() != Role::Object) else { return };
    let opener = if site.language.rules.braces { "${" } else { "{" };
    let names =
        value.split(opener).skip(1).filter_map(|rest| rest.split(|it: char| !it.is_alphanumeric() && it != '_').next());
    if string.text().starts_with(['"', '\''])
        && !string.is_in(Kind::String)
        && value.contains('}')
        && names.into_iter().any(|name| site.visible.contains_key(name))
    {
        let new = if site.language.rules.braces { format!("`{value}`") } else { format!("f{}", string.text()) };
        offers
            .offer(3.0, || Some(Change::retyping(string, &new).titled("Fill in the string's placeholders".to_owned())));
    }
}
