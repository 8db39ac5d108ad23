//! A condition narrowed (`if u.admin` becomes `if u and u.admin`), widened, or taken from sibling code.

use redgreen_syntax::{Kind, Node, Question, Role, Sort, Symptom};

use crate::expr::{Expr, is_comparison, is_logic, is_negation};
use crate::offers::{Change, Offers, code, tally};
use crate::questions::Case;
use crate::site::Site;
use crate::spelling::Spelling;

/// A further clause, and how likely it is to narrow and to widen.
struct Clause {
    expr: Expr,
    narrows: f64,
    widens: f64,
    /// It protects the old condition from an error, so it must come first.
    leads: bool,
}

pub fn propose(site: &Site, offers: &mut Offers) {
    let is_result = |node: &Node| {
        node.is_in(Kind::Return)
            || matches!(node.role(), Role::Value | Role::Body)
            || (node.is_in(Kind::Assign) && node.role() == Role::Right)
    };
    let results = site.values.iter().copied().filter(|it| {
        is_result(it)
            && !it.is(Kind::Boolean)
            && (site.type_of(*it).sort == Sort::Boolean || it.op() == site.idioms.and)
    });
    for condition in site
        .nodes
        .iter()
        .filter_map(|node| node.condition())
        .chain(results)
        .filter(|it| !it.kind().is_literal())
        .take(3)
    {
        let mut clauses = clauses(site, condition);
        clauses.retain(|clause| {
            !condition.walk().any(|part| {
                part.text() == clause.expr.text
                    && (part == condition || part.parent().is_some_and(|up| is_logic(up.op()) || is_negation(up)))
            })
        });
        let crash = [Symptom::Null, Symptom::Index, Symptom::Key, Symptom::Zero]
            .map(|it| site.failure.favours(it, 4.0))
            .into_iter()
            .fold(1.0, f64::max);
        for (operator, rate, verb) in [(site.idioms.and, 1.6, "Also require"), (site.idioms.or, 1.0, "Also accept")] {
            let options =
                clauses.iter().map(|it| (it, if operator == site.idioms.and { it.narrows } else { it.widens }));
            offers.share(rate * crash, 45, options.filter(|it| it.1 > 0.0), |clause| {
                let own = Expr::of(condition);
                let (left, right) = if clause.leads { (&clause.expr, &own) } else { (&own, &clause.expr) };
                let new = Expr::binary(site.language, left, operator, right);
                Some(Change::replacing(condition, &new).titled(format!("{verb} {}", code(&clause.expr.text))))
            });
        }
        let options = site.other_conditions().iter().map(|other| (&other.holds, other.weight));
        offers.share(0.12, 8, options, |other| Some(Change::replacing(condition, other)));
        reverse_guard(site, condition, offers);
    }
}

/// Gives the missing value the other answer: `a is None or b` becomes `a is not None and b`, and the reverse.
fn reverse_guard<'a>(site: &Site<'a>, condition: Node<'a>, offers: &mut Offers) {
    let (Some(guard), Some(rest)) = (condition.child(Role::Left), condition.child(Role::Right)) else { return };
    let is_missing = |case: &&Case| matches!(case.question, Question::Null | Question::Falsy);
    let is_asked = |case: &&Case| [&case.holds, &case.fails].iter().any(|it| it.text == guard.text());
    let Some(asked) = site.cases().iter().filter(is_missing).find(is_asked).filter(|_| is_logic(condition.op())) else {
        return;
    };
    for case in site.cases().iter().filter(is_missing).filter(|it| it.subject == asked.subject) {
        let (guard, operator) = if condition.op() == site.idioms.or {
            (&case.fails, site.idioms.and)
        } else {
            (&case.holds, site.idioms.or)
        };
        let new = Expr::binary(site.language, guard, operator, &Expr::of(rest));
        offers.offer(0.25, || Some(Change::replacing(condition, &new)));
    }
}

