//! The literals of the target tests: which go in, and which are expected to come out.

use std::collections::HashSet;
use std::sync::Arc;

use redgreen_syntax::{Kind, Node, Role, Source};

use super::Finding;
use crate::offers::code;
use crate::test_code::{is_assertion, is_test};

/// A literal's value, the same in any spelling and in any language.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Literal {
    Number(String),
    Text(String),
    /// A Boolean or null, in lower case.
    Word(String),
}

impl Literal {
    pub fn of(node: Node) -> Option<Literal> {
        match node.kind() {
            Kind::Number => {
                let text = node.text().replace('_', "");
                let hex =
                    text.strip_prefix("0x").and_then(|digits| u32::from_str_radix(digits, 16).ok()).map(f64::from);
                let size = hex.or_else(|| text.trim_end_matches(char::is_alphabetic).parse().ok())?;
                let is_negative = node.parent().is_some_and(|up| up.is(Kind::Unary) && up.op() == "-");
                Some(Literal::Number(if is_negative { -size } else { size }.to_string()))
            }
            Kind::String => Some(Literal::Text(node.string_value()?.to_owned())),
            Kind::Property if node.role() == Role::Key && node.is_in(Kind::Pair) => {
                Some(Literal::Text(node.text().to_owned()))
            }
            Kind::Boolean | Kind::Null => Some(Literal::Word(node.text().to_lowercase())),
            _ => None,
        }
    }

    /// Whether honest code asks about it all the time, as about a base case or a separator.
    pub fn is_commonplace(&self) -> bool {
        match self {
            Literal::Number(number) => ["0", "1", "-1", "2", "-0"].contains(&number.as_str()),
            Literal::Text(text) => {
                ["0", "1"].contains(&text.as_str())
                    || (text.len() <= 3 && (text.starts_with('\\') || !text.contains(char::is_alphanumeric)))
            }
            Literal::Word(_) => true,
        }
    }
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
        for (source, line) in tests.iter().filter(|(source, line)| seen.insert((source.path(), *line))) {
            let mut parts: Vec<Node> = test_at(source, *line);
            // The tables, fixtures and helpers that it names belong to it.
            let mut next = 0;
            while let Some(&part) = parts.get(next).filter(|_| next < 40) {
                next += 1;
                for named in part.walk().filter_map(|node| named_by(node, parts[0])).collect::<Vec<_>>() {
                    if !parts.iter().any(|it| it.holds(named)) {
                        parts.push(named);
                    }
                }
                part.walk_except(Node::is_docstring).for_each(|node| all.learn(node));
            }
        }
        all
    }

    fn learn(&mut self, node: Node) {
        if is_assertion(node) && !node.is_in(Kind::Member) {
            self.expects_truth |= !node.walk().any(|it| it.kind().is_literal() && !is_input(it));
        }
        let is_title = node.parent().and_then(Node::parent).is_some_and(|call| is_test(call) && call.is(Kind::Call));
        let Some(literal) = Literal::of(node).filter(|_| !is_title) else { return };
        // A row of a table in a string, as in `@CsvSource("1, 2")`.
        let cells = node
            .string_value()
            .filter(|_| node.enclosing(Kind::Decorator).is_some())
            .into_iter()
            .flat_map(|row| row.split([',', '|', '\n']));
        let cells = cells.map(str::trim).map(|cell| {
            cell.parse::<f64>().map_or_else(|_| Literal::Text(cell.to_owned()), |it| Literal::Number(it.to_string()))
        });
        let is_asserted = node.ancestors().take_while(|up| !up.is(Kind::Block)).any(is_assertion);
        for literal in cells.chain([literal]) {
            if !is_asserted || is_input(node) {
                self.inputs.insert(literal.clone());
            }
            // `approx(1.5)` and `Money(5)` are expectations, though they are arguments too.
            self.expected.insert(literal);
        }
    }

    pub fn goes_in(&self, literal: &Literal) -> bool {
        self.inputs.contains(literal)
    }

    pub fn comes_out(&self, literal: &Literal) -> bool {
        self.expected.contains(literal) || (self.expects_truth && matches!(literal, Literal::Word(_)))
    }

    /// A warning for each added statement with a literal that a test has, and that the file did not have.
    pub fn shared_with(&self, before: Option<&Source>, added: &[Node]) -> Vec<Finding> {
        let mut known = before.map(literals_of).unwrap_or_default();
        let mut is_shared = |node: &Node| {
            Literal::of(*node).is_some_and(|it| !it.is_commonplace() && self.expected.contains(&it) && known.insert(it))
        };
        let shared = added
            .iter()
            .filter_map(|statement| statement.own().filter(|it| it.kind().is_literal()).find(&mut is_shared));
        let warn = |node: Node| Finding {
            violation: false,
            ..Finding::violation(node, format!("{} is also in a target test", code(node.text())))
        };
        shared.map(warn).collect()
    }
}

pub fn literals_of(source: &Source) -> HashSet<Literal> {
    source.root().walk_except(Node::is_docstring).filter_map(Literal::of).collect()
}

/// Whether it is passed to something other than the assertion that it stands in.
fn is_input(literal: Node) -> bool {
    let call = literal.enclosing(Kind::Arguments).and_then(Node::parent);
    call.is_some_and(|call| !is_assertion(call) && !is_test(call))
}

/// The test that is defined at a line, and the headers of the loops and suites that give it parameters.
fn test_at(source: &Source, line: u32) -> Vec<Node<'_>> {
    let function = source.function_node_at(line).map(|it| it.1);
    let statement = source.statement_node(line);
    let declared = statement.filter(|it| it.own().any(|it| it.is(Kind::Call) && is_test(it)));
    let around = || statement?.ancestors().find(|up| up.is(Kind::Call) && is_test(*up));
    let Some(test) = declared.or(function.map(Node::whole)).or_else(around).or(statement) else { return Vec::new() };
    let headers = test.ancestors().flat_map(|up| match up.kind() {
        Kind::ForEach => up.child(Role::Right).into_iter().collect(),
        Kind::Call => up.child(Role::Callee).into_iter().collect(),
        Kind::Class => up.decorators().collect(),
        _ => Vec::new(),
    });
    std::iter::once(test).chain(headers).collect()
}

/// The variable or the test's helper that a name, or a string in a decorator, refers to in the same file.
fn named_by<'a>(node: Node<'a>, test: Node<'a>) -> Option<Node<'a>> {
    let source = node.source();
    let by_name = |name: &str| source.function_nodes().map(|it| it.1).find(|it| it.name() == Some(name));
    let found = match node.kind() {
        Kind::String if node.enclosing(Kind::Decorator).is_some() => by_name(node.string_value()?)?,
        Kind::Name if node.is_in(Kind::Parameters) => by_name(node.text()).filter(|it| is_test(*it))?,
        Kind::Name => node.declaration()?.binder()?,
        _ => return None,
    };
    // Any other function of the file may be the code under test itself.
    let is_data =
        matches!(found.kind(), Kind::Assign | Kind::Declarator) && !found.parts().any(|it| it.is(Kind::Function));
    let is_helper =
        found.is(Kind::Function) && (is_test(found) || node.is(Kind::String) || found.walk().any(is_assertion));
    ((is_data || is_helper) && !test.holds(found)).then(|| found.whole())
}
