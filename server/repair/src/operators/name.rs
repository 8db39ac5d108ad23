//! Another variable: `area(w, w)` becomes `area(w, h)`. Also where it is assigned, for a field or a literal, and the
//! import of a name that is missing.

use redgreen_core::Edit;
use redgreen_syntax::{Kind, Modules, Node, Role, Symptom};

use super::hints::{Hints, has_sibling, is_trivial, is_undefined};
use crate::candidates::{Candidates, Change};
use crate::expr::is_tested;
use crate::layout::insertion;
use crate::site::{Site, Term};
use crate::text::code;
use crate::usage::is_discarded;
use crate::weights::factor_if;

// The rate at which each kind of value stands where a variable was meant.
const UNDEFINED_RATE: f64 = 30.0;
const VARIABLE_RATE: f64 = 1.0;
const PATH_RATE: f64 = 0.3;
const SHORTHAND_RATE: f64 = 0.3;
const OTHER_NAME_RATE: f64 = 0.15;
const LITERAL_RATE: f64 = 0.15;
const RECEIVER_PARAMETER_RATE: f64 = 0.12;
const RECEIVER_KEYWORD_RATE: f64 = 0.1;
const LOOKUP_OR_CALL_RATE: f64 = 0.03;

// The same for the target of an assignment.
const UNREAD_TARGET_RATE: f64 = 2.0;
const REASSIGNED_TARGET_RATE: f64 = 0.5;
const MEMBER_TARGET_RATE: f64 = 0.1;
/// Renaming a variable where it is first assigned leaves its uses undefined.
const FIRST_TARGET_RATE: f64 = 0.01;

const IMPORT_RATE: f64 = 40.0;

/// A variable that comes twice may be a copy.
const REPEATED_FACTOR: f64 = 3.0;
const ANY_UNUSED_FACTOR: f64 = 1.8;
const UNUSED_TERM_FACTOR: f64 = 6.0;
const SIBLING_TERM_FACTOR: f64 = 0.3;
/// The fit of any term where the old type is no guide.
const LOWEST_FREE_FIT: f64 = 0.3;

const MOST_FOR_NAME: usize = 30;
const MOST_FOR_OTHER: usize = 8;
const MOST_FOR_SHORTHAND: usize = 4;

pub fn propose(site: &Site, candidates: &mut Candidates) {
    for &node in site.values.iter().filter(|node| !is_discarded(**node)) {
        if let Some(rate) = rate_of_value(site, node) {
            replace(site, node, rate, candidates);
        }
    }
    for node in site.nodes.iter().copied().filter(|node| is_assigned_path(*node)) {
        replace(site, node, rate_of_target(site, node), candidates);
    }
    for node in site.each(Kind::Shorthand) {
        let hints = Hints::at(site, node);
        let others = site.terms_at(node).filter(|term| term.text() != node.text());
        let options = others.map(|term| (term, weigh(site, node, term, &hints)));
        candidates.share(SHORTHAND_RATE, MOST_FOR_SHORTHAND, options, |term| {
            Some(Change::retyping(node, &format!("{}: {}", node.text(), term.text())))
        });
    }
    for name in site.each(Kind::Name).filter(|name| is_undefined(site, *name)) {
        if let Some(import) = import_for(site, name) {
            candidates
                .add(IMPORT_RATE, || Some(Change::new([add_import(site, &import)?], format!("Add {}", code(&import)))));
        }
    }
}

fn rate_of_value(site: &Site, node: Node) -> Option<f64> {
    let rate = match node.kind() {
        Kind::Name if node.is_receiver() => RECEIVER_PARAMETER_RATE,
        Kind::Name if is_undefined(site, node) => UNDEFINED_RATE,
        Kind::Name if node.declaration().is_some_and(Node::is_variable) => VARIABLE_RATE,
        Kind::Name => OTHER_NAME_RATE,
        Kind::This => RECEIVER_KEYWORD_RATE,
        Kind::Member if node.is_path() => PATH_RATE,
        Kind::Number | Kind::Boolean | Kind::String | Kind::Null if !site.statement.is(Kind::Case) => LITERAL_RATE,
        Kind::Index | Kind::Call if node.role() != Role::Object => LOOKUP_OR_CALL_RATE,
        _ => return None,
    };
    Some(rate)
}

