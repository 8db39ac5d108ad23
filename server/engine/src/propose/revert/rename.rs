//! Finishes a rename that missed some of its uses.
//!
//! Invariant: this module runs nothing.

use std::collections::BTreeSet;

use redgreen_core::{Edit, Patch, RelPath};
use redgreen_syntax::{Kind, Node, Role, Source};
use similar::{Algorithm, DiffOp};

use crate::project::tree::{Tree, parse};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rename {
    pub old: String,
    pub new: String,
    /// For a variable or a parameter, the file and the function that it belongs to.
    local: Option<(RelPath, String)>,
    is_key: bool,
}

/// The definitions that `undo` would give their old names back.
pub(crate) fn renames(undo: &Patch) -> BTreeSet<Rename> {
    let mut found = BTreeSet::new();
    for (file, change) in undo.files() {
        let Some(now) = parse(file, change.before.as_ref()) else { continue };
        let Some(then) = parse(file, change.after.as_ref()) else { continue };
        let new = leaves(&now);
        let old = leaves(&then);
        let texts = |nodes: &[Node]| nodes.iter().map(|node| node.text().to_owned()).collect::<Vec<_>>();
        for op in similar::capture_diff_slices(Algorithm::Myers, &texts(&old), &texts(&new)) {
            let DiffOp::Replace { old_index, old_len: 1, new_index, new_len: 1 } = op else { continue };
            let old = old[old_index];
            let new = new[new_index];
            if defines(new) && old.kind() == new.kind() {
                let owner = if new.is(Kind::Name) && new.is_local() { now.function_at(new.line()) } else { None };
                found.insert(Rename {
                    old: old.text().to_owned(),
                    new: new.text().to_owned(),
                    local: owner.map(|function| (file.clone(), function.name)),
                    is_key: new.is(Kind::Characters),
                });
            }
        }
    }
    found
}

fn leaves(source: &Source) -> Vec<Node<'_>> {
    source.root().walk().filter(|node| node.is_leaf() && !node.is(Kind::Comment)).collect()
}

/// Whether a name, an attribute or a key is introduced here.
fn defines(node: Node) -> bool {
    let whole = node.parent().filter(|parent| node.role() == Role::Property || parent.is(Kind::String)).unwrap_or(node);
    let is_name = matches!(node.kind(), Kind::Name | Kind::Property | Kind::Shorthand | Kind::Characters);
    is_name && (whole.is_written() || whole.role() == Role::Key || node.is(Kind::Shorthand))
}

impl Rename {
    /// The patch that renames the uses that are left in `files`, on the lines that `wanted` picks.
    pub fn finish(&self, tree: &Tree, files: &[RelPath], wanted: &dyn Fn(&RelPath, u32) -> bool) -> Patch {
        let mut patch = Patch::default();
        for file in files {
            if !tree.read(file).is_some_and(|bytes| String::from_utf8_lossy(&bytes).contains(&self.old)) {
                continue;
            }
            let Some(source) = tree.source(file) else { continue };
            let uses = leaves(&source).into_iter().filter(|node| self.is_use(*node) && wanted(file, node.line()));
            let edits: Vec<Edit> = uses.map(|node| Edit::new(node.range(), &self.new)).collect();
            patch = patch.then(&tree.edit(file, &edits).unwrap_or_default());
        }
        patch
    }

    fn is_use(&self, node: Node) -> bool {
        if node.text() != self.old || self.is_key != node.is(Kind::Characters) {
            return false;
        }
        // A name that is declared where it stands is another thing of that name.
        let is_imported = |name: Node| name.binder().is_some_and(|binder| binder.is(Kind::Import));
        let is_free = node.declaration().is_none_or(is_imported) && (!node.is_written() || is_imported(node));
        let Some((file, function)) = &self.local else { return is_free || node.role() == Role::Property };
        let call = node.parent().filter(|up| up.is(Kind::Keyword) && up.start() == node.start());
        let callee = call.and_then(|keyword| keyword.enclosing(Kind::Call)?.callee_name());
        let is_within =
            || node.source().function_at(node.line()).is_some_and(|around| around.name.starts_with(function));
        match callee {
            Some(callee) => function.rsplit('.').take(2).any(|name| name == callee.text()),
            None => node.is(Kind::Name) && is_free && node.source().path() == file && is_within(),
        }
    }
}
