//! An expression as sibling code has it: with what the siblings put around it, or in the form of a near copy.

use std::collections::HashMap;

use redgreen_syntax::{Kind, Node, Role};

use crate::candidates::{Candidates, Change};
use crate::expr::{Expr, is_comparison, is_logic, is_tested};
use crate::site::Site;
use crate::text::is_short_line;
use crate::usage::{is_discarded, is_value};
use crate::weights::Tally;

const SURROUND_RATE: f64 = 0.35;
const SURROUND_OBJECT_RATE: f64 = 0.08;
const IMITATE_RATE: f64 = 0.3;
const SUBSTITUTE_RATE: f64 = 0.08;

/// The weights of the nearest expression around a copy, and of the next.
const SURROUNDING: [f64; 2] = [1.0, 0.3];
const SUBSTITUTE: f64 = 0.3;
/// A near copy has more than this share, and this number, of its tokens in common.
const LOWEST_SHARE: f64 = 0.55;
const FEWEST_SHARED_TOKENS: usize = 3;

const MOST_VALUES: usize = 24;
const MOST_COPIES: usize = 40;
const MOST_SIMPLE_VALUES: usize = 8;
const MOST_SURROUNDINGS: usize = 5;
const MOST_IMITATIONS: usize = 5;
const MOST_SUBSTITUTES: usize = 4;
/// How many nodes above a copy are looked at.
const MOST_LEVELS: usize = 4;
const LONGEST_EXPRESSION: usize = 90;
/// In bytes, of what an edit brings in.
const LONGEST_ADDITION: usize = 40;

pub fn propose(site: &Site, candidates: &mut Candidates) {
    let own: Vec<Node> = site
        .values
        .iter()
        .copied()
        .filter(|node| is_short(*node) && !node.kind().is_literal() && !node.is_receiver())
        .take(MOST_VALUES)
        .collect();
    let mut copies: HashMap<&str, Vec<Node>> = own.iter().map(|node| (node.text(), Vec::new())).collect();
    let mut compounds = Vec::new();
    for &node in &site.nearby {
        if !node.kind().is_expression() || !is_short(node) || site.statement_owns(node) {
            continue;
        }
        if let Some(list) = copies.get_mut(node.text()) {
            list.push(node);
        }
        if matches!(node.kind(), Kind::Call | Kind::Binary | Kind::Index | Kind::Ternary | Kind::New) {
            compounds.push(node);
        }
    }
    for &node in &own {
        if !is_discarded(node) {
            surround(site, node, &copies[node.text()], candidates);
        }
        if !node.is_path() {
            imitate(site, node, &compounds, candidates);
        }
    }
    for &node in site.values.iter().filter(|node| is_simple_value(**node)).take(MOST_SIMPLE_VALUES) {
        substitute(site, node, &compounds, candidates);
    }
}

fn is_short(node: Node) -> bool {
    is_short_line(node.text(), LONGEST_EXPRESSION)
}

fn is_simple_value(node: Node) -> bool {
    (node.is_path() || node.kind().is_literal()) && node.role() != Role::Object && !is_discarded(node)
}

/// `name` becomes `name.strip()` where the siblings say `name.strip()`.
fn surround<'a>(site: &Site<'a>, node: Node<'a>, copies: &[Node<'a>], candidates: &mut Candidates) {
    let mut options = Tally::new();
    for &copy in copies.iter().take(MOST_COPIES) {
        for (outer, weight) in values_around(copy).zip(SURROUNDING) {
            if can_surround(node, outer) && site.can_borrow(outer) {
                options.add_by(outer.text(), outer, weight * site.closeness(outer) * site.fit_of(outer, node).sqrt());
            }
        }
    }
    let rate = if node.role() == Role::Object { SURROUND_OBJECT_RATE } else { SURROUND_RATE };
    candidates.share(rate, MOST_SURROUNDINGS, options.into_options(), |outer| {
        Some(Change::replacing(node, &Expr::of(outer)))
    });
}

/// The nearest values of its statement that hold it.
fn values_around(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let above = node.ancestors().take(MOST_LEVELS).take_while(|up| !up.is_statement());
    above.filter(|up| is_value(*up)).take(SURROUNDING.len())
}

fn can_surround(node: Node, outer: Node) -> bool {
    let is_condition = is_comparison(outer.op()) || is_logic(outer.op()) || is_tested(outer);
    is_short_line(outer.text(), node.text().len() + LONGEST_ADDITION)
        && !is_discarded(outer)
        && !outer.kind().is_collection()
        && !outer.is_in(Kind::Raise)
        && is_condition == is_tested(node)
        && values_around(node).all(|present| present.text() != outer.text())
}

/// Takes over an expression that differs in only a few tokens.
fn imitate<'a>(site: &Site<'a>, node: Node<'a>, compounds: &[Node<'a>], candidates: &mut Candidates) {
    let own_tokens: Vec<&str> = node.tokens().collect();
    let mut options = Tally::new();
    for &other in compounds.iter().filter(|other| may_be_near_copy(node, **other)) {
        let tokens: Vec<&str> = other.tokens().collect();
        let (head, tail) = redgreen_core::common_ends(&own_tokens, &tokens);
        let share = (head + tail) as f64 / own_tokens.len().max(tokens.len()) as f64;
        if share > LOWEST_SHARE && head + tail > FEWEST_SHARED_TOKENS && site.can_borrow(other) {
            options.add_by(
                other.text(),
                other,
                site.closeness(other) * share.powi(3) * site.fit_of(other, node).sqrt(),
            );
        }
    }
    candidates.share(IMITATE_RATE, MOST_IMITATIONS, options.into_options(), |other| {
        Some(Change::replacing(node, &Expr::of(other)))
    });
}

/// A quick test, by kind, size and the bytes at either end.
fn may_be_near_copy(node: Node, other: Node) -> bool {
    let size = node.walk().len();
    if other.kind() != node.kind() || other.walk().len().abs_diff(size) > size / 2 || other.text() == node.text() {
        return false;
    }
    let one = node.text().as_bytes();
    let two = other.text().as_bytes();
    one.get(..3) == two.get(..3) || one.rchunks(3).next() == two.rchunks(3).next()
}

/// A name or a literal becomes a short expression of the same function.
fn substitute<'a>(site: &Site<'a>, node: Node<'a>, compounds: &[Node<'a>], candidates: &mut Candidates) {
    let mut options = Tally::new();
    for &other in compounds.iter().filter(|other| site.outermost.holds(**other)) {
        if !is_discarded(other) && other.text().len() < LONGEST_ADDITION && site.can_borrow(other) {
            options.add_by(other.text(), other, SUBSTITUTE * site.fit_of(other, node).powi(2));
        }
    }
    candidates.share(SUBSTITUTE_RATE, MOST_SUBSTITUTES, options.into_options(), |other| {
        Some(Change::replacing(node, &Expr::of(other)))
    });
}