fn clauses<'a>(site: &Site<'a>, condition: Node<'a>) -> Vec<Clause> {
    let mut all = Vec::new();
    for case in site.cases().iter().take(14) {
        let leads = case.used_at.is_some_and(|it| condition.holds(it));
        let rarity = if matches!(case.question, Question::Zero | Question::Negative | Question::NotPositive) {
            0.6
        } else {
            1.0
        };
        all.push(Clause { expr: case.fails.clone(), narrows: case.weight * rarity, widens: 0.03 * case.weight, leads });
        all.push(Clause { expr: case.holds.clone(), narrows: 0.03 * case.weight, widens: case.weight * rarity, leads });
    }
    let mut either_way = |yes: Expr, no: Expr, weight: f64| {
        all.push(Clause { expr: yes, narrows: weight, widens: weight, leads: false });
        all.push(Clause { expr: no, narrows: 0.6 * weight, widens: 0.3 * weight, leads: false });
    };
    for other in site.other_conditions() {
        either_way(other.holds.clone(), other.fails.clone(), 0.6 * other.weight);
    }
    for path in
        condition.walk().filter(|it| it.is(Kind::Name) && it.role() == Role::Object && !it.is_receiver()).take(2)
    {
        for member in site.members_of(path).known.iter().filter(|it| !it.is_method).take(12) {
            let flag = Expr::of(path).followed_by(&format!(".{}", member.name));
            let sort = member.declaration.map(|it| site.declared_type(it).sort).unwrap_or_default();
            if sort == Sort::Boolean || (sort == Sort::Unknown && !site.typed) {
                either_way(flag.clone(), site.not(flag), if sort == Sort::Boolean { 0.6 } else { 0.12 });
            }
        }
    }
    comparisons(site, condition, &mut all);
    all
}

/// The condition's own clauses about other values, and comparisons of its values with others.
fn comparisons<'a>(site: &Site<'a>, condition: Node<'a>, all: &mut Vec<Clause>) {
    let mut add = |expr: Expr, narrows: f64, widens: f64| all.push(Clause { expr, narrows, widens, leads: false });
    let is_clause = |node: &Node| {
        !is_logic(node.op())
            && !node.is(Kind::Paren)
            && node.ancestors().take_while(|up| condition.holds(*up)).all(|up| is_logic(up.op()) || up.is(Kind::Paren))
    };
    for clause in
        condition.walk().filter(|it| it.kind().is_expression() && is_clause(it) && it.text().len() < 60).take(3)
    {
        for part in clause
            .walk()
            .filter(|it| it.is_path() && it.role() != Role::Callee && !it.is_receiver() && *it != clause)
            .take(4)
        {
            let spelling = Spelling::of(part.last_name().map_or("", Node::text));
            for term in site.terms_at(condition).filter(|term| !condition.walk().any(|it| it.text() == term.text())) {
                let weight = 0.05
                    * term.weight
                    * term.ty.fits(site.type_of(part), site.typed)
                    * term.spelling.pull(&spelling)
                    * if term.is_unused() { 5.0 } else { 1.0 };
                if weight > 0.03 {
                    let (head, tail) = (
                        &clause.text()[..part.start() - clause.start()],
                        &clause.text()[part.end() - clause.start()..],
                    );
                    add(Expr::like(clause, [head, term.text(), tail].concat()), weight, weight);
                }
            }
        }
        let (Some(left), Some(right)) = (clause.child(Role::Left), clause.child(Role::Right)) else { continue };
        if !is_comparison(clause.op()) || left.kind().is_literal() {
            continue;
        }
        let compare = |operator, other: &Expr| Expr::binary(site.language, &Expr::of(left), operator, other);
        if right.is(Kind::String) && clause.op().contains('=') {
            let strings = site.nearby.iter().filter(|it| {
                it.is(Kind::String)
                    && it.text() != right.text()
                    && it.string_value().is_some_and(|it| it.len() < 20 && !it.contains([' ', '\n', '\r']))
            });
            for (other, weight) in tally(strings.map(|it| (it.text(), *it, 0.3 * site.closeness(*it)))) {
                let is_equal = clause.op().starts_with('=');
                add(
                    compare(clause.op(), &Expr::of(other)),
                    weight * f64::from(!is_equal),
                    weight * f64::from(is_equal),
                );
            }
        }
        // The other end of a range.
        let Some(opposites) = [("<", [">=", ">"]), (">", ["<=", "<"])]
            .into_iter()
            .find(|row| clause.op().starts_with(row.0))
            .map(|row| row.1)
        else {
            continue;
        };
        let bounds = site
            .terms_at(condition)
            .filter(|term| term.ty.fills('N', site.typed) > 0.0 && !clause.walk().any(|it| it.text() == term.text()));
        let bounds = bounds.map(|it| {
            (it.expr.clone(), 0.1 * it.weight * it.ty.fills('N', site.typed) * if it.is_unused() { 10.0 } else { 1.0 })
        });
        for (bound, weight) in bounds.chain([(Expr::atom("0"), 0.2)]) {
            add(compare(opposites[0], &bound), weight, 0.3 * weight);
            add(compare(opposites[1], &bound), 0.7 * weight, weight);
        }
    }
}
