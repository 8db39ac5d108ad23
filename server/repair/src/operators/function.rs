//! Another function or method (`min` becomes `max`), or a call taken away.

use redgreen_syntax::{Kind, Node, Role, Sort, Symptom};

use super::hints::is_undefined;
use crate::candidates::{Candidates, Change};
use crate::expr::Expr;
use crate::failure::is_exception;
use crate::site::{Members, Signature, Site};
use crate::spelling::Spelling;
use crate::text::{code, is_capitalised};
use crate::usage::is_discarded;
use crate::weights::{Tally, factor_if, sort_heaviest_first};

const REPLACE_RATE: f64 = 1.1;
const REPLACE_MISSING_RATE: f64 = 25.0;
const READ_FIELD_RATE: f64 = 3.0;
const READ_UNKNOWN_RATE: f64 = 0.004;
const DROP_RATE: f64 = 0.2;
const DROP_WITH_SEVERAL_ARGUMENTS_RATE: f64 = 0.08;
const TYPE_ERROR_BOOST: f64 = 8.0;

// The weight of another callee.
const COUNTERPART: f64 = 2.5;
const LOCAL_FUNCTION: f64 = 0.6;
const CALLED_IN_FUNCTION: f64 = 0.25;
const DECLARED_METHOD: f64 = 0.25;
const VISIBLE_FUNCTION: f64 = 0.15;
const OTHER_METHOD: f64 = 0.06;
const GLOBAL_FOR_MISSING: f64 = 0.05;
const SAME_COUNT_FACTOR: f64 = 1.5;
/// Spelling counts for more where the old name is surely wrong.
const SPELLING_EXPONENT_FOR_MISSING: f64 = 2.0;
/// For keeping an argument of a method, rather than its receiver.
const ARGUMENT_OF_METHOD_FACTOR: f64 = 0.15;

const MOST_CONSIDERED: usize = 60;
const MOST_REPLACEMENTS: usize = 40;
const MOST_KEPT_ARGUMENTS: usize = 2;

pub fn propose(site: &Site, candidates: &mut Candidates) {
    for call in site.nodes.iter().copied().filter(|node| matches!(node.kind(), Kind::Call | Kind::New)) {
        let Some(name) = call.callee_name() else { continue };
        if name.is(Kind::This) || is_exception(name.text()) {
            continue;
        }
        let members = call.receiver().map(|object| site.members_of(object));
        replace(site, call, name, members.as_ref(), candidates);
        if is_discarded(call) {
            continue;
        }
        let is_field = members.is_some_and(|members| members.has_field(name.text()));
        drop_parentheses(site, call, is_field, candidates);
        if !call.is_in(Kind::Raise) {
            drop_call(site, call, name, candidates);
        }
    }
}

/// `members` are those of the call's receiver, if it has one.
fn replace<'a>(
    site: &Site<'a>,
    call: Node<'a>,
    name: Node<'a>,
    members: Option<&Members<'a>>,
    candidates: &mut Candidates,
) {
    let old = name.text();
    let is_missing = if members.is_some() { site.failure.blames(Symptom::Name, old) } else { is_undefined(site, name) };
    let mut names = match members {
        Some(members) => other_methods(site, call, old, members),
        None => other_functions(site, old, is_missing),
    };
    names.sort_by_key(|(name, _)| *name);
    let mut tally = Tally::new();
    for (name, weight) in names.into_iter().filter(|(name, _)| *name != old) {
        tally.add(name, weight);
    }

    let mut options = tally.into_options();
    let spelling = Spelling::of(old);
    let exponent = if is_missing { SPELLING_EXPONENT_FOR_MISSING } else { 1.0 };
    for (name, weight) in &mut options {
        *weight *= Spelling::of(name).affinity(&spelling).powf(exponent);
    }
    sort_heaviest_first(&mut options);
    options.truncate(MOST_CONSIDERED);
    for (name, weight) in &mut options {
        let targets = site.targets(call, name);
        *weight *= arity_factor(site, call, &targets);
        if !is_discarded(call) && !is_missing {
            let result =
                targets.first().map_or_else(|| site.standard_result(name), |first| site.declared_result(*first));
            *weight *= site.fit(result, site.type_of(call)).sqrt();
        }
    }
    let rate = if is_missing { REPLACE_MISSING_RATE } else { REPLACE_RATE };
    candidates.share(rate, MOST_REPLACEMENTS, options, |new| Some(Change::retyping(name, new)));
}

