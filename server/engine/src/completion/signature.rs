//! Brings the calls that a change of signature has missed in line with it.
//!
//! Invariant: this module runs nothing. An argument comes from the caller's scope, from another caller or from the old
//! body, and never from a test.

use std::collections::BTreeSet;

use redgreen_core::{Edit, Patch, apply_edits};
use redgreen_syntax::{Arguments, Kind, Node, Role, Source};

use super::changes::{Change, home_of};
use super::modules::Code;
use super::places::{Action, Certainty, Place};
use super::receivers::{bases, call_of};
use super::uses::{self, Home, Symbol};

#[derive(Clone, PartialEq)]
struct Parameter {
    name: String,
    /// Its default.
    value: Option<String>,
    is_by_name_only: bool,
    /// It takes any number of arguments.
    is_rest: bool,
}

pub(super) struct Signature {
    /// What a call names: the function, or the class of a constructor.
    pub symbol: Symbol,
    is_constructor: bool,
    old: Vec<Parameter>,
    new: Vec<Parameter>,
    /// The literals that the body has lost, which a new parameter may have replaced.
    lost: Vec<String>,
    change: Patch,
}

/// The arguments that a call is to have.
pub(super) struct NewArguments(Vec<Argument>);

struct Argument {
    /// Such as `name=`, or the whole argument if it is new.
    text: String,
    /// The id of the node whose text follows.
    kept: Option<u32>,
}

/// The functions whose parameters differ between two versions of a file, which `change` leads from and to.
pub(super) fn changed(
    change: &Patch,
    then: &Source,
    now: &Source,
    renames: &BTreeSet<(Symbol, String)>,
) -> Vec<Signature> {
    let old_name = |name: &str| {
        let renamed = renames.iter().find(|(symbol, new)| new == name && !matches!(symbol.home, Home::Function { .. }));
        renamed.map_or(name, |(symbol, _)| &symbol.name).to_owned()
    };
    let mut found = Vec::new();
    for (function, node) in now.function_nodes() {
        let name = function.name.split('.').map(old_name).collect::<Vec<_>>().join(".");
        let namesakes: Vec<Node> = then.function_nodes().filter(|(it, _)| it.name == name).map(|(_, it)| it).collect();
        let is_gone = |old: &&Node| {
            now.function_nodes().all(|(it, other)| it.name != function.name || parameters(other) != parameters(**old))
        };
        let is_new = namesakes.iter().all(|old| parameters(*old) != parameters(node));
        let Some(&before) = namesakes.iter().find(is_gone).filter(|_| is_new) else { continue };
        let is_constructor = node.is_constructor();
        let called = if is_constructor { node.enclosing(Kind::Class) } else { Some(node) };
        let Some((name, home)) = called.and_then(name_node).and_then(|name| Some((name.text(), home_of(name)?))) else {
            continue;
        };
        let is_lost = |it: &Node| it.kind().is_literal() && !node.walk().any(|kept| kept.text() == it.text());
        found.push(Signature {
            symbol: Symbol { name: old_name(name), home },
            is_constructor,
            old: parameters(before),
            new: parameters(node),
            lost: before.walk().filter(is_lost).map(|literal| literal.text().to_owned()).collect(),
            change: change.clone(),
        });
    }
    found
}

