//! An expression that copes with a missing value: `a?.b`, `a ?? 0`, `a or []`, `x / n if n else 0`.

use redgreen_core::Edit;
use redgreen_syntax::{Kind, Node, Question, Role, Sort, Symptom};

use crate::expr::{Expr, is_logic, is_tested};
use crate::offers::{Change, Offers, code};
use crate::site::{Site, is_discarded};

pub fn propose(site: &Site, offers: &mut Offers) {
    let boost = site.failure.favours(Symptom::Null, 12.0);
    let nullness = |node: Node| {
        let seen: Vec<bool> = site.recorded(node.text()).map(|value| site.is_null(value)).collect();
        if seen.is_empty() {
            1.0
        } else if seen.contains(&true) {
            8.0
        } else {
            0.05
        }
    };
    let has_chaining = site.has_operator("??");
    for &node in site.values.iter().filter(|it| it.is_path() || matches!(it.kind(), Kind::Index | Kind::Call)) {
        let is_lookup =
            !node.is(Kind::Call) || node.callee_name().is_some_and(|it| ["get", "find", "match"].contains(&it.text()));
        if node.is_receiver()
            || site.typed
            || is_discarded(node)
            || is_tested(node)
            || !is_lookup
            || node.text().starts_with(char::is_uppercase)
        {
            continue;
        }
        let rate = boost * nullness(node);
        if has_chaining && node.role() == Role::Object {
            offers.offer(0.12 * rate, || chain(node));
        }
        if node.parent().is_some_and(|up| is_logic(up.op()) || up.op() == "??") {
            continue;
        }
        let options =
            site.empties(site.type_of(node), Some(node)).into_iter().filter(|it| it.0.text != site.idioms.null);
        let operator = if has_chaining { "??" } else { site.idioms.or };
        offers.share(if node.role() == Role::Object { 0.02 } else { 0.06 } * rate, 4, options, |empty| {
            Some(Change::replacing(node, &Expr::binary(site.language, &Expr::of(node), operator, &empty)))
        });
    }
    choose(site, offers);
}

fn chain(object: Node) -> Option<Change> {
    let access = object.parent()?;
    let mut outer = std::iter::once(access).chain(access.ancestors().take_while(|up| up.start() == access.start()));
    if access.token("?.").is_some()
        || outer.any(|it| it.is_written())
        || access.ancestors().any(|up| up.is(Kind::New) && up.child(Role::Callee).is_some_and(|it| it.holds(access)))
    {
        return None;
    }
    let at = access.token(".").or(access.token("["))?;
    let edit = Edit::new(at.start()..at.start(), if at.text() == "." { "?" } else { "?." });
    Some(Change::new([edit], format!("Use `?.` after {}", code(object.text()))).of(access))
}

/// Gives the value of an assignment an alternative for an unusual case. A `return` gets a guard instead.
fn choose(site: &Site, offers: &mut Offers) {
    let assigned = site.values.iter().find(|it| {
        matches!(it.role(), Role::Right | Role::Value) && (it.is_in(Kind::Assign) || it.is_in(Kind::Declarator))
    });
    let Some(&value) = assigned.filter(|it| !it.is(Kind::Ternary) && !it.text().contains(['\n', '\r'])) else { return };
    let form = site.form(if site.language.rules.braces { "Q ? A : B" } else { "A if Q else B" });
    let cases = site
        .cases()
        .iter()
        .filter(|case| case.used_at.is_some_and(|it| value.holds(it)) && case.question != Question::Negative);
    let empties = site.empties(site.type_of(value), None);
    let options =
        cases.take(5).flat_map(|case| empties.iter().map(move |(empty, weight)| ((case, empty), case.weight * weight)));
    offers.share(
        0.12 * site.failure.favours(Symptom::Null, 8.0) * site.failure.favours(Symptom::Zero, 8.0),
        8,
        options,
        |(case, empty)| {
            let holes = [('Q', case.fails.clone()), ('A', Expr::of(value)), ('B', empty.clone())];
            Some(Change::replacing(value, &form.fill(site.layout.quote, &holes)))
        },
    );
}

impl<'a> Site<'a> {
    /// The values that could stand for a missing one of this type, or of the type that its use at `place` suggests.
    pub fn empties(&self, ty: crate::types::Type<'a>, place: Option<Node<'a>>) -> Vec<(Expr, f64)> {
        let is_iterated =
            place.is_some_and(|it| it.is_in(Kind::ForEach) || it.is_in(Kind::ForClause) || it.is_in(Kind::Spread));
        let mut all: Vec<(Expr, f64)> = Vec::new();
        for &(sort, text) in self.idioms.empties {
            let weight = match sort {
                _ if sort == ty.sort => 1.0,
                Sort::Integer if ty.is_number() => 0.4,
                Sort::List if is_iterated => 1.0,
                Sort::Integer | Sort::Text | Sort::List if !ty.is_known() => 0.2,
                Sort::Map | Sort::Object | Sort::Boolean if !ty.is_known() && !text.starts_with("new") => 0.1,
                _ => continue,
            };
            if !self.typed || text.split_once(".of").is_none_or(|it| self.knows(it.0)) {
                all.push((Expr::atom(text.replace('"', self.layout.quote)), weight));
            }
        }
        if !(self.typed && ty.is_primitive()) {
            all.push((Expr::atom(self.idioms.null), if all.iter().any(|it| it.1 == 1.0) { 0.25 } else { 0.6 }));
        }
        all
    }
}
