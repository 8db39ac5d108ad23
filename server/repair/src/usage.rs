//! What an expression or a statement is for, judged by where it stands.

use redgreen_syntax::{Keys, Kind, Node, Role};

use crate::expr::is_tested;

/// The innermost `try` of its function whose handlers guard a statement.
pub fn enclosing_try(statement: Node<'_>) -> Option<Node<'_>> {
    let mut above = statement.ancestors().take_while(|up| !up.is(Kind::Function));
    above.find(|up| up.is(Kind::Try) && up.body().is_some_and(|body| body.holds(statement)))
}

/// Whether another expression could stand here.
pub fn is_value(node: Node) -> bool {
    let Some(parent) = node.parent() else { return false };
    if !node.kind().is_expression() || node.is(Kind::Paren) || node.text() == "super" {
        return false;
    }
    if matches!(node.role(), Role::Callee | Role::Arguments | Role::Type)
        || matches!(parent.kind(), Kind::String | Kind::Decorator | Kind::Break | Kind::Continue | Kind::Wrapper)
    {
        return false;
    }
    let is_label = node.role() == Role::Key && node.source().language().rules.keys == Keys::Names;
    let is_deleted = parent.is(Kind::Simple) || parent.op() == "delete";
    let names_type = parent.is(Kind::Catch) || (parent.op() == "instanceof" && node.role() == Role::Right);
    // An initialiser such as `{1, 2}` can only stand in a declaration.
    let is_initialiser = node.is(Kind::List) && node.text().starts_with('{');
    !is_label && !is_deleted && !names_type && !is_initialiser && !node.is_written() && node.is_read()
}

/// Whether its value is thrown away.
pub fn is_discarded(node: Node) -> bool {
    (node.is_in(Kind::ExpressionStatement) && !is_tested(node)) || matches!(node.role(), Role::Step | Role::Init)
}

pub fn is_async(function: Node) -> bool {
    function.token("async").is_some()
}

/// Whether this name brings a variable into being, rather than setting one that exists.
pub fn is_first_declaration(name: Node) -> bool {
    name.is(Kind::Name) && name.scope().is_some() && name.declaration().is_none()
}

/// The value of a keyword argument or a pair, or else the item itself.
pub fn value_of(item: Node<'_>) -> Node<'_> {
    item.child(Role::Value).unwrap_or(item)
}

/// The value that a declaration, an assignment or a loop binds.
pub fn bound_value(binder: Node<'_>) -> Option<Node<'_>> {
    binder.child(Role::Value).or_else(|| binder.child(Role::Right))
}

/// The `c` of `a.b.c`, or nothing.
pub fn last_name_text(node: Node<'_>) -> &str {
    node.last_name().map_or("", Node::text)
}

/// The `c` of `a.b.c()`, or nothing.
pub fn callee_text(call: Node<'_>) -> &str {
    call.callee_name().map_or("", Node::text)
}

/// Whether it is `self.name` or `this.name`.
pub fn is_own_member(node: Node) -> bool {
    node.is(Kind::Member) && node.child(Role::Object).is_some_and(Node::is_receiver)
}

/// The arithmetic that a statement returns or assigns.
pub fn arithmetic_result(statement: Node<'_>) -> Option<Node<'_>> {
    let result = statement.own().find(|node| node.kind().is_expression() && is_result(*node))?.bare();
    let is_arithmetic = result.is(Kind::Binary) && matches!(result.op(), "+" | "-" | "*" | "/" | "//" | "%");
    if is_arithmetic { Some(result) } else { None }
}

fn is_result(node: Node) -> bool {
    node.is_in(Kind::Return)
        || (node.is_in(Kind::Assign) && node.role() == Role::Right)
        || (node.is_in(Kind::Declarator) && node.role() == Role::Value)
}

/// Whether the code still makes sense without this statement.
pub fn is_skippable(statement: Node) -> bool {
    match statement.kind() {
        Kind::ExpressionStatement => !calls_super(statement),
        Kind::Return | Kind::Raise => !statement.parent().is_some_and(|block| block.is_in(Kind::Function)),
        Kind::Break | Kind::Continue | Kind::Assert => true,
        Kind::Simple => statement.token("del").is_some(),
        _ => false,
    }
}

/// Whether it calls another constructor, which must come first.
pub fn calls_super(statement: Node) -> bool {
    let call = statement.first_part().filter(|part| part.is(Kind::Call)).unwrap_or(statement);
    call.child(Role::Callee).is_some_and(|callee| callee.is(Kind::This))
}
