//! Reads from a patch what was renamed, moved or given a new signature.
//!
//! Invariant: this module runs nothing.

use std::collections::BTreeSet;

use redgreen_core::{Patch, RelPath, SourceText};
use redgreen_runners::Run;
use redgreen_syntax::{Kind, Node, Role, Source};
use similar::{Algorithm, DiffOp, TextDiff};

use super::modules::{Code, stem};
use super::moves;
use super::places::{Action, Place};
use super::signature::{self, Signature};
use super::uses::{self, Home, Symbol, leaves};
use crate::project::tree::parse;

/// A new file that shares this much of its lines with a deleted one is that one, moved.
const MOVED: f32 = 0.5;

pub(super) enum Change {
    Rename { symbol: Symbol, new: String },
    Signature(Signature),
    Move { old: RelPath, new: RelPath },
}

impl Change {
    /// The title of its completion, and the cause of the failure.
    pub fn words(&self) -> (String, String) {
        match self {
            Change::Rename { symbol: Symbol { name, home: Home::Package(package) }, new } => {
                (format!("Use `{new}` for `{name}` everywhere"), format!("`{package}` no longer has `{name}`"))
            }
            Change::Rename { symbol: Symbol { name, .. }, new } => {
                (format!("Finish renaming `{name}` to `{new}`"), format!("The rename of `{name}` missed a use"))
            }
            Change::Signature(Signature { symbol: Symbol { name, .. }, .. }) => {
                (format!("Call `{name}` by its new signature"), format!("The new signature of `{name}` missed a call"))
            }
            Change::Move { old, new } => {
                (format!("Finish moving {old} to {new}"), format!("The move of {old} missed an import"))
            }
        }
    }

    /// A file without any of these has no place to change.
    pub fn words_to_look_for(&self) -> Vec<&str> {
        match self {
            Change::Rename { symbol, .. } | Change::Signature(Signature { symbol, .. }) => match &symbol.home {
                Home::Class { class, .. } => vec![&symbol.name, class],
                _ => vec![&symbol.name],
            },
            // The moved file has imports of its own to change.
            Change::Move { .. } => vec![""],
        }
    }

    /// Whether the file defines what has changed. It need not hold the old name any more.
    pub fn is_in(&self, file: &RelPath) -> bool {
        let (Change::Rename { symbol, .. } | Change::Signature(Signature { symbol, .. })) = self else { return false };
        match &symbol.home {
            Home::Module(home) | Home::Class { file: home, .. } | Home::Function { file: home, .. } => home == file,
            Home::Data | Home::Package(_) => false,
        }
    }

    pub fn places<'a>(&'a self, code: &'a Code, baseline: &Run) -> Vec<Place<'a>> {
        let mut places = Vec::new();
        match self {
            Change::Rename { symbol, new } => {
                for found in uses::find(code, symbol, Some(baseline)) {
                    let action = Action::Write(found.renamed(new));
                    places.push(Place { change: self, node: found.node, action, certainty: found.certainty });
                }
            }
            Change::Signature(signature) => places.extend(signature.places(self, code)),
            Change::Move { old, new } => places.extend(moves::places(self, code, old, new)),
        }
        places
    }
}

pub(super) fn in_patch(patch: &Patch) -> Vec<Change> {
    let mut changes = Vec::new();
    for (then, now) in versions(patch) {
        if stem(then.path()) != stem(now.path()) {
            changes.push(Change::Move { old: then.path().clone(), new: now.path().clone() });
        }
        let renames = renames(&then, &now);
        changes.extend(signature::changed(patch, &then, &now, &renames).into_iter().map(Change::Signature));
        changes.extend(renames.into_iter().map(|(symbol, new)| Change::Rename { symbol, new }));
    }
    changes
}

/// Whether the patch gives something the name `new` that was called `old`.
pub(crate) fn is_renamed(patch: &Patch, old: &str, new: &str) -> bool {
    let mut renames = versions(patch).into_iter().flat_map(|(then, now)| renames(&then, &now));
    renames.any(|(symbol, name)| symbol.name == old && name == new)
}

