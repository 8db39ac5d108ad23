//! A guard for an unusual case: it leaves early, supplies a default, or skips the statement.

use redgreen_syntax::{Kind, Node, Question, Role, Sort, Symptom};

use crate::expr::Expr;
use crate::layout::{lines_of, neighbour};
use crate::offers::{Change, Offers, code, tally};
use crate::questions::Case;
use crate::site::Site;
use crate::spelling::lists;
use crate::types::Type;

/// A statement that leaves the function or the loop.
#[derive(Clone)]
pub struct Exit {
    pub lines: Vec<String>,
    pub raises: bool,
}

pub fn propose(site: &Site, offers: &mut Offers) {
    if !site.is_in_body() || crate::experiments::calls_super(site.statement) {
        return;
    }
    let symptoms = [Symptom::Null, Symptom::Index, Symptom::Key, Symptom::Zero, Symptom::Endless, Symptom::NotRaised];
    let boost = symptoms.map(|it| site.failure.favours(it, 6.0)).into_iter().fold(1.0, f64::max);
    // Guards are written at the start of a function or of a loop's body, or after other guards.
    let is_preamble = |it: Node| {
        it.is_docstring()
            || (it.is(Kind::If) && it.body().is_some_and(|body| body.walk().any(|it| it.kind().is_jump())))
    };
    let at_start = neighbour(site.statement, -1).is_none_or(is_preamble);
    let rate = boost * if at_start { 1.0 } else { 0.5 };
    let siblings =
        site.other_conditions().iter().take(12).map(|it| (it.holds.clone(), it.fails.clone(), 0.3 * it.weight));
    let cases = site.cases().iter().take(10).map(|case| (case.holds.clone(), case.fails.clone(), case.weight));
    let conditions: Vec<(Expr, Expr, f64)> = cases.chain(siblings).collect();
    let guard = |condition: &Expr, body: &[String]| {
        let title = format!("Add {} if {}", code(&body.join(" ")), code(&condition.text));
        Some(Change::new([site.layout.before(site.statement, &site.layout.branch(&condition.text, body))?], title))
    };

    let exits = site.exits();
    let mut options: Vec<_> = conditions
        .iter()
        .flat_map(|it| exits.iter().map(move |(exit, weight)| ((&it.0, exit.lines.clone()), it.2 * weight)))
        .collect();
    for case in site.cases().iter().take(4).filter(|it| !it.subject.text.contains(['[', '('])) {
        // Nothing in, nothing out.
        let fit = site.function.map_or(0.0, |it| case.ty.fits(site.result_of(it), site.typed));
        if case.question != Question::Null && fit > 0.3 {
            options.push((
                (&case.holds, site.layout.simple(&format!("return {}", case.subject.text))),
                0.15 * fit * case.weight,
            ));
        }
    }
    offers.share(0.7 * rate, 70, options, |(condition, body)| guard(condition, &body));

    let defaults = site.cases().iter().take(8).flat_map(|case| {
        defaults(site, case).into_iter().map(move |(code, weight)| ((case, code), weight * case.weight))
    });
    offers.share(0.2 * rate, 10, defaults, |(case, code)| guard(&case.holds, &site.layout.simple(&code)));

    let variables = site.values.iter().filter_map(|it| site.term(it.text())).filter(|it| !site.is_constant(it));
    for (term, (test, forms)) in variables.filter_map(|it| Some((it, site.type_test(it.text())?))) {
        let options =
            forms.iter().map(|form| (site.form(form).fill(site.layout.quote, &[('A', term.expr.clone())]), 1.0));
        offers.share(0.04 * site.failure.favours(Symptom::Type, 16.0), 4, options, |new| {
            guard(&test, &site.layout.simple(&format!("{} = {}", term.text(), new.text)))
        });
    }

    let declares = site.statement.is(Kind::Declaration)
        || site.nodes.iter().any(|it| {
            it.is(Kind::Name)
                && it.scope().is_some_and(|scope| !site.statement.holds(scope))
                && it.declaration().is_none()
        });
    if let Some(lines) = lines_of(site.statement)
        .filter(|it| !declares && it.len() < 6 && !matches!(site.statement.kind(), Kind::Return | Kind::If))
    {
        let options = conditions.iter().flat_map(|it| [(&it.1, it.2), (&it.0, 0.1 * it.2)]);
        offers.share(0.25 * boost, 10, options, |condition| {
            let edit = site.layout.instead(site.statement, &site.layout.branch(&condition.text, &lines))?;
            Some(Change::new([edit], format!("Do this only if {}", code(&condition.text))))
        });
    }
}

/// The assignments that make an unusual case a usual one.
fn defaults<'a>(site: &Site<'a>, case: &Case<'a>) -> Vec<(String, f64)> {
    let access = case.used_at.and_then(Node::parent).filter(|it| it.is(Kind::Index) && case.ty.sort != Sort::List);
    let (target, ty, place) = match (case.question, access) {
        (Question::Absent, Some(access)) => (access.text(), site.type_of(access), Some(access)),
        (Question::Null | Question::Falsy | Question::Negative, _)
            if site.term(&case.subject.text).is_some_and(|it| !site.is_constant(it)) =>
        {
            (case.subject.text.as_str(), case.ty, case.used_at)
        }
        _ => return Vec::new(),
    };
    let values = site.empties(ty, place).into_iter().filter(|it| it.0.text != site.idioms.null);
    values.map(|(value, weight)| (format!("{target} = {}", value.text), weight)).collect()
}

