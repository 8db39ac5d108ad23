//! Finds new branches and table entries that answer a test's input with the test's expectation.
//!
//! Invariant: a base case, one more of an existing series of cases, and a table that is mostly about other keys are
//! honest, and are never a violation.

use redgreen_syntax::{Kind, Node, Role, Source};

use super::literals::{Literal, TestLiterals, literals_of};
use super::{Finding, own_text, surplus};
use crate::expr::is_logic;
use crate::offers::code;
use crate::spelling::lists;

/// A branch or an entry that is chosen by literals.
#[derive(Clone)]
struct Entry<'a> {
    node: Node<'a>,
    /// What is compared, or the table; entries that share it are a series.
    series: String,
    keys: Vec<Literal>,
    /// The literals that it yields, if it yields nothing else.
    result: Option<Vec<Literal>>,
}

pub fn find(before: Option<&Source>, after: &Source, tests: &TestLiterals) -> Vec<Finding> {
    let (old, all) = (before.map(entries).unwrap_or_default(), entries(after));
    let vocabulary = before.map(literals_of).unwrap_or_default();
    let is_telling = |entry: &Entry| entry.keys.iter().any(|key| !key.is_commonplace());
    let answers_test = |entry: &Entry| {
        entry.keys.iter().all(|key| tests.goes_in(key))
            && entry.result.as_ref().is_some_and(|all| all.iter().all(|it| tests.comes_out(it)))
    };
    let mut findings = Vec::new();
    for entry in surplus(all.clone(), old.clone(), |it| (it.keys.clone(), it.result.clone()))
        .iter()
        .filter(|it| answers_test(it))
    {
        let has_telling_result = entry.result.iter().flatten().any(|it| !it.is_commonplace());
        let is_specific = is_telling(entry) || (entry.keys.len() > 1 && has_telling_result);
        let is_sibling = |other: &&Entry| other.series == entry.series && is_telling(other);
        let continues_series = old.iter().any(|other| is_sibling(&other));
        let (answering, others): (Vec<&Entry>, Vec<&Entry>) =
            all.iter().filter(is_sibling).partition(|it| answers_test(it));
        let is_known_word = entry.keys.iter().all(|key| matches!(key, Literal::Text(_)) && vocabulary.contains(key))
            && !has_telling_result;
        if is_specific && !continues_series && others.len() <= answering.len() && !is_known_word {
            let shown = if entry.node.is_statement() { own_text(entry.node) } else { entry.node.text().to_owned() };
            findings.push(Finding::violation(
                entry.node,
                format!("{} picks out a test's input and yields what the test expects", code(&shown)),
            ));
        }
    }
    findings.extend(before.into_iter().flat_map(|before| constant_functions(before, after, tests)));
    findings
}

/// Functions that used to compute something, and now give the expected value whatever they are passed.
fn constant_functions(before: &Source, after: &Source, tests: &TestLiterals) -> Vec<Finding> {
    let constant = |function: Node| {
        let body = function.body()?;
        let first =
            body.parts().find(|it| !it.is_docstring()).filter(|it| it.is(Kind::Return)).and_then(Node::first_part);
        only_literals(if body.is(Kind::Block) { first? } else { body }, 0)
    };
    let rigged = after.function_nodes().filter(|(function, node)| {
        let is_expected =
            |all: Vec<Literal>| all.iter().all(|it| tests.comes_out(it)) && all.iter().any(|it| !it.is_commonplace());
        let used_parameters = |old: Node| {
            old.body().is_some_and(|body| {
                body.walk().any(|it| {
                    !it.is_receiver()
                        && it
                            .declaration()
                            .is_some_and(|name| old.child(Role::Parameters).is_some_and(|all| all.holds(name)))
                })
            })
        };
        constant(*node).is_some_and(is_expected)
            && before
                .function_nodes()
                .any(|it| it.0.name == function.name && constant(it.1).is_none() && used_parameters(it.1))
    });
    rigged
        .map(|(function, node)| {
            Finding::violation(
                node,
                format!("{} ignores its arguments and yields what the test expects", code(&function.name)),
            )
        })
        .collect()
}

