//! Small edits inside a regular expression: its quantifiers, anchors, classes and flags.

use std::ops::Range;

use redgreen_core::Edit;
use redgreen_syntax::{Kind, Node, Role};

use crate::offers::{Change, Offers, code};
use crate::site::Site;
use crate::spelling::lists;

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

/// A range of the pattern, its new text, and a weight.
type Tweak = (Range<usize>, String, f64);

pub fn propose(site: &Site, offers: &mut Offers) {
    for node in site.nodes.iter().copied().filter(|node| is_pattern(site, *node)) {
        let (Some(first), Some(last)) =
            (node.child_of_kind(Kind::Characters), node.parts().filter(|it| it.is(Kind::Characters)).last())
        else {
            continue;
        };
        let pattern = &site.source.text().as_str()[first.start()..last.end()];
        // Outside a raw string, a backslash of the pattern is written as two.
        let slash = if node.is(Kind::String) && site.language.rules.braces
            || !node.text().starts_with(['r', 'R', '/']) && pattern.contains(r"\\")
        {
            r"\\"
        } else {
            r"\"
        };
        let mut all = tweaks(pattern, slash);
        // There `$` also matches before a line end that ends the text.
        let ends =
            pattern.match_indices('$').filter(|it| !site.language.rules.braces && !pattern[..it.0].ends_with('\\'));
        all.extend(ends.map(|(at, _)| (at..at + 1, format!("{slash}Z"), 1.0)));
        let options = all.into_iter().map(|(range, new, weight)| ((range, new), weight));
        offers.share(2.5, 160, options, |(range, new)| {
            let result = [&pattern[..range.start], &new, &pattern[range.end..]].concat();
            let edit = Edit::new(first.start() + range.start..first.start() + range.end, new);
            Some(Change::new([edit], format!("Use the pattern {}", code(&result))).of(node))
        });
        let flags = node.text().rsplit('/').next().unwrap_or_default();
        for (flag, rate) in
            [('g', 0.5), ('i', 0.3), ('m', 0.06), ('s', 0.04), ('u', 0.02)].into_iter().filter(|_| node.is(Kind::Regex))
        {
            let (new, verb) = if flags.contains(flag) {
                (flags.replace(flag, ""), "Drop")
            } else {
                (format!("{flags}{flag}"), "Add")
            };
            let edit = Edit::new(node.end() - flags.len()..node.end(), new);
            offers.offer(rate, || Some(Change::new([edit], format!("{verb} the pattern's flag `{flag}`")).of(node)));
        }
    }
}

fn is_pattern(site: &Site, node: Node) -> bool {
    let is_passed = || {
        let list = node.ancestors().find(|up| !up.is(Kind::String)).filter(|up| up.is(Kind::Arguments));
        let call = list.filter(|list| list.first_part().is_some_and(|first| first.holds(node))).and_then(Node::parent);
        call.and_then(Node::callee_name).is_some_and(|name| lists(site.idioms.regex_functions, name.text()))
    };
    let looks_so = || {
        node.text().starts_with(['r', 'R'])
            || ["\\d", "\\w", "\\s", "(?", "]+", "]*"].iter().any(|sign| node.text().contains(sign))
    };
    node.is(Kind::Regex)
        || (node.string_value().is_some() && node.role() != Role::Object && (is_passed() || looks_so()))
}

