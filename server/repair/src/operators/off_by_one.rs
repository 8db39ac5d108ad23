//! One more or one less, above all in an index, a bound, a slice or a range; and a slice's missing or spare bound.

use std::ops::Range;

use redgreen_core::Edit;
use redgreen_syntax::{Kind, Node, Role, Sort, Symptom};

use crate::candidates::{Candidates, Change};
use crate::expr::{Expr, is_comparison, is_tested};
use crate::site::Site;
use crate::text::{code, lists};
use crate::usage::{callee_text, is_discarded};

const BOUND_OR_INDEX_RATE: f64 = 0.45;
const WHOLE_VALUE_RATE: f64 = 0.2;
/// In a comparison, the other operator says the same more plainly.
const RIGHT_OF_COMPARISON_RATE: f64 = 0.15;
const LEFT_OF_COMPARISON_RATE: f64 = 0.04;
const OPERAND_RATE: f64 = 0.07;
const DROP_BOUND_RATE: f64 = 0.12;
const ADD_BOUND_RATE: f64 = 0.25;
const SWAP_BOUNDS_RATE: f64 = 0.3;
/// For an index error, and again for an endless loop.
const ERROR_BOOST: f64 = 3.0;

// How surely a value counts something, where 1 is an integer.
const NUMBER_FIT: f64 = 0.7;
const FRACTION_FIT: f64 = 0.15;
const UNKNOWN_INDEX_FIT: f64 = 0.5;
const UNKNOWN_FIT: f64 = 0.12;

const TERM_AS_BOUND: f64 = 0.3;
const MOST_BOUNDS: usize = 5;
/// The functions whose arguments are bounds.
const RANGE_FUNCTIONS: &str = "range slice substring subList splice charAt copyOfRange randint";

pub fn propose(site: &Site, candidates: &mut Candidates) {
    let boost = site.failure.boost(Symptom::Index, ERROR_BOOST) * site.failure.boost(Symptom::Endless, ERROR_BOOST);
    for &node in &site.values {
        let Some(parent) = node.ancestors().find(|up| !up.is(Kind::Paren)) else { continue };
        if !can_shift(node, parent) {
            continue;
        }
        let rate = rate_at(node, parent) * fit(site, node, parent) * boost;
        for operator in ["+", "-"] {
            candidates
                .add(rate, || Some(Change::replacing(node, &site.binary(&Expr::of(node), operator, &Expr::atom("1")))));
        }
    }
    for slice in site.each(Kind::Slice) {
        edit_bounds(site, slice, candidates);
    }
}

fn is_sum(node: Node) -> bool {
    node.is(Kind::Binary) && matches!(node.op(), "+" | "-")
}

fn can_shift(node: Node, parent: Node) -> bool {
    if node.kind().is_literal() || node.is(Kind::Ternary) || node.text().starts_with('-') {
        return false;
    }
    // One `+ 1` for a whole sum is enough, and a sum with a number in it is changed there.
    let ends_in_number = is_sum(node) && node.child(Role::Right).is_some_and(|right| right.is(Kind::Number));
    !is_sum(parent) && !ends_in_number && node.role() != Role::Object && !is_discarded(node) && !is_tested(node)
}

fn holds_bounds(parent: Node) -> bool {
    parent.is(Kind::Slice)
        || (parent.is(Kind::Arguments) && parent.parent().is_some_and(|call| lists(RANGE_FUNCTIONS, callee_text(call))))
}

fn rate_at(node: Node, parent: Node) -> f64 {
    if holds_bounds(parent) || node.role() == Role::Index {
        BOUND_OR_INDEX_RATE
    } else if is_comparison(parent.op()) {
        if node.role() == Role::Right { RIGHT_OF_COMPARISON_RATE } else { LEFT_OF_COMPARISON_RATE }
    } else if parent.is(Kind::Binary) {
        OPERAND_RATE
    } else {
        WHOLE_VALUE_RATE
    }
}

fn fit<'a>(site: &Site<'a>, node: Node<'a>, parent: Node) -> f64 {
    match site.type_of(node).sort {
        Sort::Integer => 1.0,
        Sort::Number => NUMBER_FIT,
        Sort::Fraction => FRACTION_FIT,
        Sort::Unknown if holds_bounds(parent) => 1.0,
        Sort::Unknown if node.role() == Role::Index => UNKNOWN_INDEX_FIT,
        Sort::Unknown => UNKNOWN_FIT,
        _ => 0.0,
    }
}

fn edit_bounds<'a>(site: &Site<'a>, slice: Node<'a>, candidates: &mut Candidates) {
    let Some(colon) = slice.token(":") else { return };
    let second_colon = slice.children().filter(|child| child.text() == ":").nth(1);
    let start = slice.start()..colon.start();
    let stop = colon.end()..second_colon.map_or(slice.end(), Node::start);
    edit_bound(site, slice, start.clone(), "1", candidates);
    edit_bound(site, slice, stop.clone(), "-1", candidates);
    let edits = [Edit::new(start.clone(), bound_at(site, &stop)), Edit::new(stop, bound_at(site, &start))];
    candidates.add(SWAP_BOUNDS_RATE, || Some(Change::new(edits, "Swap the bounds of the slice".to_owned()).of(slice)));
}

fn bound_at<'a>(site: &Site<'a>, range: &Range<usize>) -> &'a str {
    site.source.text().as_str()[range.clone()].trim()
}

/// Drops the bound in `range`, or supplies one: the `usual` one or a variable.
fn edit_bound<'a>(site: &Site<'a>, slice: Node<'a>, range: Range<usize>, usual: &str, candidates: &mut Candidates) {
    let old = bound_at(site, &range);
    if !old.is_empty() {
        let title = format!("Drop the bound {}", code(old));
        candidates.add(DROP_BOUND_RATE, || Some(Change::new([Edit::new(range, "")], title).of(slice)));
        return;
    }
    let terms = site.terms_at(slice).map(|term| (term.text(), TERM_AS_BOUND * term.weight * site.fills(term.ty, 'I')));
    candidates.share(ADD_BOUND_RATE, MOST_BOUNDS, terms.chain([(usual, 1.0)]), |bound| {
        Some(Change::new([Edit::new(range.clone(), bound)], format!("Bound the slice by {}", code(bound))).of(slice))
    });
}
