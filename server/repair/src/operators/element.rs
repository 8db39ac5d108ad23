//! An element of a literal collection added, dropped or swapped.

use redgreen_syntax::{Keys, Kind, Node, Role};

use super::items::{insert_item, remove_item, swap};
use crate::candidates::{Candidates, Change};
use crate::expr::Expr;
use crate::site::{Site, Term};
use crate::spelling::Spelling;
use crate::text::{code, is_short_line, lists};
use crate::usage::{callee_text, value_of};
use crate::weights::{Tally, factor_if};

const ADD_RATE: f64 = 0.5;
const ADD_ALTERNATIVE_RATE: f64 = 1.5;
const ADD_TO_EMPTY_FACTOR: f64 = 0.2;
const SECOND_ALTERNATIVE_RATE: f64 = 0.5;
/// These two are shared among the elements.
const DROP_RATE: f64 = 0.2;
const SWAP_RATE: f64 = 0.8;
/// Where nothing checks types, any two elements can be swapped.
const LOWEST_DYNAMIC_FIT: f64 = 0.4;

// The weight of a further element.
const UNUSED_TERM: f64 = 2.0;
const TERM: f64 = 0.2;
const TERM_AMONG_LITERALS: f64 = 0.02;
const FIT_IN_RECORD: f64 = 0.5;
const LISTED_TOGETHER: f64 = 3.0;
const OTHER_STRING: f64 = 0.15;
const RELATED_STANDARD_NAME: f64 = 0.4;
const OTHER_FIELD: f64 = 0.2;
const NULL: f64 = 0.05;

const MOST_ADDED: usize = 30;
const MOST_ALTERNATIVES: usize = 8;
const MOST_EDITED: usize = 30;
const MOST_COMPARED: usize = 40;
const MOST_NAMES: usize = 10;
const LONGEST_ELEMENT: usize = 40;

pub fn propose(site: &Site, candidates: &mut Candidates) {
    for list in site.nodes.iter().copied().filter(|node| node.kind().is_collection() || node.is(Kind::Pattern)) {
        let items: Vec<Node> = list.parts().collect();
        if !list.is(Kind::Pattern) && !list.is_written() && !list.is_in(Kind::Catch) {
            add(site, list, &items, candidates);
            drop_each(list, &items, candidates);
        }
        swap_neighbours(site, list, &items, candidates);
    }
    // `isinstance(a, int)` takes a choice of types too.
    for (call, _) in site.calls() {
        if lists(site.idioms.choice_functions, callee_text(call))
            && let Some(only) = call.arguments().pop()
            && !only.is(Kind::Tuple)
        {
            candidates.share(SECOND_ALTERNATIVE_RATE, MOST_ALTERNATIVES, similar_items(site, &[only]), |text| {
                Some(Change::replacing(only, &Expr::atom(format!("({}, {text})", only.text()))))
            });
        }
    }
}

/// Whether it lists alternatives, whose order does not matter.
fn is_choice(list: Node) -> bool {
    list.is(Kind::Set) || list.parent().is_some_and(|up| up.op().ends_with("in") || up.is(Kind::Catch))
}

fn add<'a>(site: &Site<'a>, list: Node<'a>, items: &[Node<'a>], candidates: &mut Candidates) {
    let mut options = similar_items(site, items);
    for term in site.terms_at(list) {
        let is_listed = items.iter().any(|item| item.parts().chain([*item]).any(|part| part.text() == term.text()));
        if !is_listed {
            options.push((as_element(site, list, term), weight_of_term(site, list, items, term)));
        }
    }
    let rate = if is_choice(list) { ADD_ALTERNATIVE_RATE } else { ADD_RATE };
    candidates.share(rate * factor_if(items.is_empty(), ADD_TO_EMPTY_FACTOR), MOST_ADDED, options, |text| {
        let edit = insert_item(list, items.len(), &text)?;
        Some(Change::new([edit], format!("Add the element {}", code(&text))).of(list))
    });
}

/// In a record, under its own name.
fn as_element(site: &Site, list: Node, term: &Term) -> String {
    if !list.is(Kind::Dict) {
        return term.text().to_owned();
    }
    match site.rules.keys {
        Keys::Values => format!("{}: {}", site.layout.string(term.name), term.text()),
        Keys::Names if term.name == term.text() => term.name.to_owned(),
        Keys::Names => format!("{}: {}", term.name, term.text()),
    }
}

