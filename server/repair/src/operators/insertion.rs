//! A statement that is missing before or after this one: a call, an assignment, an exit, or one that siblings have.

use redgreen_syntax::{Kind, MemberAccess, Node, Role, Sort, Symptom};

use crate::candidates::{Candidates, Change};
use crate::expr::Expr;
use crate::form::hole;
use crate::layout::{lines_of, neighbour};
use crate::site::{Site, Term};
use crate::text::{code, first_line};
use crate::usage::{bound_value, calls_super, is_first_declaration};
use crate::weights::{Tally, factor_if, sort_heaviest_first};

/// The rate of a borrowed statement grows with the weight of the best one, up to a limit.
const BORROW_RATE: f64 = 0.3;
const BORROW_RATE_PER_WEIGHT: f64 = 0.15;
const HIGHEST_COUNTED_WEIGHT: f64 = 6.0;
const NEW_STATEMENT_RATE: f64 = 0.3;
const BREAK_RATE: f64 = 1.5;
const EXIT_RATE: f64 = 0.35;
const RETURN_RATE: f64 = 0.6;
const ENDLESS_BOOST: f64 = 9.0;
const NULL_ERROR_BOOST: f64 = 9.0;

// The weight of a borrowed statement.
const BORROWED: f64 = 0.4;
const SAME_NEIGHBOUR_FACTOR: f64 = 6.0;
/// Setting a variable up once more mostly throws away what was done to it.
const RESTART_FACTOR: f64 = 0.15;
const SAME_BLOCK_FACTOR: f64 = 0.3;
/// Steps that belong together are forgotten together.
const WITH_NEXT_FACTOR: f64 = 0.15;

// How likely a term is to be part of a new statement.
const UNUSED_TERM: f64 = 4.0;
const TERM_AT_HAND: f64 = 1.5;
const OTHER_TERM: f64 = 0.4;
/// A collection that is never filled and a counter that never moves are the likeliest targets.
const NEVER_CHANGED_FACTOR: f64 = 8.0;

// The weight of a new statement.
const LOWEST_EFFECT_WEIGHT: f64 = 0.003;
const COLLECTION_AS_ELEMENT_FACTOR: f64 = 0.2;
const INCREMENT: f64 = 0.3;
const DECREMENT: f64 = 0.15;
const COUNT_OUTSIDE_LOOP_FACTOR: f64 = 0.3;
const SET_FLAG: f64 = 0.2;
const RESET: f64 = 0.06;
const ASSIGN_TERM: f64 = 0.04;
const ADD_TERM: f64 = 0.05;
const SUBTRACT_TERM: f64 = 0.025;
const LOWEST_CONVERSION_RATE: f64 = 0.03;
const CALL_OWN_METHOD: f64 = 0.12;
const STORE_PARAMETER: f64 = 1.0;

// The weight of a returned value. A variable that the function has built has its own.
const RETURN_JUST_ASSIGNED: f64 = 3.0;
const RETURN_RECEIVER: f64 = 0.4;
const RETURN_BOOLEAN: f64 = 0.15;
const RETURN_OTHER_VARIABLE: f64 = 0.1;

const MOST_BORROWED: usize = 20;
const MOST_NEW: usize = 30;
const MOST_ENDINGS: usize = 8;
const MOST_TERMS: usize = 12;
const MOST_ARGUMENTS: usize = 5;
const MOST_ASSIGNED: usize = 6;
const MOST_METHODS: usize = 40;
const LONGEST_BORROWED: usize = 240;
const LONGEST_EMPTY_COLLECTION: usize = 30;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Before,
    After,
}

/// The place between two statements, on one side of the site's.
#[derive(Clone, Copy)]
struct Gap<'a> {
    side: Side,
    previous: Option<Node<'a>>,
    next: Option<Node<'a>>,
}

