//! The attributes and methods that an object has, and the parameters that a call must fill.

use std::rc::Rc;

use redgreen_core::Value;
use redgreen_syntax::{Kind, Node, Role, Sort};

use crate::site::Site;
use crate::types::Type;

#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub name: &'a str,
    pub is_method: bool,
    /// The name where it is declared, or the `self.name` where it is first assigned.
    pub declaration: Option<Node<'a>>,
}

pub type ClassMembers<'a> = Rc<[Member<'a>]>;

pub struct Members<'a> {
    pub known: Vec<Member<'a>>,
    /// They were recorded from the object itself, so any other name is an error.
    pub complete: bool,
}

impl Members<'_> {
    pub fn lacks(&self, name: &str) -> bool {
        self.complete && !self.known.iter().any(|member| member.name == name)
    }
}

/// A list this long may have been cut short by the probe that recorded it.
const LONG_LIST: usize = 80;

pub struct Signature<'a> {
    /// Without the receiver and without those that collect the rest.
    pub parameters: Vec<Parameter<'a>>,
    pub takes_more: bool,
}

pub struct Parameter<'a> {
    pub name: &'a str,
    pub optional: bool,
    pub ty: Type<'a>,
}

impl Signature<'_> {
    pub fn accepts(&self, arguments: usize) -> bool {
        let required = self.parameters.iter().filter(|it| !it.optional).count();
        arguments >= required && (self.takes_more || arguments <= self.parameters.len())
    }
}

