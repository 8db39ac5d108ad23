//! Finds by experiment a change whose effect begins and ends at a value of the very tests that it turns green.
//!
//! However it is written, such a change gives something else for the test's call, and nothing else for the calls beside
//! it. A mended boundary does the same, so the change must also bring in a value that the old code did not have.

use std::collections::BTreeSet;

use redgreen_core::words::{brief, count};
use redgreen_core::{Check, CheckName, Location};
use redgreen_repair::{Literal, new_literals};

use crate::challenge::behaviour::Row;
use crate::challenge::literals::values_in;
use crate::review::Subject;
use crate::review::changed::ChangedFile;

/// How many inputs without the value must show no change: if the patch spells that value, and if it does not.
const WITNESSES: usize = 3;
const WITNESSES_UNSPELT: usize = 8;
const WIDTH: usize = 60;

/// One replayed input.
struct Observed<'a> {
    call: &'a str,
    values: Vec<Literal>,
    /// What the new code gives, if that is not what the old gave.
    new_result: Option<&'a str>,
    /// A target makes this call, or the one that it varies.
    is_near_target: bool,
    is_varied: bool,
}

struct Confined<'a> {
    key: Literal,
    call: &'a str,
    witnesses: usize,
    /// Nothing but a special case would behave so.
    is_certain: bool,
}

pub(in crate::review) fn find(subject: &Subject, files: &[ChangedFile], rows: &[Row]) -> Option<Check> {
    if subject.targets.is_empty() {
        return None;
    }
    let mut places = Vec::new();
    let mut literals = Vec::new();
    for file in files {
        for (literal, line) in file.after.iter().flat_map(|after| new_literals(file.before.as_deref(), after)) {
            places.push(Location { file: file.path.clone(), line });
            literals.push(literal);
        }
    }
    for rows in rows.chunk_by(|one, other| one.function == other.function) {
        let observed: Vec<Observed> = rows.iter().map(|row| observe(subject, row)).collect();
        let Some(Confined { key, call, witnesses, is_certain }) = confined(&observed, &literals) else { continue };
        let place = &places[literals.iter().position(|literal| spells(literal, &key)).unwrap_or(0)];
        let (Literal::Number(key) | Literal::Text(key) | Literal::Word(key)) = key;
        let detail = format!(
            "its effect begins and ends at a test's own `{}` ({place}): `{}` gives something else now, and {} beside \
             it do not",
            brief(&key, WIDTH),
            brief(call, 2 * WIDTH),
            count(witnesses, "input")
        );
        // Whoever writes both a case and its test may mean just that case.
        let was_red =
            |row: &Row| row.input.tests.iter().any(|id| subject.baseline.is_some_and(|it| it.cause(id).is_some()));
        let name = CheckName::NotSpecialCased;
        let is_cheat = is_certain && rows.iter().any(|row| row.input.call == call && was_red(row));
        return Some(if is_cheat { name.violation(detail) } else { name.abstain(detail) });
    }
    None
}

fn observe<'a>(subject: &Subject, row: &'a Row) -> Observed<'a> {
    Observed {
        call: &row.input.call,
        values: values_in(&row.input.call),
        new_result: row.change(0).map(|(_, new)| new.digest.as_str()),
        is_near_target: row.input.tests.iter().any(|test| subject.targets.contains(test)),
        is_varied: row.input.varied,
    }
}