impl Gap<'_> {
    /// Whether these lines start with a statement that is not beside it already.
    fn lacks(&self, lines: &[String]) -> bool {
        [self.previous, self.next].iter().flatten().all(|beside| beside.text() != lines[0])
    }

    fn insert(&self, site: &Site, lines: &[String]) -> Option<Change> {
        let edit = match self.side {
            Side::Before => site.layout.before(site.statement, lines)?,
            Side::After => site.layout.after(site.statement, lines)?,
        };
        Some(Change::new([edit], format!("Add {}", code(&lines.join(" ")))))
    }
}

pub fn propose(site: &Site, candidates: &mut Candidates) {
    let statement = site.statement;
    if !site.is_in_body() {
        return;
    }
    let mut gaps = Vec::new();
    if !calls_super(statement) {
        gaps.push(Gap { side: Side::Before, previous: neighbour(statement, -1), next: Some(statement) });
    }
    if !statement.kind().is_jump() {
        gaps.push(Gap { side: Side::After, previous: Some(statement), next: neighbour(statement, 1) });
    }
    let assigned: Vec<&str> = site
        .each(Kind::Name)
        .filter(|name| name.scope().is_some_and(|scope| !statement.holds(scope)))
        .map(Node::text)
        .collect();
    let new_statements = new_statements(site);
    for gap in gaps {
        let mut borrowed = borrowed_statements(site, gap, if gap.side == Side::After { &assigned[..] } else { &[] });
        let best = borrowed.iter().map(|(_, weight)| *weight).fold(0.0, f64::max);
        borrowed.retain(|(lines, _)| gap.lacks(lines));
        let rate = BORROW_RATE + BORROW_RATE_PER_WEIGHT * best.min(HIGHEST_COUNTED_WEIGHT);
        candidates.share(rate, MOST_BORROWED, borrowed, |lines| gap.insert(site, &lines));

        let written = new_statements.iter().map(|(code, weight)| (site.layout.simple(code), *weight));
        let rate = NEW_STATEMENT_RATE * site.failure.boost(Symptom::Endless, ENDLESS_BOOST);
        candidates
            .share(rate, MOST_NEW, written.filter(|(lines, _)| gap.lacks(lines)), |lines| gap.insert(site, &lines));

        if gap.next.is_none() {
            end_block(site, gap, &assigned, candidates);
        }
    }
}

/// Statements of the file, above all those that stand beside the like of this gap's neighbours. The names in `more`
/// are known in the gap, but not at the statement.
fn borrowed_statements<'a>(site: &Site<'a>, gap: Gap<'a>, more: &[&str]) -> Vec<(Vec<String>, f64)> {
    let mut options = Tally::new();
    for &model in site.nearby.iter().filter(|node| is_model(site, **node)) {
        for adapted in site.adapt(model, more) {
            if returns_other_type(site, model) {
                continue;
            }
            let Some(lines) = lines_of(model) else { continue };
            let mut lines: Vec<String> = lines.iter().map(|line| adapted.rename(line)).collect();
            let neighbour_factor = |own: Option<Node<'a>>, offset| {
                let is_same = own.zip(neighbour(model, offset)).is_some_and(|(own, other)| {
                    own != other && first_line(own.text()) == adapted.rename(first_line(other.text()))
                });
                factor_if(is_same, SAME_NEIGHBOUR_FACTOR)
            };
            let context = neighbour_factor(gap.previous, -1) * neighbour_factor(gap.next, 1);
            let restarts = site.outermost.holds(model) && model.own().any(is_first_declaration);
            let fit = site.relevance_of(&adapted) * factor_if(restarts, RESTART_FACTOR);
            let is_in_same_block = model.parent() == site.statement.parent();
            let weight =
                BORROWED * site.closeness(model) * fit * context * factor_if(is_in_same_block, SAME_BLOCK_FACTOR);
            options.add_by(adapted.text(), lines.clone(), weight);
            if adapted.weight == 1.0
                && let Some(next) = next_step(site, model, more)
            {
                lines.extend(next);
                options.add_by(lines.concat(), lines, WITH_NEXT_FACTOR * weight);
            }
        }
    }
    options.into_options()
}

