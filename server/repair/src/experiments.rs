//! Edits that are never fixes: they only show what a statement does to the tests.

use redgreen_core::Edit;
use redgreen_syntax::{Kind, Node, Role, Source};

use crate::expr::{Expr, replace};
use crate::layout::Layout;
use crate::offers::code;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Experiment {
    pub edits: Vec<Edit>,
    /// "forcing `a > b` to false".
    pub text: String,
}

/// Forces each condition of the statement at `line`, and skips the statement.
pub fn experiments(source: &Source, line: u32) -> Vec<Experiment> {
    const MOST: usize = 8;
    let (language, mut all) = (source.language(), Vec::new());
    for statement in source.statement_nodes(line).into_iter().take(MOST) {
        for (holder, condition) in statement.own().filter_map(|node| Some((node, node.condition()?))).take(MOST) {
            for (truth, word) in language.idioms.booleans.into_iter().zip(["false", "true"]) {
                // An endless loop shows nothing, and Java refuses the body of a loop that plainly never runs.
                let is_loop = holder.kind().is_loop();
                let forced = if is_loop && language.rules.typed { "Boolean.FALSE" } else { truth };
                if condition.text() != truth && !(is_loop && word == "true") {
                    let text = format!("forcing {} to {word}", code(condition.text()));
                    all.push(Experiment { edits: vec![replace(condition, &Expr::atom(forced))], text });
                }
            }
        }
        if is_skippable(statement) {
            let edits = vec![Layout::around(statement).remove(statement)];
            all.push(Experiment { edits, text: "skipping this statement".to_owned() });
        }
    }
    all
}

/// Puts a number in the place of the arithmetic that the statement at `line` returns or assigns. `None` if it has none.
pub fn with_result(source: &Source, line: u32, number: &str) -> Option<Edit> {
    Some(replace(result_of(source.statement_node(line)?)?, &Expr::atom(number)))
}

pub(crate) fn result_of(statement: Node<'_>) -> Option<Node<'_>> {
    let is_result = |node: &Node| {
        node.is_in(Kind::Return)
            || (node.is_in(Kind::Assign) && node.role() == Role::Right)
            || (node.is_in(Kind::Declarator) && node.role() == Role::Value)
    };
    let result = statement.own().filter(|node| node.kind().is_expression()).find(is_result)?.bare();
    ["+", "-", "*", "/", "//", "%"].contains(&result.op()).then_some(result).filter(|it| it.is(Kind::Binary))
}

/// Whether the code still makes sense without it.
pub(crate) fn is_skippable(statement: Node) -> bool {
    let ends_function = || statement.parent().and_then(Node::parent).is_some_and(|up| up.is(Kind::Function));
    match statement.kind() {
        Kind::ExpressionStatement => !calls_super(statement),
        Kind::Return | Kind::Raise => !ends_function(),
        Kind::Break | Kind::Continue | Kind::Assert => true,
        Kind::Simple => statement.token("del").is_some(),
        _ => false,
    }
}

/// Whether it calls another constructor, which must come first.
pub(crate) fn calls_super(statement: Node) -> bool {
    let call = statement.first_part().filter(|it| it.is(Kind::Call)).unwrap_or(statement);
    call.child(Role::Callee).is_some_and(|callee| callee.is(Kind::This))
}

/// The statement by which a [`canary`] throws.
pub fn canary_text(source: &Source) -> String {
    source.language().idioms.canary.replace("{message}", "\"redgreen canary\"")
}

/// Makes a function throw as it is entered.
pub fn canary(function: Node) -> Option<Edit> {
    let (source, body) = (function.source(), function.body()?);
    let (language, throw) = (source.language(), canary_text(source));
    let insert = |at: usize, text: String| Some(Edit::new(at..at, text));
    if !body.is(Kind::Block) {
        let text = if language.rules.braces { format!("{{ {throw}; }}") } else { canary_expression(&throw)? };
        return Some(Edit::new(body.range(), text));
    }
    let preamble = body.parts().take_while(|it| it.is_docstring() || calls_super(*it)).last();
    if language.rules.braces {
        let at = preamble.map_or(body.start() + 1, Node::end);
        let is_open = preamble.is_some_and(|it| !it.text().ends_with(';'));
        return insert(at, format!("{} {throw};", if is_open { ";" } else { "" }));
    }
    match (preamble, body.first_part()?) {
        (Some(docstring), _) => insert(docstring.end(), format!("; {throw}")),
        (None, first) if first.body().is_none() && !first.is(Kind::Wrapper) => {
            insert(first.start(), format!("{throw}; "))
        }
        (None, first) => {
            insert(first.start(), format!("{throw}{}{}", source.text().newline(), source.indent(first.line())))
        }
    }
}

/// Raises from a lambda, which can hold no statement.
fn canary_expression(statement: &str) -> Option<String> {
    Some(format!("(_ for _ in ()).throw({})", statement.split_once(' ')?.1))
}