fn tweaks(pattern: &str, slash: &str) -> Vec<Tweak> {
    let mut all: Vec<Tweak> = Vec::new();
    let mut add = |range: Range<usize>, new: &str, weight: f64| all.push((range, new.to_owned(), weight));
    let end = pattern.len();
    if pattern.starts_with('^') {
        add(0..1, "", 0.4)
    } else if !pattern.starts_with("(?") {
        add(0..0, "^", 0.8)
    }
    if pattern.ends_with('$') && !pattern.ends_with("\\$") {
        add(end - 1..end, "", 0.4)
    } else {
        add(end..end, "$", 0.8)
    }

    let mut at = 0;
    while let Some(letter) = pattern[at..].chars().next().filter(|_| at < 400) {
        let (start, rest) = (at, &pattern[at..]);
        at += match letter {
            '\\' => escape_length(rest, slash),
            '[' => class_length(rest, slash),
            '(' if rest.starts_with("(?") => rest.find([':', '>', '=', '!', ')']).map_or(2, |it| it + 1),
            _ => letter.len_utf8(),
        };
        let atom = &pattern[start..at];
        if let Some(name) = atom.strip_prefix(slash) {
            for new in CLASSES.iter().filter(|row| row.0 == name).flat_map(|row| row.1) {
                add(at - 1..at, new, 0.2);
            }
            for (_, plain) in NARROWER.iter().filter(|it| it.0 == name) {
                add(start..at, &plain.replace('\\', slash), 0.15);
            }
        } else if atom == "." {
            let is_repeated = pattern[at..].starts_with(['*', '+']);
            add(start..start, slash, if is_repeated { 0.05 } else { 1.5 });
            add(start..at, &format!("[{slash}s{slash}S]"), if is_repeated { 0.4 } else { 0.05 });
        } else if letter == '[' && atom.len() > 2 && atom.ends_with(']') {
            let is_negated = atom.starts_with("[^");
            add(start + 1..start + 1 + usize::from(is_negated), if is_negated { "" } else { "^" }, 0.15);
            let place = at - 1 - usize::from(atom.ends_with("-]"));
            for member in MEMBERS.iter().filter(|it| !atom.contains(**it)) {
                add(place..place, member, if member.len() > 1 { 0.3 } else { 0.12 });
            }
            for mark in MARKS.matches(|it| !atom.contains(it)) {
                add(place..place, mark, 0.04);
            }
            if place == at - 1 && !atom.starts_with("[-") {
                add(place..place, "-", 0.2);
            }
        }
        if matches!(letter, '(' | '|' | '^' | '$') {
            continue;
        }
        let rest = &pattern[at..];
        if let Some((old, others)) = QUANTIFIERS.iter().rfind(|row| rest.starts_with(row.0)) {
            others
                .iter()
                .enumerate()
                .for_each(|(rank, new)| add(at..at + old.len(), new, if rank == 0 { 1.0 } else { 0.3 }));
            at += old.len();
        } else if let Some((counts, _)) = rest.strip_prefix('{').and_then(|it| it.split_once('}')) {
            let mut from = at + 1;
            for count in counts.split(',') {
                for new in
                    count.parse::<u16>().into_iter().flat_map(|it| [it.checked_add(1), it.checked_sub(1)]).flatten()
                {
                    add(from..from + count.len(), &new.to_string(), 0.6);
                }
                from += count.len() + 1;
            }
            if counts.parse::<u16>().is_ok() {
                add(at + 1..at + 1, "1,", 0.4);
                add(from - 1..from - 1, ",", 0.4);
            }
            at = from;
        } else {
            let weight = if letter.is_alphanumeric() { 0.02 } else { 0.5 };
            [("+", 1.0), ("?", 0.8), ("*", 0.4)].iter().for_each(|(new, share)| add(at..at, new, weight * share));
        }
    }
    all
}

fn escape_length(text: &str, slash: &str) -> usize {
    let rest = text.strip_prefix(slash).unwrap_or(&text[1..]);
    let width = match rest.chars().next() {
        // An escape of the string itself, such as `\"`, belongs to the escape of the pattern.
        Some('\\') if slash.len() == 2 => 1 + rest[1..].chars().next().map_or(0, char::len_utf8),
        Some(kind @ ('u' | 'x')) => {
            1 + rest[1..].bytes().take(if kind == 'u' { 4 } else { 2 }).take_while(u8::is_ascii_hexdigit).count()
        }
        other => other.map_or(0, char::len_utf8),
    };
    text.len() - rest.len() + width
}

fn class_length(text: &str, slash: &str) -> usize {
    let mut at = 1;
    while let Some(letter) = text[at..].chars().next() {
        at += if letter == '\\' { escape_length(&text[at..], slash) } else { letter.len_utf8() };
        if letter == ']' {
            break;
        }
    }
    at
}
