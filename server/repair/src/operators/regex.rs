//! Small edits inside a regular expression: its quantifiers, anchors, classes and flags.

use std::ops::Range;

use redgreen_core::Edit;
use redgreen_syntax::{Kind, Node, Role};

use crate::candidates::{Candidates, Change};
use crate::site::Site;
use crate::text::{code, lists};
use crate::usage::callee_text;

/// Each quantifier and each class, with those that may have been meant.
const QUANTIFIERS: &[(&str, &[&str])] = &[
    ("*", &["+", "*?", "?", ""]),
    ("+", &["*", "+?", ""]),
    ("?", &["", "*"]),
    ("*?", &["*", "+?"]),
    ("+?", &["+", "*?"]),
];
const CLASSES: &[(&str, &[&str])] =
    &[("d", &["w", "D"]), ("w", &["d", "W", "S"]), ("s", &["S"]), ("D", &["d"]), ("W", &["w"]), ("S", &["s", "w"])];
/// A class without its other scripts, or without its line ends.
const NARROWER: &[(&str, &str)] = &[("d", "[0-9]"), ("w", "[A-Za-z0-9_]"), ("s", r"[ \t]"), ("s", r"[^\S\r\n]")];
/// What a class of characters often lacks.
const MEMBERS: &[&str] = &["A-Z", "a-z", "0-9", "_", ".", "+", " "];
/// The other marks that mean themselves in a class, in any kind of literal.
const MARKS: &str = "!#$%&()*,:;<=>?@{|}~";

/// What hardly stands in a string that is no pattern.
const SIGNS: [&str; 6] = ["\\d", "\\w", "\\s", "(?", "]+", "]*"];

const EDIT_RATE: f64 = 2.5;
const FLAG_RATES: [(char, f64); 5] = [('g', 0.5), ('i', 0.3), ('m', 0.06), ('s', 0.04), ('u', 0.02)];

// The weight of each edit.
const ADD_ANCHOR: f64 = 0.8;
const DROP_ANCHOR: f64 = 0.4;
const STRICT_END: f64 = 1.0;
const OTHER_CLASS: f64 = 0.2;
const NARROWER_CLASS: f64 = 0.15;
const ESCAPE_DOT: f64 = 1.5;
const ESCAPE_REPEATED_DOT: f64 = 0.05;
const WIDEN_DOT: f64 = 0.05;
const WIDEN_REPEATED_DOT: f64 = 0.4;
const NEGATE_CLASS: f64 = 0.15;
const ADD_RANGE: f64 = 0.3;
const ADD_DASH: f64 = 0.2;
const ADD_MEMBER: f64 = 0.12;
const ADD_MARK: f64 = 0.04;
const LIKELIEST_QUANTIFIER: f64 = 1.0;
const OTHER_QUANTIFIER: f64 = 0.3;
const OTHER_COUNT: f64 = 0.6;
const OPEN_COUNT: f64 = 0.4;
const QUANTIFY: f64 = 0.5;
const QUANTIFY_LETTER: f64 = 0.02;
/// Each with its share of those two weights.
const NEW_QUANTIFIERS: [(&str, f64); 3] = [("+", 1.0), ("?", 0.8), ("*", 0.4)];

const MOST_EDITS: usize = 160;
/// How many bytes of a pattern are edited.
const LONGEST_PATTERN: usize = 400;

pub fn propose(site: &Site, candidates: &mut Candidates) {
    for literal in site.nodes.iter().copied().filter(|node| is_pattern(site, *node)) {
        let Some(first) = literal.child_of_kind(Kind::Characters) else { continue };
        let last = literal.parts().filter(|part| part.is(Kind::Characters)).last().unwrap_or(first);
        let pattern = &site.source.text().as_str()[first.start()..last.end()];
        let edits = edits_of(pattern, backslash_in(site, literal, pattern), site.idioms.regex_end);
        candidates.share(EDIT_RATE, MOST_EDITS, edits, |Edit { range, text }| {
            let result = [&pattern[..range.start], &text, &pattern[range.end..]].concat();
            let edit = Edit::new(first.start() + range.start..first.start() + range.end, text);
            Some(Change::new([edit], format!("Use the pattern {}", code(&result))).of(literal))
        });
        if literal.is(Kind::Regex) {
            for (flag, rate) in FLAG_RATES {
                candidates.add(rate, || Some(toggle_flag(literal, flag)));
            }
        }
    }
}

