//! The statements of a file of tests: what each defines, and what a person calls it.

use redgreen_syntax::{Kind, Node, Role};

use super::compare::own_text;
use crate::test_code::{callee_head, definition, is_test_call};
use crate::text::code;

/// The statements of a module or body, but for imports and documentation.
pub fn items(body: Node) -> Vec<Node> {
    body.parts().filter(|part| !part.is_docstring() && !part.is_top_level_import() && part.text() != "pass").collect()
}

/// The names that a statement defines or deletes in the body that it stands in.
pub fn bound_names(item: Node<'_>) -> Vec<&str> {
    let inner = definition(item);
    if matches!(inner.kind(), Kind::Function | Kind::Class) {
        return inner.child(Role::Name).map(Node::text).into_iter().collect();
    }
    let mut names = Vec::new();
    for name in item.walk_except(is_in_inner_scope).filter(|node| node.is(Kind::Name)) {
        let is_defined = name.is_written() && name.scope().is_none_or(|scope| !item.holds(scope));
        let is_deleted = name.parent().is_some_and(|up| up.token("del").is_some());
        if is_defined || is_deleted {
            names.push(name.text());
        }
    }
    names
}

fn is_in_inner_scope(node: Node) -> bool {
    let Some(parent) = node.parent() else { return false };
    matches!(parent.kind(), Kind::Function | Kind::Class | Kind::Comprehension | Kind::Type)
        && node.role() != Role::Name
}

/// What a person calls a statement.
pub fn label(item: Node) -> String {
    let inner = definition(item);
    if is_test_call(inner) {
        return match inner.arguments().first() {
            Some(title) if title.is(Kind::String) => title.string_value().unwrap_or(title.text()).to_owned(),
            _ => callee_head(inner).to_owned(),
        };
    }
    match bound_names(item)[..] {
        [name] if inner.body().is_none() || inner.child(Role::Name).is_some() => name.to_owned(),
        _ => code(&own_text(item)),
    }
}