fn is_assigned_path(node: Node) -> bool {
    node.is_path()
        && node
            .binder()
            .is_some_and(|binder| matches!(binder.kind(), Kind::Assign | Kind::Update) && binder.op() != ":=")
}

fn rate_of_target(site: &Site, target: Node) -> f64 {
    if target.is(Kind::Member) {
        MEMBER_TARGET_RATE
    } else if !target.is(Kind::Name) || target.declaration().is_some() {
        REASSIGNED_TARGET_RATE
    } else if site.local.iter().any(|node| node.text() == target.text() && !node.is_written()) {
        FIRST_TARGET_RATE
    } else {
        UNREAD_TARGET_RATE
    }
}

fn replace<'a>(site: &Site<'a>, node: Node<'a>, rate: f64, candidates: &mut Candidates) {
    let hints = Hints::at(site, node);
    let mut options = Vec::new();
    for term in site.terms_at(node).filter(|term| term.text() != node.text()) {
        options.push((term, if is_useless(site, node, term) { 0.0 } else { weigh(site, node, term, &hints) }));
    }
    let is_repeated = node.is_path() && has_sibling(node, node.text());
    let rate =
        rate * factor_if(is_repeated, REPEATED_FACTOR) * factor_if(site.has_unused_variable(), ANY_UNUSED_FACTOR);
    let most = if node.is(Kind::Name) { MOST_FOR_NAME } else { MOST_FOR_OTHER };
    candidates.share(rate, most, options, |term| Some(Change::replacing(node, &term.expr)));
}

/// Whether a term cannot work in the place of `node`, or would make its operation idle.
fn is_useless<'a>(site: &Site<'a>, node: Node<'a>, term: &Term<'a>) -> bool {
    let member = node.parent().filter(|up| up.is(Kind::Member)).and_then(Node::last_name);
    is_trivial(node, term.text())
        || member.is_some_and(|member| term.ty != site.type_of(node) && site.lacks(term.text(), member.text()))
        || (node.is_written() && site.is_constant(term))
}

fn weigh<'a>(site: &Site<'a>, node: Node<'a>, term: &Term<'a>, hints: &Hints) -> f64 {
    let mut fit = site.fit(term.ty, site.type_of(node));
    // The old type is no guide if it is what went wrong, or if only the value's truth matters.
    if !site.is_statically_typed()
        && (site.failure.shows(Symptom::Type) || site.failure.shows(Symptom::Name) || is_tested(node))
    {
        fit = fit.max(LOWEST_FREE_FIT);
    }
    term.weight
        * fit
        * hints.affinity(&term.spelling)
        * factor_if(term.is_unused(), UNUSED_TERM_FACTOR)
        * factor_if(has_sibling(node, term.text()), SIBLING_TERM_FACTOR)
}

/// A name that is missing is imported as another file of the project imports it, or else as a module.
fn import_for(site: &Site, name: Node) -> Option<String> {
    let mut known = site.facts.vocabulary.imports(site.language, name.text());
    if let Some(import) = known.find(|import| can_copy(site, *import)) {
        return Some(import.text().to_owned());
    }
    if site.rules.modules == Modules::DottedNames && name.role() == Role::Object {
        return Some(format!("import {}", name.text()));
    }
    None
}

/// Whether an import of another file means the same in this one, and brings only one name.
fn can_copy(site: &Site, import: Node) -> bool {
    let is_relative = import.text().contains(" .") || import.text().contains("./");
    let is_from_same_folder = import.source().path().parent() == site.source.path().parent();
    let has_one_name = site.rules.modules == Modules::Packages || import.imported_names().count() == 1;
    has_one_name && (is_from_same_folder || !is_relative)
}

fn add_import(site: &Site, import: &str) -> Option<Edit> {
    let root = site.source.root();
    if let Some(last) = root.parts().take_while(|node| node.is(Kind::Import) || node.is_docstring()).last() {
        return site.layout.after(last, &[import.to_owned()]);
    }
    let text = site.source.text();
    Some(insertion(text.line_range(root.first_part()?.line()).start, format!("{import}{0}{0}", text.newline())))
}
