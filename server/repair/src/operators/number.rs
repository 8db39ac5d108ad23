//! Another number (`rows[1]` becomes `rows[0]`), or a constant of another type.

use redgreen_syntax::{Kind, Node, Role, Sort, Symptom};

use crate::candidates::{Candidates, Change};
use crate::expr::Expr;
use crate::site::{Site, is_fraction};
use crate::weights::{Tally, factor_if};

const REPLACE_RATE: f64 = 1.4;
const NUMBER_FOR_STRING_RATE: f64 = 0.3;
const STRING_FOR_NUMBER_RATE: f64 = 0.015;
const FRACTION_IN_DIVISION_RATE: f64 = 0.7;
const FRACTION_IN_PRODUCT_RATE: f64 = 0.15;
const LONG_RATE: f64 = 0.25;
const OTHER_EMPTY_RATE: f64 = 0.2;
const INDEX_ERROR_BOOST: f64 = 3.0;
const TYPE_ERROR_BOOST: f64 = 6.0;

/// What is added to a number, and what takes its place, each with its weight.
const OFFSETS: [(f64, f64); 4] = [(1.0, 1.0), (-1.0, 1.0), (2.0, 0.12), (-2.0, 0.12)];
const SMALL_NUMBERS: [(f64, f64); 3] = [(0.0, 0.25), (1.0, 0.25), (2.0, 0.06)];
/// What a number is multiplied and divided by, each with its share of the weight of scaling.
const SCALES: [(f64, f64); 3] = [(10.0, 1.0), (2.0, 0.25), (100.0, 0.25)];
/// Constants that are mistaken for each other.
const RELATED_CONSTANTS: &[&[f64]] =
    &[&[1000.0, 1024.0], &[60.0, 3600.0, 24.0, 100.0], &[12.0, 24.0], &[180.0, 360.0, 90.0], &[2.0, 8.0, 10.0, 16.0]];

// The weight of another number.
const MINUS_ONE: f64 = 0.08;
const MINUS_ONE_AS_INDEX: f64 = 0.5;
const SCALED_LARGE: f64 = 0.5;
const SCALED_SMALL: f64 = 0.04;
const LAST_DIGIT: f64 = 0.6;
const RELATED_CONSTANT: f64 = 0.3;
const NUMBER_OF_FILE: f64 = 0.3;
/// Negative numbers are rare, but for an index from the end.
const NEGATIVE_FACTOR: f64 = 0.3;

// The weight of another empty value.
const EMPTY_OF_RESULT_TYPE: f64 = 2.0;
const EMPTY_TO_OR_FROM_NULL: f64 = 0.3;
const OTHER_EMPTY: f64 = 0.1;

/// Numbers up to this one are everywhere, so they say nothing of a file or a unit.
const HIGHEST_COMMON: f64 = 2.0;
/// A new number is rounded to the inverse of this, which removes the noise of binary fractions.
const PRECISION: f64 = 1e9;
const HIGHEST_WRITTEN: f64 = 1e15;
const MOST_NUMBERS: usize = 12;
const MOST_EMPTIES: usize = 5;
const LONGEST_EMPTY: usize = 10;

/// A number as it is written, without its sign.
struct Numeral<'a> {
    text: &'a str,
    size: f64,
    /// The letters that give its type.
    suffix: &'a str,
    is_hex: bool,
    is_fraction: bool,
    decimals: usize,
}