/// Each file of code before and after, also where it has moved.
fn versions(patch: &Patch) -> Vec<(Source, Source)> {
    let mut versions = Vec::new();
    for (file, change) in patch.files() {
        let Some(then) = parse(file, change.before.as_ref()) else { continue };
        let now = parse(file, change.after.as_ref()).or_else(|| moved(patch, file, then.text()));
        versions.extend(now.map(|now| (then, now)));
    }
    versions
}

fn moved(patch: &Patch, old: &RelPath, text: &SourceText) -> Option<Source> {
    let added = patch.files().filter(|(file, change)| change.before.is_none() && file.extension() == old.extension());
    let rated = added.map(|it| (TextDiff::from_lines(text.as_str(), it.1.text_after().as_str()).ratio(), it));
    let (likeness, (file, change)) = rated.max_by(|a, b| a.0.total_cmp(&b.0))?;
    parse(file, change.after.as_ref()).filter(|_| likeness >= MOVED && !text.as_str().trim().is_empty())
}

/// The definitions that have a name which their scope did not know before.
fn renames(then: &Source, now: &Source) -> BTreeSet<(Symbol, String)> {
    let (old, new): (Vec<Node>, Vec<Node>) = (leaves(then.root()).collect(), leaves(now.root()).collect());
    let texts = |nodes: &[Node]| nodes.iter().map(|node| node.text().to_owned()).collect::<Vec<_>>();
    let mut found = BTreeSet::new();
    for op in similar::capture_diff_slices(Algorithm::Myers, &texts(&old), &texts(&new)) {
        let DiffOp::Replace { old_index, old_len: 1, new_index, new_len: 1 } = op else { continue };
        let (before, after) = (old[old_index], new[new_index]);
        let Some(home) = home_of(after).filter(|_| before.kind() == after.kind()) else { continue };
        let was_there = |node: &Node| node.text() == after.text() && home_in(*node, now.path()).as_ref() == Some(&home);
        if !old.iter().any(was_there) {
            found.insert((Symbol { name: before.text().to_owned(), home }, after.text().to_owned()));
        }
    }
    found
}

/// What the name that is defined here belongs to; `None` if none is defined.
pub(super) fn home_of(name: Node) -> Option<Home> {
    home_in(name, name.source().path())
}

fn home_in(name: Node, file: &RelPath) -> Option<Home> {
    let parent = name.parent()?;
    let file = file.clone();
    let of_class =
        |class: Option<&str>| Home::Class { file: file.clone(), class: class.unwrap_or_default().to_owned() };
    let class = name.enclosing(Kind::Class).and_then(Node::name);
    if name.is(Kind::Characters) {
        return (parent.role() == Role::Key).then_some(Home::Data);
    }
    if parent.is(Kind::Member) && name.role() == Role::Property {
        let object = parent.child(Role::Object).filter(|_| parent.is_written())?;
        return Some(match object.text() {
            "exports" | "module.exports" => Home::Module(file),
            _ if object.is_receiver() => of_class(class),
            _ => of_class(Some(object.root().text())),
        });
    }
    if name.is(Kind::Shorthand) || (name.is(Kind::Property) && parent.is(Kind::Pair) && name.role() == Role::Key) {
        return Some(if uses::is_exported(name) { Home::Module(file) } else { Home::Data });
    }
    let names_a_type = name.role() == Role::Name && parent.is(Kind::Type);
    if !names_a_type && (!name.is_written() || name.enclosing(Kind::Import).is_some()) {
        return None;
    }
    let around = name.ancestors().skip(usize::from(name.role() == Role::Name && !parent.is(Kind::Parameter)));
    let mut scopes = around.filter(|up| matches!(up.kind(), Kind::Function | Kind::Class | Kind::Dict));
    match scopes.next() {
        _ if parent.is_constructor() => None,
        None => Some(Home::Module(file)),
        Some(scope) if scope.is(Kind::Function) => Some(Home::Function { file, function: scope.qualified_name()? }),
        Some(scope) if uses::is_exported(name) && scope.is(Kind::Dict) => Some(Home::Module(file)),
        Some(scope) => Some(of_class(scope.name())),
    }
}
