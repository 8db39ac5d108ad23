//! Another number (`rows[1]` becomes `rows[0]`), or a constant of another type.

use redgreen_syntax::{Kind, Node, Role, Sort, Symptom};

use crate::expr::Expr;
use crate::offers::{Change, Offers, tally};
use crate::site::Site;
use crate::types::is_fraction;

/// Constants that are mistaken for each other.
const KIN: &[&[f64]] =
    &[&[1000.0, 1024.0], &[60.0, 3600.0, 24.0, 100.0], &[12.0, 24.0], &[180.0, 360.0, 90.0], &[2.0, 8.0, 10.0, 16.0]];

pub fn propose(site: &Site, offers: &mut Offers) {
    for &node in &site.values {
        match node.kind() {
            Kind::Number => replace(site, node, offers),
            Kind::String if !site.typed => {
                let number =
                    node.string_value().filter(|text| text.parse::<u32>().is_ok_and(|it| it.to_string() == *text));
                offers.offer(0.3 * site.failure.favours(Symptom::Type, 6.0), || {
                    Some(Change::replacing(node, &Expr::atom(number?)))
                });
            }
            _ => {}
        }
        let is_empty = |text: &str| {
            text == site.idioms.null
                || site.idioms.empties.iter().any(|row| row.1.replace('"', site.layout.quote) == text)
        };
        let is_given = node.parent().is_some_and(|up| {
            !matches!(up.kind(), Kind::Binary | Kind::Index | Kind::Slice | Kind::Unary | Kind::Member)
        });
        if node.text().len() < 10 && is_given && is_empty(node.text()) {
            other_empty(site, node, offers);
        }
    }
}

fn replace<'a>(site: &Site<'a>, node: Node<'a>, offers: &mut Offers) {
    let whole = node.parent().filter(|up| up.is(Kind::Unary) && up.op() == "-").unwrap_or(node);
    let Some((size, suffix)) = read(node.text()) else { return };
    let (old, fraction) = (if whole == node { size } else { -size }, is_fraction(node.text()));
    let decimals = node.text().split_once('.').map_or(0, |it| it.1.bytes().take_while(u8::is_ascii_digit).count());
    let step = 0.1f64.powi(decimals as i32);
    let is_index = whole.role() == Role::Index || whole.is_in(Kind::Slice);

    let mut values = vec![
        (old + 1.0, 1.0),
        (old - 1.0, 1.0),
        (old + 2.0, 0.12),
        (old - 2.0, 0.12),
        (0.0, 0.25),
        (1.0, 0.25),
        (2.0, 0.06),
    ];
    // A large round number is a unit or a scale. One more or less than that only tunes the code to a test.
    values.retain(|(value, _)| size < 1000.0 || size % 100.0 != 0.0 || (value - old).abs() > 2.0);
    values.push((-1.0, if is_index { 0.5 } else { 0.08 }));
    let scale = if size >= 10.0 || fraction { 0.5 } else { 0.04 };
    values.extend([
        (old * 10.0, scale),
        (old / 10.0, scale),
        (old * 2.0, scale / 4.0),
        (old / 2.0, scale / 4.0),
        (old * 100.0, scale / 4.0),
        (old / 100.0, scale / 4.0),
    ]);
    values.extend([(old + step, 0.6), (old - step, 0.6)].into_iter().filter(|_| decimals > 0));
    values.extend(
        KIN.iter()
            .filter(|group| group.contains(&size) && size > 2.0)
            .flat_map(|group| group.iter())
            .map(|&it| (it, 0.3)),
    );
    for &other in site.nearby.iter().filter(|it| it.is(Kind::Number) && **it != node) {
        values.extend(read(other.text()).filter(|it| it.0 > 2.0).map(|it| (it.0, 0.3 * site.closeness(other))));
    }
    let write = |value: f64| {
        let plain = (value * 1e9).round() / 1e9 + 0.0;
        match () {
            _ if plain == old || (!fraction && plain.fract() != 0.0) || plain.abs() > 1e15 => None,
            _ if node.text().starts_with("0x") && plain >= 0.0 && node.text().contains(char::is_uppercase) => {
                Some(format!("{:#X}", plain as u64))
            }
            _ if node.text().starts_with("0x") && plain >= 0.0 => Some(format!("{:#x}", plain as u64)),
            _ if fraction && plain.fract() == 0.0 && decimals > 0 => Some(format!("{plain:.1}{suffix}")),
            _ => Some(format!("{plain}{suffix}")),
        }
    };
    let options = tally(values.into_iter().filter_map(|(value, weight)| {
        // Negative numbers are rare, but for an index from the end.
        let weight =
            weight * if value < 0.0 && old >= 0.0 && (!is_index || site.language.rules.braces) { 0.3 } else { 1.0 };
        write(value).map(|text| (text.clone(), text, weight))
    }));
    let rate = if is_index { 1.4 * site.failure.favours(Symptom::Index, 3.0) } else { 1.4 };
    offers.share(rate, 12, options, |text| Some(Change::replacing(whole, &Expr::atom(text))));

    if !fraction && suffix.is_empty() && !is_index && !node.text().starts_with("0x") {
        let operator = whole.parent().map_or("", Node::op);
        if site.typed {
            offers.offer(
                if operator == "/" {
                    0.7
                } else if operator == "*" {
                    0.15
                } else {
                    0.0
                },
                || Some(Change::retyping(node, &format!("{size}.0"))),
            );
            offers.offer(if matches!(operator, "*" | "<<") { 0.25 } else { 0.0 }, || {
                Some(Change::retyping(node, &format!("{size}L")))
            });
        } else if whole == node {
            let quoted = format!("{0}{1}{0}", site.layout.quote, node.text());
            offers.offer(0.015 * site.failure.favours(Symptom::Type, 6.0), || Some(Change::retyping(node, &quoted)));
        }
    }
}

/// The value of a literal, and the letters that give its type.
fn read(text: &str) -> Option<(f64, &str)> {
    if let Some(digits) = text.strip_prefix("0x") {
        return Some((u32::from_str_radix(digits, 16).ok()?.into(), ""));
    }
    let digits = text.trim_end_matches(char::is_alphabetic);
    Some((digits.replace('_', "").parse().ok()?, &text[digits.len()..]))
}

/// `None` for `0`, `[]` for `None`, and so on.
fn other_empty<'a>(site: &Site<'a>, node: Node<'a>, offers: &mut Offers) {
    let ty = site.type_of(node);
    let wanted = site.function.filter(|_| node.is_in(Kind::Return)).map(|it| site.result_of(it)).unwrap_or_default();
    let empties =
        site.idioms.empties.iter().copied().chain([(Sort::Null, site.idioms.null)]).filter(|row| row.0 != Sort::Number);
    let options = empties.map(|(sort, text)| {
        let weight = if sort == wanted.sort {
            2.0
        } else if sort == Sort::Null || ty.sort == Sort::Null {
            0.3
        } else {
            0.1
        };
        let compiles = !site.typed || sort == wanted.sort || (sort == Sort::Null && !ty.is_primitive());
        (text.replace('"', site.layout.quote), weight * f64::from(compiles))
    });
    offers.share(0.2, 5, options, |text| Some(Change::replacing(node, &Expr::atom(text))));
}
