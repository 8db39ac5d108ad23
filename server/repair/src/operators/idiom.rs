//! The rewrites of the language's table: conversions, fallbacks and the mistakes that are its own.

use redgreen_syntax::{Kind, Node, Rewrite, Role, Sort, Symptom};

use crate::candidates::{Candidates, Change, LOWEST_RATE, NEGLIGIBLE_RATE};
use crate::expr::{Expr, is_comparison, is_logic, is_negation, is_tested};
use crate::form::{Form, hole};
use crate::site::{Site, Type};
use crate::usage::is_discarded;
use crate::weights::factor_if;

const CONVERSION_ON_TYPE_ERROR: f64 = 4.0;
const FALLBACK_ON_KEY_ERROR: f64 = 10.0;
const FALLBACK_ON_NULL_ERROR: f64 = 5.0;

// How likely a conversion is to be missing at a place, where 1 is a whole value.
const AT_OBJECT: f64 = 0.35;
const AT_OPERAND: f64 = 0.55;
const AT_ARGUMENT: f64 = 0.7;

/// A result of a type that fits this well is not held against a rewrite.
const GOOD_ENOUGH_FIT: f64 = 0.25;
const OTHER_TYPE_FACTOR: f64 = 0.35;
const OTHER_TYPE_IN_USE_FACTOR: f64 = 0.03;

// For a hole that is filled from the scope.
const FREE_HOLE_FACTOR: f64 = 2.0;
const UNUSED_VARIABLE_FACTOR: f64 = 6.0;
const MOST_FILLINGS: usize = 3;

pub fn propose(site: &Site, candidates: &mut Candidates) {
    let failure = &site.failure;
    let convertible: Vec<Node> = site.values.iter().copied().filter(|node| is_convertible(*node)).collect();
    let conversion_boost = failure.boost(Symptom::Type, CONVERSION_ON_TYPE_ERROR);
    apply_all(site, site.idioms.conversions, &convertible, conversion_boost, candidates);

    let fallback_boost =
        failure.boost(Symptom::Key, FALLBACK_ON_KEY_ERROR).max(failure.boost(Symptom::Null, FALLBACK_ON_NULL_ERROR));
    apply_all(site, site.idioms.fallbacks, &site.values, fallback_boost, candidates);
    apply_all(site, site.idioms.rewrites, &site.values, 1.0, candidates);

    let conditions: Vec<Node> = site.nodes.iter().copied().filter(|node| is_condition(*node)).collect();
    apply_all(site, site.idioms.condition_rewrites, &conditions, 1.0, candidates);
}

fn is_convertible(node: Node) -> bool {
    !node.kind().is_literal() && !node.is_receiver() && !is_tested(node) && !is_discarded(node) && !is_module(node)
}

/// Whether this names a module or a class, which has no value to convert.
fn is_module(node: Node) -> bool {
    node.is(Kind::Name) && node.declaration().map_or(node.role() == Role::Object, |name| !name.is_variable())
}

fn is_condition(node: Node) -> bool {
    (node.kind().is_expression() || node.is(Kind::Assign)) && !node.is(Kind::Paren) && is_tested(node)
}

fn apply_all<'a>(site: &Site<'a>, rewrites: &[Rewrite], nodes: &[Node<'a>], boost: f64, candidates: &mut Candidates) {
    for rewrite in rewrites {
        let (_, from, _) = *rewrite;
        let from = site.form(from);
        let matches_anything = hole(from.root()).is_some();
        for &node in nodes {
            if matches_anything {
                apply(site, node, from, rewrite, boost * weight_of_place(site, node), candidates);
            } else if node.kind() == from.root().kind() {
                apply(site, node, from, rewrite, boost, candidates);
            }
        }
    }
}

/// How likely a conversion is to be missing just here, rather than further in or out.
fn weight_of_place<'a>(site: &Site<'a>, node: Node<'a>) -> f64 {
    let is_boolean = site.type_of(node).sort == Sort::Boolean
        || is_comparison(node.op())
        || is_logic(node.op())
        || is_negation(node);
    if is_tested(node) && (is_boolean || node.parent().is_some_and(is_negation)) {
        return NEGLIGIBLE_RATE;
    }
    if node.role() == Role::Object {
        return AT_OBJECT;
    }
    match node.parent().map(Node::kind) {
        Some(Kind::Binary | Kind::Unary | Kind::Index | Kind::Slice) if !is_tested(node) => AT_OPERAND,
        Some(Kind::Arguments | Kind::Interpolation) => AT_ARGUMENT,
        _ => 1.0,
    }
}