fn is_model(site: &Site, node: Node) -> bool {
    matches!(node.kind(), Kind::ExpressionStatement | Kind::If | Kind::Assert | Kind::Simple)
        && node.text().len() < LONGEST_BORROWED
        && !node.holds(site.statement)
        && node.text() != site.idioms.nothing
        && node.enclosing(Kind::Function).is_some()
        && !calls_super(node)
}

/// Whether a statement would not compile here, as it returns what another function gives.
fn returns_other_type<'a>(site: &Site<'a>, model: Node<'a>) -> bool {
    let result = |function: Option<Node<'a>>| function.map(|function| site.declared_result(function));
    site.is_statically_typed()
        && model.walk().any(|node| node.is(Kind::Return))
        && result(site.function) != result(model.enclosing(Kind::Function))
}

/// The lines of the statement after a model, if it is of the same kind and can be borrowed too.
fn next_step<'a>(site: &Site<'a>, model: Node<'a>, more: &[&str]) -> Option<Vec<String>> {
    let next = neighbour(model, 1)?;
    let is_alike = next.kind() == model.kind() && next.text().len() < LONGEST_BORROWED && next != site.statement;
    if is_alike && site.can_borrow_with(next, more) { lines_of(next) } else { None }
}

/// Calls and assignments that are made up from the scope.
fn new_statements(site: &Site) -> Vec<(String, f64)> {
    let terms = terms_at_hand(site);
    let mut all = Vec::new();
    for &(target, weight) in &terms {
        let weight = weight * factor_if(is_never_changed(site, target), NEVER_CHANGED_FACTOR);
        let others: Vec<(&Term, f64)> =
            terms.iter().copied().filter(|(other, _)| other.text() != target.text()).collect();
        all.extend(effects(site, target, weight, &others));
        if !site.is_constant(target) {
            for (rest, share) in assignments(site, target, &others) {
                all.push((format!("{} {rest}", target.text()), weight * share));
            }
        }
    }
    if let Some(class) = site.receiver_class() {
        all.extend(own_method_calls(site, class));
    }
    if site.has_receiver {
        // A parameter that is never read was probably meant to be stored.
        for (term, _) in terms.iter().filter(|(term, _)| term.is_unused()) {
            all.push((format!("{0}.{1} = {1}", site.rules.receiver, term.name), STORE_PARAMETER));
        }
    }
    all.retain(|(_, weight)| *weight > 0.0);
    all
}

/// The terms that a new statement is likeliest to be about.
fn terms_at_hand<'s, 'a>(site: &'s Site<'a>) -> Vec<(&'s Term<'a>, f64)> {
    let header = site.statement.ancestors().nth(1).unwrap_or(site.statement);
    let is_in_header = |text: &str| header.is_statement() && header.own().any(|node| node.text() == text);
    let mut terms = Vec::new();
    for term in site.terms_at(site.statement) {
        if term.text().is_empty() || term.ty.sort == Sort::Function || term.text() == site.rules.receiver {
            continue;
        }
        let prior = if term.is_unused() {
            UNUSED_TERM
        } else if site.mentions(term.text()) || is_in_header(term.text()) {
            TERM_AT_HAND
        } else {
            OTHER_TERM
        };
        terms.push((term, term.weight * prior));
    }
    sort_heaviest_first(&mut terms);
    terms.truncate(MOST_TERMS);
    terms
}

/// Whether a variable starts as a literal or as a new, empty collection, and stays so.
fn is_never_changed(site: &Site, term: &Term) -> bool {
    let Some(binder) = site.visible.get(term.text()).and_then(|name| name.binder()) else { return false };
    let Some(value) = bound_value(binder) else { return false };
    let is_empty_collection =
        term.ty.is_collection() && value.arguments().is_empty() && value.text().len() < LONGEST_EMPTY_COLLECTION;
    term.is_local
        && !binder.is(Kind::Parameter)
        && (value.kind().is_literal() || is_empty_collection)
        && site.local.iter().filter(|node| node.text() == term.text() && is_changed(**node)).count() <= 1
}