fn name_node(definition: Node<'_>) -> Option<Node<'_>> {
    let holder = definition.parent()?;
    let assigned = || [Role::Name, Role::Left, Role::Key].iter().find_map(|&role| holder.child(role)?.last_name());
    assigned().filter(|_| !definition.is_statement()).or(definition.child(Role::Name))
}

fn parameters(function: Node) -> Vec<Parameter> {
    let star = function.child(Role::Parameters).and_then(|list| list.children().find(|it| it.text().starts_with('*')));
    let own = function.parameters().into_iter().filter(|it| !it.is_receiver() && !["self", "cls"].contains(&it.text()));
    let parameter = |node: Node| {
        let name = node.child(Role::Name).or(node.child(Role::Left)).or(node.child_of_kind(Kind::Name)).unwrap_or(node);
        let value = node.child(Role::Value).or(node.child(Role::Right)).map(Node::text);
        let optional = node.token("?").map(|_| "undefined");
        Parameter {
            name: name.text().to_owned(),
            value: value.or(optional).map(str::to_owned),
            is_by_name_only: star.is_some_and(|star| star.start() < node.start()),
            is_rest: node.text().starts_with(['*', '.']) || node.token("...").is_some(),
        }
    };
    own.map(parameter).collect()
}

impl Signature {
    pub fn places<'a>(&self, change: &'a Change, code: &'a Code) -> Vec<Place<'a>> {
        let named = uses::find(code, &self.symbol, None).into_iter();
        let mut calls: Vec<(Node, Certainty)> =
            named.filter_map(|it| Some((call_of(it.node)?, it.certainty))).collect();
        if self.is_constructor {
            let nodes = code.sources.iter().flat_map(|source| source.root().walk());
            calls.extend(nodes.filter(|node| self.constructs_from_within(*node)).map(|call| (call, Certainty::Sure)));
        }
        let is_missed = |(call, _): &(Node, Certainty)| {
            self.change.get(call.source().path()).is_none_or(|it| it.text_before().as_str().contains(call.text()))
        };
        let (missed, updated): (Vec<_>, Vec<_>) = calls.into_iter().partition(is_missed);
        let updated: Vec<Node> = updated.into_iter().map(|(call, _)| call).collect();
        let mut places = Vec::new();
        for (call, certainty) in missed {
            let Some(node) = call.child(Role::Arguments).filter(|list| list.is(Kind::Arguments)) else { continue };
            let Some(arguments) = self.adapt(call, &updated) else { continue };
            if arguments.text(node, &|part| part.text().to_owned()) != node.text() {
                places.push(Place { change, node, action: Action::Pass(arguments), certainty });
            }
        }
        places
    }

    /// Whether it is a call such as `this(..)` in the class, or `super(..)` in one that extends it.
    fn constructs_from_within(&self, call: Node) -> bool {
        let (Some(callee), Some(class)) = (call.child(Role::Callee), call.enclosing(Kind::Class)) else { return false };
        match callee.text() {
            "this" | "cls" | "type(self)" | "self.__class__" => class.name() == Some(&self.symbol.name),
            text if text == "super" || (text.starts_with("super(") && text.ends_with(".__init__")) => {
                !call.is_in(Kind::Member) && bases(class).any(|base| base == self.symbol.name)
            }
            _ => false,
        }
    }

    /// The place among the old parameters of the new one at `position`. One that has taken another's very place is that
    /// one, renamed.
    fn origin(&self, position: usize) -> Option<usize> {
        let is_gone = |old: &&Parameter| self.new.iter().all(|new| new.name != old.name);
        let same = self.old.iter().position(|old| old.name == self.new[position].name);
        same.or(self.old.get(position).filter(is_gone).map(|_| position))
    }

    /// `None` if the call does not fit the old signature, or if no value is known for a new parameter.
    fn adapt(&self, call: Node, updated: &[Node]) -> Option<NewArguments> {
        let rules = call.source().language().rules;
        let is_named = |argument: &Node| argument.is(Kind::Keyword) || argument.text().starts_with("**");
        let (named, positional): (Vec<Node>, Vec<Node>) = call.arguments().into_iter().partition(is_named);
        let room = self.old.iter().take_while(|it| !it.is_rest && !it.is_by_name_only).count();
        let is_overload = rules.is_compiled && positional.len() != room && self.old.len() == room;
        let keeps_order =
            (0..room).all(|position| position < self.new.len() && self.origin(position) == Some(position));
        if is_overload || (!keeps_order && positional.iter().any(|argument| argument.is(Kind::Spread))) {
            return None;
        }
        let is_spread = call.arguments().iter().any(|argument| argument.is(Kind::Spread));
        let (mut by_place, mut by_name) = (Vec::new(), Vec::new());
        let mut left_out: Vec<Argument> = Vec::new();
        let mut has_gap = false;
        for (position, parameter) in self.new.iter().enumerate().filter(|(_, it)| !it.is_rest) {
            let was = self.origin(position);
            if was.is_some_and(|was| named.iter().any(|it| key_of(*it) == Some(&self.old[was].name))) {
                has_gap = true;
                continue;
            }
            let given = was.filter(|&was| was < room).and_then(|was| positional.get(was));
            let mut argument = match (given, &parameter.value, was) {
                (Some(given), ..) => Argument { text: String::new(), kept: Some(given.id()) },
                (None, Some(default), _) => {
                    left_out.push(Argument { text: default.clone(), kept: None });
                    continue;
                }
                // What the call did not pass before, and did not have to, it need not pass now.
                (None, None, Some(was)) if is_spread || self.old[was].value.is_none() => {
                    left_out.push(Argument { text: "undefined".to_owned(), kept: None });
                    continue;
                }
                (None, None, Some(was)) => Argument { text: self.old[was].value.clone()?, kept: None },
                (None, None, None) => Argument { text: self.value_for(call, position, updated)?, kept: None },
            };
            if rules.arguments == Arguments::Keywords && (has_gap || !left_out.is_empty() || parameter.is_by_name_only)
            {
                argument.text = format!("{}={}", parameter.name, argument.text);
                by_name.push(argument);
            } else {
                by_place.append(&mut left_out);
                by_place.push(argument);
            }
        }
        by_place.extend(positional.iter().skip(room).map(|it| Argument { text: String::new(), kept: Some(it.id()) }));
        by_place.extend(by_name);
        by_place.extend(named.into_iter().filter_map(|argument| self.named_argument(argument)));
        Some(NewArguments(by_place))
    }

    /// `None` if its parameter has gone.
    fn named_argument(&self, argument: Node) -> Option<Argument> {
        let was = self.old.iter().position(|old| key_of(argument) == Some(&old.name));
        let now = (0..self.new.len()).find(|&position| self.origin(position) == was);
        if was.is_none() || key_of(argument) == Some(&self.new[now?].name) {
            return Some(Argument { text: String::new(), kept: Some(argument.id()) });
        }
        Some(Argument { text: format!("{}=", self.new[now?].name), kept: argument.parts().last().map(Node::id) })
    }

    fn value_for(&self, call: Node, position: usize, updated: &[Node]) -> Option<String> {
        let name = &*self.new[position].name;
        let visible = call.visible();
        let is_visible = |name: &str| visible.iter().any(|known| known.text() == name && known.is_variable());
        if is_visible(name) {
            return Some(name.to_owned());
        }
        let passed_in = |other: &Node<'_>| {
            let arguments = other.arguments();
            let named = arguments.iter().find(|it| key_of(**it) == Some(name)).and_then(|it| it.parts().last());
            let value = named.or(arguments.get(position).copied().filter(|it| !it.is(Kind::Keyword)))?;
            (value.kind().is_literal() || is_visible(value.root().text())).then(|| value.text().to_owned())
        };
        self.lost.first().cloned().or_else(|| updated.iter().find_map(passed_in))
    }
}

