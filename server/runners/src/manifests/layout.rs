//! Writes an item into a list in brackets, laid out as the list is.

use redgreen_core::Edit;

/// Makes `item` the first of the list whose opening bracket ends at `start`. `separator` stands between items.
pub(super) fn insert_first(text: &str, start: usize, item: &str, separator: &str) -> Edit {
    let rest = text[start..].trim_start();
    let gap = &text[start..text.len() - rest.len()];
    let inserted = if rest.starts_with(['}', ']']) {
        item.to_owned()
    } else if gap.is_empty() {
        format!("{item}{separator} ")
    } else {
        format!("{gap}{item}{separator}")
    };
    Edit::new(start..start, inserted)
}
