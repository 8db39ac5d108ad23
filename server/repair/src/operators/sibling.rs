//! An expression as sibling code has it: with what the siblings put around it, or in the form of a near copy.

use std::collections::HashMap;

use redgreen_syntax::{Kind, Node, Role};

use crate::expr::{Expr, is_comparison, is_logic, is_tested};
use crate::offers::{Change, Offers, tally};
use crate::site::{Site, is_discarded, is_value};

pub fn propose(site: &Site, offers: &mut Offers) {
    let is_short = |node: &Node| node.text().len() < 90 && !node.text().contains(['\n', '\r']);
    let own: Vec<Node> = site
        .values
        .iter()
        .copied()
        .filter(|it| is_short(it) && !it.kind().is_literal() && !it.is_receiver())
        .take(24)
        .collect();
    let mut copies: HashMap<&str, Vec<Node>> = own.iter().map(|node| (node.text(), Vec::new())).collect();
    let mut compounds = Vec::new();
    for &node in site.nearby.iter().filter(|it| it.kind().is_expression() && is_short(it) && !site.statement_owns(**it))
    {
        if let Some(list) = copies.get_mut(node.text()) {
            list.push(node);
        }
        if matches!(node.kind(), Kind::Call | Kind::Binary | Kind::Index | Kind::Ternary | Kind::New) {
            compounds.push(node);
        }
    }
    for &node in &own {
        if !is_discarded(node) {
            surround(site, node, &copies[node.text()], offers);
        }
        if !node.is_path() {
            imitate(site, node, &compounds, offers);
        }
    }
    for &node in site
        .values
        .iter()
        .filter(|it| (it.is_path() || it.kind().is_literal()) && it.role() != Role::Object && !is_discarded(**it))
        .take(8)
    {
        let local = compounds
            .iter()
            .filter(|it| site.home.holds(**it) && !is_discarded(**it) && it.text().len() < 40 && site.can_borrow(**it));
        let options = tally(
            local.map(|it| (it.text(), *it, 0.3 * site.type_of(*it).fits(site.type_of(node), site.typed).powi(2))),
        );
        offers.share(0.08, 4, options, |other| Some(Change::replacing(node, &Expr::of(other))));
    }
}

/// `name` becomes `name.strip()` where the siblings say `name.strip()`.
fn surround<'a>(site: &Site<'a>, node: Node<'a>, copies: &[Node<'a>], offers: &mut Offers) {
    let outer = |node: Node<'a>| {
        node.ancestors().take(4).take_while(|up| !up.is_statement()).filter(|up| is_value(*up)).take(2)
    };
    let is_present = |text: &str| outer(node).any(|up| up.text() == text);
    let wrappers = copies.iter().take(40).flat_map(|copy| outer(*copy).zip([1.0, 0.3]));
    let usable = wrappers.filter(|(up, _)| {
        let is_question = is_comparison(up.op()) || is_logic(up.op()) || is_tested(*up);
        up.text().len() < node.text().len() + 40
            && !up.text().contains(['\n', '\r'])
            && !is_discarded(*up)
            && !up.kind().is_collection()
            && is_question == is_tested(node)
            && !is_present(up.text())
            && !up.is_in(Kind::Raise)
            && site.can_borrow(*up)
    });
    let fit = |up: Node<'a>| site.type_of(up).fits(site.type_of(node), site.typed).sqrt();
    let options = tally(usable.map(|(up, weight)| (up.text(), up, weight * site.closeness(up) * fit(up))));
    offers.share(if node.role() == Role::Object { 0.08 } else { 0.35 }, 5, options, |up| {
        Some(Change::replacing(node, &Expr::of(up)))
    });
}

/// Takes over an expression that differs in only a few tokens.
fn imitate<'a>(site: &Site<'a>, node: Node<'a>, compounds: &[Node<'a>], offers: &mut Offers) {
    let (own, size) = (node.tokens().collect::<Vec<_>>(), node.walk().len());
    let alike = compounds.iter().filter(|it| {
        it.kind() == node.kind() && it.walk().len().abs_diff(size) <= size / 2 && it.text() != node.text()
    });
    let options = alike.filter_map(|&other| {
        let (a, b) = (node.text().as_bytes(), other.text().as_bytes());
        if a.get(..3) != b.get(..3) && a.rchunks(3).next() != b.rchunks(3).next() {
            return None;
        }
        let tokens: Vec<&str> = other.tokens().collect();
        let head = own.iter().zip(&tokens).take_while(|(a, b)| a == b).count();
        let tail = own[head..].iter().rev().zip(tokens[head..].iter().rev()).take_while(|(a, b)| a == b).count();
        let shared = (head + tail) as f64 / own.len().max(tokens.len()) as f64;
        let fit = || site.type_of(other).fits(site.type_of(node), site.typed).sqrt();
        (shared > 0.55 && head + tail > 3 && site.can_borrow(other))
            .then(|| (other.text(), other, site.closeness(other) * shared.powi(3) * fit()))
    });
    offers.share(0.3, 5, tally(options), |other| Some(Change::replacing(node, &Expr::of(other))));
}
