//! The rewrites of the language's table: conversions, fallbacks and its own slips.

use redgreen_syntax::{Kind, Node, Rewrite, Role, Sort, Symptom};

use crate::expr::{Expr, is_comparison, is_logic, is_negation, is_tested};
use crate::form::{Form, hole};
use crate::offers::{Change, Offers};
use crate::site::{Site, is_discarded};
use crate::types::Type;

pub fn propose(site: &Site, offers: &mut Offers) {
    let (idioms, favours) = (site.idioms, |symptom, factor| site.failure.favours(symptom, factor));
    let is_convertible =
        |node: &Node| !node.kind().is_literal() && !node.is_receiver() && !is_tested(*node) && !is_discarded(*node);
    let convertible: Vec<Node> =
        site.values.iter().copied().filter(is_convertible).filter(|it| !is_module(*it)).collect();
    let tested: Vec<Node> = site
        .nodes
        .iter()
        .copied()
        .filter(|it| (it.kind().is_expression() || it.is(Kind::Assign)) && !it.is(Kind::Paren) && is_tested(*it))
        .collect();
    for (rewrites, nodes, boost) in [
        (idioms.conversions, &convertible, favours(Symptom::Type, 4.0)),
        (idioms.fallbacks, &site.values, favours(Symptom::Key, 10.0).max(favours(Symptom::Null, 5.0))),
        (idioms.slips, &site.values, 1.0),
        (idioms.truth_slips, &tested, 1.0),
    ] {
        for rewrite in rewrites {
            let from = site.form(rewrite.1);
            let is_any = hole(from.root()).is_some();
            for &node in nodes.iter().filter(|it| is_any || it.kind() == from.root().kind()) {
                let weight = if is_any { prominence(site, node) } else { 1.0 };
                apply(site, node, from, rewrite, boost * weight, offers);
            }
        }
    }
}

/// Whether this names a module or a class, which has no value to convert.
fn is_module(node: Node) -> bool {
    node.is(Kind::Name) && node.declaration().map_or(node.role() == Role::Object, |it| !it.is_variable())
}

/// How likely a conversion is to be missing just here, rather than further in or out.
fn prominence<'a>(site: &Site<'a>, node: Node<'a>) -> f64 {
    let is_plain_truth = site.type_of(node).sort == Sort::Boolean
        || is_comparison(node.op())
        || is_logic(node.op())
        || is_negation(node);
    match node.parent().map(Node::kind) {
        _ if is_tested(node) && (is_plain_truth || node.parent().is_some_and(is_negation)) => 0.0001,
        _ if node.role() == Role::Object => 0.35,
        Some(Kind::Binary | Kind::Unary | Kind::Index | Kind::Slice) if !is_tested(node) => 0.55,
        Some(Kind::Arguments | Kind::Interpolation) => 0.7,
        _ => 1.0,
    }
}

fn apply<'a>(site: &Site<'a>, node: Node<'a>, from: &Form, rewrite: &Rewrite, boost: f64, offers: &mut Offers) {
    let Some(bound) = from.bind(node) else { return };
    let fit: f64 = bound.iter().map(|(letter, part)| site.type_of(*part).fills(*letter, site.typed)).product();
    if fit == 0.0 {
        offers.pruned += rewrite.2.len() as u64;
        return;
    }
    let rate = rewrite.0 * fit * boost;
    if rate < crate::offers::FLOOR {
        return;
    }
    let holes: Vec<(char, Expr)> = bound.iter().map(|(letter, part)| (*letter, Expr::of(*part))).collect();
    for to in rewrite.2.iter().map(|text| site.form(text)).filter(|to| site.can_write(to)) {
        let rate = rate * suits(site, node, to, &bound);
        let change = |holes: &[(char, Expr)]| Some(Change::replacing(node, &to.fill(site.layout.quote, holes)));
        match to.holes.iter().find(|letter| !from.holes.contains(letter)) {
            None => offers.offer(rate, || change(&holes)),
            Some(&free) => {
                let terms = site.terms_at(node).filter(|term| !node.walk().any(|it| it.text() == term.text()));
                let options = terms
                    .map(|it| (it, it.weight * it.ty.fills(free, site.typed) * if it.is_unused() { 6.0 } else { 1.0 }));
                offers
                    .share(2.0 * rate, 3, options, |term| change(&[&holes[..], &[(free, term.expr.clone())]].concat()));
            }
        }
    }
}

/// How well the result of a form stands where `node` stood.
fn suits<'a>(site: &Site<'a>, node: Node<'a>, to: &'static Form, bound: &[(char, Node<'a>)]) -> f64 {
    fn result<'a>(site: &Site<'a>, part: Node<'a>, bound: &[(char, Node<'a>)]) -> Type<'a> {
        match hole(part) {
            Some(letter) => bound.iter().find(|row| row.0 == letter).map(|row| site.type_of(row.1)).unwrap_or_default(),
            None => site.compose(part, &|inner| result(site, inner, bound)),
        }
    }
    // `abs(abs(n))` and `s.strip().strip()` say nothing new.
    let called = to.root().callee_name().map(Node::text);
    let around = node.ancestors().take(2).chain([node]).filter_map(Node::callee_name);
    if called.is_some()
        && to.root().kind() == Kind::Call
        && bound[..].first().is_some_and(|it| it.1 == node)
        && around.map(Node::text).any(|it| Some(it) == called)
    {
        return 0.0;
    }
    let (old, new) = (site.type_of(node), result(site, to.root(), bound));
    let is_mistyped = site.failure.shows(Symptom::Type);
    let is_iterated = node.role() == Role::Right && (node.is_in(Kind::ForEach) || node.is_in(Kind::ForClause));
    let is_counted = node.parent().is_some_and(|up| up.is(Kind::Binary) && !is_logic(up.op()) && old.is_number());
    match new.fits(old, site.typed) {
        _ if is_iterated && (new.is_number() || new.sort == Sort::Boolean) => 0.0,
        _ if is_tested(node) || !new.is_known() || !old.is_known() => 1.0,
        _ if site.typed && new.is_number() && old.is_number() => 1.0,
        0.0 => 0.0,
        fit if fit >= 0.25 || is_mistyped => 1.0,
        _ if is_counted || node.role() == Role::Object => 0.03,
        _ => 0.35,
    }
}

impl Site<'_> {
    /// Whether the names that a form takes for granted are there.
    pub fn can_write(&self, form: &Form) -> bool {
        let imports_all =
            || self.typed && self.source.root().parts().any(|it| it.is(Kind::Import) && it.text().ends_with("util.*;"));
        form.names().all(|name| self.knows(name) || imports_all())
    }
}
