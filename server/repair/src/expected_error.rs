//! Reads from a test which error its failing assertion expects.

use redgreen_syntax::{Kind, Node, Role, Source};

use crate::text::is_capitalised;
use crate::usage::callee_text;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ExpectedError {
    /// The last name of its type, if the test names one.
    pub kind: Option<String>,
    /// Words that its message must hold, if the test asks for plain ones.
    pub message: Option<String>,
}

/// `None` unless the statement at `line` of a test expects an error, or lies in one that does.
pub fn expected_error(source: &Source, line: u32) -> Option<ExpectedError> {
    let statement = source.statement_node(line)?;
    let around = statement.ancestors().filter(|up| up.is_statement()).take(2);
    let call = [statement].into_iter().chain(around).flat_map(Node::own).find(|node| expects_error(*node))?;
    let nodes: Vec<Node> = arguments_about_error(call).into_iter().flat_map(Node::walk).collect();
    Some(ExpectedError {
        kind: nodes.iter().find(|node| is_type_name(**node)).map(|node| node.text().to_owned()),
        message: nodes.iter().find(|node| is_message(**node)).and_then(|node| plain_words(*node)),
    })
}

fn expects_error(node: Node) -> bool {
    if !node.is(Kind::Call) {
        return false;
    }
    let Some(callee) = node.child(Role::Callee) else { return false };
    let name = callee_text(node).to_lowercase();
    let is_denied = name.contains("not") || callee.text().contains(".not.");
    !is_denied && ["raises", "throws", "tothrow", "rejects"].iter().any(|word| name.contains(word))
}

/// Without the code under test, and without what is passed on to that code.
fn arguments_about_error(call: Node<'_>) -> Vec<Node<'_>> {
    let mut arguments = call.arguments();
    let passes_rest_on = !call.is_in(Kind::With) && arguments.iter().skip(1).any(|argument| argument.is_path());
    if passes_rest_on {
        arguments.truncate(1);
    }
    arguments.retain(|argument| !argument.is(Kind::Function));
    arguments
}

fn is_type_name(node: Node) -> bool {
    let is_name = node.is_leaf() && node.role() != Role::Key && !node.is_in(Kind::String);
    is_name && is_capitalised(node.text()) && !node.text().contains(' ')
}

fn is_message(node: Node) -> bool {
    let key = node.parent().and_then(|up| up.child(Role::Key));
    matches!(node.kind(), Kind::String | Kind::Regex) && key.is_none_or(|key| matches!(key.text(), "match" | "message"))
}

/// A pattern that is only words, with its anchors and the escapes of its marks taken away.
fn plain_words(literal: Node) -> Option<String> {
    let text = match literal.string_value() {
        Some(value) => value,
        None => literal.child_of_kind(Kind::Characters)?.text(),
    };
    let text = text.trim_start_matches('^').trim_end_matches('$').replace("\\.", ".");
    let is_plain = text.chars().all(|letter| letter.is_alphanumeric() || " -_.,:;!/=<>%".contains(letter));
    if is_plain && !text.is_empty() { Some(text) } else { None }
}
