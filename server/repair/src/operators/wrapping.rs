//! A value passed through a function or method that the file defines, or that it applies to other values.

use redgreen_syntax::{Kind, MemberAccess, Node, Role};

use crate::candidates::{Candidates, Change};
use crate::expr::Expr;
use crate::site::{Site, Type};
use crate::spelling::Spelling;
use crate::text::{is_capitalised, is_short_line};
use crate::usage::{is_discarded, last_name_text, value_of};
use crate::weights::{Tally, factor_if};

const WRAP_RATE: f64 = 0.3;
const WRAP_OBJECT_RATE: f64 = 0.08;

// The weight of a wrapper.
const APPLIED_NEARBY: f64 = 0.5;
const ONE_PARAMETER: f64 = 0.3;
const OPTIONAL_PARAMETERS: f64 = 0.05;
const NEVER_CALLED_FACTOR: f64 = 2.0;

const MOST_VALUES: usize = 16;
const MOST_WRAPPERS: usize = 8;
const MOST_FUNCTIONS: usize = 50;
const MOST_CALLS: usize = 60;
const LONGEST_CALL: usize = 70;

/// Something that turns one value into another.
struct Wrapper<'a> {
    /// What is written before the value; nothing for a method.
    before: String,
    after: String,
    /// What its input is called.
    input: Spelling,
    takes: Type<'a>,
    gives: Type<'a>,
}

impl Wrapper<'_> {
    fn apply(&self, value: &Expr) -> Expr {
        if self.before.is_empty() {
            value.followed_by(&self.after)
        } else {
            Expr::atom(format!("{}{}{}", self.before, value.as_item(), self.after))
        }
    }

    fn is_applied_in(&self, code: &str) -> bool {
        code.starts_with(&self.before) && code.ends_with(&self.after)
    }
}

pub fn propose(site: &Site, candidates: &mut Candidates) {
    let values: Vec<Node> = site.values.iter().copied().filter(|node| can_wrap(*node)).take(MOST_VALUES).collect();
    if values.is_empty() {
        return;
    }
    let mut wrappers = Tally::new();
    for (wrapper, weight) in defined_wrappers(site).into_iter().chain(applied_wrappers(site)) {
        wrappers.add_by((wrapper.before.clone(), wrapper.after.clone()), wrapper, weight);
    }
    let wrappers = wrappers.into_options();
    for node in values {
        wrap(site, node, &wrappers, candidates);
    }
}

fn can_wrap(node: Node) -> bool {
    !node.kind().is_literal() && !node.is_receiver() && !is_discarded(node) && !is_capitalised(node.text())
}

fn wrap<'a>(site: &Site<'a>, node: Node<'a>, wrappers: &[(Wrapper<'a>, f64)], candidates: &mut Candidates) {
    let ty = site.type_of(node);
    let spelling = Spelling::of(last_name_text(node));
    let outer_call = node.ancestors().nth(1).filter(|up| up.is(Kind::Call)).map_or("", Node::text);
    let mut options = Vec::new();
    for (wrapper, weight) in wrappers {
        let is_applied = wrapper.is_applied_in(outer_call) || wrapper.is_applied_in(node.text());
        let is_absent =
            wrapper.before.is_empty() && site.lacks(node.text(), wrapper.after.trim_matches(['.', '(', ')']));
        let fit = site.fit(ty, wrapper.takes) * site.fit(wrapper.gives, ty).sqrt();
        options.push((
            wrapper,
            if is_applied || is_absent { 0.0 } else { weight * fit * wrapper.input.affinity(&spelling) },
        ));
    }
    let rate = if node.role() == Role::Object { WRAP_OBJECT_RATE } else { WRAP_RATE };
    candidates
        .share(rate, MOST_WRAPPERS, options, |wrapper| Some(Change::replacing(node, &wrapper.apply(&Expr::of(node)))));
}

