//! A file as a tree of whole lines: definitions, their statements, and the rows of tables.
//!
//! Invariant: the separators and texts of a list of units spell out the text that they were made from.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use lazy_regex::regex;
use redgreen_core::SourceText;
use redgreen_syntax::{Ecosystem, Kind, Node, Role, Source, StatementKind};

use super::spans::reindent;

/// Two texts that share more than this share of their words are versions of one.
pub(in crate::propose::revert) const LOOK_ALIKE: f64 = 0.5;
/// Text that is nested deeper stays in one piece.
pub(super) const MAX_DEPTH: usize = 40;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum UnitKind {
    #[default]
    Plain,
    Comment,
    /// What holds statements together: a header, a closing brace, an `else`.
    Frame,
    Import,
    /// A `return`, a `break` and their like.
    Jump(Kind),
    /// A branch, a loop, or another statement with a block.
    Compound,
    /// A function or a class.
    Definition,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Unit {
    /// What parts it from the unit before: blank lines or, within a line, a comma and blanks.
    pub separator: String,
    pub text: String,
    pub kind: UnitKind,
    /// What it defines or assigns.
    pub name: Option<String>,
    /// The full name of the function that it defines.
    pub function: Option<String>,
    /// Of a definition, the names and values in it, by which it is known under another name.
    pub contents: String,
    /// The units of its lines. Empty if no part of it has lines of its own.
    pub parts: Vec<Unit>,
}

impl Unit {
    pub fn is_statement(&self) -> bool {
        !matches!(self.kind, UnitKind::Frame | UnitKind::Comment)
    }

    pub fn indent(&self) -> &str {
        indent_of(&self.text)
    }

    pub fn reindented(&self, from: &str, to: &str) -> Unit {
        let parts = self.parts.iter().map(|part| part.reindented(from, to)).collect();
        Unit { text: reindent(&self.text, from, to), parts, ..self.clone() }
    }
}

pub(super) fn joined(units: &[Unit]) -> String {
    units.iter().flat_map(|unit| [unit.separator.as_str(), unit.text.as_str()]).collect()
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// The share of their words that two texts have in common, from 0 to 1.
pub(in crate::propose::revert) fn similarity(one: &str, other: &str) -> f64 {
    let mut unmatched: HashMap<&str, usize> = HashMap::new();
    let mut all = 0;
    for word in words(one) {
        *unmatched.entry(word).or_default() += 1;
        all += 1;
    }
    let mut shared = 0;
    for word in words(other) {
        all += 1;
        if let Some(left) = unmatched.get_mut(word).filter(|left| **left > 0) {
            *left -= 1;
            shared += 2;
        }
    }
    f64::from(shared) / f64::from(all.max(1))
}

/// The key of `key: value` or `"key" = value`.
pub(super) fn key_of(text: &str) -> Option<String> {
    regex!(r#"^\s*("[^"]*"|'[^']*'|[\w.-]+)\s*[:=]"#).captures(text).map(|found| found[1].to_owned())
}

fn indent_of(text: &str) -> &str {
    &text[..text.len() - text.trim_start_matches([' ', '\t']).len()]
}

fn text_of(text: &SourceText, lines: &RangeInclusive<u32>) -> String {
    text.as_str()[text.line_range(*lines.start()).start..text.line_range(*lines.end()).end].to_owned()
}

/// Fills `lines` with the units that `unit_at` finds, each with its last line. An empty unit ends the list.
fn fill(text: &SourceText, lines: RangeInclusive<u32>, mut unit_at: impl FnMut(u32) -> (Unit, u32)) -> Vec<Unit> {
    let mut units = Vec::new();
    let mut separator = String::new();
    let mut line = *lines.start();
    while line <= *lines.end() {
        if text.line(line).trim().is_empty() {
            separator += &text_of(text, &(line..=line));
            line += 1;
            continue;
        }
        let (unit, last) = unit_at(line);
        units.push(Unit { separator: std::mem::take(&mut separator), text: text_of(text, &(line..=last)), ..unit });
        line = last + 1;
    }
    units.push(Unit { separator, kind: UnitKind::Frame, ..Unit::default() });
    units
}

pub(super) fn of_code(source: &Source) -> Vec<Unit> {
    let mut nodes = Vec::new();
    let whole = 1..=source.text().line_count();
    find_items(source.root(), None, &mut nodes);
    of_nodes(source, whole, &nodes)
}

fn of_nodes(source: &Source, lines: RangeInclusive<u32>, nodes: &[Node]) -> Vec<Unit> {
    let starting: HashMap<u32, Node> = nodes.iter().map(|node| (node.line(), *node)).collect();
    fill(source.text(), lines, |line| match starting.get(&line) {
        Some(&node) if is_header(node) => (Unit { kind: UnitKind::Frame, ..Unit::default() }, *node.lines().end()),
        Some(&node) => (of_node(node), *node.lines().end()),
        None => (Unit { kind: UnitKind::Frame, ..Unit::default() }, line),
    })
}

/// A signature or a condition is one unit, over however many lines it is laid out.
fn is_header(node: Node) -> bool {
    node.is(Kind::Parameters) || node.role() == Role::Condition
}

/// The outermost nodes in `node` that have lines of their own, and not all of `around`, and its long headers.
fn find_items<'a>(node: Node<'a>, around: Option<&RangeInclusive<u32>>, items: &mut Vec<Node<'a>>) {
    for child in node.children().filter(|child| !child.is(Kind::Token)) {
        let is_decorated = child.is_in(Kind::Wrapper) && matches!(child.kind(), Kind::Function | Kind::Class);
        let only_holds = is_decorated || matches!(child.kind(), Kind::Block | Kind::Modifiers);
        if is_header(child) {
            if child.lines().count() > 1 {
                items.push(child);
            }
        } else if !only_holds && around != Some(&child.lines()) && owns_its_lines(child) {
            items.push(child);
        } else if !child.is(Kind::String) {
            find_items(child, around, items);
        }
    }
}

fn owns_its_lines(node: Node) -> bool {
    let text = node.source().text();
    let lines = node.lines();
    let before = &text.as_str()[text.line_range(*lines.start()).start..node.start()];
    let after = text.as_str().get(node.end()..text.line_range(*lines.end()).end).unwrap_or_default();
    let after = after.trim_start_matches(|letter: char| letter.is_whitespace() || letter == ',' || letter == ';');
    let marks: &[&str] = if node.source().language().rules.line_comment == "//" { &["//", "/*"] } else { &["#"] };
    before.trim_start().is_empty() && (after.is_empty() || marks.iter().any(|mark| after.starts_with(mark)))
}

fn of_node(node: Node) -> Unit {
    let source = node.source();
    let lines = node.lines();
    let mut items = Vec::new();
    find_items(node, Some(&lines), &mut items);
    let parts = if items.is_empty() { Vec::new() } else { of_nodes(source, lines, &items) };

    let function = source.function_node_at(node.line()).filter(|(_, function)| node.holds(*function));
    let class = std::iter::once(node).chain(node.children()).find(|it| it.is(Kind::Class));
    if let Some(definition) = class.or(function.map(|(_, node)| node)) {
        let name = definition.name();
        let is_telling = |leaf: &Node| {
            leaf.is_leaf()
                && !matches!(leaf.kind(), Kind::Token | Kind::Type | Kind::Comment)
                && Some(leaf.text()) != name
        };
        return Unit {
            kind: UnitKind::Definition,
            name: name.map(str::to_owned),
            function: if class.is_some() { None } else { function.map(|(function, _)| function.name.clone()) },
            contents: node.walk().filter(is_telling).flat_map(|leaf| [leaf.text(), " "]).collect(),
            parts,
            ..Unit::default()
        };
    }
    let kind = match node.kind() {
        Kind::Comment => UnitKind::Comment,
        Kind::Import => UnitKind::Import,
        Kind::Elif | Kind::Else | Kind::Catch | Kind::Finally => UnitKind::Frame,
        Kind::If | Kind::Try | Kind::With | Kind::Switch | Kind::Case => UnitKind::Compound,
        kind if kind.is_loop() => UnitKind::Compound,
        kind if kind.is_jump() => UnitKind::Jump(kind),
        _ if node.is_docstring() && source.language().rules.ecosystem == Ecosystem::Python => UnitKind::Comment,
        _ => UnitKind::Plain,
    };
    Unit { kind, name: assigned(node).map(|name| name.text().to_owned()), parts, ..Unit::default() }
}

fn assigned(node: Node) -> Option<Node> {
    if matches!(node.kind(), Kind::Pair | Kind::Keyword) {
        return node.child(Role::Key).or(node.first_part());
    }
    let statement = if node.is(Kind::Wrapper) { node.child_of_kind(Kind::Declaration)? } else { node };
    if statement.statement_kind() != StatementKind::Assignment {
        return None;
    }
    statement.own().find(|part| matches!(part.kind(), Kind::Name | Kind::Member | Kind::Index) && part.is_written())
}

/// For data, and for code that does not parse: a line holds the lines after it that are indented more.
pub(super) fn by_indentation(text: &SourceText) -> Vec<Unit> {
    of_indented(text, 1..=text.line_count(), 0)
}

fn of_indented(text: &SourceText, lines: RangeInclusive<u32>, depth: usize) -> Vec<Unit> {
    let closes = |line: u32| text.line(line).trim_start().starts_with(['}', ']', ')']);
    let end = *lines.end();
    fill(text, lines.clone(), |first| {
        let header = text.line(first);
        if depth > 0 && (first == *lines.start() || closes(first)) {
            return (Unit { kind: UnitKind::Frame, ..Unit::default() }, first);
        }
        if header.trim_start().starts_with('#') || header.trim_start().starts_with("//") {
            return (Unit { kind: UnitKind::Comment, ..Unit::default() }, first);
        }
        let mut last = first;
        for line in (first + 1..=end).filter(|&line| !text.line(line).trim().is_empty()) {
            let indent = indent_of(text.line(line)).len().cmp(&indent_of(header).len());
            if indent.is_lt() || (indent.is_eq() && !(last > first && closes(line))) {
                break;
            }
            last = line;
        }
        if last == first || depth == MAX_DEPTH {
            return (Unit { name: key_of(header), ..Unit::default() }, first);
        }
        let name = key_of(header).or_else(|| Some(header.trim().to_owned()));
        let parts = of_indented(text, first..=last, depth + 1);
        (Unit { kind: UnitKind::Compound, name, parts, ..Unit::default() }, last)
    })
}
