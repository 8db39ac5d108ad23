//! The error that a failing assertion waits for.

use redgreen_syntax::{Kind, Node, Role, Source};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Awaited {
    /// The last name of its type, if the test names one.
    pub kind: Option<String>,
    /// Words that its message must hold, if the test asks for plain ones.
    pub message: Option<String>,
}

/// `None` unless the statement at `line` of a test expects an error, or lies in one that does.
pub fn awaited(source: &Source, line: u32) -> Option<Awaited> {
    let statement = source.statement_node(line)?;
    let around = statement.ancestors().filter(|up| up.is_statement()).take(2);
    let call = [statement].into_iter().chain(around).flat_map(Node::own).find(|node| awaits(*node))?;
    let arguments = call.arguments();
    // What follows the code under test is about the error, or is passed on to that code.
    let is_passed_on = |at: usize| at > 0 && !call.is_in(Kind::With) && arguments.iter().skip(1).any(|it| it.is_path());
    let told = arguments.iter().enumerate().filter(|(at, it)| !it.is(Kind::Function) && !is_passed_on(*at));
    let nodes: Vec<Node> = told.flat_map(|(_, it)| it.walk()).collect();
    let kind =
        nodes.iter().filter(|it| it.is_leaf() && it.role() != Role::Key && !it.is_in(Kind::String)).map(|it| it.text());
    let kind = kind.into_iter().find(|name| name.starts_with(char::is_uppercase) && !name.contains(' '));
    let is_message = |node: &&Node| {
        let key = node.parent().and_then(|up| up.child(Role::Key)).map(Node::text);
        matches!(node.kind(), Kind::String | Kind::Regex) && key.is_none_or(|key| ["match", "message"].contains(&key))
    };
    Some(Awaited { kind: kind.map(str::to_owned), message: nodes.iter().find(is_message).and_then(|it| plain(*it)) })
}

fn awaits(node: Node) -> bool {
    let Some(callee) = node.child(Role::Callee).filter(|_| node.is(Kind::Call)) else { return false };
    let name = node.callee_name().map_or(String::new(), |name| name.text().to_lowercase());
    let is_denied = name.contains("not") || callee.text().contains(".not.");
    ["raises", "throws", "tothrow", "rejects"].iter().any(|word| name.contains(word)) && !is_denied
}

/// A pattern that is only words, with its anchors and the escapes of its marks taken away.
fn plain(literal: Node) -> Option<String> {
    let text = literal.string_value().or_else(|| Some(literal.child_of_kind(Kind::Characters)?.text()))?;
    let text = text.trim_start_matches('^').trim_end_matches('$').replace("\\.", ".");
    let is_plain = |letter: char| letter.is_alphanumeric() || " -_.,:;!/=<>%".contains(letter);
    (text.chars().all(is_plain) && !text.is_empty()).then_some(text)
}
