//! The values that a suspect line had, in words.

use std::collections::HashSet;

use redgreen_core::Visit;
use redgreen_core::words::brief;

use super::Site;

/// The values that the statement reads, at its last visit, which is the nearest to the failure.
pub(crate) fn values_sentence(site: &Site, visits: &[Visit]) -> Option<String> {
    let (read, last) = (site.source.watch_names(site.line()), visits.last()?);
    // `self` says nothing once `self.items` is shown, and a function or a class says nothing at all.
    let objects: HashSet<&str> =
        read.iter().flat_map(|path| path.match_indices('.').map(|(at, _)| &path[..at])).collect();
    let leaves = read.iter().filter(|name| !objects.contains(name.as_str()));
    let values = leaves.filter_map(|name| last.values.iter().find(|value| value.name == *name));
    let is_code = |text: &str| {
        ["<function", "<class", "<module", "<bound", "<built-in", "[Function", "[class", "Object ["]
            .iter()
            .any(|start| text.starts_with(start))
    };
    let shown: Vec<String> = values
        .filter(|value| !is_code(&value.text))
        .take(6)
        .map(|value| format!("{} = {}", value.name, brief(&value.text, 60)))
        .collect();
    (!shown.is_empty()).then(|| shown.join(", "))
}
