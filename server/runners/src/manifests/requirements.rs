//! Python's requirements, such as `six[extra] >=1.16 ; python_version < "4"`, and the files that list one on each line.

use std::ops::Range;

use redgreen_core::{Edit, SourceText};

use super::{Declaration, NewDependency};

/// Names that differ only in these, and in case, mean the same package.
const SEPARATORS: [char; 3] = ['-', '_', '.'];
/// What ends the versions: a marker, a comment, or a line that is continued.
const VERSION_ENDS: [char; 6] = [';', '#', '\\', '"', '\'', '\r'];

pub(super) fn find(text: &str, name: &str) -> Option<Declaration> {
    let mut start = 0;
    for line in text.split('\n') {
        if let Some(declaration) = read(text, start..start + line.len(), name) {
            return Some(declaration);
        }
        start += line.len() + 1;
    }
    None
}

/// The requirement in this part of `text`, if it is one for the package `wanted`.
pub(super) fn read(text: &str, range: Range<usize>, wanted: &str) -> Option<Declaration> {
    let requirement = text.get(range.clone())?;
    let mut rest = requirement.trim_start_matches(|it: char| it.is_alphanumeric() || SEPARATORS.contains(&it));
    let name = &requirement[..requirement.len() - rest.len()];
    if name.is_empty() || normalised(name) != normalised(wanted) {
        return None;
    }
    if rest.starts_with('[') {
        rest = rest.split_once(']')?.1;
    }
    rest = rest.trim_start_matches(' ');
    let versions = rest.split(VERSION_ENDS).next()?.trim_end_matches(' ');
    let start = range.end - rest.len();
    let version = match versions.chars().next() {
        None => None,
        Some('<' | '>' | '=' | '!' | '~') => Some(start..start + versions.len()),
        Some(_) => return None,
    };
    let name = range.start..range.start + name.len();
    Some(Declaration { name: vec![name], version })
}

fn normalised(name: &str) -> String {
    name.to_lowercase().replace(SEPARATORS, "-")
}

pub(super) fn write(new: NewDependency) -> String {
    match new.version {
        Some(version) => format!("{}>={version}", new.name),
        None => new.name.to_owned(),
    }
}

pub(super) fn add(source: &SourceText, new: NewDependency) -> Edit {
    let text = source.as_str();
    let newline = source.newline();
    let gap = if text.is_empty() || text.ends_with('\n') { "" } else { newline };
    Edit::new(text.len()..text.len(), format!("{gap}{}{newline}", write(new)))
}