fn key_of(argument: Node<'_>) -> Option<&str> {
    argument.first_part().filter(|_| argument.is(Kind::Keyword)).map(Node::text)
}

impl NewArguments {
    /// The new text of the list, laid out as it was. `text_of` gives that of a node in it.
    pub fn text(&self, list: Node, text_of: &dyn Fn(Node) -> String) -> String {
        let kept = |argument: &Argument| argument.kept.map(|id| text_of(list.source().node(id))).unwrap_or_default();
        let texts: Vec<String> = self.0.iter().map(|argument| argument.text.clone() + &kept(argument)).collect();
        let old: Vec<Node> = list.parts().collect();
        let inside = |start: usize, end: usize| start - list.start()..end - list.start();
        let mut edits: Vec<Edit> =
            old.iter().zip(&texts).map(|(it, text)| Edit::new(inside(it.start(), it.end()), text)).collect();
        let (Some(last), false) = (old.last(), texts.is_empty()) else { return format!("({})", texts.join(", ")) };
        if texts.len() < old.len() {
            edits.push(Edit::new(inside(old[texts.len() - 1].end(), last.end()), ""));
        }
        let between = old.get(1).map(|second| &list.text()[inside(old[0].end(), second.start())]);
        let comma = between.filter(|it| it.trim() == ",").unwrap_or(", ");
        let added: String = texts.iter().skip(old.len()).map(|text| format!("{comma}{text}")).collect();
        edits.push(Edit::new(inside(last.end(), last.end()), added));
        apply_edits(list.text(), &edits).unwrap_or_else(|| list.text().to_owned())
    }
}
