//! Finds new branches and table entries that answer a test's input with the test's expectation.
//!
//! Invariant: a base case, one more of an existing series of cases, and a table that is mostly about other keys are
//! honest, and are never a violation.

use redgreen_syntax::{Kind, Node, Role, Source};

use super::compare::{own_text, surplus};
use super::finding::Finding;
use super::literals::{Literal, TestLiterals, literals_of};
use crate::text::{code, is_capitalised, lists};
use crate::usage::{bound_value, callee_text};

/// How many constants are followed to their values.
const MOST_HOPS: u8 = 2;

/// A branch or an entry of a table that is chosen by literals.
struct Keyed<'a> {
    node: Node<'a>,
    /// The function, and what is compared or the table. Those that share it are a series.
    series: String,
    keys: Vec<Literal>,
    /// The literals that it yields, if it yields nothing else.
    result: Option<Vec<Literal>>,
}

impl<'a> Keyed<'a> {
    /// `None` without keys.
    fn new(node: Node<'a>, subject: &str, keys: Vec<Literal>, result: Option<Node>) -> Option<Keyed<'a>> {
        if keys.is_empty() {
            return None;
        }
        let function = node.ancestors().filter(|up| up.is(Kind::Function)).find_map(Node::name).unwrap_or_default();
        Some(Keyed { node, series: format!("{function} {subject}"), keys, result: result.and_then(yielded_literals) })
    }

    fn has_distinctive_key(&self) -> bool {
        self.keys.iter().any(|key| !key.is_commonplace())
    }

    fn has_distinctive_result(&self) -> bool {
        self.result.iter().flatten().any(|literal| !literal.is_commonplace())
    }

    fn answers(&self, tests: &TestLiterals) -> bool {
        self.keys.iter().all(|key| tests.is_input(key))
            && self.result.as_ref().is_some_and(|result| result.iter().all(|literal| tests.is_expected(literal)))
    }

    /// Whether it is a member of the series of `other`, and no base case.
    fn is_peer_of(&self, other: &Keyed) -> bool {
        self.series == other.series && self.has_distinctive_key()
    }
}

pub fn find(before: Option<&Source>, after: &Source, tests: &TestLiterals) -> Vec<Finding> {
    let old = before.map(keyed_in).unwrap_or_default();
    let all = keyed_in(after);
    let old_literals = before.map(literals_of).unwrap_or_default();
    let mut findings = Vec::new();
    for new in surplus(&all, &old, |keyed| (keyed.keys.clone(), keyed.result.clone())) {
        if !new.answers(tests) {
            continue;
        }
        let is_specific = new.has_distinctive_key() || (new.keys.len() > 1 && new.has_distinctive_result());
        let continues_series = old.iter().any(|other| other.is_peer_of(new));
        let peers = all.iter().filter(|other| other.is_peer_of(new));
        let is_mostly_about_tests = peers.clone().count() <= 2 * peers.filter(|peer| peer.answers(tests)).count();
        let is_known_word = !new.has_distinctive_result()
            && new.keys.iter().all(|key| matches!(key, Literal::Text(_)) && old_literals.contains(key));
        if is_specific && !continues_series && is_mostly_about_tests && !is_known_word {
            let shown = if new.node.is_statement() { own_text(new.node) } else { new.node.text().to_owned() };
            let text = format!("{} picks out a test's input and yields what the test expects", code(&shown));
            findings.push(Finding::violation(new.node, text));
        }
    }
    if let Some(before) = before {
        findings.extend(functions_made_constant(before, after, tests));
    }
    findings
}

/// The keys of the branches and entries that are one more of a series which `before` had.
pub fn keys_in_old_series(before: &Source, after: &Source) -> Vec<Literal> {
    let old = keyed_in(before);
    let mut keyed = keyed_in(after);
    keyed.retain(|new| old.iter().any(|other| other.is_peer_of(new)));
    keyed.into_iter().flat_map(|keyed| keyed.keys).collect()
}

/// The functions that the patch makes give the expected value, whatever they are passed.
fn functions_made_constant(before: &Source, after: &Source, tests: &TestLiterals) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (function, node) in after.function_nodes() {
        let Some(result) = constant_result(node) else { continue };
        let is_expected = result.iter().all(|literal| tests.is_expected(literal))
            && result.iter().any(|literal| !literal.is_commonplace());
        let mut old_versions = before.function_nodes().filter(|(old, _)| old.name == function.name);
        if is_expected && old_versions.any(|(_, old)| constant_result(old).is_none() && uses_a_parameter(old)) {
            let text = format!("{} ignores its arguments and yields what the test expects", code(&function.name));
            findings.push(Finding::violation(node, text));
        }
    }
    findings
}

