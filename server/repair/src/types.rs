//! The types of expressions, from recorded values, declarations and syntax.
//!
//! Invariant: what is not known is `Unknown`, which prunes nothing.

use redgreen_core::Value;
use redgreen_syntax::{Kind, Language, Node, Role, Sort};

use crate::expr::{is_comparison, is_logic, is_negation};
use crate::site::Site;
use crate::spelling::lists;

/// How many declarations are followed to find a type.
const HOPS: u8 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Type<'a> {
    pub sort: Sort,
    /// Without its package and arguments; empty if only the sort is known.
    pub name: &'a str,
    /// As it was declared, with its arguments.
    written: &'a str,
}

impl From<Sort> for Type<'_> {
    fn from(sort: Sort) -> Self {
        Type { sort, ..Type::default() }
    }
}

impl<'a> Type<'a> {
    pub fn named(language: &Language, written: &'a str) -> Type<'a> {
        let written = written.trim_start_matches([':', ' ']);
        let is_name = |letter: char| letter.is_alphanumeric() || "_.$".contains(letter);
        let head = written.split(|letter| !is_name(letter)).next().unwrap_or_default();
        let name = head.rsplit(['.', '$']).next().unwrap_or_default();
        let listed = language.idioms.sorts.iter().find(|row| lists(row.1, name)).map(|row| row.0);
        let is_vague = name.len() < 2 || written.contains('|') || lists("var any unknown Any Optional Union", name);
        match listed {
            _ if written.ends_with("[]") => {
                Type { sort: if language.rules.typed { Sort::Array } else { Sort::List }, name: written, written }
            }
            _ if is_vague || (language.rules.typed && name == "Object") => Type::default(),
            sort => Type { sort: sort.unwrap_or(Sort::Object), name, written },
        }
    }

    fn recorded(language: &Language, value: &'a Value) -> Type<'a> {
        let found = Type::named(language, &value.type_name);
        match found.sort {
            Sort::Number if value.text.contains('.') => Sort::Fraction.into(),
            Sort::Number if value.text.parse::<i64>().is_ok() => Sort::Integer.into(),
            _ => found,
        }
    }

    /// The type of its elements, or of a map's values.
    pub fn element(self, language: &Language) -> Type<'a> {
        let arguments = || {
            let inner = self.written.split_once(['<', '['])?.1.strip_suffix(['>', ']'])?;
            if self.sort == Sort::Map {
                inner.split_once(',').map(|it| it.1)
            } else {
                Some(inner).filter(|it| !it.contains(','))
            }
        };
        match self.written.strip_suffix("[]").or_else(arguments) {
            _ if self.sort == Sort::Text => Sort::Text.into(),
            Some(element) if self.is_collection() => Type::named(language, element),
            _ => Type::default(),
        }
    }

    pub fn is_known(self) -> bool {
        self.sort != Sort::Unknown
    }

    pub fn is_number(self) -> bool {
        matches!(self.sort, Sort::Integer | Sort::Fraction | Sort::Number)
    }

    pub fn is_collection(self) -> bool {
        matches!(self.sort, Sort::List | Sort::Array | Sort::Map | Sort::Set)
    }

    pub fn is_primitive(self) -> bool {
        (self.is_number() || self.sort == Sort::Boolean) && !self.name.starts_with(char::is_uppercase)
    }

    /// How well a value of this type stands where one of `old` stood, from 0 (it cannot) to 1.
    pub fn fits(self, old: Type, typed: bool) -> f64 {
        let either = |sort| self.sort == sort || old.sort == sort;
        match () {
            _ if self.sort == Sort::Void && old.sort != Sort::Void && old.is_known() => 0.0,
            _ if either(Sort::Unknown) => 0.4,
            _ if either(Sort::Null) => f64::from(!typed || !(self.is_primitive() || old.is_primitive())) * 0.4,
            _ if self.sort == old.sort && (self.name == old.name || self.name.is_empty() || old.name.is_empty()) => 1.0,
            _ if self.sort == Sort::Object && old.sort == Sort::Object => 0.12,
            _ if typed && self.sort == Sort::Fraction && old.sort == Sort::Integer => 0.1,
            _ if self.is_number() && old.is_number() => 0.7,
            _ if self.sort == old.sort => f64::from(!typed || self.sort != Sort::Array) * 0.7,
            _ if typed => 0.0,
            _ if self.is_collection() && old.is_collection() => 0.25,
            _ if either(Sort::Function) => 0.02,
            _ => 0.06,
        }
    }

    /// How surely it is of the sort that a form's hole asks for, from 0 to 1.
    pub fn fills(self, hole: char, typed: bool) -> f64 {
        let sort = self.sort;
        let fits = match hole {
            'A' | 'B' => return f64::from(sort != Sort::Void),
            _ if sort == Sort::Unknown => return if typed { 0.12 } else { 0.2 },
            'I' | 'J' | 'F' if sort == Sort::Number => return 0.6,
            'N' | 'M' => self.is_number(),
            'I' | 'J' => sort == Sort::Integer,
            'F' => sort == Sort::Fraction,
            'S' | 'T' => sort == Sort::Text,
            'Q' => sort == Sort::Boolean,
            'L' => sort == Sort::List,
            'R' => sort == Sort::Array,
            'D' => sort == Sort::Map,
            'E' => sort == Sort::Set,
            'C' => self.is_collection(),
            'Z' => matches!(sort, Sort::List | Sort::Text),
            _ if typed => !self.is_primitive() && !matches!(sort, Sort::Null | Sort::Void),
            _ => sort == Sort::Object,
        };
        f64::from(fits)
    }
}

impl<'a> Site<'a> {
    /// What this path held at each recorded visit.
    pub fn recorded(&self, path: &str) -> impl Iterator<Item = &'a Value> {
        self.facts.visits.iter().flat_map(|visit| &visit.values).filter(move |value| value.name == path)
    }

