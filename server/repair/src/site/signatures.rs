//! The functions that a call may mean, and the parameters that it must fill.

use redgreen_syntax::{Arguments, Kind, MemberAccess, Node, Role};

use super::Site;
use super::types::{Type, sort_in};
use crate::test_code::definition;
use crate::usage::callee_text;

/// How many methods of one name are considered for an object of unknown class.
const MOST_GUESSES: usize = 4;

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
        let required = self.parameters.iter().filter(|parameter| !parameter.optional).count();
        arguments >= required && (self.takes_more || arguments <= self.parameters.len())
    }
}

impl<'a> Site<'a> {
    /// The project's functions that a call of `name` may mean; empty if it is, or may be, a library's.
    pub fn targets(&self, call: Node<'a>, name: &str) -> Vec<Node<'a>> {
        if let Some(class) = self.project_class(name) {
            let is_constructor = |node: &Node| {
                node.is(Kind::Function)
                    && node.name().is_some_and(|own| ["__init__", "constructor", name].contains(&own))
            };
            return class.body().into_iter().flat_map(Node::parts).filter(is_constructor).collect();
        }
        match call.receiver() {
            Some(object) => self.methods_named(object, name),
            None => self.functions_named(name),
        }
    }

    fn functions_named(&self, name: &str) -> Vec<Node<'a>> {
        let declaration = self.visible.get(name);
        if self.rules.arguments != Arguments::Overloaded
            && let Some(function) = declaration.and_then(|name| name.parent()).filter(|up| up.is(Kind::Function))
        {
            return vec![function];
        }
        if declaration.is_some_and(|name| name.is_local()) {
            return Vec::new();
        }
        let functions = self.facts.vocabulary.functions(self.language, name);
        if self.rules.member_access == MemberAccess::Direct {
            functions.filter(|function| function.source().path() == self.source.path()).collect()
        } else if declaration.is_some() {
            functions.filter(|function| !function.is_class_member()).collect()
        } else {
            Vec::new()
        }
    }

    fn methods_named(&self, object: Node<'a>, name: &str) -> Vec<Node<'a>> {
        let ty = self.type_of(object);
        if let Some(class) = self.class_of(object, || ty) {
            let members = self.class_members(class);
            let method = members.iter().find(|member| member.name == name && member.is_method);
            let owner = method.and_then(|method| method.declaration?.enclosing(Kind::Class));
            let definitions = owner.and_then(Node::body).into_iter().flat_map(Node::parts).map(definition);
            return definitions.filter(|node| node.is(Kind::Function) && node.name() == Some(name)).collect();
        }
        if ty.is_standard() || sort_in(self.idioms.results, name).is_some() || self.counterparts(name).next().is_some()
        {
            return Vec::new();
        }
        self.facts.vocabulary.functions(self.language, name).take(MOST_GUESSES).collect()
    }

    pub fn signature(&self, function: Node<'a>) -> Signature<'a> {
        let mut signature = Signature { parameters: Vec::new(), takes_more: false };
        for (place, parameter) in function.parameters().into_iter().enumerate() {
            let Some(name) = parameter.walk().find(|node| node.is(Kind::Name) && node.is_written()) else { continue };
            let is_receiver = place == 0
                && self.rules.member_access == MemberAccess::ThroughParameter
                && matches!(name.text(), "self" | "cls");
            if collects_rest(parameter) {
                signature.takes_more = true;
            } else if !is_receiver {
                let optional = self.rules.arguments == Arguments::Lenient || parameter.child(Role::Value).is_some();
                signature.parameters.push(Parameter { name: name.text(), optional, ty: self.declared_type(name) });
            }
        }
        signature
    }

    /// Those of the call's [`Site::targets`].
    pub fn signatures(&self, call: Node<'a>) -> Vec<Signature<'a>> {
        self.targets(call, callee_text(call)).into_iter().map(|function| self.signature(function)).collect()
    }
}

fn collects_rest(parameter: Node) -> bool {
    parameter.tokens().take_while(|token| *token != "=").any(|token| matches!(token, "*" | "**" | "..."))
}
