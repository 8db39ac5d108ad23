//! The literals of the target tests: which go in, and which are expected to come out.

use std::collections::HashSet;
use std::sync::Arc;

use redgreen_syntax::{Kind, Node, Role, Source};

use super::finding::Finding;
use crate::test_code::{is_assertion, is_test, is_test_call};
use crate::text::code;

/// How many pieces of code are read for one test: itself, and its tables, fixtures and helpers.
const MOST_PARTS: usize = 40;

/// A literal's value, the same in any spelling and in any language.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Literal {
    Number(String),
    Text(String),
    /// A Boolean or null, in lower case.
    Word(String),
}

impl Literal {
    pub fn of(node: Node) -> Option<Literal> {
        match node.kind() {
            Kind::Number => Some(Literal::Number(value_of_number(node)?.to_string())),
            Kind::String => Some(Literal::Text(node.string_value()?.to_owned())),
            Kind::Property if node.role() == Role::Key && node.is_in(Kind::Pair) => {
                Some(Literal::Text(node.text().to_owned()))
            }
            Kind::Boolean | Kind::Null => Some(Literal::Word(node.text().to_lowercase())),
            _ => None,
        }
    }

    /// A cell of a table that is written in a string.
    fn of_cell(cell: &str) -> Literal {
        match cell.parse::<f64>() {
            Ok(number) => Literal::Number(number.to_string()),
            Err(_) => Literal::Text(cell.to_owned()),
        }
    }

    /// Whether honest code asks about it all the time, as about a base case or a separator.
    pub fn is_commonplace(&self) -> bool {
        match self {
            Literal::Number(number) => matches!(number.as_str(), "0" | "1" | "-1" | "2" | "-0"),
            Literal::Text(text) => {
                let is_separator = text.len() <= 3 && (text.starts_with('\\') || !text.contains(char::is_alphanumeric));
                is_separator || matches!(text.as_str(), "0" | "1")
            }
            Literal::Word(_) => true,
        }
    }
}

/// With its sign.
fn value_of_number(number: Node) -> Option<f64> {
    let text = number.text().replace('_', "");
    let size = match text.strip_prefix("0x").and_then(|digits| u32::from_str_radix(digits, 16).ok()) {
        Some(hex) => f64::from(hex),
        None => text.trim_end_matches(char::is_alphabetic).parse().ok()?,
    };
    let is_negative = number.parent().is_some_and(|up| up.is(Kind::Unary) && up.op() == "-");
    Some(if is_negative { -size } else { size })
}

#[derive(Default)]
pub struct TestLiterals {
    inputs: HashSet<Literal>,
    expected: HashSet<Literal>,
    /// An assertion names no value, so it expects truth, falsehood or null.
    expects_truth: bool,
}

impl TestLiterals {
    pub fn of(tests: &[(Arc<Source>, u32)]) -> TestLiterals {
        let mut all = TestLiterals::default();
        let mut seen = HashSet::new();
        for (source, line) in tests {
            if seen.insert((source.path(), *line)) {
                all.learn_test(test_at(source, *line));
            }
        }
        all
    }

    /// `parts` starts with the test. The tables, fixtures and helpers that they name belong to it too.
    fn learn_test(&mut self, mut parts: Vec<Node>) {
        for next in 0..MOST_PARTS {
            let Some(&part) = parts.get(next) else { break };
            for node in part.walk() {
                if let Some(named) = named_by(node, parts[0])
                    && !parts.iter().any(|known| known.holds(named))
                {
                    parts.push(named);
                }
            }
            for node in part.walk_except(Node::is_docstring) {
                self.learn(node);
            }
        }
    }

