//! Repeats an edit wherever the code that it changes was copied, as a slip is copied with it.

use std::collections::HashMap;

use redgreen_core::Edit;
use redgreen_syntax::{Kind, Node, Role};

use crate::offers::{Change, Offer, Offers};
use crate::site::Site;

/// How many of a statement's likeliest changes are repeated, and at how many places at most.
const CHANGES: usize = 40;
const PLACES: usize = 6;

/// Adds twins of the offers from `first` on.
pub fn repeat(site: &Site, first: usize, offers: &mut Offers) {
    let mut best: Vec<usize> =
        (first..offers.all.len()).filter(|&at| offers.all[at].change.subject.is_some()).collect();
    best.sort_by(|&a, &b| offers.all[b].rate.total_cmp(&offers.all[a].rate));
    let (mut found, mut repeated) = (HashMap::new(), Vec::new());
    for offer in best.into_iter().take(CHANGES).map(|at| &offers.all[at]) {
        let (Some(id), [edit]) = (offer.change.subject, &offer.change.edits[..]) else { continue };
        for (model, twins, share) in found.entry(id).or_insert_with(|| groups(site, site.source.node(id))).iter() {
            if edit.range.start < model.start() || edit.range.end > model.end() {
                continue;
            }
            let moved = |twin: &Node| {
                let start = twin.start() + edit.range.start - model.start();
                Edit::new(start..start + edit.range.len(), &edit.text)
            };
            let title = format!("{}, in {} places", offer.change.title, twins.len());
            let change = Change::new(twins.iter().map(moved), title).silencing(offer.change.silences);
            repeated.push((offer.rate * share, Change { adds: offer.change.adds, ..change }));
        }
    }
    repeated.extend(renamings(site, &offers.all[first..]));
    offers.operator = "twins";
    for (rate, change) in repeated {
        offers.offer(rate, || Some(change));
    }
}

/// A member that is named in a string, as in `hasattr(a, "name")`, is renamed together with its uses.
fn renamings(site: &Site, offers: &[Offer]) -> Vec<(f64, Change)> {
    let strings: Vec<Node> =
        site.local.iter().filter(|it| it.string_value().is_some()).filter_map(|it| it.first_part()).collect();
    let rename = |offer: &Offer| {
        let (subject, [edit]) = (site.source.node(offer.change.subject?), &offer.change.edits[..]) else { return None };
        let old = subject.string_value().unwrap_or(subject.text());
        let is_word =
            edit.text.starts_with(char::is_alphabetic) && edit.text.chars().all(|it| it.is_alphanumeric() || it == '_');
        if !matches!(subject.kind(), Kind::String | Kind::Property) || !is_word || edit.range.len() != old.len() {
            return None;
        }
        let strings = strings.iter().copied().filter(|it| it.text() == old);
        let members = site.local.iter().copied().filter(|it| it.is(Kind::Property) && it.text() == old);
        strings.clone().next().and_then(|_| members.clone().next())?;
        let edits: Vec<Edit> = strings.chain(members).map(|it| Edit::new(it.range(), &edit.text)).collect();
        let title = format!("{}, in {} places", offer.change.title, edits.len());
        Some((offer.rate, Change::new(edits, title)))
    };
    offers.iter().filter_map(rename).collect()
}

/// Pieces of code around `subject`, each with all its copies in the statement, the function or the file, and the
/// chance that a slip is in all of them.
fn groups<'a>(site: &Site<'a>, subject: Node<'a>) -> Vec<(Node<'a>, Vec<Node<'a>>, f64)> {
    let context = if subject.is_leaf() { subject.parent() } else { Some(subject) };
    let mut groups = Vec::new();
    let mut add = |model: Node<'a>, nodes: &[Node<'a>], share: f64| {
        // Only a copy in the same kind of place takes the same parentheses.
        let place = |node: Node<'a>| node.parent().map(|up| (up.kind(), up.op(), node.role()));
        let is_free = |node: Node| !node.is_in(Kind::Binary) && !node.is_in(Kind::Unary) && node.role() != Role::Object;
        let fits = |node: Node<'a>| {
            model != subject || place(node) == place(model) || (is_free(node) && crate::site::is_value(node))
        };
        let is_twin = |node: &Node<'a>| {
            node.kind() == model.kind()
                && node.range().len() == model.range().len()
                && node.text() == model.text()
                && fits(*node)
        };
        let twins: Vec<Node> = nodes.iter().copied().filter(is_twin).collect();
        let is_new = !groups.iter().any(|group: &(Node, Vec<Node>, f64)| group.1 == twins);
        if (2..=PLACES).contains(&twins.len()) && twins.contains(&model) && is_new {
            groups.push((model, twins, share));
        }
    };
    if let Some(context) = context {
        add(context, &site.local, 0.3);
        add(context, &site.nearby, 0.12);
    }
    if subject.is_leaf() && !subject.is(Kind::Token) {
        add(subject, &site.nodes, 0.1);
        add(subject, &site.local, 0.06);
    }
    groups
}
