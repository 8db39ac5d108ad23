//! A condition narrowed (`if u.admin` becomes `if u and u.admin`), widened, or taken from sibling code.

use redgreen_syntax::{Kind, Node, Question, Role, Sort, Symptom, Truth};

use crate::candidates::{Candidates, Change};
use crate::expr::{Expr, is_comparison, is_logic, is_negation, operands};
use crate::site::Site;
use crate::spelling::Spelling;
use crate::text::{code, is_short_line};
use crate::usage::last_name_text;
use crate::weights::{Tally, factor_if};

const NARROW_RATE: f64 = 1.6;
const WIDEN_RATE: f64 = 1.0;
const REPLACE_RATE: f64 = 0.12;
const REVERSE_GUARD_RATE: f64 = 0.25;
const CRASH_BOOST: f64 = 4.0;
const CRASHES: [Symptom; 4] = [Symptom::Null, Symptom::Index, Symptom::Key, Symptom::Zero];

// The weight of a further clause.
const NUMERIC_EDGE_CASE_FACTOR: f64 = 0.6;
/// For requiring an edge case, or accepting all else.
const INVERTED_EDGE_CASE_FACTOR: f64 = 0.03;
const OTHER_CONDITION_FACTOR: f64 = 0.6;
const NARROW_BY_OPPOSITE_FACTOR: f64 = 0.6;
const WIDEN_BY_OPPOSITE_FACTOR: f64 = 0.3;
const BOOLEAN_FIELD: f64 = 0.6;
const UNTYPED_FIELD: f64 = 0.12;
const SAME_OF_OTHER_TERM: f64 = 0.05;
const SAME_OF_UNUSED_FACTOR: f64 = 5.0;
const LOWEST_WEIGHT_OF_SAME: f64 = 0.03;
const OTHER_STRING: f64 = 0.3;
const TERM_AS_BOUND: f64 = 0.1;
const UNUSED_BOUND_FACTOR: f64 = 10.0;
const ZERO_AS_BOUND: f64 = 0.2;
const WIDEN_BY_INCLUSIVE_BOUND_FACTOR: f64 = 0.3;
const NARROW_BY_STRICT_BOUND_FACTOR: f64 = 0.7;

const MOST_CONDITIONS: usize = 3;
const MOST_ADDED: usize = 45;
const MOST_REPLACEMENTS: usize = 8;
const MOST_EDGE_CASES: usize = 14;
const MOST_OBJECTS: usize = 2;
const MOST_FIELDS: usize = 12;
const MOST_OWN_CLAUSES: usize = 3;
const MOST_PATHS: usize = 4;
const LONGEST_CLAUSE: usize = 60;
const LONGEST_STRING: usize = 20;

/// A further clause, and how likely it is to narrow and to widen.
struct Clause {
    expr: Expr,
    narrows: f64,
    widens: f64,
    /// It protects the old condition from an error, so it must come first.
    comes_first: bool,
}

impl Clause {
    fn new(expr: Expr, narrows: f64, widens: f64) -> Clause {
        Clause { expr, narrows, widens, comes_first: false }
    }

    fn with_opposite(holds: Expr, fails: Expr, weight: f64) -> [Clause; 2] {
        [
            Clause::new(holds, weight, weight),
            Clause::new(fails, NARROW_BY_OPPOSITE_FACTOR * weight, WIDEN_BY_OPPOSITE_FACTOR * weight),
        ]
    }
}

pub fn propose(site: &Site, candidates: &mut Candidates) {
    let tested = site.nodes.iter().filter_map(|node| node.condition());
    let results = site.values.iter().copied().filter(|node| is_boolean_result(site, *node));
    let boost = site.failure.boost_any(&CRASHES, CRASH_BOOST);
    for condition in tested.chain(results).filter(|node| !node.kind().is_literal()).take(MOST_CONDITIONS) {
        let mut clauses = further_clauses(site, condition);
        clauses.retain(|clause| !has_clause(condition, &clause.expr.text));

        let narrowing = clauses.iter().filter(|clause| clause.narrows > 0.0).map(|clause| (clause, clause.narrows));
        candidates.share(NARROW_RATE * boost, MOST_ADDED, narrowing, |clause| {
            Some(join(site, condition, site.idioms.and, clause, "Also require"))
        });
        let widening = clauses.iter().filter(|clause| clause.widens > 0.0).map(|clause| (clause, clause.widens));
        candidates.share(WIDEN_RATE * boost, MOST_ADDED, widening, |clause| {
            Some(join(site, condition, site.idioms.or, clause, "Also accept"))
        });
        let others = site.other_conditions().iter().map(|other| (&other.holds, other.weight));
        candidates.share(REPLACE_RATE, MOST_REPLACEMENTS, others, |other| Some(Change::replacing(condition, other)));
        reverse_guard(site, condition, candidates);
    }
}