    pub fn is_null(&self, value: &Value) -> bool {
        Type::named(self.language, &value.type_name).sort == Sort::Null || lists("None null undefined", &value.text)
    }

    pub fn recorded_type(&self, path: &str) -> Option<Type<'a>> {
        let value = self.recorded(path).find(|value| !self.is_null(value))?;
        Some(Type::recorded(self.language, value)).filter(|found| found.is_known())
    }

    pub fn type_of(&self, node: Node<'a>) -> Type<'a> {
        if !std::ptr::eq(node.source(), self.source) {
            return self.infer(node, HOPS);
        }
        let known = self.types.borrow().get(&node.id()).copied();
        known.unwrap_or_else(|| {
            let found = Some(self.infer(node, HOPS)).filter(|it| it.is_known()).unwrap_or_else(|| self.by_use(node));
            self.types.borrow_mut().insert(node.id(), found);
            found
        })
    }

    fn infer(&self, node: Node<'a>, hops: u8) -> Type<'a> {
        let is_here = std::ptr::eq(node.source(), self.source) && self.home.holds(node);
        let recorded = || if is_here && node.is_path() { self.recorded_type(node.text()) } else { None };
        // A declared type says what compiles; a recorded one only what happened.
        if !self.typed
            && let Some(found) = recorded()
        {
            return found;
        }
        let found = match node.kind() {
            _ if hops == 0 && !node.kind().is_literal() => Type::default(),
            Kind::Name | Kind::Shorthand => {
                let name = if node.scope().is_some() { Some(node) } else { node.declaration() };
                name.map(|name| self.declared(name, hops - 1)).unwrap_or_default()
            }
            Kind::This => {
                Type::named(self.language, node.enclosing(Kind::Class).and_then(Node::name).unwrap_or_default())
            }
            Kind::Member => self.member_type(node, hops - 1),
            Kind::Call => self.result_type(node, hops - 1),
            _ => self.compose(node, &|part| self.infer(part, hops)),
        };
        if found.is_known() { found } else { recorded().unwrap_or_default() }
    }

    /// The type of an operation, given those of its parts.
    pub fn compose(&self, node: Node<'a>, part: &dyn Fn(Node<'a>) -> Type<'a>) -> Type<'a> {
        let of = |role| node.child(role).map(part).unwrap_or_default();
        let either = |one: Type<'a>, other| if one.is_known() && one.sort != Sort::Null { one } else { of(other) };
        let written = |role| node.child(role).map(|it| Type::named(self.language, it.text())).unwrap_or_default();
        match node.kind() {
            Kind::Number if is_fraction(node.text()) => Sort::Fraction.into(),
            Kind::Number => Sort::Integer.into(),
            Kind::String if self.typed && node.text().starts_with('\'') => Type::named(self.language, "char"),
            Kind::String => Sort::Text.into(),
            Kind::Boolean => Sort::Boolean.into(),
            Kind::Null => Sort::Null.into(),
            Kind::List if self.typed => Sort::Array.into(),
            Kind::List | Kind::Tuple => Sort::List.into(),
            Kind::Comprehension if node.text().starts_with('[') => Sort::List.into(),
            Kind::Set => Sort::Set.into(),
            Kind::Dict if self.language.rules.braces => Sort::Object.into(),
            Kind::Dict => Sort::Map.into(),
            Kind::Function => Sort::Function.into(),
            Kind::New => written(Role::Callee),
            Kind::Cast => written(Role::Type),
            Kind::Paren => node.first_part().map(part).unwrap_or_default(),
            Kind::Ternary => either(of(Role::Then), Role::Else),
            Kind::Index if node.child_of_kind(Kind::Slice).is_some() => of(Role::Object),
            Kind::Index => of(Role::Object).element(self.language),
            Kind::Unary if is_negation(node) => Sort::Boolean.into(),
            Kind::Unary if node.op() == "typeof" => Sort::Text.into(),
            Kind::Unary | Kind::Update => of(Role::Operand),
            Kind::Call | Kind::Member => {
                self.standard_result(node.callee_name().or(node.last_name()).map_or("", Node::text))
            }
            Kind::Binary if is_comparison(node.op()) || (self.typed && is_logic(node.op())) => Sort::Boolean.into(),
            Kind::Binary if is_logic(node.op()) || node.op() == "??" => either(of(Role::Left), Role::Right),
            Kind::Binary => self.arithmetic(of(Role::Left), node.op(), of(Role::Right)),
            _ => Type::default(),
        }
    }

    fn arithmetic(&self, left: Type<'a>, operator: &str, right: Type<'a>) -> Type<'a> {
        let either = |sort| left.sort == sort || right.sort == sort;
        match operator {
            "+" if either(Sort::Text) => Sort::Text.into(),
            _ if left.is_known() && !left.is_number() => left,
            _ if right.is_known() && !right.is_number() => right,
            "/" if !self.typed => Sort::Fraction.into(),
            _ if either(Sort::Fraction) => Sort::Fraction.into(),
            _ if left.sort == Sort::Integer && right.sort == Sort::Integer => Sort::Integer.into(),
            "+" | "%" | "|" | "&" if !left.is_known() && !right.is_known() => Type::default(),
            _ => Sort::Number.into(),
        }
    }

    pub fn standard_result(&self, name: &str) -> Type<'a> {
        let asks = |verb: &&str| {
            name.trim_start_matches('_')
                .strip_prefix(verb)
                .is_some_and(|rest| rest.starts_with(|it: char| it == '_' || it.is_uppercase()))
        };
        let listed = self.idioms.results.iter().find(|row| lists(row.1, name)).map(|row| row.0);
        listed.or(["is", "has", "can", "should"].iter().any(asks).then_some(Sort::Boolean)).unwrap_or_default().into()
    }

    /// The type of what is declared by this name, or assigned to this member.
    pub fn declared_type(&self, name: Node<'a>) -> Type<'a> {
        self.declared(name, HOPS - 1)
    }

    fn declared(&self, name: Node<'a>, hops: u8) -> Type<'a> {
        let Some(binder) = name.binder() else { return Type::default() };
        if name.role() == Role::Name && matches!(binder.kind(), Kind::Function | Kind::Class) {
            return Sort::Function.into();
        }
        if name.parent() != Some(binder) || binder.is(Kind::Function) {
            return Type::default();
        }
        let shared = || binder.parent().filter(|up| up.is(Kind::Declaration))?.child(Role::Type);
        let written = binder.child(Role::Type).or_else(shared).map(|it| Type::named(self.language, it.text()));
        let value = || binder.child(Role::Value).or(binder.child(Role::Right)).map(|value| self.infer(value, hops));
        let found = match written.filter(|it| it.is_known()) {
            Some(_) if binder.child_of_kind(Kind::Type).is_some_and(|it| it.text() == "[]") => Sort::Array.into(),
            Some(written) => written,
            None if matches!(binder.kind(), Kind::ForEach | Kind::ForClause) => {
                let counts =
                    binder.child(Role::Right).and_then(Node::callee_name).is_some_and(|it| it.text() == "range");
                let items = value().filter(|items| items.sort != Sort::Map).unwrap_or_default();
                if counts { Sort::Integer.into() } else { items.element(self.language) }
            }
            None => value().unwrap_or_default(),
        };
        if found.sort == Sort::Null { Type::default() } else { found }
    }

    fn member_type(&self, member: Node<'a>, hops: u8) -> Type<'a> {
        let name = member.last_name().map_or("", Node::text);
        let class = member.child(Role::Object).and_then(|object| self.class_of(object, || self.infer(object, hops)));
        let declaration =
            class.and_then(|class| self.class_members(class).iter().find(|it| it.name == name)?.declaration);
        match declaration {
            Some(declaration) if declaration.is_in(Kind::Function) => Type::default(),
            Some(declaration) => self.declared(declaration, hops),
            None if self.language.rules.braces && lists("length size", name) => Sort::Integer.into(),
            None => Type::default(),
        }
    }

    fn result_type(&self, call: Node<'a>, hops: u8) -> Type<'a> {
        let name = call.callee_name().map_or("", Node::text);
        let receiver = call.receiver().map(|object| self.infer(object, hops)).unwrap_or_default();
        if receiver.is_collection() && lists("get getOrDefault pop poll peek at shift", name) {
            return receiver.element(self.language);
        }
        if call.receiver().is_none() && self.facts.vocabulary.class(self.language, name).is_some() {
            return Type::named(self.language, name);
        }
        let is_standard = receiver.is_known() && receiver.sort != Sort::Object;
        let mut own =
            self.facts.vocabulary.functions(self.language, name).filter(|_| !is_standard).map(|it| self.returned(it));
        match own.next() {
            Some(first) if first.is_known() && own.all(|other| other == first) => first,
            _ => self.standard_result(name),
        }
    }

    /// The declared result of a function.
    pub fn returned(&self, function: Node<'a>) -> Type<'a> {
        let found = function.child(Role::Type).map(|it| Type::named(self.language, it.text())).unwrap_or_default();
        if found.sort == Sort::Null { Sort::Void.into() } else { found }
    }

    /// A guess from what is done with the expression.
    fn by_use(&self, node: Node<'a>) -> Type<'a> {
        let Some(parent) = node.parent() else { return Type::default() };
        let other = || parent.parts().find(|it| *it != node).map(|it| self.infer(it, HOPS)).unwrap_or_default();
        match (parent.kind(), parent.op()) {
            (Kind::Slice | Kind::Update, _) => Sort::Integer.into(),
            (Kind::Binary, "-" | "*" | "/" | "//" | "**") if !other().is_known() || other().is_number() => {
                Sort::Number.into()
            }
            (Kind::Binary, "+" | "<" | "<=" | ">" | ">=" | "==" | "===" | "!=" | "!==") => match other() {
                other if other.is_number() => Sort::Number.into(),
                other if other.sort == Sort::Text && !self.typed => Sort::Text.into(),
                _ => Type::default(),
            },
            _ => Type::default(),
        }
    }
}

pub fn is_fraction(number: &str) -> bool {
    !number.starts_with("0x") && !number.starts_with("0X") && number.contains(['.', 'e', 'E', 'f', 'F', 'd', 'D'])
}
