//! Compares two versions of a file statement by statement.
//!
//! Invariant: layout, comments, documentation and types that are only hints never make a difference.

use std::borrow::Cow;
use std::collections::BTreeSet;

use redgreen_core::differing_runs;
use redgreen_syntax::{Kind, Node, Role, Source, Typing};

use super::compare::{statements_of, words};
use crate::usage::is_own_member;

/// A run of statements that gives way to another. One of the two may be empty.
pub struct Hunk<'a> {
    pub removed: Vec<Node<'a>>,
    pub added: Vec<Node<'a>>,
    /// Where it is in the new version.
    pub line: u32,
}

/// A statement that only moves into a branch, or out of one, is removed and added.
pub fn hunks<'a>(before: Option<&'a Source>, after: Option<&'a Source>) -> Vec<Hunk<'a>> {
    let old: Vec<Node> = before.into_iter().flat_map(statements_of).collect();
    let new: Vec<Node> = after.into_iter().flat_map(statements_of).collect();
    let keys = |statements: &[Node<'a>]| Vec::from_iter(statements.iter().map(|it| (nesting(*it), own_words(*it))));
    let mut hunks = Vec::new();
    for (removed, added) in differing_runs(&keys(&old), &keys(&new)) {
        let nearest = if added.is_empty() { added.start.saturating_sub(1) } else { added.start };
        let line = new.get(nearest).map_or(1, |statement| statement.line());
        hunks.push(Hunk { removed: old[removed].to_vec(), added: new[added].to_vec(), line });
    }
    hunks
}

/// Whether two versions differ in nothing that runs.
pub fn says_the_same(before: &Source, after: &Source) -> bool {
    let code = |source| words(Source::root(source).walk_except(|node| node.is_docstring() || is_type_hint(node)));
    before.syntax_error().is_some() == after.syntax_error().is_some() && code(before) == code(after)
}

pub(super) fn own_words(statement: Node<'_>) -> Vec<Cow<'_, str>> {
    // That a further branch follows shows in the nesting of its statements.
    let is_branch = |node: Node| {
        matches!(node.kind(), Kind::Else | Kind::Finally) || (node.text() == "else" && node.parent() == Some(statement))
    };
    let is_apart = |node: Node| node.is(Kind::Block) || node.is_statement() || is_branch(node) || is_type_hint(node);
    words(statement.walk_except(is_apart))
}

/// The constructs around a statement, innermost first, each with whether it is in the other branch.
fn nesting(statement: Node) -> Vec<(u8, bool)> {
    let mut around = Vec::new();
    for node in std::iter::once(statement).chain(statement.ancestors()) {
        let Some(parent) = node.parent() else { break };
        if parent.is_statement() || matches!(parent.kind(), Kind::Finally | Kind::Wrapper) {
            around.push((parent.kind() as u8, node.role() == Role::Else || node.is(Kind::Else)));
        }
    }
    around
}

fn is_type_hint(node: Node) -> bool {
    if node.source().language().rules.typing == Typing::Static {
        return false;
    }
    let introduces_type = || {
        let mut siblings = node.parent().into_iter().flat_map(Node::children);
        siblings.find(|other| other.start() >= node.end()).is_some_and(|next| next.is(Kind::Type))
    };
    node.is(Kind::Type) || (node.is(Kind::Token) && matches!(node.text(), ":" | "->") && introduces_type())
}

/// Whether the objects of one version may not suit the other: a constructor or a field has changed.
pub fn reshapes_objects(before: &Source, after: &Source) -> bool {
    let shapes = |statement: &Node| {
        let is_field = matches!(statement.kind(), Kind::Declaration | Kind::Declarator | Kind::ExpressionStatement)
            && statement.is_class_member()
            && statement.walk().any(|node| node.is_written() && node.text().contains(char::is_lowercase));
        let sets_up = statement.ancestors().any(Node::is_constructor) && statement.own().any(Node::is_written);
        is_field || sets_up
    };
    let hunks = hunks(Some(before), Some(after));
    hunks.iter().any(|hunk| hunk.removed.iter().chain(&hunk.added).any(shapes))
        || written_members(before) != written_members(after)
}

fn written_members(source: &Source) -> BTreeSet<&str> {
    let written = source.root().walk().filter(|node| is_own_member(*node) && node.is_written());
    written.filter_map(Node::last_name).map(Node::text).collect()
}

#[cfg(test)]
mod tests {
    use redgreen_core::RelPath;

    use super::*;

    fn parse(file: &str, text: &str) -> Source {
        Source::parse(RelPath::new(file).unwrap(), text.into()).unwrap()
    }

    #[test]
    fn only_statements_that_say_something_else_are_added() {
        for (file, before, after, want) in [
            ("m.py", "def f(a):\n    return a\n", "def f(a: int) -> int:\n    'Why.'\n    return (a)  # so\n", &[][..]),
            ("m.py", "a = b[1:]\n", "a = b[:1]\n", &[1]),
            ("m.py", "if a:\n    b()\nc()\n", "if a:\n    b()\n    c()\n", &[3]),
            ("m.py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nelse:\n    c()\n", &[4]),
            ("m.js", "if (a) b('x')\n", "if (a) {\n  b(\"x\");\n}\n", &[]),
            ("m.ts", "function f(a) { return a }\n", "type A = 1;\nfunction f(a: A): A { return a }\n", &[]),
            ("m.js", "if (a) { b(); c(); }\n", "if (a) { b(); }\nelse { c(); }\n", &[2]),
            ("C.java", "class C {\n int a = 1;\n}\n", "class C {\n long a = 1;\n}\n", &[2]),
        ] {
            let [before, after] = [before, after].map(|text| parse(file, text));
            let hunks = hunks(Some(&before), Some(&after));
            let lines: Vec<u32> = hunks.iter().flat_map(|hunk| &hunk.added).map(|added| added.line()).collect();
            assert_eq!(lines, want, "{}", after.text().as_str());
        }
    }

    #[test]
    fn a_change_to_a_constructor_or_a_field_reshapes_objects() {
        let python = "class C:\n    MOST = 1\n    def __init__(self):\n        self.a = []\n    def f(self):\n        return 2\n";
        let java = "class C {\n  static final int MOST = 1;\n  int a;\n  int f() { return 2; }\n}\n";
        for (file, text, [old, new], want) in [
            ("m.py", python, ["[]", "set()"], true),
            ("m.py", python, ["return 2", "self.b = 2"], true),
            ("m.py", python, ["return 2", "return 3"], false),
            ("m.py", python, ["MOST = 1", "MOST = 3"], false),
            ("C.java", java, ["int a", "long a"], true),
            ("C.java", java, ["MOST = 1", "MOST = 3"], false),
        ] {
            assert_eq!(reshapes_objects(&parse(file, text), &parse(file, &text.replace(old, new))), want, "{new}");
        }
    }
}