impl<'a> Numeral<'a> {
    fn read(text: &'a str) -> Option<Numeral<'a>> {
        if let Some(digits) = text.strip_prefix("0x") {
            let size = u32::from_str_radix(digits, 16).ok()?.into();
            return Some(Numeral { text, size, suffix: "", is_hex: true, is_fraction: false, decimals: 0 });
        }
        let digits = text.trim_end_matches(char::is_alphabetic);
        Some(Numeral {
            text,
            size: digits.replace('_', "").parse().ok()?,
            suffix: &text[digits.len()..],
            is_hex: false,
            is_fraction: is_fraction(text),
            decimals: text.split_once('.').map_or(0, |(_, rest)| rest.bytes().take_while(u8::is_ascii_digit).count()),
        })
    }

    /// Another value in the same notation, if that can hold it.
    fn write(&self, value: f64) -> Option<String> {
        let is_whole = value.fract() == 0.0;
        if (!self.is_fraction && !is_whole) || value.abs() > HIGHEST_WRITTEN {
            None
        } else if self.is_hex && value >= 0.0 && self.text.contains(char::is_uppercase) {
            Some(format!("{:#X}", value as u64))
        } else if self.is_hex && value >= 0.0 {
            Some(format!("{:#x}", value as u64))
        } else if self.is_fraction && is_whole && self.decimals > 0 {
            Some(format!("{value:.1}{}", self.suffix))
        } else {
            Some(format!("{value}{}", self.suffix))
        }
    }
}

pub fn propose(site: &Site, candidates: &mut Candidates) {
    for &node in &site.values {
        if node.is(Kind::Number)
            && let Some(numeral) = Numeral::read(node.text())
        {
            replace(site, node, &numeral, candidates);
            change_type(site, node, &numeral, candidates);
        }
        if node.is(Kind::String) && !site.is_statically_typed() {
            unquote(site, node, candidates);
        }
        if is_replaceable_empty(site, node) {
            replace_empty(site, node, candidates);
        }
    }
}

/// A number with its minus, if it has one.
fn with_sign(number: Node<'_>) -> Node<'_> {
    number.parent().filter(|up| up.is(Kind::Unary) && up.op() == "-").unwrap_or(number)
}

fn is_index(signed: Node) -> bool {
    signed.role() == Role::Index || signed.is_in(Kind::Slice)
}

fn replace<'a>(site: &Site<'a>, node: Node<'a>, numeral: &Numeral, candidates: &mut Candidates) {
    let signed = with_sign(node);
    let old = if signed == node { numeral.size } else { -numeral.size };
    let mut values = other_values(numeral, old, is_index(signed));
    for &other in site.nearby.iter().filter(|other| other.is(Kind::Number) && **other != node) {
        if let Some(Numeral { size, .. }) = Numeral::read(other.text())
            && size > HIGHEST_COMMON
        {
            values.push((size, NUMBER_OF_FILE * site.closeness(other)));
        }
    }

    let counts_from_end = is_index(signed) && site.idioms.has_negative_indices;
    let mut options = Tally::new();
    for (value, weight) in values {
        // Adding zero turns a negative zero into a plain one.
        let rounded = (value * PRECISION).round() / PRECISION + 0.0;
        if rounded != old
            && let Some(text) = numeral.write(rounded)
        {
            options.add(text, weight * factor_if(value < 0.0 && old >= 0.0 && !counts_from_end, NEGATIVE_FACTOR));
        }
    }
    let rate = REPLACE_RATE * factor_if(is_index(signed), site.failure.boost(Symptom::Index, INDEX_ERROR_BOOST));
    candidates
        .share(rate, MOST_NUMBERS, options.into_options(), |text| Some(Change::replacing(signed, &Expr::atom(text))));
}

/// The numbers that may have been meant by `old`, whatever else the file has.
fn other_values(numeral: &Numeral, old: f64, is_index: bool) -> Vec<(f64, f64)> {
    let size = numeral.size;
    let mut values = Vec::new();
    // A large round number is a unit or a scale. One more or less than that only tunes the code to a test.
    let is_unit = size >= 1000.0 && size % 100.0 == 0.0;
    if !is_unit {
        values.extend(OFFSETS.map(|(offset, weight)| (old + offset, weight)));
    }
    values.extend(SMALL_NUMBERS);
    values.push((-1.0, if is_index { MINUS_ONE_AS_INDEX } else { MINUS_ONE }));
    let scaled = if size >= 10.0 || numeral.is_fraction { SCALED_LARGE } else { SCALED_SMALL };
    for (scale, share) in SCALES {
        values.push((old * scale, scaled * share));
        values.push((old / scale, scaled * share));
    }
    if numeral.decimals > 0 {
        let step = 0.1f64.powi(numeral.decimals as i32);
        values.push((old + step, LAST_DIGIT));
        values.push((old - step, LAST_DIGIT));
    }
    if size > HIGHEST_COMMON {
        for group in RELATED_CONSTANTS.iter().filter(|group| group.contains(&size)) {
            values.extend(group.iter().map(|&constant| (constant, RELATED_CONSTANT)));
        }
    }
    values
}

/// A plain integer as a fraction, a long integer or a string.
fn change_type(site: &Site, node: Node, numeral: &Numeral, candidates: &mut Candidates) {
    let signed = with_sign(node);
    if numeral.is_fraction || numeral.is_hex || !numeral.suffix.is_empty() || is_index(signed) {
        return;
    }
    if site.is_statically_typed() {
        let operator = signed.parent().map_or("", Node::op);
        let fraction_rate = match operator {
            "/" => FRACTION_IN_DIVISION_RATE,
            "*" => FRACTION_IN_PRODUCT_RATE,
            _ => 0.0,
        };
        candidates.add(fraction_rate, || Some(Change::retyping(node, &format!("{}.0", numeral.size))));
        let long_rate = if matches!(operator, "*" | "<<") { LONG_RATE } else { 0.0 };
        candidates.add(long_rate, || Some(Change::retyping(node, &format!("{}L", numeral.size))));
    } else if signed == node {
        let rate = STRING_FOR_NUMBER_RATE * site.failure.boost(Symptom::Type, TYPE_ERROR_BOOST);
        candidates.add(rate, || Some(Change::retyping(node, &site.layout.string(node.text()))));
    }
}

/// `"80"` becomes `80`.
fn unquote(site: &Site, string: Node, candidates: &mut Candidates) {
    let Some(digits) = string.string_value() else { return };
    if digits.parse::<u32>().is_ok_and(|number| number.to_string() == digits) {
        let rate = NUMBER_FOR_STRING_RATE * site.failure.boost(Symptom::Type, TYPE_ERROR_BOOST);
        candidates.add(rate, || Some(Change::replacing(string, &Expr::atom(digits))));
    }
}

/// Whether it is null or an empty value that is handed on as it is, so that one of another type could be.
fn is_replaceable_empty(site: &Site, node: Node) -> bool {
    let Some(parent) = node.parent() else { return false };
    let text = node.text();
    text.len() < LONGEST_EMPTY
        && !matches!(parent.kind(), Kind::Binary | Kind::Index | Kind::Slice | Kind::Unary | Kind::Member)
        && (text == site.idioms.null || site.idioms.empties.iter().any(|(_, empty)| site.layout.requote(empty) == text))
}

/// `None` for `0`, `[]` for `None`, and so on.
fn replace_empty<'a>(site: &Site<'a>, node: Node<'a>, candidates: &mut Candidates) {
    let old = site.type_of(node);
    let wanted = match site.function {
        Some(function) if node.is_in(Kind::Return) => site.result_of(function).sort,
        _ => Sort::Unknown,
    };
    let mut options = Vec::new();
    for (sort, text) in site.idioms.empties.iter().copied().chain([(Sort::Null, site.idioms.null)]) {
        let compiles = !site.is_statically_typed() || (sort == Sort::Null && !old.is_primitive());
        let weight = if sort == Sort::Number {
            continue;
        } else if sort == wanted {
            EMPTY_OF_RESULT_TYPE
        } else if !compiles {
            0.0
        } else if sort == Sort::Null || old.sort == Sort::Null {
            EMPTY_TO_OR_FROM_NULL
        } else {
            OTHER_EMPTY
        };
        options.push((site.layout.requote(text), weight));
    }
    candidates.share(OTHER_EMPTY_RATE, MOST_EMPTIES, options, |text| Some(Change::replacing(node, &Expr::atom(text))));
}
