//! Compares code by what it says, whichever formatter laid it out.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::Hash;

use redgreen_syntax::{Kind, Node, Source};

/// At any depth, without documentation.
pub fn statements_of(source: &Source) -> impl Iterator<Item = Node<'_>> {
    source.root().walk().filter(|node| node.is_statement() && !node.is_docstring())
}

/// The items of `after` that have no equal in `before`, wherever they stood. Each equal counts once.
pub fn surplus<T, K: Hash + Eq>(
    after: impl IntoIterator<Item = T>,
    before: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<T> {
    let mut unmatched: HashMap<K, usize> = HashMap::new();
    for item in before {
        *unmatched.entry(key(&item)).or_default() += 1;
    }
    let mut new = Vec::new();
    for item in after {
        match unmatched.get_mut(&key(&item)) {
            Some(count) if *count > 0 => *count -= 1,
            _ => new.push(item),
        }
    }
    new
}

/// The [`surplus`] of nodes, by [`all_words`].
pub fn surplus_code<'a>(
    after: impl IntoIterator<Item = Node<'a>>,
    before: impl IntoIterator<Item = Node<'a>>,
) -> Vec<Node<'a>> {
    surplus(after, before, |node| all_words(*node))
}

/// What these nodes say. The nesting of operations and blocks stands in for their brackets.
pub fn words<'a>(nodes: impl Iterator<Item = Node<'a>>) -> Vec<Cow<'a, str>> {
    nodes.filter_map(word).collect()
}

fn word(node: Node<'_>) -> Option<Cow<'_, str>> {
    match node.kind() {
        Kind::Comment => None,
        Kind::Token if node.is_in(Kind::String) => Some(node.text().trim_matches(['"', '\'', '`']).into()),
        Kind::Token if matches!(node.text(), "(" | ")" | "," | ";" | "") => None,
        Kind::Characters if node.text().contains('\r') => Some(node.text().replace("\r\n", "\n").into()),
        Kind::Block | Kind::Binary | Kind::Unary | Kind::Arguments | Kind::Tuple => {
            Some(format!("({}", node.parts().filter(|part| !part.is_docstring()).count()).into())
        }
        _ if node.is_leaf() => Some(node.text().into()),
        _ => None,
    }
}

/// The words of a node and of all that it holds.
pub fn all_words(node: Node<'_>) -> Vec<Cow<'_, str>> {
    words(node.walk_except(Node::is_docstring))
}

/// The text of a statement without the statements nested in it, and without comments.
pub fn own_text(statement: Node) -> String {
    let mut text = String::new();
    let mut done = statement.start();
    for leaf in statement.own().filter(|node| node.is_leaf()) {
        if leaf.start() > done {
            text.push(' ');
        }
        text += leaf.text();
        done = leaf.end();
    }
    text
}
