//! Repeats an edit wherever the code that it changes was copied, as a mistake is copied with it.

use std::collections::HashMap;

use redgreen_core::Edit;
use redgreen_syntax::{Kind, Node, Role};

use crate::candidates::{Candidates, Change, RatedChange};
use crate::site::Site;
use crate::text::is_word_character;
use crate::usage::is_value;

/// The operator's name in reports and in the store.
const NAME: &str = "twins";
/// How many of a statement's likeliest changes are repeated, and at how many places at most.
const MOST_CHANGES: usize = 40;
const MOST_PLACES: usize = 6;

// The chance that a mistake is in all copies.
const EXPRESSION_IN_FUNCTION: f64 = 0.3;
const EXPRESSION_IN_FILE: f64 = 0.12;
const LEAF_IN_STATEMENT: f64 = 0.1;
const LEAF_IN_FUNCTION: f64 = 0.06;

/// A piece of code that holds an edit, and all its copies.
struct Group<'a> {
    model: Node<'a>,
    /// The model is one of them.
    copies: Vec<Node<'a>>,
    chance: f64,
}

/// Repeats the changes from index `first` on.
pub fn repeat(site: &Site, first: usize, candidates: &mut Candidates) {
    let changes = &candidates.all[first..];
    let mut repeated = at_all_copies(site, changes);
    repeated.extend(renamings(site, changes));
    candidates.operator = NAME;
    for (change, rate) in repeated {
        candidates.add(rate, || Some(change));
    }
}

fn at_all_copies(site: &Site, changes: &[RatedChange]) -> Vec<(Change, f64)> {
    let mut best: Vec<&RatedChange> = changes.iter().filter(|rated| rated.change.subject.is_some()).collect();
    best.sort_by(|a, b| b.rate.total_cmp(&a.rate));
    let mut groups_by_subject = HashMap::new();
    let mut repeated = Vec::new();
    for RatedChange { change, rate, .. } in best.into_iter().take(MOST_CHANGES) {
        let Some(subject) = change.subject else { continue };
        let [edit] = &change.edits[..] else { continue };
        let groups = groups_by_subject.entry(subject).or_insert_with(|| groups_around(site, site.source.node(subject)));
        for group in groups.iter() {
            if edit.range.start < group.model.start() || edit.range.end > group.model.end() {
                continue;
            }
            let mut edits = Vec::new();
            for copy in &group.copies {
                let start = copy.start() + edit.range.start - group.model.start();
                edits.push(Edit::new(start..start + edit.range.len(), &edit.text));
            }
            let everywhere = Change { adds: change.adds, silences: change.silences, ..in_places(change, edits) };
            repeated.push((everywhere, rate * group.chance));
        }
    }
    repeated
}

fn in_places(change: &Change, edits: Vec<Edit>) -> Change {
    let title = format!("{}, in {} places", change.title, edits.len());
    Change::new(edits, title)
}

/// A member that is named in a string, as in `hasattr(a, "name")`, is renamed together with its uses.
fn renamings(site: &Site, changes: &[RatedChange]) -> Vec<(Change, f64)> {
    let contents: Vec<Node> =
        site.local.iter().filter(|node| node.string_value().is_some()).filter_map(|node| node.first_part()).collect();
    changes.iter().filter_map(|rated| Some((renaming(site, &contents, &rated.change)?, rated.rate))).collect()
}

/// `contents` are those of the function's strings.
fn renaming(site: &Site, contents: &[Node], change: &Change) -> Option<Change> {
    let subject = site.source.node(change.subject?);
    let [edit] = &change.edits[..] else { return None };
    let old = subject.string_value().unwrap_or(subject.text());
    let is_word = edit.text.starts_with(char::is_alphabetic) && edit.text.chars().all(is_word_character);
    if !matches!(subject.kind(), Kind::String | Kind::Property) || !is_word || edit.range.len() != old.len() {
        return None;
    }
    let mut places: Vec<_> = contents.iter().filter(|node| node.text() == old).map(|node| node.range()).collect();
    let in_strings = places.len();
    if in_strings == 0 {
        return None;
    }
    let members = site.local.iter().filter(|node| node.is(Kind::Property) && node.text() == old);
    places.extend(members.map(|node| node.range()));
    if places.len() == in_strings {
        return None;
    }
    Some(in_places(change, places.into_iter().map(|range| Edit::new(range, &edit.text)).collect()))
}

/// The pieces of code around `subject` that have copies in the statement, the function or the file.
fn groups_around<'a>(site: &Site<'a>, subject: Node<'a>) -> Vec<Group<'a>> {
    let mut searches = Vec::new();
    let expression = if subject.is_leaf() { subject.parent() } else { Some(subject) };
    if let Some(expression) = expression {
        searches.push((expression, &site.local, EXPRESSION_IN_FUNCTION));
        searches.push((expression, &site.nearby, EXPRESSION_IN_FILE));
    }
    if subject.is_leaf() && !subject.is(Kind::Token) {
        searches.push((subject, &site.nodes, LEAF_IN_STATEMENT));
        searches.push((subject, &site.local, LEAF_IN_FUNCTION));
    }
    let mut groups: Vec<Group> = Vec::new();
    for (model, nodes, chance) in searches {
        let is_copy = |node: &Node| {
            node.kind() == model.kind()
                && node.range().len() == model.range().len()
                && node.text() == model.text()
                && (model != subject || takes_same_parentheses(*node, model))
        };
        let copies: Vec<Node> = nodes.iter().copied().filter(is_copy).collect();
        let is_new = groups.iter().all(|group| group.copies != copies);
        if (2..=MOST_PLACES).contains(&copies.len()) && copies.contains(&model) && is_new {
            groups.push(Group { model, copies, chance });
        }
    }
    groups
}

/// Whether a copy stands in the same kind of place as its model, or in one that takes any expression.
fn takes_same_parentheses(copy: Node, model: Node) -> bool {
    let is_operand = copy.is_in(Kind::Binary) || copy.is_in(Kind::Unary) || copy.role() == Role::Object;
    place_of(copy) == place_of(model) || (!is_operand && is_value(copy))
}

fn place_of(node: Node<'_>) -> Option<(Kind, &str, Role)> {
    node.parent().map(|up| (up.kind(), up.op(), node.role()))
}