impl<'a> Site<'a> {
    /// What a function gives back, by its declaration or by its `return` statements.
    pub fn result_of(&self, function: Node<'a>) -> Type<'a> {
        let declared = self.returned(function);
        let own = || {
            function
                .walk_except(|it| it.is(Kind::Function))
                .filter(|it| it.is(Kind::Return))
                .filter_map(Node::first_part)
        };
        match own().take(12).map(|it| self.type_of(it)).find(|it| it.is_known() && it.sort != Sort::Null) {
            _ if declared.is_known() && (self.typed || declared.sort != Sort::Object) => declared,
            _ if own().next().is_none() => Sort::Void.into(),
            found => found.unwrap_or_default(),
        }
    }

    fn wants_an_error(&self) -> bool {
        self.failure.shows(Symptom::NotRaised) || self.facts.awaited.is_some()
    }

    /// Whether a statement raises just the error that the test waits for, by its words or else by its own type.
    fn is_awaited(&self, raise: Node) -> bool {
        self.facts.awaited.is_some_and(|awaited| match (&awaited.message, &awaited.kind) {
            (Some(words), _) => raise.text().contains(words),
            (None, Some(kind)) => !lists(self.idioms.errors, kind) && raise.tokens().any(|it| it == kind),
            (None, None) => false,
        })
    }

    /// The ways to leave from here, with weights that add up to about 1.
    pub fn exits(&self) -> Vec<(Exit, f64)> {
        let Some(function) = self.function else { return Vec::new() };
        let simple = |code: &str| Exit { lines: self.layout.simple(code), raises: false };
        let (result, wants_error) = (self.result_of(function), self.wants_an_error());
        let mut all: Vec<(Exit, f64)> = Vec::new();
        if result.sort == Sort::Void {
            all.push((simple("return"), 1.0));
        } else {
            all.extend(
                self.empties(result, None)
                    .into_iter()
                    .map(|(value, weight)| (simple(&format!("return {}", value.text)), weight)),
            );
            let others: &[&str] = if result.is_number() {
                &["1", "-1"]
            } else if result.sort == Sort::Boolean {
                &self.idioms.booleans[1..]
            } else {
                &[]
            };
            all.extend(
                others
                    .iter()
                    .map(|value| (simple(&format!("return {value}")), if result.is_number() { 0.15 } else { 0.5 })),
            );
            let terms = self.terms_at(self.statement).filter(|term| term.is_local).take(6);
            all.extend(terms.map(|it| {
                (
                    simple(&format!("return {}", it.text())),
                    it.ty.fits(result, self.typed) * if it.name.contains("default") { 2.0 } else { 0.06 },
                )
            }));
        }
        // The answer of a comparison method that cannot tell.
        let is_comparison =
            function.name().is_some_and(|name| lists("__eq__ __ne__ __lt__ __le__ __gt__ __ge__", name));
        all.extend(is_comparison.then(|| (simple("return NotImplemented"), 3.0)));
        if self.enclosing_loop().is_some() {
            all.extend([(simple("continue"), 1.5), (simple("break"), 0.5)]);
        }
        for &exit in self.nearby.iter().filter(|it| it.is(Kind::Raise) || (it.is(Kind::Return) && function.holds(**it)))
        {
            let raises = exit.is(Kind::Raise);
            // A message that was written for another function would mislead.
            let is_near = function.holds(exit) || self.is_awaited(exit);
            let is_apt = is_near && exit.first_part().is_some() && exit.child(Role::Left).is_none();
            if exit != self.statement && is_apt && exit.text().len() < 160 && self.can_borrow(exit) {
                let lines = lines_of(exit).unwrap_or_else(|| self.layout.simple(exit.text()));
                all.push((
                    Exit { lines, raises },
                    if raises && wants_error {
                        if function.holds(exit) { 6.0 } else { 3.0 * self.closeness(exit) }
                    } else if raises {
                        0.25
                    } else {
                        0.4
                    },
                ));
            }
        }
        let usual = self.idioms.errors.split(' ').next().filter(|_| wants_error);
        let named =
            self.failure.named().filter(|name| self.knows(name) && !self.failure.raised().any(|it| it == *name));
        let awaited = self.facts.awaited.and_then(|it| it.kind.as_deref()).filter(|name| self.knows(name));
        for (name, weight) in named.chain(awaited).map(|it| (it, 5.0)).chain(usual.map(|it| (it, 1.0))) {
            let words = self.facts.awaited.and_then(|it| it.message.as_deref()).unwrap_or("invalid argument");
            let message = format!("{0}{words}{0}", self.layout.quote);
            let code = self.idioms.raise.replace("{type}", name).replace("{message}", &message);
            all.push((Exit { raises: true, ..simple(&code) }, weight));
        }
        let mut all =
            tally(all.into_iter().filter(|it| it.1 > 0.0).map(|(exit, weight)| (exit.lines.clone(), exit, weight)));
        let total: f64 = all.iter().map(|it| it.1).sum();
        all.iter_mut().for_each(|it| it.1 /= total);
        all.sort_by(|a, b| b.1.total_cmp(&a.1));
        all.truncate(10);
        all
    }
}
