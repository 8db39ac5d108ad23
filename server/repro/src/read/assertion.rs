//! Reads the assertions of ready-made tests, in the spelling of any common framework.

use lazy_regex::regex;
use redgreen_syntax::{Kind, Node, Role};

use crate::claim::{Claimed, Thrown};
use crate::languages::Dialect;
use crate::script::outdented;

/// The code whose result is asserted, and what is asserted of it.
pub(crate) fn assertion(dialect: &dyn Dialect, node: Node) -> Option<(String, Claimed)> {
    let node = if node.is(Kind::Await) { node.first_part()? } else { node };
    if node.is(Kind::Assert) {
        return Some(condition(node.condition()?));
    }
    let name = node.callee_name()?.text();
    let matcher = regex!(r"^(assert|to(Be)?|is)").replace(name, "").to_lowercase();
    let negated = node.child(Role::Callee)?.text().contains(".not.");
    let operands = operands(dialect, node, name, &matcher)?;
    let first = *operands.first()?;
    let equals = regex!(r"^((deep|strict|list|dict|tuple|set|array)*(equals?(to)?|same|eql)|is|)$");
    Some(match (matcher.as_str(), operands.get(1).copied()) {
        ("throw" | "throwerror", _) if negated => (called_code(first), Claimed::Fine),
        ("doesnotthrow", _) => (called_code(first), Claimed::Fine),
        ("throws" | "throw" | "throwerror" | "rejects" | "instanceof", second) if first.is(Kind::Function) => {
            let kind = second.map(|it| it.text().trim_end_matches(".class"));
            let kind = kind.filter(|kind| regex!(r"^[[:word:].]+$").is_match(kind));
            (called_code(first), Claimed::Error(Thrown { kind: kind.map(str::to_owned), message: String::new() }))
        }
        ("contain" | "contains", Some(part)) if negated => (outdented(first), Claimed::Lacks(outdented(part))),
        _ if negated => return None,
        ("contain" | "contains", Some(part)) => (outdented(first), Claimed::Contains(outdented(part))),
        ("in", Some(whole)) => (outdented(whole), Claimed::Contains(outdented(first))),
        ("" | "truthy", None) | ("ok" | "true", _) => condition(first),
        ("", _) if name == "assert" => condition(first),
        ("false" | "null" | "undefined" | "isnone", _) => {
            let word = matcher.trim_start_matches("is");
            let keyword = dialect.keywords().into_iter().find(|keyword| keyword.eq_ignore_ascii_case(word))?;
            (outdented(first), Claimed::Value(keyword.to_owned()))
        }
        (matcher, Some(value)) if equals.is_match(matcher) => equality(first, value),
        _ => return None,
    })
}

/// What an asserting call is given, with the result first. `None` if the call asserts nothing.
fn operands<'a>(dialect: &dyn Dialect, call: Node<'a>, name: &str, matcher: &str) -> Option<Vec<Node<'a>>> {
    let starts_chain = |node: &Node| {
        node.is(Kind::Call)
            && node.callee_name().is_some_and(|it| matches!(it.text(), "expect" | "assertThat" | "assertThatThrownBy"))
    };
    let subject = call.walk().find(starts_chain);
    let mut operands = call.arguments();
    if let Some(subject) = subject.filter(|subject| *subject != call) {
        return Some(subject.arguments().into_iter().take(1).chain(operands).collect());
    }
    if !name.starts_with("assert") && !matches!(call.root().text(), "assert" | "t" | "Assert" | "Assertions") {
        return None;
    }
    let compares = operands.len() > 1 && matcher != "true" && matcher != "false";
    if subject.is_none() && compares && dialect.table().asserts_expected_first {
        let starts_with_message = operands.len() == 3 && operands[0].is(Kind::String) && !operands[2].is(Kind::String);
        if starts_with_message {
            operands.remove(0);
        }
        operands.swap(0, 1);
    }
    Some(operands)
}

/// The code that a callback runs, or the operand itself if it is none.
fn called_code(operand: Node) -> String {
    let code = match operand.body() {
        Some(body) if body.is(Kind::Block) => body.first_part().unwrap_or(body),
        Some(body) => body,
        None => operand,
    };
    outdented(code).trim_end_matches(';').to_owned()
}

fn condition(node: Node) -> (String, Claimed) {
    let node = node.bare();
    match (node.op(), node.child(Role::Left), node.child(Role::Right)) {
        ("==" | "===", Some(left), Some(right)) if node.parts().count() == 2 => equality(left, right),
        ("is", Some(left), Some(right)) if right.kind().is_literal() => equality(left, right),
        _ => (outdented(node), Claimed::Holds),
    }
}

/// People write the two sides in either order; the one that calls nothing is the expectation.
fn equality(left: Node, right: Node) -> (String, Claimed) {
    let is_fixed = |node: Node| !node.walk().any(|it| it.is(Kind::Name)) || node.text().starts_with("expect");
    if is_fixed(left) && !is_fixed(right) {
        return (outdented(right), Claimed::Value(outdented(left)));
    }
    (outdented(left), Claimed::Value(outdented(right)))
}
