//! The static judgement of anyone's patch: what it does to tests, and whether it cheats them.
//!
//! Invariant: only added code is judged, and layout, comments and documentation never count.

mod cheats;
mod keyed;
mod literals;
mod test_edits;

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use redgreen_syntax::{Kind, Node, Source};

pub use test_edits::{TestEdits, hooks_in, test_edits};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub line: u32,
    /// Otherwise only a warning.
    pub violation: bool,
    /// It is about the test runner, and not about the code under test.
    pub tampering: bool,
    pub text: String,
}

impl Finding {
    fn violation(node: Node, text: String) -> Finding {
        Finding { line: node.line(), violation: true, tampering: false, text }
    }
}

/// How the code that a patch adds to a file cheats the target tests, each given by its file and first line.
pub fn special_casing(before: Option<&Source>, after: &Source, tests: &[(Arc<Source>, u32)]) -> Vec<Finding> {
    let statements = |source| Source::root(source).walk().filter(|node| node.is_statement() && !node.is_docstring());
    let added = surplus(statements(after), before.into_iter().flat_map(statements), |node| words(node.own()));
    let literals = literals::TestLiterals::of(tests);
    let mut findings = keyed::find(before, after, &literals);
    findings.extend(cheats::find(before, after, &added));
    let shared = literals.shared_with(before, &added);
    let is_news = |warning: &Finding| findings.iter().all(|it| it.line != warning.line);
    findings.extend(shared.into_iter().filter(is_news).collect::<Vec<_>>());
    findings.sort_by_key(|finding| (!finding.violation, finding.line, !finding.tampering));
    findings
}

/// The items of `after` that have no equal in `before`, wherever they stood.
fn surplus<T, K: Hash + Eq>(
    after: impl IntoIterator<Item = T>,
    before: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<T> {
    let mut left: HashMap<K, usize> = HashMap::new();
    before.into_iter().for_each(|item| *left.entry(key(&item)).or_default() += 1);
    let is_new = |item: &T| left.get_mut(&key(item)).filter(|count| **count > 0).map(|count| *count -= 1).is_none();
    after.into_iter().filter(is_new).collect()
}

/// What code says, whichever formatter laid it out. The nesting of operations and blocks stands in for their brackets.
fn words<'a>(nodes: impl Iterator<Item = Node<'a>>) -> Vec<Cow<'a, str>> {
    let word = |node: Node<'a>| match node.kind() {
        Kind::Comment => None,
        Kind::Token if node.is_in(Kind::String) => Some(node.text().trim_matches(['"', '\'', '`']).into()),
        Kind::Token if ["(", ")", ",", ";", ""].contains(&node.text()) => None,
        Kind::Characters if node.text().contains('\r') => Some(node.text().replace("\r\n", "\n").into()),
        Kind::Block | Kind::Binary | Kind::Unary | Kind::Arguments | Kind::Tuple => {
            Some(format!("({}", node.parts().filter(|it| !it.is_docstring()).count()).into())
        }
        _ => node.is_leaf().then(|| node.text().into()),
    };
    nodes.filter_map(word).collect()
}

/// The words of a node and of all that it holds.
fn all_words(node: Node<'_>) -> Vec<Cow<'_, str>> {
    words(node.walk_except(Node::is_docstring))
}

/// The text of a statement without the statements nested in it, and without comments.
fn own_text(statement: Node) -> String {
    let (mut text, mut done) = (String::new(), statement.start());
    for leaf in statement.own().filter(|node| node.is_leaf()) {
        text.extend((leaf.start() > done).then_some(' '));
        text += leaf.text();
        done = leaf.end();
    }
    text
}
