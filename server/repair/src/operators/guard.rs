//! A guard for an unusual case: it leaves early, supplies a default, converts a value, or skips the statement.

use redgreen_syntax::{Kind, Node, Question, Sort, Symptom};

use crate::candidates::{Candidates, Change};
use crate::expr::Expr;
use crate::layout::{lines_of, neighbour};
use crate::site::{EdgeCase, Site};
use crate::text::code;
use crate::usage::{calls_super, is_first_declaration};
use crate::weights::factor_if;

const LEAVE_RATE: f64 = 0.7;
const DEFAULT_RATE: f64 = 0.2;
const CONVERT_RATE: f64 = 0.04;
const SKIP_RATE: f64 = 0.25;
/// Guards are written at the start of a function or of a loop's body, or after other guards.
const MID_BLOCK_FACTOR: f64 = 0.5;
const SYMPTOM_BOOST: f64 = 6.0;
const SYMPTOMS: [Symptom; 6] =
    [Symptom::Null, Symptom::Index, Symptom::Key, Symptom::Zero, Symptom::Endless, Symptom::NotRaised];
const TYPE_ERROR_BOOST: f64 = 16.0;

const OTHER_CONDITION_FACTOR: f64 = 0.3;
/// The weight of giving an empty value back as it came, and how well it must suit the function's result.
const RETURN_SUBJECT: f64 = 0.15;
const LOWEST_SUBJECT_FIT: f64 = 0.3;
/// For running the statement only in the unusual case.
const ONLY_IF_UNUSUAL_FACTOR: f64 = 0.1;

const MOST_EDGE_CASES: usize = 10;
const MOST_OTHER_CONDITIONS: usize = 12;
const MOST_RETURNED_SUBJECTS: usize = 4;
const MOST_DEFAULTED_CASES: usize = 8;
const MOST_EXITS: usize = 70;
const MOST_DEFAULTS: usize = 10;
const MOST_CONVERSIONS: usize = 4;
const MOST_SKIPS: usize = 10;
const MOST_SKIPPED_LINES: usize = 5;

/// What a guard could ask.
struct Unusual<'s> {
    holds: &'s Expr,
    fails: &'s Expr,
    weight: f64,
}

pub fn propose(site: &Site, candidates: &mut Candidates) {
    if !site.is_in_body() || calls_super(site.statement) {
        return;
    }
    let mut conditions = Vec::new();
    for case in site.edge_cases().iter().take(MOST_EDGE_CASES) {
        conditions.push(Unusual { holds: &case.holds, fails: &case.fails, weight: case.weight });
    }
    for other in site.other_conditions().iter().take(MOST_OTHER_CONDITIONS) {
        conditions.push(Unusual {
            holds: &other.holds,
            fails: &other.fails,
            weight: OTHER_CONDITION_FACTOR * other.weight,
        });
    }
    let boost = site.failure.boost_any(&SYMPTOMS, SYMPTOM_BOOST);
    let is_at_start =
        neighbour(site.statement, -1).is_none_or(|previous| previous.is_docstring() || is_guard(previous));
    let boost_here = boost * factor_if(!is_at_start, MID_BLOCK_FACTOR);
    leave(site, &conditions, LEAVE_RATE * boost_here, candidates);
    supply_default(site, DEFAULT_RATE * boost_here, candidates);
    convert(site, candidates);
    skip(site, &conditions, SKIP_RATE * boost, candidates);
}

fn is_guard(statement: Node) -> bool {
    statement.is(Kind::If) && statement.body().is_some_and(|body| body.walk().any(|node| node.kind().is_jump()))
}

fn insert_guard(site: &Site, condition: &Expr, body: &[String]) -> Option<Change> {
    let edit = site.layout.before(site.statement, &site.layout.branch(&condition.text, body))?;
    Some(Change::new([edit], format!("Add {} if {}", code(&body.join(" ")), code(&condition.text))))
}