/// Whether it is a condition that is returned or kept, rather than tested.
fn is_boolean_result<'a>(site: &Site<'a>, node: Node<'a>) -> bool {
    let is_result = node.is_in(Kind::Return)
        || matches!(node.role(), Role::Value | Role::Body)
        || (node.is_in(Kind::Assign) && node.role() == Role::Right);
    is_result && (site.type_of(node).sort == Sort::Boolean || node.op() == site.idioms.and)
}

fn has_clause(condition: Node, text: &str) -> bool {
    let mut same = condition.walk().filter(|part| part.text() == text);
    same.any(|part| part == condition || part.parent().is_some_and(|up| is_logic(up.op()) || is_negation(up)))
}

fn join(site: &Site, condition: Node, operator: &str, clause: &Clause, verb: &str) -> Change {
    let old = Expr::of(condition);
    let new = if clause.comes_first {
        site.binary(&clause.expr, operator, &old)
    } else {
        site.binary(&old, operator, &clause.expr)
    };
    Change::replacing(condition, &new).titled(format!("{verb} {}", code(&clause.expr.text)))
}

/// Gives the missing value the other answer: `a is None or b` becomes `a is not None and b`, and the reverse.
fn reverse_guard<'a>(site: &Site<'a>, condition: Node<'a>, candidates: &mut Candidates) {
    let Some((guard, rest)) = operands(condition) else { return };
    if !is_logic(condition.op()) {
        return;
    }
    let missing = site.edge_cases().iter().filter(|case| matches!(case.question, Question::Null | Question::Falsy));
    let Some(asked) = missing.clone().find(|case| case.holds.text == guard.text() || case.fails.text == guard.text())
    else {
        return;
    };
    for case in missing.filter(|case| case.subject == asked.subject) {
        let new = if condition.op() == site.idioms.or {
            site.binary(&case.fails, site.idioms.and, &Expr::of(rest))
        } else {
            site.binary(&case.holds, site.idioms.or, &Expr::of(rest))
        };
        candidates.add(REVERSE_GUARD_RATE, || Some(Change::replacing(condition, &new)));
    }
}

fn further_clauses<'a>(site: &Site<'a>, condition: Node<'a>) -> Vec<Clause> {
    let mut all = Vec::new();
    for case in site.edge_cases().iter().take(MOST_EDGE_CASES) {
        let comes_first = case.used_at.is_some_and(|node| condition.holds(node));
        let is_numeric = matches!(case.question, Question::Zero | Question::Negative | Question::NotPositive);
        let usual = case.weight * factor_if(is_numeric, NUMERIC_EDGE_CASE_FACTOR);
        let inverted = INVERTED_EDGE_CASE_FACTOR * case.weight;
        all.push(Clause { expr: case.fails.clone(), narrows: usual, widens: inverted, comes_first });
        all.push(Clause { expr: case.holds.clone(), narrows: inverted, widens: usual, comes_first });
    }
    for other in site.other_conditions() {
        all.extend(Clause::with_opposite(
            other.holds.clone(),
            other.fails.clone(),
            OTHER_CONDITION_FACTOR * other.weight,
        ));
    }
    let objects =
        condition.walk().filter(|node| node.is(Kind::Name) && node.role() == Role::Object && !node.is_receiver());
    for object in objects.take(MOST_OBJECTS) {
        flags_of(site, object, &mut all);
    }
    for clause in condition.walk().filter(|node| is_clause_of(condition, *node)).take(MOST_OWN_CLAUSES) {
        same_of_other_terms(site, condition, clause, &mut all);
        if let Some((left, right)) = operands(clause)
            && is_comparison(clause.op())
            && !left.kind().is_literal()
        {
            if right.is(Kind::String) && clause.op().contains('=') {
                other_strings(site, left, clause.op(), right, &mut all);
            }
            other_end_of_range(site, condition, clause, left, &mut all);
        }
    }
    all
}