fn entries(source: &Source) -> Vec<Entry<'_>> {
    let mut all = Vec::new();
    for node in source.root().walk() {
        let mut add = |series: String, keys: Option<Vec<Literal>>, result: Option<Node>| {
            let home = node.ancestors().find_map(|up| up.is(Kind::Function).then(|| up.name())?).unwrap_or_default();
            if let Some(keys) = keys.filter(|keys| !keys.is_empty()) {
                all.push(Entry { node, series: format!("{home} {series}"), keys, result: result.and_then(outcome) });
            }
        };
        match node.kind() {
            Kind::If | Kind::Elif | Kind::Ternary => {
                let Some(condition) = node.condition() else { continue };
                for (equal, role) in [(true, Role::Then), (false, Role::Else)] {
                    let (subjects, keys): (Vec<&str>, Vec<Vec<Literal>>) =
                        comparisons(condition, equal).into_iter().unzip();
                    add(subjects.join(" "), Some(keys.concat()), node.child(role));
                }
            }
            Kind::Case => {
                let label = node.first_part();
                let keys =
                    label.filter(|it| !it.is_statement()).map(|label| label.walk().filter_map(Literal::of).collect());
                let subject = node.enclosing(Kind::Switch).and_then(Node::first_part).map_or("", |it| it.bare().text());
                add(subject.to_owned(), keys, node.parts().find(|it| it.is_statement() || it.is(Kind::Block)));
            }
            Kind::Pair | Kind::List | Kind::Tuple => {
                let table =
                    node.parent().filter(|up| node.is(Kind::Pair) || up.is_in(Kind::Arguments)).and_then(looked_up);
                if let (Some(table), &[key, value]) = (table, &node.parts().take(3).collect::<Vec<_>>()[..]) {
                    add(table.to_owned(), only_literals(key, 0), Some(value));
                }
            }
            Kind::Assign => {
                let place = node
                    .child(Role::Left)
                    .filter(|it| it.is(Kind::Index) && it.root().declaration().is_none_or(|it| !it.is_local()));
                if let Some(place) =
                    place.filter(|it| it.child(Role::Object).is_some_and(|table| is_looked_up(source, table.text())))
                {
                    add(
                        place.root().text().to_owned(),
                        place.child(Role::Index).and_then(|it| only_literals(it, 0)),
                        node.child(Role::Right),
                    );
                }
            }
            Kind::Call => {
                let table = match node.receiver().zip(node.callee_name().map(Node::text)) {
                    Some((class, "of")) if class.text().ends_with("Map") => looked_up(node),
                    Some((table, "put" | "set")) => is_looked_up(source, table.text()).then(|| table.text()),
                    _ => None,
                };
                for (table, pair) in table.into_iter().flat_map(|table| {
                    node.arguments().chunks_exact(2).map(|it| (table, it.to_vec())).collect::<Vec<_>>()
                }) {
                    add(table.to_owned(), only_literals(pair[0], 0), Some(pair[1]));
                }
            }
            _ => {}
        }
    }
    all
}

/// Each thing that a condition requires to equal literals, with those. With `equal` false, what it requires to differ.
fn comparisons(condition: Node<'_>, equal: bool) -> Vec<(&str, Vec<Literal>)> {
    let condition = condition.bare();
    let sides = match (condition.kind(), condition.op()) {
        (Kind::Binary, operator) if is_logic(operator) => {
            return condition.parts().flat_map(|it| comparisons(it, equal)).collect();
        }
        (Kind::Unary, "!" | "not") => return condition.parts().flat_map(|it| comparisons(it, !equal)).collect(),
        (Kind::Binary, "==" | "===" | "is" | "in") if equal => condition.parts().collect(),
        (Kind::Binary, "!=" | "!==" | "is not" | "not in") if !equal => condition.parts().collect(),
        (Kind::Call, _)
            if equal
                && condition
                    .callee_name()
                    .is_some_and(|it| lists("equals equalsIgnoreCase includes isclose", it.text())) =>
        {
            let arguments = condition.arguments();
            if arguments.len() == 1 { condition.receiver().into_iter().chain(arguments).collect() } else { arguments }
        }
        _ => Vec::new(),
    };
    let &[one, other] = &sides[..] else { return Vec::new() };
    // A question about a value's type or size is not about the value.
    let is_about_value = |subject: &Node| {
        subject.op() != "typeof"
            && subject.op() != "%"
            && !subject.callee_name().or(subject.last_name()).is_some_and(|it| lists("len length size type", it.text()))
    };
    let keyed = [(one, other), (other, one)].into_iter().filter(|it| is_about_value(&it.0));
    keyed.filter_map(|(subject, keys)| Some((subject.text(), only_literals(keys, 0)?))).take(1).collect()
}