fn leave(site: &Site, conditions: &[Unusual], rate: f64, candidates: &mut Candidates) {
    let exits = site.exits();
    let mut options = Vec::new();
    for condition in conditions {
        for (exit, weight) in &exits {
            options.push(((condition.holds, exit.lines.clone()), condition.weight * weight));
        }
    }
    // Nothing in, nothing out.
    for case in site.edge_cases().iter().take(MOST_RETURNED_SUBJECTS) {
        if case.question == Question::Null || case.subject.text.contains(['[', '(']) {
            continue;
        }
        let fit = site.function.map_or(0.0, |function| site.fit(case.ty, site.result_of(function)));
        if fit > LOWEST_SUBJECT_FIT {
            let body = site.layout.simple(&format!("return {}", case.subject.text));
            options.push(((&case.holds, body), RETURN_SUBJECT * fit * case.weight));
        }
    }
    candidates.share(rate, MOST_EXITS, options, |(condition, body)| insert_guard(site, condition, &body));
}

fn supply_default(site: &Site, rate: f64, candidates: &mut Candidates) {
    let mut options = Vec::new();
    for case in site.edge_cases().iter().take(MOST_DEFAULTED_CASES) {
        for (assignment, weight) in defaults(site, case) {
            options.push(((&case.holds, assignment), weight * case.weight));
        }
    }
    candidates.share(rate, MOST_DEFAULTS, options, |(condition, assignment)| {
        insert_guard(site, condition, &site.layout.simple(&assignment))
    });
}

/// The assignments that make an unusual case a usual one.
fn defaults<'a>(site: &Site<'a>, case: &EdgeCase<'a>) -> Vec<(String, f64)> {
    let assignments = |target: &str, values: Vec<(Expr, f64)>| -> Vec<(String, f64)> {
        values.into_iter().map(|(value, weight)| (format!("{target} = {}", value.text), weight)).collect()
    };
    match (case.question, case.used_at.and_then(Node::parent)) {
        (Question::Absent, Some(access)) if access.is(Kind::Index) && case.ty.sort != Sort::List => {
            assignments(access.text(), site.empty_values(site.type_of(access), Some(access)))
        }
        (Question::Null | Question::Falsy | Question::Negative, _) if site.is_assignable(&case.subject.text) => {
            assignments(&case.subject.text, site.empty_values(case.ty, case.used_at))
        }
        _ => Vec::new(),
    }
}

/// Converts a variable if it has the type that was recorded for it.
fn convert(site: &Site, candidates: &mut Candidates) {
    let rate = CONVERT_RATE * site.failure.boost(Symptom::Type, TYPE_ERROR_BOOST);
    for term in site.values.iter().filter_map(|node| site.term(node.text())).filter(|term| !site.is_constant(term)) {
        let Some((test, forms)) = site.type_test(term.text()) else { continue };
        let options = forms.iter().map(|form| (site.fill(site.form(form), &[('A', term.expr.clone())]), 1.0));
        candidates.share(rate, MOST_CONVERSIONS, options, |new| {
            insert_guard(site, &test, &site.layout.simple(&format!("{} = {}", term.text(), new.text)))
        });
    }
}

/// Puts the statement under a condition.
fn skip(site: &Site, conditions: &[Unusual], rate: f64, candidates: &mut Candidates) {
    let statement = site.statement;
    let declares = site
        .nodes
        .iter()
        .any(|name| is_first_declaration(*name) && name.scope().is_some_and(|scope| !statement.holds(scope)));
    if declares || matches!(statement.kind(), Kind::Declaration | Kind::Return | Kind::If) {
        return;
    }
    let Some(lines) = lines_of(statement).filter(|lines| lines.len() <= MOST_SKIPPED_LINES) else { return };
    let mut options = Vec::new();
    for condition in conditions {
        options.push((condition.fails, condition.weight));
        options.push((condition.holds, ONLY_IF_UNUSUAL_FACTOR * condition.weight));
    }
    candidates.share(rate, MOST_SKIPS, options, |condition| {
        let edit = site.layout.instead(statement, &site.layout.branch(&condition.text, &lines))?;
        Some(Change::new([edit], format!("Do this only if {}", code(&condition.text))))
    });
}