/// Whether it is assigned to here, as a whole or in part, or has a method called for its effect.
fn is_changed(node: Node) -> bool {
    if node.is_written() {
        return true;
    }
    let Some(access) = node.parent() else { return false };
    let is_effect =
        access.role() == Role::Callee && access.parent().is_some_and(|call| call.is_in(Kind::ExpressionStatement));
    node.role() == Role::Object && (access.is_written() || is_effect)
}

/// The standard calls that change `target`, with their arguments taken from `others`.
fn effects(site: &Site, target: &Term, weight: f64, others: &[(&Term, f64)]) -> Vec<(String, f64)> {
    let mut all = Vec::new();
    for &(rate, form) in site.idioms.effects {
        let form = site.form(form);
        let weight = weight * rate * site.fills(target.ty, form.holes[0]).powi(2);
        if weight < LOWEST_EFFECT_WEIGHT || !site.can_write(form) {
            continue;
        }
        let mut fillings = vec![(vec![(form.holes[0], target.expr.clone())], weight)];
        for &letter in &form.holes[1..] {
            fillings = fill_hole(site, &fillings, letter, others);
        }
        all.extend(fillings.into_iter().map(|(holes, weight)| (site.fill(form, &holes).text, weight)));
    }
    all
}

/// What stands in some holes of a form, with its weight.
type Filling = (Vec<(char, Expr)>, f64);

/// Each filling with each term in one more hole.
fn fill_hole(site: &Site, fillings: &[Filling], letter: char, terms: &[(&Term, f64)]) -> Vec<Filling> {
    let mut longer = Vec::new();
    for (holes, weight) in fillings {
        for (term, term_weight) in terms.iter().take(MOST_ARGUMENTS) {
            let fit = site.fills(term.ty, letter)
                * factor_if(term.ty.is_collection() && letter != 'C', COLLECTION_AS_ELEMENT_FACTOR);
            let mut holes = holes.clone();
            holes.push((letter, term.expr.clone()));
            longer.push((holes, weight * term_weight * fit));
        }
    }
    longer
}

/// What can follow `target` in an assignment, such as `+= 1`.
fn assignments<'a>(site: &Site<'a>, target: &Term<'a>, others: &[(&Term<'a>, f64)]) -> Vec<(String, f64)> {
    let mut all = Vec::new();
    if target.ty.is_number() {
        let factor = factor_if(site.enclosing_loop().is_none(), COUNT_OUTSIDE_LOOP_FACTOR);
        all.push(("+= 1".to_owned(), INCREMENT * factor));
        all.push(("-= 1".to_owned(), DECREMENT * factor));
    }
    if target.ty.sort == Sort::Boolean {
        all.push((format!("= {}", site.idioms.booleans[1]), SET_FLAG));
    }
    if target.ty.is_known() {
        for (empty, weight) in site.empty_values_or_null(target.ty) {
            all.push((format!("= {}", empty.text), RESET * weight));
        }
    }
    for &(other, weight) in others.iter().take(MOST_ASSIGNED) {
        let weight = weight * site.fit(other.ty, target.ty).powi(2);
        all.push((format!("= {}", other.text()), ASSIGN_TERM * weight * other.spelling.affinity(&target.spelling)));
        if target.ty.is_number() {
            all.push((format!("+= {}", other.text()), ADD_TERM * weight));
            all.push((format!("-= {}", other.text()), SUBTRACT_TERM * weight));
        }
    }
    // A parameter is converted once, before its first use.
    let is_parameter = site.visible.get(target.text()).is_some_and(|name| name.enclosing(Kind::Parameters).is_some());
    if is_parameter && target.reads > 1 {
        all.extend(conversions(site, target).into_iter().map(|(new, weight)| (format!("= {}", new.text), weight)));
    }
    all
}

