//! Finds the uses of a method or a field, by the class of the object on which it is looked up.
//!
//! Invariant: this module runs nothing.

use std::collections::BTreeSet;

use redgreen_core::{RelPath, TestResult};
use redgreen_runners::Run;
use redgreen_syntax::{Kind, MemberAccess, Node, Role, Source};

use super::changes::home_of;
use super::modules::{Code, module_of};
use super::places::Certainty;
use super::uses::{Home, Spelling, Use, declaration, leaves};
use crate::locate::words;

/// How many assignments and calls a value is followed through.
const MAX_DEPTH: usize = 5;
/// Types that say nothing of a value.
const ANY: [&str; 5] = ["var", "any", "Any", "object", "unknown"];
/// Words in the names of the functions that take an object and the name of its member.
const BY_NAME: [&str; 6] = ["attr", "object", "spy", "stub", "method", "mock"];

/// The expression on which this name is looked up: the `a` of `a.name`, `const { name } = a` and `spy(a, "name")`.
pub(super) fn owner_of(name: Node<'_>) -> Option<Node<'_>> {
    let parent = name.parent()?;
    if name.role() == Role::Property {
        return parent.child(Role::Object);
    }
    if name.is(Kind::Characters) {
        let call = parent.parent()?.parent().filter(|up| up.is(Kind::Call))?;
        let takes_names = BY_NAME.iter().any(|word| call.callee_name().is_some_and(|it| it.text().contains(word)));
        let [owner, quoted, ..] = call.arguments()[..] else { return None };
        return (takes_names && quoted == parent).then_some(owner);
    }
    let pattern = if name.role() == Role::Key { parent.parent()? } else { parent };
    pattern.token("{").filter(|_| pattern.is(Kind::Pattern))?;
    pattern.parent()?.child(Role::Value)
}

pub(super) fn of_member(node: Node<'_>, certainty: Certainty) -> Use<'_> {
    let spelling =
        if node.is(Kind::Name) && node.is_in(Kind::Pattern) { Spelling::KeyOfShorthand } else { Spelling::Plain };
    Use { node, certainty, spelling }
}

/// What a class extends or implements, by its last name.
pub(super) fn bases(class: Node<'_>) -> impl Iterator<Item = &str> {
    let is_header = |part: &Node| !matches!(part.role(), Role::Name | Role::Body) && !part.is(Kind::Modifiers);
    class.parts().filter(is_header).flat_map(Node::tokens)
}

/// A class and all that descend from it.
struct Family<'a> {
    code: &'a Code<'a>,
    classes: BTreeSet<&'a str>,
}

pub(super) fn uses_of_member<'a>(
    code: &'a Code,
    file: &RelPath,
    class: &str,
    name: &str,
    gone_in: Option<&Run>,
) -> Vec<Use<'a>> {
    let Some(home) = code.sources.iter().find(|source| source.path() == file) else { return Vec::new() };
    let family = Family::of(code, class);
    let is_alike =
        |source: &&std::sync::Arc<Source>| source.language().rules.ecosystem == home.language().rules.ecosystem;
    let named = code.sources.iter().filter(is_alike).flat_map(|it| leaves(it.root())).filter(|it| it.text() == name);
    let mut uses = Vec::new();
    let mut is_shared = false;
    for node in named {
        if let Some(owner) = owner_of(node) {
            let certainty = match family.holds(owner, MAX_DEPTH) {
                Certainty::Doubtful if gone_in.is_some_and(|run| has_worked(node, run)) => Certainty::Other,
                certainty => certainty,
            };
            is_shared |= certainty == Certainty::Other;
            uses.push(of_member(node, certainty));
        } else if let Some(Home::Class { class: other, .. }) = home_of(node) {
            // Its own class may keep an overload, and one that descends from it overrides it.
            let overrides = other != class && family.classes.contains(&*other);
            is_shared |= !overrides && (other != class || gone_in.is_some());
            if overrides {
                uses.push(Use::new(node, Certainty::Sure));
            } else if other != class && node.enclosing(Kind::Class).is_none_or(|it| bases(it).next().is_some()) {
                // It may override through a base that is computed.
                uses.push(Use::new(node, Certainty::Doubtful));
            }
        } else if family.sees_directly(node, class) {
            uses.push(Use::new(node, Certainty::Sure));
        } else if home_of(node) == Some(Home::Data) && node.is(Kind::Property) {
            is_shared = true;
            uses.push(Use::new(node, Certainty::Doubtful));
        }
    }
    let is_overload =
        |it: &Node| it.name() == Some(name) && it.enclosing(Kind::Class).and_then(Node::name) == Some(class);
    let overloads: Vec<Node> = home.function_nodes().map(|(_, it)| it).filter(is_overload).collect();
    for found in &mut uses {
        // A name of one word, such as `get`, is likely to be some library's too.
        let is_distinctive = name.starts_with(['_', '#']) || words(name).len() > 1;
        if found.certainty == Certainty::Doubtful && is_distinctive && !is_shared {
            found.certainty = Certainty::Sure;
        }
        let count = arity(found.node);
        if (gone_in.is_some() || overloads.len() > 1)
            && count.is_some()
            && overloads.iter().any(|it| Some(it.parameters().len()) == count)
        {
            found.certainty = found.certainty.min(Certainty::Doubtful);
        }
    }
    uses
}