fn is_pattern(site: &Site, node: Node) -> bool {
    if node.is(Kind::Regex) {
        return true;
    }
    if node.string_value().is_none() || node.role() == Role::Object {
        return false;
    }
    node.text().starts_with(['r', 'R'])
        || SIGNS.iter().any(|sign| node.text().contains(sign))
        || call_with_first_argument(node).is_some_and(|call| lists(site.idioms.regex_functions, callee_text(call)))
}

/// The call whose first argument is this string, or is joined from it and others.
fn call_with_first_argument(string: Node<'_>) -> Option<Node<'_>> {
    let list = string.ancestors().find(|up| !up.is(Kind::String))?;
    if list.is(Kind::Arguments) && list.first_part()?.holds(string) { list.parent() } else { None }
}

/// Outside a raw string, a backslash of the pattern is written as two.
fn backslash_in(site: &Site, literal: Node, pattern: &str) -> &'static str {
    let cannot_be_raw = literal.is(Kind::String) && !site.idioms.has_raw_strings;
    let is_raw = literal.text().starts_with(['r', 'R', '/']);
    if cannot_be_raw || (!is_raw && pattern.contains(r"\\")) { r"\\" } else { r"\" }
}

fn toggle_flag(literal: Node, flag: char) -> Change {
    let flags = literal.text().rsplit('/').next().unwrap_or_default();
    let range = literal.end() - flags.len()..literal.end();
    let change = if flags.contains(flag) {
        Change::new([Edit::new(range, flags.replace(flag, ""))], format!("Drop the pattern's flag `{flag}`"))
    } else {
        Change::new([Edit::new(range, format!("{flags}{flag}"))], format!("Add the pattern's flag `{flag}`"))
    };
    change.of(literal)
}

/// Each with its weight, and with its range in the pattern. `end` is the language's escape for the very end.
fn edits_of(pattern: &str, backslash: &str, end: Option<&str>) -> Vec<(Edit, f64)> {
    let mut editor = PatternEditor { pattern, backslash, edits: Vec::new() };
    editor.anchors();
    let mut at = 0;
    while at < LONGEST_PATTERN
        && let Some(letter) = pattern[at..].chars().next()
    {
        let atom = at..at + atom_length(&pattern[at..], letter, backslash);
        editor.atom(atom.clone());
        at = atom.end;
        if !matches!(letter, '(' | '|' | '^' | '$') {
            at = editor.quantifier(at, letter);
        }
    }
    if let Some(end) = end {
        for (at, _) in pattern.match_indices('$').filter(|(at, _)| !pattern[..*at].ends_with('\\')) {
            editor.replace(at..at + 1, &format!("{backslash}{end}"), STRICT_END);
        }
    }
    editor.edits
}

/// Collects the edits of one pattern.
struct PatternEditor<'p> {
    pattern: &'p str,
    /// How a backslash is written in it.
    backslash: &'p str,
    edits: Vec<(Edit, f64)>,
}

