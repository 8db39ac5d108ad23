//! Another operator: `age > 18` becomes `age >= 18`, `+=` becomes `-=`.

use redgreen_core::Edit;
use redgreen_syntax::{Kind, Node, Role, Sort, Symptom};

use crate::expr::{is_comparison, replace_operator, same_level};
use crate::offers::{Change, Offers};
use crate::site::Site;

/// What each operator is typed for, and at what rate. `==` and `!=` stand for the language's usual spelling.
const CONFUSIONS: &[(&str, &[(&str, f64)])] = &[
    ("<", &[("<=", 1.0), (">", 0.4), (">=", 0.15), ("!=", 0.05), ("==", 0.05)]),
    ("<=", &[("<", 1.0), (">=", 0.4), (">", 0.15), ("==", 0.08), ("!=", 0.02)]),
    (">", &[(">=", 1.0), ("<", 0.4), ("<=", 0.15), ("!=", 0.06), ("==", 0.05)]),
    (">=", &[(">", 1.0), ("<=", 0.4), ("<", 0.15), ("==", 0.08), ("!=", 0.02)]),
    ("==", &[("!=", 0.7), ("<=", 0.2), (">=", 0.2), ("<", 0.05), (">", 0.06)]),
    ("!=", &[("==", 0.7), (">", 0.12), ("<", 0.12), (">=", 0.03), ("<=", 0.03)]),
    ("+", &[("-", 0.8), ("*", 0.2), ("/", 0.04)]),
    ("-", &[("+", 0.8), ("*", 0.08), ("/", 0.06)]),
    ("*", &[("/", 0.4), ("+", 0.3), ("-", 0.08), ("**", 0.12)]),
    ("/", &[("*", 0.45), ("%", 0.15), ("-", 0.08), ("+", 0.05)]),
    ("%", &[("/", 0.3), ("*", 0.08)]),
    ("**", &[("*", 0.4)]),
    ("&&", &[("||", 0.9)]),
    ("||", &[("&&", 0.9)]),
    ("and", &[("or", 0.9)]),
    ("or", &[("and", 0.9)]),
    ("&", &[("|", 0.6), ("^", 0.2), ("&&", 0.1), ("and", 0.1), ("-", 0.05)]),
    ("|", &[("&", 0.6), ("^", 0.2), ("||", 0.1), ("or", 0.1)]),
    ("^", &[("&", 0.4), ("|", 0.4), ("**", 0.3)]),
    ("<<", &[(">>", 0.7)]),
    (">>", &[("<<", 0.7)]),
];

pub fn propose(site: &Site, offers: &mut Offers) {
    for operation in site.each(Kind::Binary) {
        for token in operation.children().filter(|it| it.role() == Role::Operator) {
            let is_chain = operation.parts().count() > 2;
            for (new, rate) in alternatives(site, token.text()) {
                offers.offer(rate * fit(site, operation, token.text(), new), || {
                    let keeps_chain =
                        same_level(site.language, token.text(), new).then(|| Edit::new(token.range(), new));
                    let edit = if is_chain { keeps_chain } else { replace_operator(operation, new) }?;
                    Some(Change::using(token, edit, new))
                });
            }
        }
    }
    for operation in site.nodes.iter().copied().filter(|node| matches!(node.kind(), Kind::Assign | Kind::Update)) {
        let Some(token) = operation.operator() else { continue };
        let is_new = operation.child(Role::Left).is_some_and(|it| {
            !it.is_path() && !it.is(Kind::Index) || (it.is(Kind::Name) && it.declaration().is_none())
        });
        let is_plain = operation.is_in(Kind::ExpressionStatement)
            && operation.child(Role::Type).is_none()
            && operation.child(Role::Right).is_some_and(|it| !it.is(Kind::Assign));
        let options: Vec<(String, f64)> = match token.text() {
            "++" => vec![("--".into(), 0.6)],
            "--" => vec![("++".into(), 0.6)],
            "=" if is_new || !is_plain => continue,
            "=" => {
                let rate = if site.enclosing_loop().is_some() { 0.6 } else { 0.15 };
                [("+=", 1.0), ("-=", 0.25), ("*=", 0.15), ("|=", 0.05)]
                    .map(|(new, share)| (new.to_owned(), rate * share))
                    .into()
            }
            ":=" => continue,
            old => {
                let like = alternatives(site, old.trim_end_matches('='))
                    .filter(|it| !it.0.starts_with(['a', 'o']) && !["&&", "||"].contains(&it.0));
                like.map(|(new, rate)| (format!("{new}="), rate)).chain([("=".to_owned(), 0.3)]).collect()
            }
        };
        let own = site.idioms.tokens.iter().filter(|row| row.0 == token.text()).map(|row| (row.1.to_owned(), row.2));
        for (new, rate) in options.into_iter().chain(own) {
            let fit = if new == "=" {
                1.0
            } else {
                fit(site, operation, token.text().trim_end_matches('='), new.trim_end_matches('='))
            };
            offers.offer(rate * fit, || Some(Change::retyping(token, &new)));
        }
    }
}

fn alternatives(site: &Site, old: &str) -> impl Iterator<Item = (&'static str, f64)> {
    let (equal, unequal) = (site.idioms.equal, site.idioms.unequal);
    let spell = move |operator| match operator {
        "==" => equal,
        "!=" => unequal,
        other => other,
    };
    let shared = CONFUSIONS
        .iter()
        .filter(move |row| spell(row.0) == old)
        .flat_map(|row| row.1)
        .map(move |row| (spell(row.0), row.1));
    let own = site.idioms.tokens.iter().filter(move |row| row.0 == old).map(|row| (row.1, row.2));
    shared.chain(own).filter(|row| site.has_operator(row.0))
}

/// Whether the operands can take the new operator, and how much the failure points at it.
fn fit<'a>(site: &Site<'a>, operation: Node<'a>, old: &str, new: &str) -> f64 {
    let types: Vec<_> = operation.parts().map(|it| site.type_of(it)).collect();
    let any = |sorts: &[Sort]| types.iter().any(|ty| sorts.contains(&ty.sort));
    let is_numeric = types.iter().all(|ty| ty.is_number() || !ty.is_known());
    let is_ordering = matches!(new, "<" | "<=" | ">" | ">=");
    let fit = match new {
        _ if is_ordering && !old.starts_with(['<', '>']) && !is_numeric => {
            if site.typed || any(&[Sort::Null, Sort::Boolean]) { 0.0 } else { 0.05 }
        }
        "in" | "not in" => f64::from(!types.last().is_some_and(|ty| ty.is_number() || ty.sort == Sort::Null)),
        "&&" | "||" if site.typed => f64::from(!types.iter().any(|ty| ty.is_number())),
        "+" if any(&[Sort::Boolean, Sort::Null, Sort::Map, Sort::Set]) => 0.0,
        "-" | "*" | "/" | "//" | "%" | "**" | "|" if any(&[Sort::Text, Sort::List, Sort::Map, Sort::Null]) => {
            if site.typed || new != "*" { 0.0 } else { 0.2 }
        }
        "-" | "*" | "/" if any(&[Sort::Boolean]) || (site.typed && !is_numeric) => 0.0,
        _ => 1.0,
    };
    let is_boundary = is_comparison(old) && is_ordering;
    fit * if is_boundary {
        site.failure.favours(Symptom::Index, 2.5) * site.failure.favours(Symptom::Endless, 2.5)
    } else {
        1.0
    }
}
