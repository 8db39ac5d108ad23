//! The types of expressions, from recorded values, declarations and syntax.

use redgreen_core::Value;
use redgreen_syntax::{Keys, Kind, Node, Role, Sort, Truth};

use super::Site;
use super::types::{Type, is_fraction, sort_in};
use crate::expr::{is_comparison, is_logic, is_negation};
use crate::text::lists;
use crate::usage::{bound_value, callee_text, last_name_text};

/// How many declarations are followed to find a type.
const MOST_HOPS: u8 = 3;
/// How many `return` statements are read to find the result of a function.
const MOST_RETURNS: usize = 12;
/// The methods that give one element of a collection.
const ELEMENT_METHODS: &str = "get getOrDefault pop poll peek at shift";
/// What starts the name of a function that answers yes or no.
const QUESTION_VERBS: [&str; 4] = ["is", "has", "can", "should"];

impl<'a> Site<'a> {
    /// How well a value of type `new` stands where one of `old` stood, from 0 (it cannot) to 1.
    pub fn fit(&self, new: Type, old: Type) -> f64 {
        new.fits(old, self.rules.typing)
    }

    /// As [`Site::fit`], for the types of two expressions.
    pub fn fit_of(&self, new: Node<'a>, old: Node<'a>) -> f64 {
        self.fit(self.type_of(new), self.type_of(old))
    }

    /// How surely a value of this type is of the sort that a form's hole asks for, from 0 to 1.
    pub fn fills(&self, ty: Type, hole: char) -> f64 {
        ty.fills(hole, self.rules.typing)
    }