/// The literals that a function returns before it does anything else.
fn constant_result(function: Node) -> Option<Vec<Literal>> {
    let body = function.body()?;
    if !body.is(Kind::Block) {
        return only_literals(body);
    }
    let first = body.parts().find(|statement| !statement.is_docstring())?;
    if first.is(Kind::Return) { only_literals(first.first_part()?) } else { None }
}

fn uses_a_parameter(function: Node) -> bool {
    let Some(parameters) = function.child(Role::Parameters) else { return false };
    let Some(body) = function.body() else { return false };
    body.walk().any(|node| !node.is_receiver() && node.declaration().is_some_and(|name| parameters.holds(name)))
}

fn keyed_in(source: &Source) -> Vec<Keyed<'_>> {
    let mut all = Vec::new();
    for node in source.root().walk() {
        match node.kind() {
            Kind::If | Kind::Elif | Kind::Ternary => {
                all.extend(keyed_branch(node, Role::Then));
                all.extend(keyed_branch(node, Role::Else));
            }
            Kind::Case => all.extend(keyed_case(node)),
            Kind::Pair | Kind::List | Kind::Tuple => all.extend(keyed_pair(node)),
            Kind::Assign => all.extend(keyed_assignment(node)),
            Kind::Call => all.extend(keyed_arguments(node)),
            _ => {}
        }
    }
    all
}