fn other_methods<'a>(site: &Site<'a>, call: Node<'a>, old: &str, members: &Members<'a>) -> Vec<(&'a str, f64)> {
    let mut names: Vec<(&'a str, f64)> = Vec::new();
    for name in site.counterparts(old) {
        names.push((name, if members.lacks(name) { 0.0 } else { COUNTERPART }));
    }
    let receiver = call.receiver().map(Node::text);
    let same_receiver = site.local.iter().filter(|other| other.receiver().map(Node::text) == receiver);
    for name in same_receiver.filter_map(|other| other.callee_name()) {
        if !members.lacks(name.text()) {
            names.push((name.text(), CALLED_IN_FUNCTION));
        }
    }
    for method in members.methods() {
        names.push((method.name, if method.declaration.is_some() { DECLARED_METHOD } else { OTHER_METHOD }));
    }
    names
}

fn other_functions<'a>(site: &Site<'a>, old: &str, is_missing: bool) -> Vec<(&'a str, f64)> {
    let mut names: Vec<(&'a str, f64)> = Vec::new();
    for name in site.counterparts(old) {
        names.push((name, if site.knows(name) { COUNTERPART } else { 0.0 }));
    }
    for &name in site.visible.values() {
        let is_callable = !name.is_variable() || site.type_of(name).sort == Sort::Function;
        if is_callable && is_capitalised(name.text()) == is_capitalised(old) {
            names.push((name.text(), if name.is_local() { LOCAL_FUNCTION } else { VISIBLE_FUNCTION }));
        }
    }
    for name in &site.local {
        if name.is(Kind::Name) && name.role() == Role::Callee && site.knows(name.text()) {
            names.push((name.text(), CALLED_IN_FUNCTION));
        }
    }
    if is_missing {
        for name in site.idioms.globals.split(' ') {
            names.push((name, GLOBAL_FOR_MISSING));
        }
    }
    names
}

/// How well the call's number of arguments suits these functions; 0 if none of them takes it.
fn arity_factor<'a>(site: &Site<'a>, call: Node<'a>, targets: &[Node<'a>]) -> f64 {
    if targets.is_empty() {
        return 1.0;
    }
    let arguments = call.arguments();
    let signatures: Vec<Signature> = targets.iter().map(|function| site.signature(*function)).collect();
    let is_spread = arguments.iter().any(|argument| argument.is(Kind::Spread));
    if !is_spread && !signatures.iter().any(|signature| signature.accepts(arguments.len())) {
        return 0.0;
    }
    factor_if(signatures.iter().any(|signature| signature.parameters.len() == arguments.len()), SAME_COUNT_FACTOR)
}

/// `a.size()` becomes `a.size`.
fn drop_parentheses(site: &Site, call: Node, is_field: bool, candidates: &mut Candidates) {
    let Some(callee) = call.child(Role::Callee) else { return };
    if callee.is(Kind::Member) && call.arguments().is_empty() {
        let rate = if is_field && !site.is_statically_typed() { READ_FIELD_RATE } else { READ_UNKNOWN_RATE };
        let boost = site.failure.boost(Symptom::Type, TYPE_ERROR_BOOST);
        candidates.add(rate * boost, || Some(Change::replacing(call, &Expr::of(callee))));
    }
}

/// `abs(n)` becomes `n`, and `s.strip()` becomes `s`.
fn drop_call<'a>(site: &Site<'a>, call: Node<'a>, name: Node<'a>, candidates: &mut Candidates) {
    let receiver = call.receiver().filter(|object| {
        !object.is_receiver() && !is_capitalised(object.text()) && object.declaration().is_none_or(Node::is_variable)
    });
    let mut options = Vec::new();
    if let Some(receiver) = receiver {
        options.push((receiver, site.fit_of(receiver, call).sqrt()));
    }
    let arguments = call.arguments();
    for &argument in arguments.iter().take(MOST_KEPT_ARGUMENTS) {
        if argument.kind().is_expression() && !argument.kind().is_literal() {
            let factor = factor_if(receiver.is_some(), ARGUMENT_OF_METHOD_FACTOR);
            options.push((argument, factor * site.fit_of(argument, call).sqrt()));
        }
    }
    let rate = if arguments.len() > 1 { DROP_WITH_SEVERAL_ARGUMENTS_RATE } else { DROP_RATE };
    candidates.share(rate, options.len(), options, |kept| {
        Some(Change::replacing(call, &Expr::of(kept)).titled(format!("Drop the call of {}", code(name.text()))))
    });
}
