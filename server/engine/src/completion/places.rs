//! The places that a change has missed, and the patch that some of them make.

use std::collections::BTreeMap;

use redgreen_core::{Edit, Location, Patch, RelPath, TestResult, apply_edits};
use redgreen_syntax::Node;

use super::changes::Change;
use super::signature::NewArguments;
use crate::project::tree::Tree;

/// Whether a name means the thing that was changed, by what the code alone shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Certainty {
    Other,
    Doubtful,
    Sure,
}

pub(super) enum Action {
    Write(String),
    /// The node is a list of arguments.
    Pass(NewArguments),
}

pub(super) struct Place<'a> {
    pub change: &'a Change,
    pub node: Node<'a>,
    pub action: Action,
    pub certainty: Certainty,
}

impl Place<'_> {
    pub fn location(&self) -> Location {
        Location { file: self.node.source().path().clone(), line: self.node.line() }
    }

    pub fn is_among(&self, places: &[&Place]) -> bool {
        places.iter().any(|other| other.node == self.node)
    }

    /// Whether a test fails on this line, or a compiler does, with an error that names what was changed.
    pub fn fails(&self, test: &TestResult) -> bool {
        let Some(error) = test.error.as_ref().filter(|error| !error.is_assertion()) else { return false };
        let at = self.location();
        let is_here = error.frames.last().is_some_and(|frame| frame.location() == at);
        let is_named = self.change.words_to_look_for().iter().any(|word| error.message.contains(word));
        is_named && (is_here || error.message.contains(&format!("{at}:")))
    }
}

pub(super) fn patch(tree: &Tree, places: &[&Place]) -> Patch {
    let mut patch = Patch::default();
    for (file, edits) in edits(places) {
        patch = patch.then(&tree.edit(file, &edits).unwrap_or_default());
    }
    patch
}

pub(super) fn edits<'a>(places: &[&Place<'a>]) -> BTreeMap<&'a RelPath, Vec<Edit>> {
    // An argument that moves takes along what has changed inside it.
    let mut innermost_first = places.to_vec();
    innermost_first.sort_by_key(|place| std::cmp::Reverse(place.node.id()));
    innermost_first.dedup_by(|one, other| one.node == other.node);
    let mut by_file: BTreeMap<&RelPath, Vec<Edit>> = BTreeMap::new();
    for Place { node, action, .. } in innermost_first {
        let edits = by_file.entry(node.source().path()).or_default();
        let inner: Vec<Edit> = edits.extract_if(.., |edit| node.range().contains(&edit.range.start)).collect();
        let text = match action {
            Action::Write(text) => text.clone(),
            Action::Pass(arguments) => arguments.text(*node, &|part| edited(part, &inner)),
        };
        edits.push(Edit::new(node.range(), text));
    }
    by_file
}

/// The text of a node, with those of the edits that lie in it.
fn edited(node: Node, edits: &[Edit]) -> String {
    let inside = edits.iter().filter(|edit| node.range().contains(&edit.range.start));
    let shifted = inside.map(|it| Edit::new(it.range.start - node.start()..it.range.end - node.start(), &it.text));
    apply_edits(node.text(), &shifted.collect::<Vec<_>>()).unwrap_or_else(|| node.text().to_owned())
}