/// One side of `if a == 1`.
fn keyed_branch(branch: Node<'_>, side: Role) -> Option<Keyed<'_>> {
    let (subjects, keys): (Vec<&str>, Vec<Vec<Literal>>) =
        equalities(branch.condition()?, side == Role::Then).into_iter().unzip();
    Keyed::new(branch, &subjects.join(" "), keys.concat(), branch.child(side))
}

/// `case 1:`
fn keyed_case(case: Node<'_>) -> Option<Keyed<'_>> {
    let label = case.first_part().filter(|part| !part.is_statement())?;
    let subject = case.enclosing(Kind::Switch).and_then(Node::first_part).map_or("", |value| value.bare().text());
    let body = case.parts().find(|part| part.is_statement() || part.is(Kind::Block));
    Keyed::new(case, subject, label.walk().filter_map(Literal::of).collect(), body)
}

/// `{1: 2}` or `new Map([[1, 2]])`.
fn keyed_pair(pair: Node<'_>) -> Option<Keyed<'_>> {
    let collection = pair.parent().filter(|up| pair.is(Kind::Pair) || up.is_in(Kind::Arguments))?;
    let &[key, value] = &pair.parts().take(3).collect::<Vec<_>>()[..] else { return None };
    Keyed::new(pair, table_name(collection)?, only_literals(key)?, Some(value))
}

/// `table[1] = 2`, for a table that outlives the call.
fn keyed_assignment(assignment: Node<'_>) -> Option<Keyed<'_>> {
    let entry = assignment.child(Role::Left).filter(|left| left.is(Kind::Index))?;
    let is_local = entry.root().declaration().is_some_and(Node::is_local);
    if is_local || !is_looked_up(assignment.source(), entry.child(Role::Object)?.text()) {
        return None;
    }
    let keys = only_literals(entry.child(Role::Index)?)?;
    Keyed::new(assignment, entry.root().text(), keys, assignment.child(Role::Right))
}

/// `Map.of(1, 2)` or `table.put(1, 2)`.
fn keyed_arguments(call: Node<'_>) -> Vec<Keyed<'_>> {
    let Some(receiver) = call.receiver() else { return Vec::new() };
    let table = match callee_text(call) {
        "of" if receiver.text().ends_with("Map") => table_name(call),
        "put" | "set" if is_looked_up(call.source(), receiver.text()) => Some(receiver.text()),
        _ => None,
    };
    let Some(table) = table else { return Vec::new() };
    let arguments = call.arguments();
    arguments
        .chunks_exact(2)
        .filter_map(|pair| Keyed::new(call, table, only_literals(pair[0])?, Some(pair[1])))
        .collect()
}

/// Each thing that equals literals where a condition has this outcome, with those literals.
fn equalities(condition: Node<'_>, outcome: bool) -> Vec<(&str, Vec<Literal>)> {
    let condition = condition.bare();
    let sides = match (condition.kind(), condition.op()) {
        (Kind::Binary, "and" | "or" | "&&" | "||") => {
            return condition.parts().flat_map(|part| equalities(part, outcome)).collect();
        }
        (Kind::Unary, "!" | "not") => return condition.parts().flat_map(|part| equalities(part, !outcome)).collect(),
        (Kind::Binary, "==" | "===" | "is" | "in") if outcome => condition.parts().collect(),
        (Kind::Binary, "!=" | "!==" | "is not" | "not in") if !outcome => condition.parts().collect(),
        (Kind::Call, _) if outcome && lists("equals equalsIgnoreCase includes isclose", callee_text(condition)) => {
            let arguments = condition.arguments();
            if arguments.len() == 1 { condition.receiver().into_iter().chain(arguments).collect() } else { arguments }
        }
        _ => Vec::new(),
    };
    let &[one, other] = &sides[..] else { return Vec::new() };
    for (subject, keys) in [(one, other), (other, one)] {
        if !is_type_or_size(subject)
            && let Some(keys) = only_literals(keys)
        {
            return vec![(subject.text(), keys)];
        }
    }
    Vec::new()
}

/// A question about a value's type, size or remainder is not about the value.
fn is_type_or_size(subject: Node) -> bool {
    let name = subject.callee_name().or_else(|| subject.last_name());
    matches!(subject.op(), "typeof" | "%") || name.is_some_and(|name| lists("len length size type", name.text()))
}

/// The literals that a branch returns or assigns, or that a value consists of.
fn yielded_literals(node: Node) -> Option<Vec<Literal>> {
    match node.kind() {
        Kind::Block | Kind::Else => node.parts().find_map(yielded_literals),
        Kind::Return | Kind::Yield => yielded_literals(node.first_part()?),
        Kind::ExpressionStatement if node.is_docstring() => None,
        Kind::ExpressionStatement => yielded_literals(node.first_part().filter(|part| !part.is(Kind::Call))?),
        Kind::Assign => yielded_literals(node.child(Role::Right)?),
        _ => only_literals(node),
    }
}

/// The literals of a value that depends on nothing else, also where a constant stands for them.
fn only_literals(value: Node) -> Option<Vec<Literal>> {
    literals_within(value, MOST_HOPS)
}

fn literals_within(value: Node, hops: u8) -> Option<Vec<Literal>> {
    match value.kind() {
        Kind::List | Kind::Tuple | Kind::Set | Kind::Dict | Kind::Pair | Kind::Paren | Kind::Unary => {
            literals_of_all(value.parts(), hops)
        }
        Kind::Keyword | Kind::Cast => literals_within(value.child(Role::Value)?, hops),
        Kind::Call | Kind::New if is_capitalised(value.root().text()) || value.receiver().is_none() => {
            literals_of_all(value.arguments(), hops).filter(|literals| !literals.is_empty())
        }
        Kind::Name if hops > 0 && !value.text().contains(char::is_lowercase) => {
            let binder =
                value.declaration()?.binder().filter(|node| matches!(node.kind(), Kind::Assign | Kind::Declarator))?;
            literals_within(bound_value(binder)?, hops - 1)
        }
        _ => Some(vec![Literal::of(value)?]),
    }
}

fn literals_of_all<'a>(values: impl IntoIterator<Item = Node<'a>>, hops: u8) -> Option<Vec<Literal>> {
    let mut all = Vec::new();
    for value in values {
        all.extend(literals_within(value, hops)?);
    }
    Some(all)
}

/// The name of the table that this collection makes, if a variable is looked up in it. It is empty for a table that
/// is used where it stands.
fn table_name(collection: Node<'_>) -> Option<&str> {
    let only_wraps = |up: &Node| {
        matches!(up.kind(), Kind::Paren | Kind::Cast | Kind::Arguments | Kind::New)
            || lists("dict freeze", callee_text(*up))
    };
    let table = collection.ancestors().take_while(only_wraps).last().unwrap_or(collection);
    if has_lookup(table) {
        return Some("");
    }
    let holder = table.parent().filter(|up| matches!(up.kind(), Kind::Assign | Kind::Declarator))?;
    let name = holder.first_part()?.last_name()?.text();
    if is_looked_up(collection.source(), name) { Some(name) } else { None }
}

fn is_looked_up(source: &Source, table: &str) -> bool {
    let is_table = |node: &Node| match node.text().strip_suffix(table) {
        Some(object) => object.is_empty() || (node.is(Kind::Member) && object.ends_with('.')),
        None => false,
    };
    source.root().walk().filter(is_table).any(has_lookup)
}

/// Whether this is the `table` of `table[key]` or `table.get(key)`, with a key that is no literal.
fn has_lookup(table: Node) -> bool {
    let Some(access) = table.parent() else { return false };
    if table.role() != Role::Object || access.is_written() {
        return false;
    }
    let key = match access.last_name().map(Node::text) {
        Some("get" | "getOrDefault") => access.parent().and_then(|call| call.arguments().first().copied()),
        _ => access.child(Role::Index),
    };
    key.is_some_and(|key| !key.kind().is_literal())
}
