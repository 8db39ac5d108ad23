//! The attributes and methods that an object has.

use std::collections::HashSet;
use std::rc::Rc;

use redgreen_core::Value;
use redgreen_syntax::{Kind, Node, Role};

use super::Site;
use super::types::Type;
use crate::usage::{is_own_member, last_name_text};

/// A list of members this long may have been cut short by the probe that recorded it.
const LONG_LIST: usize = 80;
/// How many classes are read for the members of one: itself and its bases.
const MOST_CLASSES: usize = 6;

#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub name: &'a str,
    pub is_method: bool,
    /// The name where it is declared, or the `self.name` where it is first assigned.
    pub declaration: Option<Node<'a>>,
}

impl<'a> Member<'a> {
    /// Whether its name is one that the language reserves or hides.
    pub fn is_special(&self) -> bool {
        self.name.starts_with("__")
    }

    /// The definition of a method, if the project has it.
    pub fn function(&self) -> Option<Node<'a>> {
        self.declaration?.parent()
    }
}

pub type ClassMembers<'a> = Rc<[Member<'a>]>;

pub struct Members<'a> {
    pub known: Vec<Member<'a>>,
    /// They were recorded from the object itself, so any other name is an error.
    pub complete: bool,
}

impl<'a> Members<'a> {
    pub fn lacks(&self, name: &str) -> bool {
        self.complete && !self.has(name)
    }

    pub fn has_field(&self, name: &str) -> bool {
        self.fields().any(|member| member.name == name)
    }

    pub fn has_method(&self, name: &str) -> bool {
        self.methods().any(|member| member.name == name)
    }

    pub fn fields(&self) -> impl Iterator<Item = &Member<'a>> {
        self.known.iter().filter(|member| !member.is_method)
    }

    pub fn methods(&self) -> impl Iterator<Item = &Member<'a>> {
        self.known.iter().filter(|member| member.is_method)
    }

    /// Adds a member whose declaration is not known, unless there is one of that name.
    pub fn add(&mut self, name: &'a str, is_method: bool) {
        if !self.has(name) {
            self.known.push(Member { name, is_method, declaration: None });
        }
    }

    fn has(&self, name: &str) -> bool {
        self.known.iter().any(|member| member.name == name)
    }
}

impl<'a> Site<'a> {
    pub fn project_class(&self, name: &str) -> Option<Node<'a>> {
        self.facts.vocabulary.class(self.language, name)
    }

    /// The project's class of which `object` is an instance, or which it names.
    pub(super) fn class_of(&self, object: Node<'a>, type_of_object: impl Fn() -> Type<'a>) -> Option<Node<'a>> {
        if object.is_receiver() {
            return object.enclosing(Kind::Class);
        }
        self.project_class(object.text()).or_else(|| self.project_class(type_of_object().name))
    }

    /// Whether what was recorded of a path shows that it has no such member.
    pub fn lacks(&self, path: &str, member: &str) -> bool {
        let mut values = self.recorded(path).filter(|value| !self.is_null(value)).peekable();
        values.peek().is_some() && values.all(|value| surely_lacks(value, member))
    }

    /// With those of its base classes in the project.
    pub fn class_members(&self, class: Node<'a>) -> ClassMembers<'a> {
        if let Some((_, members)) = self.classes.borrow().iter().find(|(known, _)| *known == class) {
            return members.clone();
        }
        let members: ClassMembers = self.find_class_members(class).into();
        self.classes.borrow_mut().push((class, members.clone()));
        members
    }

    fn find_class_members(&self, class: Node<'a>) -> Vec<Member<'a>> {
        let mut classes = vec![class];
        let mut members = Vec::new();
        let mut seen = HashSet::new();
        for next in 0..MOST_CLASSES {
            let Some(&class) = classes.get(next) else { break };
            for declaration in member_declarations(class) {
                let name = last_name_text(declaration);
                let is_method = declaration.parent().is_some_and(|up| up.is(Kind::Function) && !is_accessor(up));
                if seen.insert((name, is_method)) {
                    members.push(Member { name, is_method, declaration: Some(declaration) });
                }
            }
            let header = class.walk_except(|node| node.is(Kind::Block) || node.role() == Role::Name);
            classes.extend(header.filter(|node| node.is_leaf()).filter_map(|base| self.project_class(base.text())));
        }
        members
    }

    /// As recorded, else as its class declares, else as the project uses objects of the same name.
    pub fn members_of(&self, object: Node<'a>) -> Members<'a> {
        let class = self.class_of(object, || self.type_of(object));
        let known = class.map(|class| self.class_members(class).to_vec()).unwrap_or_default();
        let mut members = Members { known, complete: false };
        for value in self.recorded(object.text()).filter(|value| !self.is_null(value)) {
            for name in &value.fields {
                members.add(name, false);
            }
            for name in &value.methods {
                members.add(name, true);
            }
            members.complete = is_complete(value);
        }
        if members.complete || (class.is_some() && self.is_statically_typed()) {
            return members;
        }
        // The receivers of other classes say nothing of this one.
        let name = if class.is_some() && object.is_receiver() { "" } else { last_name_text(object) };
        let in_function = self.local.iter().copied().filter(|node| is_member_of(*node, object.text()));
        for access in in_function.chain(self.facts.vocabulary.accesses(self.language, name)) {
            if !self.statement_owns(access)
                && let Some(member) = access.last_name()
            {
                members.add(member.text(), access.role() == Role::Callee);
            }
        }
        members
    }
}

/// The names that a class declares, and each `self.name` that it assigns.
fn member_declarations(class: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let methods = class.body().into_iter().flat_map(Node::parts).filter_map(|member| member.child(Role::Name));
    let assigned =
        class.walk().filter(|node| node.role() == Role::Left && node.is_in(Kind::Assign) && is_own_member(*node));
    class.declared().chain(methods).chain(assigned)
}

fn is_member_of(node: Node, object: &str) -> bool {
    node.is(Kind::Member) && node.child(Role::Object).is_some_and(|own| own.text() == object)
}

fn is_complete(value: &Value) -> bool {
    !value.methods.is_empty() && value.methods.len().max(value.fields.len()) < LONG_LIST
}

fn surely_lacks(value: &Value, member: &str) -> bool {
    is_complete(value) && !value.fields.iter().chain(&value.methods).any(|name| name == member)
}

/// Whether a method is read like a field.
fn is_accessor(function: Node) -> bool {
    function.token("get").is_some()
        || function.token("set").is_some()
        || function.decorators().any(|mark| mark.text().contains("property") || mark.text().ends_with(".setter"))
}