/// `from` is the parsed form that the rewrite looks for.
fn apply<'a>(site: &Site<'a>, node: Node<'a>, from: &Form, rewrite: &Rewrite, boost: f64, candidates: &mut Candidates) {
    let (rate, _, results) = *rewrite;
    let Some(bound) = from.bind(node) else { return };
    let fit: f64 = bound.iter().map(|&(letter, part)| site.fills(site.type_of(part), letter)).product();
    if fit == 0.0 {
        candidates.pruned += results.len() as u64;
        return;
    }
    let rate = rate * fit * boost;
    if rate < LOWEST_RATE {
        return;
    }
    let holes: Vec<(char, Expr)> = bound.iter().map(|&(letter, part)| (letter, Expr::of(part))).collect();
    for to in results.iter().map(|text| site.form(text)).filter(|to| site.can_write(to)) {
        let rate = rate * result_factor(site, node, to, &bound);
        let Some(&free) = to.holes.iter().find(|letter| !from.holes.contains(letter)) else {
            candidates.add(rate, || Some(Change::replacing(node, &site.fill(to, &holes))));
            continue;
        };
        let options = site.terms_at(node).filter(|term| !term.is_in(node)).map(|term| {
            (term, term.weight * site.fills(term.ty, free) * factor_if(term.is_unused(), UNUSED_VARIABLE_FACTOR))
        });
        candidates.share(FREE_HOLE_FACTOR * rate, MOST_FILLINGS, options, |term| {
            let mut holes = holes.clone();
            holes.push((free, term.expr.clone()));
            Some(Change::replacing(node, &site.fill(to, &holes)))
        });
    }
}

/// How well the result of a form stands where `node` stood.
fn result_factor<'a>(site: &Site<'a>, node: Node<'a>, to: &'static Form, bound: &[(char, Node<'a>)]) -> f64 {
    if repeats_call(node, to, bound) {
        return 0.0;
    }
    let old = site.type_of(node);
    let new = type_of_form(site, to.root(), bound);
    let is_iterated = node.role() == Role::Right && (node.is_in(Kind::ForEach) || node.is_in(Kind::ForClause));
    if is_iterated && (new.is_number() || new.sort == Sort::Boolean) {
        return 0.0;
    }
    let converts_number = site.is_statically_typed() && new.is_number() && old.is_number();
    if is_tested(node) || !new.is_known() || !old.is_known() || converts_number {
        return 1.0;
    }
    let fit = site.fit(new, old);
    let is_calculated_with =
        old.is_number() && node.parent().is_some_and(|up| up.is(Kind::Binary) && !is_logic(up.op()));
    if fit == 0.0 {
        0.0
    } else if fit >= GOOD_ENOUGH_FIT || site.failure.shows(Symptom::Type) {
        1.0
    } else if is_calculated_with || node.role() == Role::Object {
        OTHER_TYPE_IN_USE_FACTOR
    } else {
        OTHER_TYPE_FACTOR
    }
}

/// `abs(abs(n))` and `s.strip().strip()` say nothing new.
fn repeats_call<'a>(node: Node<'a>, to: &Form, bound: &[(char, Node<'a>)]) -> bool {
    let Some(called) = to.root().callee_name() else { return false };
    let wraps_node = to.root().is(Kind::Call) && bound.first().is_some_and(|&(_, part)| part == node);
    let mut around = node.ancestors().take(2).chain([node]).filter_map(Node::callee_name);
    wraps_node && around.any(|name| name.text() == called.text())
}

/// The type of a part of a form, with its holes filled.
fn type_of_form<'a>(site: &Site<'a>, part: Node<'a>, bound: &[(char, Node<'a>)]) -> Type<'a> {
    let Some(letter) = hole(part) else {
        return site.compose(part, &|inner| type_of_form(site, inner, bound));
    };
    bound.iter().find(|(other, _)| *other == letter).map(|&(_, node)| site.type_of(node)).unwrap_or_default()
}