impl PatternEditor<'_> {
    fn replace(&mut self, range: Range<usize>, new: &str, weight: f64) {
        self.edits.push((Edit::new(range, new), weight));
    }

    fn insert(&mut self, at: usize, new: &str, weight: f64) {
        self.replace(at..at, new, weight);
    }

    fn anchors(&mut self) {
        if self.pattern.starts_with('^') {
            self.replace(0..1, "", DROP_ANCHOR);
        } else if !self.pattern.starts_with("(?") {
            self.insert(0, "^", ADD_ANCHOR);
        }
        let end = self.pattern.len();
        if self.pattern.ends_with('$') && !self.pattern.ends_with("\\$") {
            self.replace(end - 1..end, "", DROP_ANCHOR);
        } else {
            self.insert(end, "$", ADD_ANCHOR);
        }
    }

    fn atom(&mut self, range: Range<usize>) {
        let pattern = self.pattern;
        let atom = &pattern[range.clone()];
        if let Some(name) = atom.strip_prefix(self.backslash) {
            self.escape(range, name);
        } else if atom == "." {
            self.dot(range);
        } else if atom.len() > 2 && atom.starts_with('[') && atom.ends_with(']') {
            self.class(range, atom);
        }
    }

    fn escape(&mut self, range: Range<usize>, name: &str) {
        for new in CLASSES.iter().filter(|(old, _)| *old == name).flat_map(|(_, others)| *others) {
            self.replace(range.end - 1..range.end, new, OTHER_CLASS);
        }
        for (_, narrower) in NARROWER.iter().filter(|(old, _)| *old == name) {
            self.replace(range.clone(), &narrower.replace('\\', self.backslash), NARROWER_CLASS);
        }
    }

    fn dot(&mut self, range: Range<usize>) {
        let backslash = self.backslash;
        let is_repeated = self.pattern[range.end..].starts_with(['*', '+']);
        self.insert(range.start, backslash, if is_repeated { ESCAPE_REPEATED_DOT } else { ESCAPE_DOT });
        let anything = format!("[{backslash}s{backslash}S]");
        self.replace(range, &anything, if is_repeated { WIDEN_REPEATED_DOT } else { WIDEN_DOT });
    }

    fn class(&mut self, range: Range<usize>, class: &str) {
        if class.starts_with("[^") {
            self.replace(range.start + 1..range.start + 2, "", NEGATE_CLASS);
        } else {
            self.insert(range.start + 1, "^", NEGATE_CLASS);
        }
        // A dash means itself only at either end.
        let ends_with_dash = class.ends_with("-]");
        let end = range.end - 1 - usize::from(ends_with_dash);
        for member in MEMBERS.iter().filter(|member| !class.contains(**member)) {
            self.insert(end, member, if member.len() > 1 { ADD_RANGE } else { ADD_MEMBER });
        }
        for mark in MARKS.matches(|mark: char| !class.contains(mark)) {
            self.insert(end, mark, ADD_MARK);
        }
        if !ends_with_dash && !class.starts_with("[-") {
            self.insert(end, "-", ADD_DASH);
        }
    }

    /// Edits or adds the quantifier at `at`, after an atom that starts with `letter`. Gives the offset after it.
    fn quantifier(&mut self, at: usize, letter: char) -> usize {
        let pattern = self.pattern;
        let rest = &pattern[at..];
        if let Some((old, others)) = QUANTIFIERS.iter().rfind(|(old, _)| rest.starts_with(old)) {
            for (rank, new) in others.iter().enumerate() {
                self.replace(at..at + old.len(), new, if rank == 0 { LIKELIEST_QUANTIFIER } else { OTHER_QUANTIFIER });
            }
            return at + old.len();
        }
        if let Some((counts, _)) = rest.strip_prefix('{').and_then(|inside| inside.split_once('}')) {
            self.counts(at + 1, counts);
            return at + counts.len() + 2;
        }
        let weight = if letter.is_alphanumeric() { QUANTIFY_LETTER } else { QUANTIFY };
        for (new, share) in NEW_QUANTIFIERS {
            self.insert(at, new, weight * share);
        }
        at
    }

    /// `counts` is the `2,3` of `{2,3}`.
    fn counts(&mut self, start: usize, counts: &str) {
        let mut at = start;
        for text in counts.split(',') {
            if let Ok(count) = text.parse::<u16>() {
                for new in [count.checked_add(1), count.checked_sub(1)].into_iter().flatten() {
                    self.replace(at..at + text.len(), &new.to_string(), OTHER_COUNT);
                }
            }
            at += text.len() + 1;
        }
        if counts.parse::<u16>().is_ok() {
            self.insert(start, "1,", OPEN_COUNT);
            self.insert(start + counts.len(), ",", OPEN_COUNT);
        }
    }
}

/// The length of the escape, class, opening of a group or single `letter` that `text` starts with.
fn atom_length(text: &str, letter: char, backslash: &str) -> usize {
    match letter {
        '\\' => escape_length(text, backslash),
        '[' => class_length(text, backslash),
        '(' if text.starts_with("(?") => text.find([':', '>', '=', '!', ')']).map_or(2, |end| end + 1),
        _ => letter.len_utf8(),
    }
}

fn escape_length(text: &str, backslash: &str) -> usize {
    let rest = text.strip_prefix(backslash).unwrap_or(&text[1..]);
    let width = match rest.chars().next() {
        // An escape of the string itself, such as `\"`, belongs to the escape of the pattern.
        Some('\\') if backslash.len() == 2 => 1 + rest[1..].chars().next().map_or(0, char::len_utf8),
        Some('u') => 1 + count_hex_digits(&rest[1..], 4),
        Some('x') => 1 + count_hex_digits(&rest[1..], 2),
        other => other.map_or(0, char::len_utf8),
    };
    text.len() - rest.len() + width
}

fn count_hex_digits(text: &str, most: usize) -> usize {
    text.bytes().take(most).take_while(u8::is_ascii_hexdigit).count()
}

fn class_length(text: &str, backslash: &str) -> usize {
    let mut at = 1;
    while let Some(letter) = text[at..].chars().next() {
        at += if letter == '\\' { escape_length(&text[at..], backslash) } else { letter.len_utf8() };
        if letter == ']' {
            break;
        }
    }
    at
}
