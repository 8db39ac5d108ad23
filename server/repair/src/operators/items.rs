//! Edits of a list of arguments, parameters or elements, with the commas that go with them.

use redgreen_core::Edit;
use redgreen_syntax::{Kind, Node};

use crate::candidates::Change;
use crate::expr::{Expr, replace};
use crate::layout::{insertion, starts_line};
use crate::text::code;

/// Puts `text` at a place in a list, or else at its end; on its own line if the others are.
pub fn insert_item(list: Node, place: usize, text: &str) -> Option<Edit> {
    let source = list.source();
    let items: Vec<Node> = list.parts().collect();
    let Some(&beside) = items.get(place).or(items.last()) else {
        let comma = if list.is(Kind::Tuple) { "," } else { "" };
        return Some(insertion(list.children().next()?.end(), format!("{text}{comma}")));
    };
    let is_stacked = starts_line(beside);
    let separator = if is_stacked {
        format!(",{}{}", source.text().newline(), source.indent(beside.line()))
    } else {
        ", ".to_owned()
    };
    if place < items.len() {
        return Some(insertion(beside.start(), format!("{text}{separator}")));
    }
    match list.children().find(|mark| mark.start() == beside.end() && mark.text() == ",") {
        // The comma of `(a,)` is no longer needed.
        Some(comma) if !is_stacked && items.len() == 1 => Some(Edit::new(comma.range(), format!(", {text}"))),
        _ => Some(insertion(beside.end(), format!("{separator}{text}"))),
    }
}

pub fn remove_item(item: Node) -> Edit {
    let list = item.parent().unwrap_or(item);
    let next = list.parts().find(|other| other.start() >= item.end());
    let previous = list.parts().take_while(|other| *other != item).last();
    let range = match (previous, next) {
        (_, Some(next)) => item.start()..next.start(),
        (Some(previous), None) => previous.end()..item.end(),
        (None, None) => item.start()..list.token(",").map_or(item.end(), Node::end),
    };
    Edit::new(range, "")
}

/// Puts two expressions in each other's place.
pub fn swap(one: Node, other: Node) -> Change {
    let edits = [replace(one, &Expr::of(other)), replace(other, &Expr::of(one))];
    Change::new(edits, format!("Swap {} and {}", code(one.text()), code(other.text())))
}