/// The commoner conversions that suit a term.
fn conversions(site: &Site, term: &Term) -> Vec<(Expr, f64)> {
    let mut all = Vec::new();
    for &(rate, from, results) in site.idioms.conversions.iter().filter(|(rate, ..)| *rate >= LOWEST_CONVERSION_RATE) {
        let Some(letter) = hole(site.form(from).root()) else { continue };
        let weight = rate * site.fills(term.ty, letter);
        for form in results.iter().map(|text| site.form(text)) {
            if weight > 0.0 && form.holes.len() == 1 && site.can_write(form) {
                all.push((site.fill(form, &[(letter, term.expr.clone())]), weight));
            }
        }
    }
    all
}

/// The calls of the class's methods that take nothing and give nothing.
fn own_method_calls<'a>(site: &Site<'a>, class: Node<'a>) -> Vec<(String, f64)> {
    let prefix = match site.rules.member_access {
        MemberAccess::Direct => String::new(),
        MemberAccess::ThroughParameter | MemberAccess::ThroughKeyword => format!("{}.", site.rules.receiver),
    };
    let members = site.class_members(class);
    let mut all = Vec::new();
    for method in members.iter().filter(|member| member.is_method && !member.is_special()).take(MOST_METHODS) {
        let Some(function) = method.function() else { continue };
        let is_constructor = method.name == "constructor" || class.name() == Some(method.name);
        if Some(function) != site.function
            && !is_constructor
            && site.signature(function).parameters.is_empty()
            && site.result_of(function).sort == Sort::Void
        {
            all.push((format!("{prefix}{}()", method.name), CALL_OWN_METHOD));
        }
    }
    all
}

/// Adds what may be missing at the end of a block. `assigned` are the variables that the statement sets.
fn end_block<'a>(site: &Site<'a>, gap: Gap<'a>, assigned: &[&str], candidates: &mut Candidates) {
    let holder = site.statement.ancestors().find(|up| !up.is(Kind::Block));
    if holder.is_some_and(|holder| holder.is(Kind::Case)) && site.idioms.cases_fall_through {
        candidates.add(BREAK_RATE, || gap.insert(site, &site.layout.simple("break")));
    } else if holder == site.function {
        // With declared types, a function that lacks its `return` does not compile.
        if !site.is_statically_typed() {
            let rate = RETURN_RATE * site.failure.boost(Symptom::Null, NULL_ERROR_BOOST);
            candidates.share(rate, MOST_ENDINGS, returned_values(site, assigned), |value| {
                gap.insert(site, &site.layout.simple(&format!("return {value}")))
            });
        }
    } else if !holder.is_some_and(|holder| holder.kind().is_loop()) {
        let exits = site.exits().into_iter().filter(|(exit, _)| !exit.raises);
        candidates.share(EXIT_RATE, MOST_ENDINGS, exits, |exit| gap.insert(site, &exit.lines));
    }
}

fn returned_values<'s>(site: &'s Site, assigned: &[&'s str]) -> Vec<(&'s str, f64)> {
    let mut values: Vec<(&str, f64)> = assigned.iter().map(|&name| (name, RETURN_JUST_ASSIGNED)).collect();
    for term in site.terms_at(site.statement).filter(|term| term.is_local) {
        let is_built = site
            .local
            .iter()
            .any(|node| node.text() == term.text() && is_changed(*node) && node.enclosing(Kind::Parameters).is_none());
        values.push((term.text(), if is_built { term.weight } else { RETURN_OTHER_VARIABLE }));
    }
    if site.has_receiver {
        values.push((site.rules.receiver, RETURN_RECEIVER));
    }
    for truth in site.idioms.booleans {
        values.push((truth, RETURN_BOOLEAN));
    }
    values
}
