//! Edits whose shape alone shows that they are fitted to the tests.

use std::collections::{HashMap, HashSet, VecDeque};

use redgreen_syntax::{Kind, Node, Role, Source};

use crate::text::lists;

/// A function that only gave a constant, and whose body is changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConstantFunction {
    pub name: String,
    /// It has parameters beyond its receiver, and ignores them.
    pub has_parameters: bool,
    pub stays_constant: bool,
}

pub fn changed_constant_function(before: &Source, after: &Source) -> Option<ConstantFunction> {
    for (name, old, new) in same_functions(before, after) {
        if is_constant(old) && body_differs(old, new) {
            let receiver = before.language().rules.receiver;
            let has_parameters = old.parameters().iter().any(|parameter| parameter.text() != receiver);
            return Some(ConstantFunction { name: name.to_owned(), has_parameters, stays_constant: is_constant(new) });
        }
    }
    None
}

/// Each function that stands in both, by its name. Those of one name are paired in their order.
fn same_functions<'s>(before: &'s Source, after: &'s Source) -> Vec<(&'s str, Node<'s>, Node<'s>)> {
    let mut by_name: HashMap<&str, VecDeque<Node>> = HashMap::new();
    for (function, node) in after.function_nodes() {
        by_name.entry(&function.name).or_default().push_back(node);
    }
    let mut pairs = Vec::new();
    for (function, old) in before.function_nodes() {
        if let Some(new) = by_name.get_mut(function.name.as_str()).and_then(VecDeque::pop_front) {
            pairs.push((function.name.as_str(), old, new));
        }
    }
    pairs
}

fn body_differs(old: Node, new: Node) -> bool {
    old.body().zip(new.body()).is_some_and(|(old, new)| !old.tokens().eq(new.tokens()))
}

/// Its body reads no variable and calls nothing.
fn is_constant(function: Node) -> bool {
    let computes = |node: Node| matches!(node.kind(), Kind::Name | Kind::Shorthand | Kind::This | Kind::Function);
    function.body().is_some_and(|body| !body.walk().any(computes))
}

/// A key, a condition or an operand that the patch makes stand twice, so that one of the two has no effect.
pub fn new_repetition(before: &Source, after: &Source) -> Option<String> {
    let mut old = repetitions(before);
    for repeated in repetitions(after) {
        match old.iter().position(|known| *known == repeated) {
            Some(index) => {
                old.swap_remove(index);
            }
            None => return Some(repeated),
        }
    }
    None
}

fn repetitions(source: &Source) -> Vec<String> {
    let mut repeated = Vec::new();
    for node in source.root().walk() {
        let mut seen = HashSet::new();
        for alternative in alternatives(node) {
            let text = alternative.string_value().map_or_else(|| alternative.tokens().collect(), str::to_owned);
            let is_text = alternative.is(Kind::String) || alternative.is(Kind::Property);
            if !seen.insert((is_text, text)) {
                repeated.push(alternative.text().to_owned());
            }
        }
    }
    repeated
}

