//! Brings the calls that a change of signature has missed in line with it.
//!
//! Invariant: this module runs nothing. An argument comes from the caller's scope, from another caller or from the old
//! body, and never from a test.

use redgreen_core::{Edit, Patch, RelPath};
use redgreen_syntax::{Arguments, Kind, Node, Role, Source};

use crate::project::tree::{Tree, parse};

/// How many values are tried for a new parameter.
const MAX_VALUES: usize = 3;
const CONSTRUCTORS: [&str; 2] = ["__init__", "constructor"];

#[derive(Clone, PartialEq)]
struct Parameter {
    name: String,
    /// Its default.
    value: Option<String>,
}

pub(super) struct Signature {
    /// What a call names: the function, or the class of a constructor.
    pub callee: String,
    old: Vec<Parameter>,
    new: Vec<Parameter>,
    /// The literals that the body has lost, which a new parameter may have replaced.
    lost: Vec<String>,
}

/// The functions among those that `undo` touches whose parameters `change`, from green to red, has altered.
pub(super) fn changed(change: &Patch, undo: &Patch) -> Vec<Signature> {
    let mut found = Vec::new();
    for (file, change) in change.files().filter(|(file, _)| undo.get(file).is_some()) {
        let Some(then) = parse(file, change.before.as_ref()) else { continue };
        let Some(now) = parse(file, change.after.as_ref()) else { continue };
        for (function, node) in now.function_nodes() {
            let namesakes = || then.function_nodes().filter(|(other, _)| other.name == function.name);
            let Some((_, before)) = namesakes().next() else { continue };
            let old = parameters(before);
            let new = parameters(node);
            if namesakes().all(|(_, other)| parameters(other) != new) {
                let callee = function.name.rsplit('.').find(|name| !CONSTRUCTORS.contains(name)).unwrap_or_default();
                let is_lost = |it: &Node| it.kind().is_literal() && !node.walk().any(|kept| kept.text() == it.text());
                let lost = before.walk().filter(is_lost).map(|literal| literal.text().to_owned()).collect();
                found.push(Signature { callee: callee.to_owned(), old, new, lost });
            }
        }
    }
    found
}

fn parameters(function: Node) -> Vec<Parameter> {
    let own = function.parameters().into_iter().filter(|it| !it.is_receiver() && !["self", "cls"].contains(&it.text()));
    let parameter = |node: Node| {
        let name = node.child(Role::Name).or(node.child(Role::Left)).or(node.child_of_kind(Kind::Name)).unwrap_or(node);
        let value = node.child(Role::Value).or(node.child(Role::Right)).map(|value| value.text().to_owned());
        Parameter { name: name.text().to_owned(), value }
    };
    own.map(parameter).collect()
}

impl Signature {
    /// Patches that adapt every call in `files` that `change` has left as it was, the likeliest first.
    pub fn repairs(&self, tree: &Tree, files: &[RelPath], change: &Patch) -> Vec<Patch> {
        let has_it =
            |file: &&RelPath| tree.read(file).is_some_and(|it| String::from_utf8_lossy(&it).contains(&self.callee));
        let sources: Vec<_> = files.iter().filter(has_it).filter_map(|file| tree.source(file)).collect();
        let is_missed = |call: &Node| {
            change.get(call.source().path()).is_none_or(|change| change.text_before().as_str().contains(call.text()))
        };
        let (missed, updated): (Vec<Node>, Vec<Node>) =
            sources.iter().flat_map(|it| self.calls(it)).partition(is_missed);
        let mut patches = Vec::new();
        for choice in 0..MAX_VALUES {
            let mut patch = Patch::default();
            for calls in missed.chunk_by(|a, b| a.source().path() == b.source().path()) {
                let edits: Vec<Edit> = calls.iter().filter_map(|call| self.adapt(*call, &updated, choice)).collect();
                patch = patch.then(&tree.edit(calls[0].source().path(), &edits).unwrap_or_default());
            }
            if !patch.is_empty() {
                patches.push(patch);
            }
        }
        patches.dedup();
        patches
    }