/// Whether it is one of the short parts that `and` and `or` join to the condition.
fn is_clause_of(condition: Node, node: Node) -> bool {
    let joins = |part: Node| is_logic(part.op()) || part.is(Kind::Paren);
    node.kind().is_expression()
        && node.text().len() < LONGEST_CLAUSE
        && !joins(node)
        && node.ancestors().take_while(|up| condition.holds(*up)).all(joins)
}

/// The fields of an object that can be a condition on their own.
fn flags_of<'a>(site: &Site<'a>, object: Node<'a>, all: &mut Vec<Clause>) {
    for field in site.members_of(object).fields().take(MOST_FIELDS) {
        let weight = match field.declaration.map(|name| site.declared_type(name).sort).unwrap_or_default() {
            Sort::Boolean => BOOLEAN_FIELD,
            Sort::Unknown if site.rules.truth != Truth::BooleanOnly => UNTYPED_FIELD,
            _ => continue,
        };
        let flag = Expr::of(object).followed_by(&format!(".{}", field.name));
        all.extend(Clause::with_opposite(flag.clone(), site.not(flag), weight));
    }
}

/// `b > 0` beside `a > 0`.
fn same_of_other_terms<'a>(site: &Site<'a>, condition: Node<'a>, clause: Node<'a>, all: &mut Vec<Clause>) {
    let paths = clause
        .walk()
        .filter(|node| node.is_path() && node.role() != Role::Callee && !node.is_receiver() && *node != clause);
    for path in paths.take(MOST_PATHS) {
        let spelling = Spelling::of(last_name_text(path));
        for term in site.terms_at(condition).filter(|term| !term.is_in(condition)) {
            let weight = SAME_OF_OTHER_TERM
                * term.weight
                * site.fit(term.ty, site.type_of(path))
                * term.spelling.affinity(&spelling)
                * factor_if(term.is_unused(), SAME_OF_UNUSED_FACTOR);
            if weight > LOWEST_WEIGHT_OF_SAME {
                let head = &clause.text()[..path.start() - clause.start()];
                let tail = &clause.text()[path.end() - clause.start()..];
                all.push(Clause::new(Expr::like(clause, [head, term.text(), tail].concat()), weight, weight));
            }
        }
    }
}

/// `a == "y"` beside `a == "x"`.
fn other_strings(site: &Site, subject: Node, operator: &str, old: Node, all: &mut Vec<Clause>) {
    let mut strings = Tally::new();
    for &string in site.nearby.iter().filter(|node| node.is(Kind::String) && node.text() != old.text()) {
        if string.string_value().is_some_and(|value| is_short_line(value, LONGEST_STRING) && !value.contains(' ')) {
            strings.add_by(string.text(), string, OTHER_STRING * site.closeness(string));
        }
    }
    for (string, weight) in strings.into_options() {
        let expr = site.binary(&Expr::of(subject), operator, &Expr::of(string));
        if operator.starts_with('=') {
            all.push(Clause::new(expr, 0.0, weight));
        } else {
            all.push(Clause::new(expr, weight, 0.0));
        }
    }
}

/// `a >= low` beside `a < high`.
fn other_end_of_range<'a>(
    site: &Site<'a>,
    condition: Node<'a>,
    clause: Node<'a>,
    subject: Node,
    all: &mut Vec<Clause>,
) {
    let [inclusive, strict] = match clause.op() {
        "<" | "<=" => [">=", ">"],
        ">" | ">=" => ["<=", "<"],
        _ => return,
    };
    let mut bounds = Vec::new();
    for term in site.terms_at(condition) {
        let fit = site.fills(term.ty, 'N');
        if fit > 0.0 && !term.is_in(clause) {
            let weight = TERM_AS_BOUND * term.weight * fit * factor_if(term.is_unused(), UNUSED_BOUND_FACTOR);
            bounds.push((term.expr.clone(), weight));
        }
    }
    bounds.push((Expr::atom("0"), ZERO_AS_BOUND));
    let subject = Expr::of(subject);
    for (bound, weight) in bounds {
        all.push(Clause::new(
            site.binary(&subject, inclusive, &bound),
            weight,
            WIDEN_BY_INCLUSIVE_BOUND_FACTOR * weight,
        ));
        all.push(Clause::new(site.binary(&subject, strict, &bound), NARROW_BY_STRICT_BOUND_FACTOR * weight, weight));
    }
}