fn weight_of_term<'a>(site: &Site<'a>, list: Node<'a>, items: &[Node<'a>], term: &Term<'a>) -> f64 {
    let fit = if list.is(Kind::Dict) {
        FIT_IN_RECORD
    } else {
        site.fit(term.ty, items.last().map(|last| site.type_of(value_of(*last))).unwrap_or_default())
    };
    let names = items.iter().filter_map(|item| item.last_name());
    let affinity = names.map(|name| Spelling::of(name.text()).affinity(&term.spelling)).fold(1.0, f64::max);
    let prior = if term.is_unused() {
        UNUSED_TERM
    } else if items.last().is_some_and(|last| last.kind().is_literal()) {
        TERM_AMONG_LITERALS
    } else {
        TERM
    };
    term.weight * fit * affinity * prior
}

/// What the file lists beside these items elsewhere, and other things of their kind.
fn similar_items<'a>(site: &Site<'a>, items: &[Node<'a>]) -> Vec<(String, f64)> {
    let Some(&last) = items.last() else { return Vec::new() };
    let has_key_of = |other: Node<'a>| items.iter().take(MOST_COMPARED).any(|item| key_of(*item) == key_of(other));
    let has_text = |text: &str| items.iter().any(|item| item.text() == text);
    let mut found = Tally::new();
    for &node in &site.nearby {
        if node.kind() != last.kind() || !is_short_line(node.text(), LONGEST_ELEMENT) || has_key_of(node) {
            continue;
        }
        let list = node.parent().filter(|up| up.kind().is_collection());
        let is_listed_together = list.is_some_and(|list| list.parts().take(MOST_COMPARED).any(has_key_of));
        if (is_listed_together || node.is(Kind::String)) && site.can_borrow(node) {
            let prior = if is_listed_together { LISTED_TOGETHER } else { OTHER_STRING };
            found.add(node.text().to_owned(), site.closeness(node) * prior);
        }
    }
    for item in items.iter().take(MOST_NAMES).filter(|item| item.is(Kind::Name)) {
        let rows = site.idioms.sorts.iter().filter(|(_, names)| lists(names, item.text()));
        for name in rows.flat_map(|(_, names)| names.split(' ')).chain(site.counterparts(item.text())) {
            if site.knows(name) && !has_text(name) {
                found.add(name.to_owned(), RELATED_STANDARD_NAME);
            }
        }
    }
    if last.is(Kind::Member)
        && let Some(object) = last.child(Role::Object)
    {
        for field in site.members_of(object).fields() {
            let path = format!("{}.{}", object.text(), field.name);
            if !has_text(&path) {
                found.add(path, OTHER_FIELD);
            }
        }
    }
    if last.kind().is_literal() && !site.is_statically_typed() && !items.iter().any(|item| item.is(Kind::Null)) {
        found.add(site.idioms.null.to_owned(), NULL);
    }
    found.into_options()
}

/// The key of a pair, or else the item itself.
fn key_of(item: Node<'_>) -> &str {
    item.child(Role::Key).unwrap_or(item).text()
}

fn drop_each(list: Node, items: &[Node], candidates: &mut Candidates) {
    let fewest = if list.is(Kind::Tuple) { 3 } else { 2 };
    if items.len() < fewest {
        return;
    }
    for &item in items.iter().take(MOST_EDITED) {
        candidates.add(DROP_RATE / items.len() as f64, || {
            Some(Change::new([remove_item(item)], format!("Drop the element {}", code(item.text()))).of(list))
        });
    }
}

fn swap_neighbours<'a>(site: &Site<'a>, list: Node<'a>, items: &[Node<'a>], candidates: &mut Candidates) {
    // With declared types, braces hold the elements of an array. Elsewhere they hold names or keys.
    let is_keyed = list.is(Kind::Dict) || (list.token("{").is_some() && !site.is_statically_typed());
    let has_order = !is_keyed && !is_choice(list);
    let mut values = Vec::new();
    for &item in items.iter().take(MOST_EDITED) {
        if item.is(Kind::Pair) {
            values.extend(item.child(Role::Value));
        } else if has_order {
            values.push(item);
        }
    }
    for pair in values.windows(2) {
        let mut fit = site.fit_of(pair[0], pair[1]);
        if !site.is_statically_typed() {
            fit = fit.max(LOWEST_DYNAMIC_FIT);
        }
        candidates.add(fit * SWAP_RATE / items.len() as f64, || Some(swap(pair[0], pair[1]).of(list)));
    }
}