/// The call or construction in which this name is called.
pub(super) fn call_of(name: Node<'_>) -> Option<Node<'_>> {
    let is_last = |up: &Node| up.last_name() == Some(name);
    let callee = name.ancestors().take_while(is_last).last().unwrap_or(name);
    callee.parent().filter(|call| callee.role() == Role::Callee && call.child(Role::Arguments).is_some())
}

/// How many arguments it is called with, or declared for.
fn arity(name: Node) -> Option<usize> {
    let declared = name.parent().filter(|up| up.is(Kind::Function)).map(|function| function.parameters().len());
    declared.or(call_of(name).map(|call| call.arguments().len()))
}

/// Whether a passing test has called it, so that it is not the member that has gone.
fn has_worked(name: Node, run: &Run) -> bool {
    let is_always_run = name
        .ancestors()
        .take_while(|up| !up.is_statement())
        .all(|up| !matches!(up.kind(), Kind::Ternary | Kind::Function | Kind::Comprehension) && !up.is(Kind::Binary));
    let runs_it = |test: &TestResult| test.coverage.touches(name.source().path(), name.line(), name.line());
    call_of(name).is_some() && is_always_run && name.enclosing(Kind::Try).is_none() && run.passes().any(runs_it)
}

impl<'a> Family<'a> {
    fn of(code: &'a Code<'a>, class: &'a str) -> Family<'a> {
        let mut family = Family { code, classes: BTreeSet::from([class]) };
        let classes: Vec<Node> = family.all(Kind::Class).collect();
        loop {
            let heirs = classes.iter().filter(|class| bases(**class).any(|base| family.classes.contains(base)));
            let Some(heir) = heirs.filter_map(|class| class.name()).find(|it| !family.classes.contains(it)) else {
                return family;
            };
            family.classes.insert(heir);
        }
    }

    fn all(&self, kind: Kind) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.code.sources.iter().flat_map(|source| source.root().walk()).filter(move |node| node.is(kind))
    }

    fn has(&self, class: Node) -> bool {
        class.name().is_some_and(|name| self.classes.contains(name))
    }

    /// Whether a name without an object is the member: in a class's own body, or where members need no receiver.
    fn sees_directly(&self, node: Node, class: &str) -> bool {
        let is_inside = node.ancestors().any(|up| up.is(Kind::Class) && self.has(up));
        if !node.is(Kind::Name) || declaration(node).is_some_and(|it| it.is_local() && it.is_variable()) {
            return false;
        }
        if node.source().language().rules.member_access != MemberAccess::Direct {
            let scope = node.ancestors().find(|up| matches!(up.kind(), Kind::Function | Kind::Class));
            return scope.is_some_and(|it| it.is(Kind::Class) && self.has(it))
                && declaration(node).is_none_or(|it| it.is_in(Kind::Function));
        }
        let is_imported = node.source().imports().iter().any(|import| {
            import.module.rsplit('.').next() == Some(class)
                && import.bindings.iter().any(|it| it.local.is_empty() || it.local == node.text())
        });
        let is_declared_apart =
            declaration(node).is_some_and(|it| it.enclosing(Kind::Class).is_some_and(|up| !self.has(up)));
        (is_inside || is_imported) && !is_declared_apart
    }

    /// Whether an expression's value is one of the classes, or an object of one.
    fn holds(&self, expression: Node, depth: usize) -> Certainty {
        let expression = expression.bare();
        let Some(depth) = depth.checked_sub(1) else { return Certainty::Doubtful };
        let is_own_class = expression.text() == "cls" || expression.text() == "super()";
        if expression.is_receiver() || is_own_class {
            return match expression.enclosing(Kind::Class) {
                Some(class) if self.has(class) => Certainty::Sure,
                Some(class) if bases(class).next().is_none() => Certainty::Other,
                _ => Certainty::Doubtful,
            };
        }
        if expression.last_name().is_some_and(|name| self.classes.contains(name.text())) {
            return Certainty::Sure;
        }
        match expression.kind() {
            Kind::Name if self.is_installed(expression) => Certainty::Other,
            Kind::Name => declaration(expression).map_or(Certainty::Doubtful, |name| self.declares(name, depth)),
            Kind::Member if expression.last_name().is_some_and(|name| name.text() == "prototype") => {
                if self.classes.contains(expression.root().text()) { Certainty::Sure } else { Certainty::Other }
            }
            Kind::Member => self.field(expression, depth),
            Kind::Call | Kind::New => self.result(expression, depth),
            Kind::Cast => expression.child(Role::Type).map_or(Certainty::Doubtful, |type_| self.is_type(type_)),
            kind if kind.is_literal() || kind.is_collection() => {
                if kind == Kind::Null || self.classes.contains("") {
                    Certainty::Doubtful
                } else {
                    Certainty::Other
                }
            }
            _ => Certainty::Doubtful,
        }
    }

    /// Whether a name is imported from outside the project.
    fn is_installed(&self, name: Node) -> bool {
        let Some(module) = module_of(name).filter(|module| !module.starts_with(['.', '@', '~'])) else { return false };
        let top = module.split(['.', '/']).next().unwrap_or_default();
        !self.code.sources.iter().any(|source| source.path().parts().any(|part| part.split('.').next() == Some(top)))
    }

    /// By the type of a declared name, or else by its value.
    fn declares(&self, name: Node, depth: usize) -> Certainty {
        let Some(binder) = name
            .parent()
            .filter(|up| matches!(up.kind(), Kind::Assign | Kind::Declarator | Kind::Parameter | Kind::ForEach))
        else {
            return Certainty::Doubtful;
        };
        let type_ = binder
            .child(Role::Type)
            .or_else(|| binder.parent().filter(|up| up.is(Kind::Declaration))?.child(Role::Type));
        let value = binder.child(Role::Value).or(binder.child(Role::Right)).filter(|_| !binder.is(Kind::ForEach));
        match (type_.map(|type_| self.is_type(type_)), value) {
            (None | Some(Certainty::Doubtful), Some(value)) => self.holds(value, depth),
            (by_type, _) => by_type.unwrap_or(Certainty::Doubtful),
        }
    }

    fn is_type(&self, type_: Node) -> Certainty {
        let names = || {
            type_.text().split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|it| !it.is_empty())
        };
        match names().next() {
            Some(outer) if self.classes.contains(outer) => Certainty::Sure,
            // One letter stands for any type.
            _ if names().any(|it| self.classes.contains(it) || ANY.contains(&it) || it.len() == 1) => {
                Certainty::Doubtful
            }
            _ if type_.source().language().rules.is_compiled || names().count() == 1 => Certainty::Other,
            _ => Certainty::Doubtful,
        }
    }

    /// For `self.name`, by what its class stores there.
    fn field(&self, member: Node, depth: usize) -> Certainty {
        let class = member.child(Role::Object).filter(|it| it.is_receiver()).and_then(|it| it.enclosing(Kind::Class));
        let (Some(class), Some(name)) = (class, member.last_name()) else { return Certainty::Doubtful };
        let declared = class.declared().filter(|it| it.text() == name.text());
        let assigned = class.walk().filter(|it| it.is(Kind::Member) && it.is_written() && it.text() == member.text());
        agreed(declared.chain(assigned).map(|it| self.declares(it, depth)))
    }

    fn result(&self, call: Node, depth: usize) -> Certainty {
        let Some(name) = call.callee_name().map(Node::text) else { return Certainty::Doubtful };
        if self.classes.contains(name) {
            return Certainty::Sure;
        }
        let is_constructed = call.is(Kind::New) || self.all(Kind::Class).any(|class| class.name() == Some(name));
        if is_constructed && !self.classes.contains("") {
            return Certainty::Other;
        }
        let functions = self.code.sources.iter().flat_map(|source| source.function_nodes()).map(|(_, node)| node);
        let results = functions.filter(|function| function.name() == Some(name)).map(|function| {
            let returned = function.walk().filter(|it| it.is(Kind::Return)).filter_map(Node::first_part);
            match function.child(Role::Type) {
                Some(type_) => self.is_type(type_),
                None => agreed(returned.map(|value| self.holds(value, depth))),
            }
        });
        agreed(results)
    }
}

/// One that does not know may yet be the class, and so does not speak against it.
fn agreed(certainties: impl Iterator<Item = Certainty>) -> Certainty {
    let all: BTreeSet<Certainty> = certainties.collect();
    match (all.first(), all.last()) {
        (Some(Certainty::Other), Some(Certainty::Other)) => Certainty::Other,
        (Some(Certainty::Doubtful | Certainty::Sure), Some(Certainty::Sure)) => Certainty::Sure,
        _ => Certainty::Doubtful,
    }
}
