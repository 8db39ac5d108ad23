//! The dependencies of a `package.json`.

use std::ops::Range;

use redgreen_core::{Edit, SourceText};
use serde::de::{DeserializeOwned, IgnoredAny};

use super::layout::insert_first;
use super::{Declaration, NewDependency};

/// One key of a JSON object, with the bytes of that key and of its value.
struct Member {
    key: String,
    key_range: Range<usize>,
    value_range: Range<usize>,
}

pub(super) fn find(text: &str, name: &str) -> Option<Declaration> {
    for list in members(text, 0)? {
        if !list.key.ends_with("dependencies") && !list.key.ends_with("Dependencies") {
            continue;
        }
        for package in members(text, list.value_range.start).unwrap_or_default() {
            if package.key == name && text[package.value_range.clone()].starts_with('"') {
                let name = vec![inside_quotes(&package.key_range)];
                return Some(Declaration { name, version: Some(inside_quotes(&package.value_range)) });
            }
        }
    }
    None
}

pub(super) fn add(source: &SourceText, new: NewDependency) -> Option<Edit> {
    let text = source.as_str();
    let key = if new.for_tests { "devDependencies" } else { "dependencies" };
    let range = new.version.map_or("*".to_owned(), |version| format!("^{version}"));
    let entry = format!("\"{}\": \"{range}\"", new.name);
    let members = members(text, 0)?;
    if let Some(list) = members.iter().find(|member| member.key == key) {
        return Some(insert_first(text, after(text, list.value_range.start, '{')?, &entry, ","));
    }
    let Some(last) = members.last() else {
        return Some(insert_first(text, after(text, 0, '{')?, &format!("\"{key}\": {{ {entry} }}"), ","));
    };
    let indent = members.iter().find_map(|member| indent_before(source, member.key_range.start)).unwrap_or_default();
    let gap = if indent.is_empty() { " ".to_owned() } else { format!("{}{indent}", source.newline()) };
    let end = last.value_range.end;
    Some(Edit::new(end..end, format!(",{gap}\"{key}\": {{{gap}{indent}{entry}{gap}}}")))
}

/// The members of the object that follows `start`, in order. `None` if no valid object does.
fn members(text: &str, start: usize) -> Option<Vec<Member>> {
    let mut members = Vec::new();
    let mut at = after(text, start, '{')?;
    while after(text, at, '}').is_none() {
        if !members.is_empty() {
            at = after(text, at, ',')?;
        }
        let (key, key_range) = value_after::<String>(text, at)?;
        let (IgnoredAny, value_range) = value_after(text, after(text, key_range.end, ':')?)?;
        at = value_range.end;
        members.push(Member { key, key_range, value_range });
    }
    Some(members)
}

/// The JSON value that follows `at`, with its bytes.
fn value_after<T: DeserializeOwned>(text: &str, at: usize) -> Option<(T, Range<usize>)> {
    let rest = text[at..].trim_start();
    let start = text.len() - rest.len();
    let mut values = serde_json::Deserializer::from_str(rest).into_iter::<T>();
    let value = values.next()?.ok()?;
    Some((value, start..start + values.byte_offset()))
}

/// The end of `mark`, if it is what follows `at`.
fn after(text: &str, at: usize, mark: char) -> Option<usize> {
    Some(text.len() - text[at..].trim_start().strip_prefix(mark)?.len())
}

fn inside_quotes(string: &Range<usize>) -> Range<usize> {
    string.start + 1..string.end - 1
}

/// The blanks before `at`, if there are some and they start its line.
fn indent_before(source: &SourceText, at: usize) -> Option<&str> {
    let before = &source.as_str()[source.line_range(source.line_of(at)).start..at];
    if !before.is_empty() && before.trim().is_empty() { Some(before) } else { None }
}
