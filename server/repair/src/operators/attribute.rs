//! Another attribute (`box.left` becomes `box.right`), one more (`reply.body`), or one fewer.

use redgreen_syntax::{Arguments, Kind, Node, Role, Symptom};

use super::hints::{Hints, is_trivial};
use crate::candidates::{Candidates, Change};
use crate::expr::Expr;
use crate::site::{Member, Site, Type};
use crate::spelling::Spelling;
use crate::usage::is_discarded;
use crate::weights::factor_if;

const REPLACE_RATE: f64 = 1.0;
/// Reading a property that is not there is no error in JavaScript, and may be meant.
const REPLACE_ABSENT_RATE: f64 = 3.0;
const REPLACE_BLAMED_RATE: f64 = 25.0;
const DROP_RATE: f64 = 0.06;
const CALL_METHOD_RATE: f64 = 1.5;
const CALL_UNKNOWN_RATE: f64 = 0.01;
const APPEND_RATE: f64 = 0.2;
/// Where types are declared, a value of another type rarely compiles.
const APPEND_STATIC_RATE: f64 = 0.03;
const TYPE_ERROR_BOOST: f64 = 6.0;

// What speaks for another member, or against it.
const COUNTERPART_FACTOR: f64 = 4.0;
const READ_IN_FUNCTION_FACTOR: f64 = 2.0;
const PRIVATE_FACTOR: f64 = 0.1;
const METHOD_FOR_FIELD_FACTOR: f64 = 0.03;
const APPENDED_FIELD: f64 = 0.4;
const APPENDED_METHOD: f64 = 0.2;

const MOST_REPLACEMENTS: usize = 40;
const MOST_APPENDED: usize = 8;

pub fn propose(site: &Site, candidates: &mut Candidates) {
    for access in site.each(Kind::Member) {
        if access.role() == Role::Callee || site.statement.is(Kind::Import) {
            continue;
        }
        let Some(object) = access.child(Role::Object) else { continue };
        let Some(property) = access.child(Role::Property) else { continue };
        replace(site, access, object, property, candidates);
        if !access.is_written() && !object.is_receiver() && !is_discarded(access) {
            candidates
                .add(DROP_RATE * site.fit_of(object, access), || Some(Change::replacing(access, &Expr::of(object))));
        }
    }
    for &node in &site.values {
        let may_have_members = node.is_path() || matches!(node.kind(), Kind::Index | Kind::Call);
        if may_have_members && node.role() != Role::Object && !is_discarded(node) && !site.type_of(node).is_standard() {
            append(site, node, candidates);
        }
    }
}

fn replace<'a>(site: &Site<'a>, access: Node<'a>, object: Node<'a>, property: Node<'a>, candidates: &mut Candidates) {
    let old = property.text();
    let mut members = site.members_of(object);
    let is_blamed = site.failure.blames(Symptom::Name, old);
    let is_missing = is_blamed && !access.is_written();
    let rate = if is_missing {
        REPLACE_BLAMED_RATE
    } else if members.lacks(old) && !access.is_written() {
        REPLACE_ABSENT_RATE
    } else {
        REPLACE_RATE
    };
    let counterparts: Vec<&str> = site.counterparts(old).collect();
    for &name in &counterparts {
        if members.lacks(name) {
            candidates.pruned += 1;
        } else {
            members.add(name, false);
        }
    }

    let is_method = members.has_method(old) && !members.has_field(old);
    let hints = Hints::at(site, access);
    let mut options = Vec::new();
    for other in members.known.iter().filter(|other| other.name != old) {
        if other.is_method != is_method && site.is_statically_typed() {
            continue;
        }
        let path = format!("{}.{}", object.text(), other.name);
        let fit = if is_missing { 1.0 } else { site.fit(type_of_member(site, &path, other), site.type_of(access)) };
        let is_private = other.name.starts_with('_') && !old.starts_with('_') && !object.is_receiver();
        let familiarity = if counterparts.contains(&other.name) {
            COUNTERPART_FACTOR
        } else {
            factor_if(site.term(&path).is_some_and(|term| term.reads > 0), READ_IN_FUNCTION_FACTOR)
        };
        let weight = fit
            * factor_if(is_private, PRIVATE_FACTOR)
            * familiarity
            * hints.affinity(&Spelling::of(other.name))
            * factor_if(other.is_method != is_method, METHOD_FOR_FIELD_FACTOR);
        options.push((other.name, if is_trivial(access, &path) { 0.0 } else { weight }));
    }
    candidates.share(rate, MOST_REPLACEMENTS, options, |name| Some(Change::retyping(property, name)));

    if !access.is_written() {
        let rate = if is_method || (is_blamed && site.is_statically_typed()) {
            CALL_METHOD_RATE
        } else if members.complete || site.is_statically_typed() {
            0.0
        } else {
            CALL_UNKNOWN_RATE
        };
        candidates.add(rate, || Some(Change::replacing(access, &Expr::of(access).followed_by("()"))));
    }
}

fn type_of_member<'a>(site: &Site<'a>, path: &str, member: &Member<'a>) -> Type<'a> {
    if let Some(recorded) = site.recorded_type(path) {
        return recorded;
    }
    match member.declaration {
        Some(name) if !name.is_in(Kind::Function) => site.declared_type(name),
        _ => site.standard_result(member.name),
    }
}

fn append<'a>(site: &Site<'a>, node: Node<'a>, candidates: &mut Candidates) {
    let hints = Hints::at(site, node);
    let mut options = Vec::new();
    for member in site.members_of(node).known {
        if !member.is_special() && (!member.is_method || needs_no_argument(site, &member)) {
            let prior = if member.is_method { APPENDED_METHOD } else { APPENDED_FIELD };
            options.push((member, hints.affinity(&Spelling::of(member.name)) * prior));
        }
    }
    let rate = if site.is_statically_typed() { APPEND_STATIC_RATE } else { APPEND_RATE };
    candidates.share(rate * site.failure.boost(Symptom::Type, TYPE_ERROR_BOOST), MOST_APPENDED, options, |member| {
        let suffix = format!(".{}{}", member.name, if member.is_method { "()" } else { "" });
        Some(Change::replacing(node, &Expr::of(node).followed_by(&suffix)))
    });
}

fn needs_no_argument<'a>(site: &Site<'a>, method: &Member<'a>) -> bool {
    let Some(function) = method.function() else { return false };
    let signature = site.signature(function);
    // Where any argument may be left out, that says nothing of what the method needs.
    if site.rules.arguments == Arguments::Lenient { signature.parameters.is_empty() } else { signature.accepts(0) }
}