    /// What this path held at each recorded visit.
    pub fn recorded(&self, path: &str) -> impl Iterator<Item = &'a Value> {
        self.facts.visits.iter().flat_map(|visit| &visit.values).filter(move |value| value.name == path)
    }

    pub fn is_null(&self, value: &Value) -> bool {
        Type::named(self.language, &value.type_name).sort == Sort::Null || lists("None null undefined", &value.text)
    }

    pub fn recorded_type(&self, path: &str) -> Option<Type<'a>> {
        let value = self.recorded(path).find(|value| !self.is_null(value))?;
        Some(Type::of_value(self.language, value)).filter(|found| found.is_known())
    }

    pub fn type_of(&self, node: Node<'a>) -> Type<'a> {
        if !self.is_in_file(node) {
            return self.infer(node, MOST_HOPS);
        }
        if let Some(&known) = self.types.borrow().get(&node.id()) {
            return known;
        }
        let mut found = self.infer(node, MOST_HOPS);
        if !found.is_known() {
            found = self.type_by_use(node);
        }
        self.types.borrow_mut().insert(node.id(), found);
        found
    }

    fn infer(&self, node: Node<'a>, hops: u8) -> Type<'a> {
        // A declared type says what compiles; a recorded one only what happened.
        if !self.is_statically_typed()
            && let Some(found) = self.recorded_type_at(node)
        {
            return found;
        }
        let found = self.infer_from_code(node, hops);
        if found.is_known() { found } else { self.recorded_type_at(node).unwrap_or_default() }
    }

    /// Values are recorded at the statement, and say nothing of a name in another function.
    fn recorded_type_at(&self, node: Node<'a>) -> Option<Type<'a>> {
        let is_here = self.is_in_file(node) && self.outermost.holds(node);
        if is_here && node.is_path() { self.recorded_type(node.text()) } else { None }
    }

    fn infer_from_code(&self, node: Node<'a>, hops: u8) -> Type<'a> {
        if hops == 0 && !node.kind().is_literal() {
            return Type::default();
        }
        match node.kind() {
            Kind::Name | Kind::Shorthand => {
                let name = if node.scope().is_some() { Some(node) } else { node.declaration() };
                name.map(|name| self.infer_declared(name, hops - 1)).unwrap_or_default()
            }
            Kind::This => {
                let class = node.enclosing(Kind::Class).and_then(Node::name);
                Type::named(self.language, class.unwrap_or_default())
            }
            Kind::Member => self.infer_member(node, hops - 1),
            Kind::Call => self.infer_call(node, hops - 1),
            _ => self.compose(node, &|part| self.infer(part, hops)),
        }
    }

    /// The type of an operation, given those of its parts.
    pub fn compose(&self, node: Node<'a>, type_of_part: &dyn Fn(Node<'a>) -> Type<'a>) -> Type<'a> {
        let of = |role| node.child(role).map(type_of_part).unwrap_or_default();
        let first_known = |one, other| match of(one) {
            found if found.is_known() && found.sort != Sort::Null => found,
            _ => of(other),
        };
        match node.kind() {
            Kind::Number if is_fraction(node.text()) => Sort::Fraction.into(),
            Kind::Number => Sort::Integer.into(),
            Kind::String if self.rules.has_char_literals && node.text().starts_with('\'') => {
                Type::named(self.language, "char")
            }
            Kind::String => Sort::Text.into(),
            Kind::Boolean => Sort::Boolean.into(),
            Kind::Null => Sort::Null.into(),
            Kind::List if self.is_statically_typed() => Sort::Array.into(),
            Kind::List | Kind::Tuple => Sort::List.into(),
            Kind::Comprehension if node.text().starts_with('[') => Sort::List.into(),
            Kind::Set => Sort::Set.into(),
            Kind::Dict if self.rules.keys == Keys::Names => Sort::Object.into(),
            Kind::Dict => Sort::Map.into(),
            Kind::Function => Sort::Function.into(),
            Kind::New => self.written_type(node.child(Role::Callee)),
            Kind::Cast => self.written_type(node.child(Role::Type)),
            Kind::Paren => node.first_part().map(type_of_part).unwrap_or_default(),
            Kind::Ternary => first_known(Role::Then, Role::Else),
            Kind::Index if node.child_of_kind(Kind::Slice).is_some() => of(Role::Object),
            Kind::Index => of(Role::Object).element(self.language),
            Kind::Unary if is_negation(node) => Sort::Boolean.into(),
            Kind::Unary if node.op() == "typeof" => Sort::Text.into(),
            Kind::Unary | Kind::Update => of(Role::Operand),
            Kind::Call => self.standard_result(callee_text(node)),
            Kind::Member => self.standard_result(last_name_text(node)),
            Kind::Binary if is_comparison(node.op()) => Sort::Boolean.into(),
            Kind::Binary if is_logic(node.op()) && self.rules.truth == Truth::BooleanOnly => Sort::Boolean.into(),
            Kind::Binary if is_logic(node.op()) || node.op() == "??" => first_known(Role::Left, Role::Right),
            Kind::Binary => self.arithmetic(of(Role::Left), node.op(), of(Role::Right)),
            _ => Type::default(),
        }
    }

    fn written_type(&self, annotation: Option<Node<'a>>) -> Type<'a> {
        annotation.map(|node| Type::named(self.language, node.text())).unwrap_or_default()
    }

    fn arithmetic(&self, left: Type<'a>, operator: &str, right: Type<'a>) -> Type<'a> {
        let either_is = |sort| left.sort == sort || right.sort == sort;
        if operator == "+" && either_is(Sort::Text) {
            Sort::Text.into()
        } else if left.is_known() && !left.is_number() {
            left
        } else if right.is_known() && !right.is_number() {
            right
        } else if (operator == "/" && !self.is_statically_typed()) || either_is(Sort::Fraction) {
            Sort::Fraction.into()
        } else if left.sort == Sort::Integer && right.sort == Sort::Integer {
            Sort::Integer.into()
        } else if matches!(operator, "+" | "%" | "|" | "&") && !left.is_known() && !right.is_known() {
            Type::default()
        } else {
            Sort::Number.into()
        }
    }

    /// What a function or attribute yields, judged by its name alone.
    pub fn standard_result(&self, name: &str) -> Type<'a> {
        match sort_in(self.idioms.results, name) {
            Some(sort) => sort.into(),
            None if names_question(name) => Sort::Boolean.into(),
            None => Type::default(),
        }
    }

    /// The type of what is declared by this name, or assigned to this member.
    pub fn declared_type(&self, name: Node<'a>) -> Type<'a> {
        self.infer_declared(name, MOST_HOPS - 1)
    }

    fn infer_declared(&self, name: Node<'a>, hops: u8) -> Type<'a> {
        let Some(binder) = name.binder() else { return Type::default() };
        if name.role() == Role::Name && matches!(binder.kind(), Kind::Function | Kind::Class) {
            return Sort::Function.into();
        }
        if name.parent() != Some(binder) || binder.is(Kind::Function) {
            return Type::default();
        }
        let written = self.written_type(annotation_of(binder));
        let found = if !written.is_known() {
            self.infer_bound(binder, hops)
        } else if binder.child_of_kind(Kind::Type).is_some_and(|dimensions| dimensions.text() == "[]") {
            Sort::Array.into()
        } else {
            written
        };
        if found.sort == Sort::Null { Type::default() } else { found }
    }

    /// The type of the value that a declaration, an assignment or a loop gives its variable.
    fn infer_bound(&self, binder: Node<'a>, hops: u8) -> Type<'a> {
        let value = bound_value(binder).map(|value| self.infer(value, hops)).unwrap_or_default();
        if !matches!(binder.kind(), Kind::ForEach | Kind::ForClause) {
            value
        } else if binder.child(Role::Right).is_some_and(|items| callee_text(items) == "range") {
            Sort::Integer.into()
        } else if value.sort == Sort::Map {
            Type::default()
        } else {
            value.element(self.language)
        }
    }

    fn infer_member(&self, member: Node<'a>, hops: u8) -> Type<'a> {
        let name = last_name_text(member);
        let class = member.child(Role::Object).and_then(|object| self.class_of(object, || self.infer(object, hops)));
        let known = class.and_then(|class| self.class_members(class).iter().find(|known| known.name == name).copied());
        match known.and_then(|known| known.declaration) {
            Some(declaration) if declaration.is_in(Kind::Function) => Type::default(),
            Some(declaration) => self.infer_declared(declaration, hops),
            None if lists(self.idioms.length_attributes, name) => Sort::Integer.into(),
            None => Type::default(),
        }
    }

    fn infer_call(&self, call: Node<'a>, hops: u8) -> Type<'a> {
        let name = callee_text(call);
        let receiver = call.receiver().map(|object| self.infer(object, hops)).unwrap_or_default();
        if receiver.is_collection() && lists(ELEMENT_METHODS, name) {
            return receiver.element(self.language);
        }
        if call.receiver().is_none() && self.project_class(name).is_some() {
            return Type::named(self.language, name);
        }
        if receiver.is_standard() {
            return self.standard_result(name);
        }
        let functions = self.facts.vocabulary.functions(self.language, name);
        let mut results = functions.map(|function| self.declared_result(function));
        match results.next() {
            Some(first) if first.is_known() && results.all(|other| other == first) => first,
            _ => self.standard_result(name),
        }
    }

    pub fn declared_result(&self, function: Node<'a>) -> Type<'a> {
        let found = self.written_type(function.child(Role::Type));
        if found.sort == Sort::Null { Sort::Void.into() } else { found }
    }

    /// What a function gives back, by its declaration or by its `return` statements.
    pub fn result_of(&self, function: Node<'a>) -> Type<'a> {
        let declared = self.declared_result(function);
        if declared.is_known() && (self.is_statically_typed() || declared.sort != Sort::Object) {
            return declared;
        }
        let returns = function.walk_except(|node| node.is(Kind::Function)).filter(|node| node.is(Kind::Return));
        let mut values = returns.filter_map(Node::first_part).take(MOST_RETURNS).peekable();
        if values.peek().is_none() {
            return Sort::Void.into();
        }
        values.map(|value| self.type_of(value)).find(|ty| ty.is_known() && ty.sort != Sort::Null).unwrap_or_default()
    }

    /// A guess from what is done with the expression.
    fn type_by_use(&self, node: Node<'a>) -> Type<'a> {
        let Some(parent) = node.parent() else { return Type::default() };
        if matches!(parent.kind(), Kind::Slice | Kind::Update) {
            return Sort::Integer.into();
        }
        let takes_numbers = matches!(parent.op(), "-" | "*" | "/" | "//" | "**");
        let takes_equals = matches!(parent.op(), "+" | "<" | "<=" | ">" | ">=" | "==" | "===" | "!=" | "!==");
        if !parent.is(Kind::Binary) || !(takes_numbers || takes_equals) {
            return Type::default();
        }
        let other =
            parent.parts().find(|part| *part != node).map(|part| self.infer(part, MOST_HOPS)).unwrap_or_default();
        if other.is_number() || (takes_numbers && !other.is_known()) {
            Sort::Number.into()
        } else if takes_equals && other.sort == Sort::Text && !self.is_statically_typed() {
            Sort::Text.into()
        } else {
            Type::default()
        }
    }
}

/// Its own type, or the one that it shares with the other variables of its declaration.
fn annotation_of(binder: Node<'_>) -> Option<Node<'_>> {
    binder.child(Role::Type).or_else(|| binder.parent().filter(|up| up.is(Kind::Declaration))?.child(Role::Type))
}

/// Whether it reads as `is_empty` or `hasNext` does.
fn names_question(name: &str) -> bool {
    let mut rests = QUESTION_VERBS.iter().filter_map(|verb| name.trim_start_matches('_').strip_prefix(verb));
    rests.any(|rest| rest.starts_with(|letter: char| letter == '_' || letter.is_uppercase()))
}