    fn calls<'s>(&self, source: &'s Source) -> Vec<Node<'s>> {
        let name = |call: Node<'s>| call.callee_name().or_else(|| call.child(Role::Type)?.last_name());
        let is_call = |node: &Node<'s>| matches!(node.kind(), Kind::Call | Kind::New);
        source
            .root()
            .walk()
            .filter(is_call)
            .filter(|call| name(*call).is_some_and(|it| it.text() == self.callee))
            .collect()
    }

    fn adapt(&self, call: Node, updated: &[Node], choice: usize) -> Option<Edit> {
        let list = call.child(Role::Arguments).filter(|list| list.is(Kind::Arguments))?;
        let arguments = call.arguments();
        if arguments.iter().any(|argument| argument.is(Kind::Spread)) {
            return None;
        }
        let is_kept = |old: &Parameter| self.new.iter().any(|new| new.name == old.name);
        let mut texts = Vec::<String>::new();
        let mut left_out = Vec::new();
        let mut by_name = false;
        for (position, parameter) in self.new.iter().enumerate() {
            // A parameter that has taken another's very place is that one, renamed.
            let renamed = || self.old.get(position).filter(|old| !is_kept(old)).map(|_| position);
            let was = self.old.iter().position(|old| old.name == parameter.name).or_else(renamed);
            let given = was.and_then(|was| argument(&arguments, was, &self.old[was].name));
            let old_default = match parameter.value {
                None => was.and_then(|was| self.old[was].value.clone()),
                Some(_) => None,
            };
            let value = match (given, old_default, &parameter.value) {
                (Some((value, is_named)), ..) => {
                    by_name |= is_named;
                    value.text().to_owned()
                }
                (None, Some(value), _) => value,
                (None, None, Some(default)) => {
                    left_out.push(default.clone());
                    continue;
                }
                (None, None, None) => self.value_for(call, position, &parameter.name, updated, choice)?,
            };
            by_name |= !left_out.is_empty() && call.source().language().rules.arguments == Arguments::Keywords;
            if by_name {
                texts.push(format!("{}={value}", parameter.name));
            } else {
                texts.append(&mut left_out);
                texts.push(value);
            }
        }
        if texts.iter().map(String::as_str).eq(arguments.iter().map(|argument| argument.text())) {
            return None;
        }
        let range = match (arguments.first(), arguments.last()) {
            (Some(first), Some(last)) => first.start()..last.end(),
            _ => list.start() + 1..list.start() + 1,
        };
        let text = call.source().text().as_str();
        let comma = if let [first, second, ..] = arguments[..] { &text[first.end()..second.start()] } else { ", " };
        Some(Edit::new(range, texts.join(if comma.trim() == "," { comma } else { ", " })))
    }

    fn value_for(&self, call: Node, position: usize, name: &str, updated: &[Node], choice: usize) -> Option<String> {
        let visible = call.visible();
        let is_visible = |name: &str| visible.iter().any(|known| known.text() == name);
        let passed = updated.iter().filter_map(|other| argument(&other.arguments(), position, name)).map(|(it, _)| it);
        let passed = passed.filter(|value| value.kind().is_literal() || is_visible(value.root().text()));
        let mut values = Vec::new();
        if is_visible(name) {
            values.push(name.to_owned());
        }
        values.extend_from_slice(&self.lost);
        values.extend(passed.map(|value| value.text().to_owned()));
        values.get(choice).or(values.last()).cloned()
    }
}

/// What a call passes for a parameter, and whether it does so by name.
fn argument<'s>(arguments: &[Node<'s>], position: usize, name: &str) -> Option<(Node<'s>, bool)> {
    let is_it = |it: &&Node| it.is(Kind::Keyword) && it.first_part().is_some_and(|key| key.text() == name);
    let named = arguments.iter().find(is_it).and_then(|keyword| keyword.parts().last()).map(|value| (value, true));
    named.or(arguments.get(position).filter(|it| !it.is(Kind::Keyword)).map(|value| (*value, false)))
}