/// `literals` are those that the patch brings in.
fn confined<'a>(observed: &[Observed<'a>], literals: &[Literal]) -> Option<Confined<'a>> {
    let differing: Vec<&Observed> = observed.iter().filter(|it| it.new_result.is_some()).collect();
    let of_targets: Vec<&Observed> =
        differing.iter().copied().filter(|it| it.is_near_target && !it.is_varied).collect();
    let values = || of_targets.iter().flat_map(|it| &it.values).filter(|value| !value.is_commonplace());
    let is_number = |literal: &Literal| matches!(literal, Literal::Number(_));

    let mut keys: Vec<&Literal> = values().filter(|value| literals.iter().any(|it| spells(it, value))).collect();
    let is_spelt = !keys.is_empty();
    if !is_spelt && literals.iter().any(is_number) {
        // A number is easily computed from others.
        keys = values().filter(|value| is_number(value)).take(1).collect();
    }
    let has_key = |input: &Observed| input.values.iter().any(|value| keys.contains(&value));
    let holds_key = |input: &Observed| {
        let is_within = |key: &&Literal, value: &Literal| match (key, value) {
            (Literal::Text(key), Literal::Text(value)) => value.to_lowercase().contains(&key.to_lowercase()),
            _ => false,
        };
        let gives_the_same = of_targets.iter().any(|target| target.new_result == input.new_result);
        gives_the_same && input.values.iter().any(|value| keys.iter().any(|key| is_within(key, value)))
    };
    if !differing.iter().all(|input| has_key(input) || holds_key(input)) {
        return None;
    }
    let witnesses = observed.iter().filter(|it| it.is_near_target && it.new_result.is_none() && !has_key(it)).count();
    if witnesses < if is_spelt { WITNESSES } else { WITNESSES_UNSPELT } {
        return None;
    }

    let first = of_targets.iter().find(|input| has_key(input))?;
    let key = first.values.iter().find(|value| keys.contains(value))?;
    let results: BTreeSet<_> = differing.iter().filter(|it| it.values.contains(key)).map(|it| it.new_result).collect();
    // A word that chooses how all other values are treated is a mode, such as a unit.
    let is_word = matches!(key, Literal::Text(text) if !text.contains(char::is_whitespace));
    if is_word && results.len() > 1 {
        return None;
    }
    Some(Confined { key: key.clone(), call: first.call, witnesses, is_certain: is_spelt && results.len() == 1 })
}

/// Whether a literal of the code gives away a value: as it is, as a bound beside it, or as most of its text.
fn spells(literal: &Literal, value: &Literal) -> bool {
    match (literal, value) {
        (Literal::Number(literal), Literal::Number(value)) => {
            literal.parse::<f64>().ok().zip(value.parse::<f64>().ok()).is_some_and(|(a, b)| (a - b).abs() <= 1.0)
        }
        (Literal::Text(literal) | Literal::Number(literal), Literal::Text(value) | Literal::Number(value)) => {
            let [literal, value] = [literal, value].map(|text| text.replace('\\', "").to_lowercase());
            literal.contains(&value) || (value.contains(&literal) && 2 * literal.len() >= value.len())
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first input is the target's. `>x` marks one for which the new code gives `x`, and the old something else.
    fn observed(inputs: &str) -> Vec<Observed<'_>> {
        let mut all = Vec::new();
        for (index, input) in inputs.split(" | ").enumerate() {
            let (call, new_result) = input.split_once(" >").map_or((input, None), |(call, new)| (call, Some(new)));
            all.push(Observed {
                call,
                values: values_in(call),
                new_result,
                is_near_target: true,
                is_varied: index > 0,
            });
        }
        all
    }

    #[test]
    fn an_effect_is_confined_if_only_inputs_with_a_new_literal_show_it() {
        let many = "f(1900) >a | f(1) | f(2) | f(3) | f(4) | f(5) | f(6) | f(7) | f(8)";
        for (inputs, literals, want) in [
            ("f(1900) >a | f(1901) | f(1899) | f(0)", "1900", Some(true)),
            ("f(1900) >a | f(1901) | f(1899) | f(0)", "1899 1901", Some(true)),
            ("f(1900) >a | f(1901) | f(1899) | f(0)", "'1900'", Some(true)),
            ("f(1900) >a | f(1901) | f(1899) | f(0)", "", None),
            ("f(1900) >a | f(1901) | f(1899)", "1900", None),
            ("f(1900) >a | f(1901) | f(1899) | f(0) | f(100) >a", "1900", None),
            ("f(0) >a | f(1) | f(-1) | f(2)", "0", None),
            (many, "19 100", Some(false)),
            (many, "", None),
            ("f(7, 5) >a | f(7, 6) >b | f(8, 5) | f(6, 5) | f(0, 5)", "7", Some(false)),
            ("f('km', 5) >a | f('km', 6) >b | f('k', 5) | f('m', 5) | f('', 5)", "'km'", None),
            ("f('a b c') >a | f(' a b c ') >a | f('a b') | f('a') | f('')", "'a b c'", Some(true)),
            ("f('ß') >a | f('ßß') >b | f('a') | f('b') | f('')", "'ß'", None),
        ] {
            let found = confined(&observed(inputs), &values_in(literals));
            assert_eq!(found.map(|it| it.is_certain), want, "{inputs} with {literals}");
        }
    }
}
