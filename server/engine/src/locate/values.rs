//! The values that a suspect line had, in words.

use std::collections::HashSet;

use redgreen_core::Visit;
use redgreen_core::words::brief;

use super::Site;

const MAX_VALUES: usize = 6;
const VALUE_WIDTH: usize = 60;
/// How runtimes start to print a function, a class or a module, which says nothing.
const CODE_PREFIXES: [&str; 8] =
    ["<function", "<class", "<module", "<bound", "<built-in", "[Function", "[class", "Object ["];

/// The values that the statement reads, at its last visit, which is the nearest to the failure.
pub(crate) fn values_sentence(site: &Site, visits: &[Visit]) -> Option<String> {
    let last = visits.last()?;
    let read = site.source.watch_names(site.line());
    // `self` says nothing once `self.items` is shown.
    let objects: HashSet<&str> =
        read.iter().flat_map(|path| path.match_indices('.').map(|(at, _)| &path[..at])).collect();
    let mut shown = Vec::new();
    for name in read.iter().filter(|name| !objects.contains(name.as_str())) {
        let Some(value) = last.values.iter().find(|value| value.name == *name) else { continue };
        if shown.len() < MAX_VALUES && !CODE_PREFIXES.iter().any(|prefix| value.text.starts_with(prefix)) {
            shown.push(format!("{name} = {}", brief(&value.text, VALUE_WIDTH)));
        }
    }
    if shown.is_empty() { None } else { Some(shown.join(", ")) }
}