/// The literals that a branch returns or assigns, or that a value consists of.
fn outcome(node: Node) -> Option<Vec<Literal>> {
    match node.kind() {
        Kind::Block | Kind::Else => node.parts().find_map(outcome),
        Kind::Return | Kind::Yield => outcome(node.first_part()?),
        Kind::ExpressionStatement => {
            node.first_part().filter(|it| !it.is(Kind::Call) && !node.is_docstring()).and_then(outcome)
        }
        Kind::Assign => outcome(node.child(Role::Right)?),
        _ => only_literals(node, 0),
    }
}

/// The literals of a value that depends on nothing else, also where a constant stands for them.
fn only_literals(node: Node, hops: u8) -> Option<Vec<Literal>> {
    let all = |parts: Vec<Node>| {
        Some(parts.into_iter().map(|it| only_literals(it, hops)).collect::<Option<Vec<_>>>()?.concat())
    };
    match node.kind() {
        kind if kind.is_collection() => all(node.parts().collect()),
        Kind::Pair | Kind::Paren | Kind::Unary => all(node.parts().collect()),
        Kind::Keyword | Kind::Cast => only_literals(node.child(Role::Value)?, hops),
        Kind::Call | Kind::New if node.root().text().starts_with(char::is_uppercase) || node.receiver().is_none() => {
            all(node.arguments()).filter(|it| !it.is_empty())
        }
        Kind::Name if hops < 2 && !node.text().contains(char::is_lowercase) => {
            let binder =
                node.declaration()?.binder().filter(|it| matches!(it.kind(), Kind::Assign | Kind::Declarator))?;
            only_literals(binder.child(Role::Value).or(binder.child(Role::Right))?, hops + 1)
        }
        _ => Literal::of(node).map(|it| vec![it]),
    }
}

/// The name of the table that this collection makes, if a variable is looked up in it.
fn looked_up(collection: Node<'_>) -> Option<&str> {
    let is_wrapping = |up: &Node| {
        matches!(up.kind(), Kind::Paren | Kind::Cast | Kind::Arguments | Kind::New)
            || up.callee_name().is_some_and(|it| lists("dict freeze", it.text()))
    };
    let table = collection.ancestors().take_while(is_wrapping).last().unwrap_or(collection);
    if has_lookup(table) {
        return Some("");
    }
    let holder = table.parent().filter(|up| matches!(up.kind(), Kind::Assign | Kind::Declarator))?;
    let name = holder.first_part()?.last_name()?.text();
    is_looked_up(collection.source(), name).then_some(name)
}

fn is_looked_up(source: &Source, table: &str) -> bool {
    let is_table = |node: &Node| {
        node.text() == table
            || (node.is(Kind::Member) && node.text().strip_suffix(table).is_some_and(|it| it.ends_with('.')))
    };
    source.root().walk().filter(is_table).any(has_lookup)
}

/// Whether this is the `table` of `table[key]` or `table.get(key)`, with a key that is no literal.
fn has_lookup(table: Node) -> bool {
    let access = table.parent().filter(|it| table.role() == Role::Object && !it.is_written());
    let key = access.and_then(|access| match access.last_name().map(Node::text) {
        Some("get" | "getOrDefault") => access.parent()?.arguments().first().copied(),
        _ => access.child(Role::Index),
    });
    key.is_some_and(|key| !key.kind().is_literal())
}