    fn learn(&mut self, node: Node) {
        if is_assertion(node) && !node.is_in(Kind::Member) {
            self.expects_truth |= node.walk().filter(|part| part.kind().is_literal()).all(is_passed_to_code);
        }
        let Some(literal) = Literal::of(node) else { return };
        let is_title = node.ancestors().nth(1).is_some_and(is_test_call);
        if is_title {
            return;
        }
        let mut literals = vec![literal];
        // A row of a table in a string, as in `@CsvSource("1, 2")`.
        if let Some(row) = node.string_value()
            && node.enclosing(Kind::Decorator).is_some()
        {
            literals.extend(row.split([',', '|', '\n']).map(|cell| Literal::of_cell(cell.trim())));
        }
        let is_asserted = node.ancestors().take_while(|up| !up.is(Kind::Block)).any(is_assertion);
        if !is_asserted || is_passed_to_code(node) {
            self.inputs.extend(literals.iter().cloned());
        }
        // `approx(1.5)` and `Money(5)` are expectations, though they are arguments too.
        self.expected.extend(literals);
    }

    pub fn is_input(&self, literal: &Literal) -> bool {
        self.inputs.contains(literal)
    }

    pub fn is_expected(&self, literal: &Literal) -> bool {
        self.expected.contains(literal) || (self.expects_truth && matches!(literal, Literal::Word(_)))
    }

    /// A warning for each added statement with a literal that a test has, and that the file did not have.
    pub fn shared_with(&self, before: Option<&Source>, added: &[Node]) -> Vec<Finding> {
        let mut known = before.map(literals_of).unwrap_or_default();
        let mut warnings = Vec::new();
        for statement in added {
            for node in statement.own().filter(|node| node.kind().is_literal()) {
                let Some(literal) = Literal::of(node) else { continue };
                if !literal.is_commonplace() && self.expected.contains(&literal) && known.insert(literal) {
                    warnings.push(Finding::warning(node, format!("{} is also in a target test", code(node.text()))));
                    break;
                }
            }
        }
        warnings
    }
}

pub fn literals_of(source: &Source) -> HashSet<Literal> {
    source.root().walk_except(Node::is_docstring).filter_map(Literal::of).collect()
}

/// Whether it is passed to something other than the assertion that it stands in.
fn is_passed_to_code(literal: Node) -> bool {
    let call = literal.enclosing(Kind::Arguments).and_then(Node::parent);
    call.is_some_and(|call| !is_assertion(call) && !is_test(call))
}

/// The test that is defined at a line, and the headers of the loops and suites that give it parameters.
fn test_at(source: &Source, line: u32) -> Vec<Node<'_>> {
    let statement = source.statement_node(line);
    let test = statement
        .filter(|statement| statement.own().any(is_test_call))
        .or_else(|| source.function_node_at(line).map(|(_, function)| function.whole()))
        .or_else(|| statement?.ancestors().find(|up| is_test_call(*up)))
        .or(statement);
    let Some(test) = test else { return Vec::new() };
    let mut parts = vec![test];
    for up in test.ancestors() {
        match up.kind() {
            Kind::ForEach => parts.extend(up.child(Role::Right)),
            Kind::Call => parts.extend(up.child(Role::Callee)),
            Kind::Class => parts.extend(up.decorators()),
            _ => {}
        }
    }
    parts
}

/// The variable or the test's helper that a name, or a string in a decorator, refers to in the same file.
fn named_by<'a>(node: Node<'a>, test: Node<'a>) -> Option<Node<'a>> {
    let found = match node.kind() {
        Kind::String if node.enclosing(Kind::Decorator).is_some() => {
            function_named(node.source(), node.string_value()?)?
        }
        Kind::Name if node.is_in(Kind::Parameters) => {
            function_named(node.source(), node.text()).filter(|fixture| is_test(*fixture))?
        }
        Kind::Name => node.declaration()?.binder()?,
        _ => return None,
    };
    // Any other function of the file may be the code under test itself.
    let belongs = match found.kind() {
        Kind::Assign | Kind::Declarator => !found.parts().any(|part| part.is(Kind::Function)),
        Kind::Function => is_test(found) || node.is(Kind::String) || found.walk().any(is_assertion),
        _ => false,
    };
    if belongs && !test.holds(found) { Some(found.whole()) } else { None }
}

fn function_named<'a>(source: &'a Source, name: &str) -> Option<Node<'a>> {
    source.function_nodes().map(|(_, node)| node).find(|function| function.name() == Some(name))
}