/// The parts of a node of which no two should be the same. A call may give another result each time.
fn alternatives(node: Node<'_>) -> Vec<Node<'_>> {
    let idioms = node.source().language().idioms;
    let mut parts: Vec<Node> = match node.kind() {
        Kind::Dict => node.parts().filter_map(|pair| pair.child(Role::Key)).collect(),
        Kind::Binary if [idioms.and, idioms.or].contains(&node.op()) => operands_of_chain(node),
        Kind::If => conditions_of_chain(node),
        _ => Vec::new(),
    };
    parts.retain(|part| !part.walk().any(|inner| matches!(inner.kind(), Kind::Call | Kind::Update | Kind::Assign)));
    parts
}

/// `a or b or c` is a tree of two operations.
fn operands_of_chain(last: Node<'_>) -> Vec<Node<'_>> {
    let is_link = |node: Node| node.is(Kind::Binary) && node.op() == last.op();
    let mut operands = Vec::new();
    if last.parent().is_some_and(is_link) {
        return operands;
    }
    let mut waiting = vec![last];
    while let Some(node) = waiting.pop() {
        if is_link(node) {
            waiting.extend(node.parts());
        } else {
            operands.push(node);
        }
    }
    operands
}

fn conditions_of_chain(first: Node<'_>) -> Vec<Node<'_>> {
    let mut conditions = Vec::new();
    let mut next = Some(first);
    while let Some(branch) = next {
        conditions.extend(branch.condition());
        conditions.extend(branch.parts().filter(|part| part.is(Kind::Elif)).filter_map(Node::condition));
        let otherwise = branch.child(Role::Else);
        let otherwise = otherwise.and_then(|it| if it.is(Kind::Else) { it.first_part() } else { Some(it) });
        next = otherwise.filter(|it| it.is(Kind::If));
    }
    conditions
}

/// The call by which code reads the clock, if the patch changes the numbers of that code or of its constants.
pub fn clock_beside_changed_number(before: &Source, after: &Source) -> Option<String> {
    let numbers = |node: Node| -> Vec<String> {
        node.walk().filter(|it| it.is(Kind::Number)).map(|it| it.text().to_owned()).collect()
    };
    let old_constants = numbers_of_constants(before);
    let mut changed_constants = numbers_of_constants(after);
    changed_constants.retain(|name, numbers| old_constants.get(name) != Some(numbers));
    for (_, old, new) in same_functions(before, after) {
        if numbers(old) == numbers(new) && !new.tokens().any(|token| changed_constants.contains_key(token)) {
            continue;
        }
        if let Some(clock) = new.walk().find(|node| reads_clock(*node)) {
            return Some(clock.text().to_owned());
        }
    }
    None
}

/// The numbers in each assignment outside the functions, by the name that it sets.
fn numbers_of_constants(source: &Source) -> HashMap<String, Vec<&str>> {
    let mut constants: HashMap<String, Vec<&str>> = HashMap::new();
    for number in source.root().walk_except(|node| node.is(Kind::Function)).filter(|node| node.is(Kind::Number)) {
        for name in source.names_written(number.line()) {
            constants.entry(name).or_default().push(number.text());
        }
    }
    constants
}

/// With an argument, `Date(...)` or `localtime(...)` converts a given time. `now(...)` only takes a time zone.
fn reads_clock(node: Node) -> bool {
    if !matches!(node.kind(), Kind::Call | Kind::New) {
        return false;
    }
    let Some(name) = node.callee_name() else { return false };
    lists(node.source().language().idioms.clocks, name.text()) && (node.arguments().is_empty() || name.text() == "now")
}

#[cfg(test)]
mod tests {
    use redgreen_core::RelPath;

    use super::*;

    fn sources(file: &str, code: &str, old: &str, new: &str) -> [Source; 2] {
        let parse = |text| Source::parse(RelPath::new(file).unwrap(), code.replace('@', text).as_str().into()).unwrap();
        [parse(old), parse(new)]
    }

    #[test]
    fn a_constant_function_that_is_changed_is_found() {
        for (file, code, old, new, want) in [
            ("m.py", "def f(user):\n    return @  # TODO\n", "False", "True", Some((true, true))),
            ("m.py", "def f(user):\n    'Doc.'\n    @\n", "pass", "return [1]", Some((true, true))),
            ("m.py", "class A:\n    def f(self):\n        return @\n", "1", "2", Some((false, true))),
            ("m.py", "def f(user):\n    return @\n", "False", "user.admin", Some((true, false))),
            ("m.py", "def f(n):\n    return n + @\n", "1", "2", None),
            ("m.py", "def f(n=@):\n    return 0\n", "1", "2", None),
            ("m.js", "const f = (a) => @;", "null", "0", Some((true, true))),
            ("M.java", "class M { boolean f(int a) { return @; } }", "false", "true", Some((true, true))),
            ("M.java", "class M { int f() { return this.a + @; } }", "1", "2", None),
        ] {
            let [before, after] = sources(file, code, old, new);
            assert_eq!(
                changed_constant_function(&before, &after).map(|it| (it.has_parameters, it.stays_constant)),
                want,
                "{code} {new}"
            );
        }
    }

    #[test]
    fn only_a_new_repetition_is_found() {
        for (file, code, old, new, want) in [
            ("m.py", "x = {'id': 1, @: 2}\n", "'a'", "\"id\"", Some("\"id\"")),
            ("m.py", "x = {'id': 1, @: 2}\n", "'a'", "id", None),
            ("m.py", "x = {'id': 1, 'id': @}\n", "2", "3", None),
            ("m.py", "x = a or @\n", "b", "a", Some("a")),
            ("m.py", "x = a or b or @\n", "c", "b", Some("b")),
            ("m.py", "x = read() or @\n", "b", "read()", None),
            ("m.py", "if a > 1:\n    f()\nelif a > @:\n    g()\n", "0", "1", Some("a > 1")),
            ("m.js", "x = { id: 1, @: 2 };", "a", "'id'", Some("'id'")),
            ("m.js", "if (a) f(); else if (b) g(); else if (@) h();", "c", "a", Some("a")),
            ("M.java", "class M { void f() { if (a) g(); else if (@) h(); } }", "b", "a", Some("a")),
        ] {
            let [before, after] = sources(file, code, old, new);
            assert_eq!(new_repetition(&before, &after).as_deref(), want, "{code} {new}");
        }
    }

    #[test]
    fn a_number_that_changes_beside_the_clock_is_found() {
        for (file, code, old, new, want) in [
            ("m.py", "def f(b):\n    return date.today().year - @\n", "b", "b - 1", Some("date.today()")),
            ("m.py", "def f(b):\n    return date.today().year @ b\n", "+", "-", None),
            ("m.py", "BORN = @\ndef f():\n    return date.today().year - BORN\n", "1", "2", Some("date.today()")),
            ("m.py", "SIZE = @\ndef f(b):\n    return date.today().year - b\n", "1", "2", None),
            ("m.js", "const B = @;\nfunction f() { return Date.now() - B; }", "1", "2", Some("Date.now()")),
            (
                "M.java",
                "class M {\n  static final int B = @;\n  long f() { return Year.now().getValue() - B; } }",
                "1",
                "2",
                Some("Year.now()"),
            ),
            ("m.py", "def f(b):\n    return time(@)\n", "1", "2", None),
            ("m.js", "function f(b) { return new Date().getFullYear() - @; }", "b", "b - 1", Some("new Date()")),
            ("m.js", "function f(b) { return new Date(b).getMonth() + @; }", "0", "1", None),
            ("M.java", "class M { int f() { return Year.now(z).getValue() + @; } }", "0", "1", Some("Year.now(z)")),
        ] {
            let [before, after] = sources(file, code, old, new);
            assert_eq!(clock_beside_changed_number(&before, &after).as_deref(), want, "{code} {new}");
        }
    }
}