/// The functions of one parameter that can be called here.
fn defined_wrappers<'a>(site: &Site<'a>) -> Vec<(Wrapper<'a>, f64)> {
    let mut functions: Vec<(String, Node)> = Vec::new();
    for &name in site.visible.values() {
        if let Some(function) = function_named(site, name) {
            functions.push((name.text().to_owned(), function));
        }
    }
    if site.rules.member_access != MemberAccess::Direct
        && let Some(class) = site.receiver_class()
    {
        for method in site.class_members(class).iter().filter(|member| member.is_method && !member.is_special()) {
            if let Some(function) = method.function() {
                functions.push((format!("{}.{}", site.rules.receiver, method.name), function));
            }
        }
    }
    functions.retain(|(_, function)| Some(*function) != site.function);
    functions.sort_by(|(one_name, one), (other_name, other)| {
        site.closeness(*other).total_cmp(&site.closeness(*one)).then_with(|| one_name.cmp(other_name))
    });
    functions.truncate(MOST_FUNCTIONS);
    functions.into_iter().filter_map(|(callee, function)| wrapper_of_function(site, &callee, function)).collect()
}

/// The function that a visible name defines or imports.
fn function_named<'a>(site: &Site<'a>, name: Node<'a>) -> Option<Node<'a>> {
    let holder = name.parent()?;
    let value = holder.child(Role::Value);
    if holder.is(Kind::Declarator) && value.is_some_and(|value| value.is(Kind::Function)) {
        value
    } else if holder.is(Kind::Function) && name.role() == Role::Name {
        Some(holder)
    } else if name.is_local() {
        None
    } else {
        site.facts.vocabulary.functions(site.language, name.text()).find(|function| !function.is_class_member())
    }
}

fn wrapper_of_function<'a>(site: &Site<'a>, callee: &str, function: Node<'a>) -> Option<(Wrapper<'a>, f64)> {
    let signature = site.signature(function);
    let first = signature.parameters.first()?;
    if !signature.accepts(1) || !has_result(function) {
        return None;
    }
    let is_never_called = site.facts.vocabulary.calls(site.language, function.name()?).next().is_none();
    let prior = if signature.parameters.len() == 1 { ONE_PARAMETER } else { OPTIONAL_PARAMETERS };
    let wrapper = Wrapper {
        before: format!("{callee}("),
        after: ")".to_owned(),
        input: Spelling::of(first.name),
        takes: first.ty,
        gives: site.declared_result(function),
    };
    Some((wrapper, prior * factor_if(is_never_called, NEVER_CALLED_FACTOR)))
}

fn has_result(function: Node) -> bool {
    let Some(body) = function.body() else { return false };
    !body.is(Kind::Block)
        || body.walk().any(|node| matches!(node.kind(), Kind::Return | Kind::Yield) && node.first_part().is_some())
}

/// The calls nearby whose only variable input is their first argument or their receiver.
fn applied_wrappers<'a>(site: &Site<'a>) -> Vec<(Wrapper<'a>, f64)> {
    let mut calls: Vec<Node> = site.nearby.iter().copied().filter(|node| is_model(*node)).collect();
    calls.sort_by_key(|call| call.id().abs_diff(site.statement.id()));
    let mut wrappers = Vec::new();
    for call in calls.into_iter().take(MOST_CALLS) {
        let Some(input) = only_input(site, call) else { continue };
        let after = &call.text()[input.end() - call.start()..];
        if after.starts_with('?') {
            continue;
        }
        let wrapper = Wrapper {
            before: call.text()[..input.start() - call.start()].to_owned(),
            after: after.to_owned(),
            input: Spelling::of(last_name_text(input)),
            takes: site.type_of(input),
            gives: site.type_of(call),
        };
        wrappers.push((wrapper, APPLIED_NEARBY * site.closeness(call)));
    }
    wrappers
}

fn is_model(node: Node) -> bool {
    node.is(Kind::Call) && is_short_line(node.text(), LONGEST_CALL) && !is_discarded(node) && !node.is_in(Kind::Raise)
}

fn only_input<'a>(site: &Site<'a>, call: Node<'a>) -> Option<Node<'a>> {
    let callee = call.child(Role::Callee)?;
    let arguments = call.arguments();
    if are_literals(&arguments) {
        let is_variable =
            |object: &Node| !object.is_receiver() && object.root().declaration().is_some_and(Node::is_local);
        return call.receiver().filter(is_variable);
    }
    let (&first, rest) = arguments.split_first()?;
    let is_input = are_literals(rest) && first.kind().is_expression() && first.role() != Role::Arguments;
    if is_input && callee.is_path() && site.can_borrow(callee) { Some(first) } else { None }
}

fn are_literals(arguments: &[Node]) -> bool {
    arguments.iter().all(|argument| value_of(*argument).kind().is_literal())
}