impl<'a> Site<'a> {
    /// The project's class of which `object` is an instance, or which it names.
    pub fn class_of(&self, object: Node<'a>, ty: impl Fn() -> Type<'a>) -> Option<Node<'a>> {
        let class = |name| self.facts.vocabulary.class(self.language, name);
        if object.is_receiver() {
            object.enclosing(Kind::Class)
        } else {
            class(object.text()).or_else(|| class(ty().name))
        }
    }

    /// Whether what was recorded of a path shows that it has no such member.
    pub fn lacks(&self, path: &str, member: &str) -> bool {
        let lacks =
            |value: &Value| is_complete(value) && !value.fields.iter().chain(&value.methods).any(|it| it == member);
        let mut values = self.recorded(path).filter(|value| !self.is_null(value)).peekable();
        values.peek().is_some() && values.all(lacks)
    }

    /// With those of its base classes in the project.
    pub fn class_members(&self, class: Node<'a>) -> ClassMembers<'a> {
        if let Some((_, members)) = self.classes.borrow().iter().find(|row| row.0 == class) {
            return members.clone();
        }
        let (mut classes, mut members, mut next) = (vec![class], Vec::<Member>::new(), 0);
        let mut seen = std::collections::HashSet::new();
        while let Some(&class) = classes.get(next).filter(|_| next < 6) {
            next += 1;
            let is_assigned = |node: &Node| {
                node.is(Kind::Member)
                    && node.role() == Role::Left
                    && node.is_in(Kind::Assign)
                    && node.child(Role::Object).is_some_and(Node::is_receiver)
            };
            let methods = class.body().into_iter().flat_map(Node::parts).filter_map(|it| it.child(Role::Name));
            for declaration in class.declared().chain(methods).chain(class.walk().filter(is_assigned)) {
                let name = declaration.last_name().map_or("", Node::text);
                let function = declaration.parent().filter(|up| up.is(Kind::Function));
                let is_method = function.is_some_and(|it| !is_accessor(it));
                if seen.insert((name, is_method)) {
                    members.push(Member { name, is_method, declaration: Some(declaration) });
                }
            }
            let header = class.walk_except(|node| node.is(Kind::Block) || node.role() == Role::Name);
            let bases = header
                .filter(|node| node.is_leaf())
                .filter_map(|it| self.facts.vocabulary.class(self.language, it.text()));
            classes.extend(bases);
        }
        let members: Rc<[Member]> = members.into();
        self.classes.borrow_mut().push((class, members.clone()));
        members
    }

    /// As recorded, else as its class declares, else as the project uses objects of the same name.
    pub fn members_of(&self, object: Node<'a>) -> Members<'a> {
        let class = self.class_of(object, || self.type_of(object));
        let mut known: Vec<Member> = class.map(|class| self.class_members(class).to_vec()).unwrap_or_default();
        let mut add = |name: &'a str, is_method| {
            if !known.iter().any(|it| it.name == name) {
                known.push(Member { name, is_method, declaration: None });
            }
        };
        let mut complete = false;
        for value in self.recorded(object.text()).filter(|value| !self.is_null(value)) {
            value.fields.iter().for_each(|name| add(name, false));
            value.methods.iter().for_each(|name| add(name, true));
            complete = is_complete(value);
        }
        if !complete && (class.is_none() || !self.typed) {
            let name = object.last_name().filter(|_| class.is_none() || !object.is_receiver()).map_or("", Node::text);
            let is_same =
                |it: &Node| it.is(Kind::Member) && it.child(Role::Object).is_some_and(|it| it.text() == object.text());
            let here = self.local.iter().copied().filter(is_same);
            for access in here.chain(self.facts.vocabulary.accesses(self.language, name)) {
                if !self.statement_owns(access)
                    && let Some(member) = access.last_name()
                {
                    add(member.text(), access.role() == Role::Callee);
                }
            }
        }
        Members { known, complete }
    }

    /// The project's functions that a call of `name` may mean; empty if it is, or may be, a library's.
    pub fn targets(&self, call: Node<'a>, name: &str) -> Vec<Node<'a>> {
        let vocabulary = self.facts.vocabulary;
        if let Some(class) = vocabulary.class(self.language, name) {
            let methods = class.body().into_iter().flat_map(Node::parts).filter(|it| it.is(Kind::Function));
            return methods
                .filter(|it| it.name().is_some_and(|it| ["__init__", "constructor", name].contains(&it)))
                .collect();
        }
        let all = vocabulary.functions(self.language, name);
        let Some(object) = call.receiver() else {
            let declaration = self.visible.get(name);
            return match declaration.and_then(|it| it.parent()) {
                Some(function) if function.is(Kind::Function) && !self.typed => vec![function],
                _ if declaration.is_some_and(|it| it.is_local()) || (declaration.is_none() && !self.typed) => {
                    Vec::new()
                }
                _ => all
                    .filter(
                        |it| if self.typed { it.source().path() == self.source.path() } else { !it.is_class_member() },
                    )
                    .collect(),
            };
        };
        let ty = self.type_of(object);
        match self.class_of(object, || ty) {
            Some(class) => {
                let members = self.class_members(class);
                let owner = members
                    .iter()
                    .find(|it| it.name == name && it.is_method)
                    .and_then(|it| it.declaration?.enclosing(Kind::Class));
                let methods =
                    owner.and_then(Node::body).into_iter().flat_map(Node::parts).map(crate::test_code::definition);
                methods.filter(|it| it.is(Kind::Function) && it.name() == Some(name)).collect()
            }
            None if ty.is_known() && ty.sort != Sort::Object => Vec::new(),
            None if self.idioms.results.iter().any(|row| crate::spelling::lists(row.1, name))
                || self.counterparts(name).next().is_some() =>
            {
                Vec::new()
            }
            None => all.take(4).collect(),
        }
    }

    pub fn signature(&self, function: Node<'a>) -> Signature<'a> {
        let (mut parameters, mut takes_more) = (Vec::new(), false);
        for (place, parameter) in function.parameters().into_iter().enumerate() {
            let Some(name) = parameter.walk().find(|it| it.is(Kind::Name) && it.is_written()) else { continue };
            let is_receiver = place == 0 && !self.language.rules.braces && matches!(name.text(), "self" | "cls");
            if parameter.tokens().take_while(|token| *token != "=").any(|token| matches!(token, "*" | "**" | "...")) {
                takes_more = true;
            } else if !is_receiver {
                // JavaScript lets any argument be left out.
                let lenient = self.language.rules.braces && !self.typed;
                let optional = lenient || parameter.child(Role::Value).is_some();
                parameters.push(Parameter { name: name.text(), optional, ty: self.declared_type(name) });
            }
        }
        Signature { parameters, takes_more }
    }

    pub fn signatures(&self, call: Node<'a>) -> Vec<Signature<'a>> {
        let name = call.callee_name().map_or("", Node::text);
        self.targets(call, name).into_iter().map(|function| self.signature(function)).collect()
    }

    /// The standard names that can stand in the place of this one.
    pub fn counterparts(&self, name: &str) -> impl Iterator<Item = &'static str> {
        let groups = self.idioms.counterparts.iter().filter(move |group| crate::spelling::lists(group, name));
        groups.flat_map(|group| group.split(' ')).filter(move |other| *other != name)
    }
}

fn is_complete(value: &Value) -> bool {
    !value.methods.is_empty() && value.methods.len().max(value.fields.len()) < LONG_LIST
}

/// Whether a method is read like a field.
fn is_accessor(function: Node) -> bool {
    let is_property = |mark: Node| mark.text().contains("property") || mark.text().ends_with(".setter");
    function.token("get").or(function.token("set")).is_some() || function.decorators().any(is_property)
}
