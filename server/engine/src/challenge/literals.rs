//! The values in the code that are worth trying as inputs.

use std::collections::BTreeSet;
use std::ops::Range;

use lazy_regex::regex;
use redgreen_repair::Literal;
use redgreen_syntax::{Function, Kind, Node, Source};

use super::contender::Contender;
use crate::project::tree::parse;

const MAX_BOUNDARIES: usize = 12;
const MAX_STRING_LENGTH: usize = 40;
const MAX_SIGNS: usize = 3;

/// The numbers and strings of the contenders' new code, and those that the function compares or looks up.
pub(super) fn boundaries(source: &Source, function: &Function, contenders: &[Contender]) -> (Vec<f64>, Vec<String>) {
    let mut literals = Literals::default();
    for (file, change) in contenders.iter().flat_map(|contender| contender.patch.files()) {
        let Some(after) = parse(file, change.after.as_ref()) else { continue };
        for edit in redgreen_core::edits_between(after.text(), &change.text_before()) {
            literals.add_within(&after, edit.range, false);
        }
    }
    literals.add_within(source, function.body.clone(), true);
    literals.boundaries()
}

/// The numbers and strings in the text of a call, as they are written there.
pub(crate) fn values_in(call: &str) -> Vec<Literal> {
    let literal = regex!(r#"'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|(-?\b\d+(?:\.\d+)?)"#);
    let mut values = Vec::new();
    for found in literal.captures_iter(call) {
        if let Some(text) = found.get(1).or(found.get(2)) {
            values.push(Literal::Text(text.as_str().to_owned()));
        } else if let Ok(number) = found[0].parse::<f64>() {
            values.push(Literal::Number(number.to_string()));
        }
    }
    values
}

/// In the order in which they were added.
#[derive(Default)]
pub(crate) struct Literals {
    seen: BTreeSet<String>,
    numbers: Vec<f64>,
    strings: Vec<String>,
}

impl Literals {
    /// The first numbers, and the first strings.
    pub fn boundaries(&self) -> (Vec<f64>, Vec<String>) {
        let numbers = self.numbers.iter().take(MAX_BOUNDARIES).copied();
        (numbers.collect(), self.strings.iter().take(MAX_BOUNDARIES).cloned().collect())
    }

    /// Also those of the constants that it names. The words of an error are no input.
    pub fn add_of_statement(&mut self, statement: Node) {
        for node in statement.own().filter(|_| !statement.is(Kind::Raise)) {
            self.add(node);
            self.add_of_constant(node);
        }
    }

    /// Those that only one of two versions has, with the single signs of such a text, which may be a pattern.
    pub fn add_differing(&mut self, old: &[Node], new: &[Node]) {
        let [old, new] = [old, new].map(|statements| {
            let nodes = statements.iter().filter(|it| !it.is(Kind::Raise)).flat_map(|statement| statement.own());
            Vec::from_iter(nodes.filter(|node| node.kind().is_literal()))
        });
        for (ours, theirs) in [(&old, &new), (&new, &old)] {
            for &node in ours.iter().filter(|node| theirs.iter().all(|other| other.text() != node.text())) {
                self.add(node);
                let text = if node.is(Kind::Regex) { Some(node.text()) } else { node.string_value() };
                let is_unshared = |sign: &char| theirs.iter().all(|other| !unescaped(other.text()).contains(*sign));
                let text = unescaped(text.unwrap_or_default());
                let signs = text.chars().filter(|sign| !sign.is_alphanumeric() && !"\\[]()".contains(*sign));
                self.strings.extend(signs.filter(is_unshared).take(MAX_SIGNS).map(String::from));
            }
        }
    }

    /// Those that it compares or looks up, also through a constant.
    pub fn add_of_function(&mut self, source: &Source, function: &Function) {
        self.add_within(source, function.body.clone(), true);
        for node in source.root().walk_within(function.body.clone()).filter(|node| is_compared(*node)) {
            self.add_of_constant(node);
        }
    }

    /// They come before all others.
    pub fn add_of_call(&mut self, call: &str) {
        for value in values_in(call).into_iter().take(MAX_BOUNDARIES / 3) {
            match value {
                Literal::Number(number) => self.numbers.splice(..0, number.parse::<f64>()).for_each(drop),
                Literal::Text(text) => self.strings.splice(..0, plain(&text)).for_each(drop),
                Literal::Word(_) => {}
            }
        }
    }

    fn add_of_constant(&mut self, name: Node) {
        if !name.is(Kind::Name) {
            return;
        }
        let constant = name.declaration().filter(|declared| declared.is_variable() && !declared.is_local());
        for node in constant.and_then(Node::statement).into_iter().flat_map(Node::own) {
            self.add(node);
        }
    }

    fn add_within(&mut self, source: &Source, range: Range<usize>, only_compared: bool) {
        for node in source.root().walk_within(range) {
            if node.kind().is_literal() && (!only_compared || is_compared(node)) {
                self.add(node);
            }
        }
    }

    fn add(&mut self, node: Node) {
        if !node.kind().is_literal() || !self.seen.insert(node.text().to_owned()) {
            return;
        }
        if node.is(Kind::Number) {
            self.numbers.extend(node.text().replace('_', "").parse::<f64>().ok().filter(|it| it.is_finite()));
        }
        self.strings.extend(node.string_value().and_then(plain));
    }
}

fn is_compared(node: Node) -> bool {
    node.ancestors().any(|it| matches!(it.kind(), Kind::Binary | Kind::Case))
}

/// The value of a string as it is written, unless it is long or has an escape other than those for white space.
fn plain(written: &str) -> Option<String> {
    Some(unescaped(written)).filter(|text| text.len() <= MAX_STRING_LENGTH && !text.contains('\\'))
}

fn unescaped(written: &str) -> String {
    written.replace("\\n", "\n").replace("\\r", "\r").replace("\\t", "\t")
}
