//! Reads the assertions of ready-made tests, in the spelling of any common framework.

use redgreen_syntax::{Kind, Node, Role};

use crate::claim::{Thrown, What};
use crate::languages::Dialect;
use crate::script::outdented;

/// The code whose result is asserted, and what is asserted of it.
pub(crate) fn assertion(dialect: &dyn Dialect, node: Node) -> Option<(String, What)> {
    let node = if node.is(Kind::Await) { node.first_part()? } else { node };
    if node.is(Kind::Assert) {
        return Some(condition(node.condition()?));
    }
    let (name, arguments) = (node.callee_name()?.text(), node.arguments());
    let root = node.root().text();
    let subject = node.walk().filter(|it| it.is(Kind::Call)).find(|it| {
        it.callee_name().is_some_and(|name| matches!(name.text(), "expect" | "assertThat" | "assertThatThrownBy"))
    });
    let negated = node.child(Role::Callee)?.text().contains(".not.");
    let mut operands: Vec<Node> = match subject {
        Some(subject) if subject != node => subject.arguments().into_iter().take(1).chain(arguments).collect(),
        _ if name.starts_with("assert") || matches!(root, "assert" | "t" | "Assert" | "Assertions") => arguments,
        _ => return None,
    };
    let key = pattern!(r"^(assert|to(Be)?|is)").replace(name, "").to_lowercase();
    // JUnit puts what is expected first.
    if subject.is_none() && dialect.table().typed && operands.len() > 1 && key != "true" && key != "false" {
        if operands.len() == 3 && operands[0].is(Kind::String) && !operands[2].is(Kind::String) {
            operands.remove(0);
        }
        operands.swap(0, 1);
    }
    let (first, second) = (*operands.first()?, operands.get(1).copied());
    let run = || {
        outdented(first.body().map_or(first, |body| body.first_part().filter(|_| body.is(Kind::Block)).unwrap_or(body)))
    };
    let run = || run().trim_end_matches(';').to_owned();
    let keyword =
        |words: &[&str]| dialect.table().keywords.iter().find(|it| words.contains(&it.to_lowercase().as_str()));
    let what = match (key.as_str(), second) {
        ("throw" | "throwerror", _) if negated => return Some((run(), What::Fine)),
        ("doesnotthrow", _) => return Some((run(), What::Fine)),
        ("throws" | "throw" | "throwerror" | "rejects" | "instanceof", _) if first.is(Kind::Function) => {
            let kind =
                second.map(|it| it.text().trim_end_matches(".class")).filter(|it| pattern!(r"^[\w.]+$").is_match(it));
            return Some((run(), What::Error(Thrown { kind: kind.map(str::to_owned), message: String::new() })));
        }
        ("contain" | "contains", Some(part)) if negated => What::Lacks(outdented(part)),
        _ if negated => return None,
        ("contain" | "contains", Some(part)) => What::Contains(outdented(part)),
        ("in", Some(whole)) => return Some((outdented(whole), What::Contains(outdented(first)))),
        ("" | "ok" | "true" | "truthy", None) | ("ok" | "true", _) => return Some(condition(first)),
        ("", _) if name == "assert" => return Some(condition(first)),
        ("false" | "null" | "undefined" | "isnone", _) => {
            What::Value((*keyword(&[key.trim_start_matches("is")])?).to_owned())
        }
        (key, Some(value))
            if pattern!(r"^((deep|strict|list|dict|tuple|set|array)*(equals?(to)?|same|eql)|is|)$").is_match(key) =>
        {
            return Some(equality(first, value));
        }
        _ => return None,
    };
    Some((outdented(first), what))
}

fn condition(node: Node) -> (String, What) {
    let node = node.bare();
    match (node.op(), node.child(Role::Left), node.child(Role::Right)) {
        ("==" | "===", Some(left), Some(right)) if node.parts().count() == 2 => equality(left, right),
        ("is", Some(left), Some(right)) if right.kind().is_literal() => equality(left, right),
        _ => (outdented(node), What::Holds),
    }
}

/// People write the two sides in either order; the one that calls nothing is the expectation.
fn equality(left: Node, right: Node) -> (String, What) {
    let is_fixed = |node: Node| !node.walk().any(|it| it.is(Kind::Name)) || node.text().starts_with("expect");
    let (result, wanted) = if is_fixed(left) && !is_fixed(right) { (right, left) } else { (left, right) };
    (outdented(result), What::Value(outdented(wanted)))
}
