//! The dependencies of a Gradle script, as far as it writes them as `"group:artifact:version"`.
//!
//! A script is a program in Groovy or Kotlin, which only Gradle can read. So its strings are looked for in its text.

use lazy_regex::regex;
use redgreen_core::Edit;

use super::layout::insert_first;
use super::{Declaration, NewDependency};

const QUOTES: [char; 2] = ['"', '\''];

pub(super) fn find(text: &str, name: &str) -> Option<Declaration> {
    for (start, _) in text.match_indices(name).filter(|(start, _)| text[..*start].ends_with(QUOTES)) {
        let end = start + name.len();
        let (rest, _) = text[end..].split_once(QUOTES)?;
        let version = match rest.strip_prefix(':') {
            None if rest.is_empty() => None,
            // A variable's value is set elsewhere.
            Some(version) if version.starts_with("${") && version.ends_with('}') => None,
            Some(version) if !version.is_empty() && !version.contains(':') => Some(end + 1..end + rest.len()),
            _ => continue,
        };
        let name = start..end;
        return Some(Declaration { name: vec![name], version });
    }
    None
}

pub(super) fn add_groovy(text: &str, new: NewDependency) -> Option<Edit> {
    add_line(text, &format!("{} '{}:{}'", configuration(new), new.name, new.version?))
}

pub(super) fn add_kotlin(text: &str, new: NewDependency) -> Option<Edit> {
    add_line(text, &format!("{}(\"{}:{}\")", configuration(new), new.name, new.version?))
}

fn configuration(new: NewDependency) -> &'static str {
    if new.for_tests { "testImplementation" } else { "implementation" }
}

fn add_line(text: &str, line: &str) -> Option<Edit> {
    Some(insert_first(text, regex!(r"(?m)^dependencies\s*\{").find(text)?.end(), line, ""))
}
