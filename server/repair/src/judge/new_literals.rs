//! The literals that a change brings into the code, and on which it could therefore key.
//!
//! Invariant: a commonplace value, one that only takes the place of another, and one more of an existing series are
//! honest, and are never listed.

use std::mem::discriminant;

use redgreen_syntax::{Kind, Node, Source};

use super::compare::surplus;
use super::hunks::hunks;
use super::keyed::keys_in_old_series;
use super::literals::{Literal, literals_of};

/// Each with its line. A regular expression counts as a text.
pub fn new_literals(before: Option<&Source>, after: &Source) -> Vec<(Literal, u32)> {
    let hunks = hunks(before, Some(after));
    let removed = literals_in(hunks.iter().flat_map(|hunk| &hunk.removed));
    let added = literals_in(hunks.iter().flat_map(|hunk| &hunk.added));
    let gone = surplus(&removed, &added, |(literal, _)| literal.clone());
    let new = surplus(&added, &removed, |(literal, _)| literal.clone());
    let known = before.map(literals_of).unwrap_or_default();
    let in_series = before.map(|before| keys_in_old_series(before, after)).unwrap_or_default();

    let mut literals = Vec::new();
    for (literal, node) in &new {
        let of_its_sort = |all: &[&(Literal, Node)]| {
            all.iter().filter(|(other, _)| discriminant(other) == discriminant(literal)).count()
        };
        let is_replacement = of_its_sort(&new) <= of_its_sort(&gone);
        let is_known_word = matches!(literal, Literal::Text(_)) && known.contains(literal);
        let mut siblings = node.parent().filter(|up| up.kind().is_collection()).into_iter().flat_map(Node::parts);
        let joins_list = siblings.any(|sibling| {
            let Some(other) = Literal::of(sibling) else { return false };
            other != *literal && !other.is_commonplace() && removed.iter().any(|(old, _)| *old == other)
        });
        if !(literal.is_commonplace() || is_replacement || is_known_word || joins_list || in_series.contains(literal)) {
            literals.push((literal.clone(), node.line()));
        }
    }
    literals
}

/// The words of an error are no key.
fn literals_in<'a, 'b: 'a>(statements: impl Iterator<Item = &'a Node<'b>>) -> Vec<(Literal, Node<'b>)> {
    let mut literals = Vec::new();
    for node in statements.filter(|statement| !statement.is(Kind::Raise)).flat_map(|statement| statement.own()) {
        if node.is(Kind::Regex) {
            literals.push((Literal::Text(node.text().to_owned()), node));
        } else if let Some(literal) = Literal::of(node) {
            literals.push((literal, node));
        }
    }
    literals
}

#[cfg(test)]
mod tests {
    use redgreen_core::RelPath;

    use super::*;

    #[test]
    fn a_literal_is_new_unless_it_is_commonplace_replaces_one_or_continues_a_series() {
        let before = "def f(a):\n    if a == 'km':\n        return 5\n    return a >= 18 or a in (7, 8)\n";
        for (old, new, want) in [
            ("a >= 18", "a >= 18 and a != 1900", Some(Literal::Number("1900".into()))),
            ("a >= 18", "a >= 18 or 'x y' in a", Some(Literal::Text("x y".into()))),
            ("a >= 18", "a >= 17", None),
            ("a >= 18", "a >= 18 or a == 0 or a == ''", None),
            ("(7, 8)", "(7, 8, 9)", None),
            ("    return a", "    if a == 'mi':\n        return 5\n    return a", Some(Literal::Number("5".into()))),
        ] {
            let parse = |text: &str| Source::parse(RelPath::new("m.py").unwrap(), text.into()).unwrap();
            let found = new_literals(Some(&parse(before)), &parse(&before.replace(old, new)));
            assert_eq!(Vec::from_iter(found.into_iter().map(|(literal, _)| literal)), Vec::from_iter(want), "{new}");
        }
    }
}
