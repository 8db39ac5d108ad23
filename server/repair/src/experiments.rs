//! Edits that are never fixes: they only show what a statement does to the tests.

use redgreen_core::Edit;
use redgreen_syntax::{Blocks, Kind, Node, Source};

use crate::expr::{Expr, replace};
use crate::layout::{Layout, insertion};
use crate::text::code;
use crate::usage::{arithmetic_result, calls_super, enclosing_try, is_skippable};

/// How many statements of a line are tried, and how many conditions of each.
const MOST_STATEMENTS: usize = 8;
const MOST_CONDITIONS: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Experiment {
    pub edits: Vec<Edit>,
    /// "forcing `a > b` to false".
    pub text: String,
}

/// Forces each condition of the statement at `line`, and skips the statement.
pub fn experiments(source: &Source, line: u32) -> Vec<Experiment> {
    let idioms = source.language().idioms;
    let [no, yes] = idioms.booleans;
    let mut all = Vec::new();
    for statement in source.statement_nodes(line).into_iter().take(MOST_STATEMENTS) {
        let conditions = statement.own().filter_map(|holder| Some((holder, holder.condition()?)));
        for (holder, condition) in conditions.take(MOST_CONDITIONS) {
            let is_loop = holder.kind().is_loop();
            if condition.text() != no {
                all.push(force(condition, if is_loop { idioms.never } else { no }, "false"));
            }
            // An endless loop shows nothing.
            if condition.text() != yes && !is_loop {
                all.push(force(condition, yes, "true"));
            }
        }
        if is_skippable(statement) {
            let edits = vec![Layout::around(statement).remove(statement)];
            all.push(Experiment { edits, text: "skipping this statement".to_owned() });
        }
    }
    all
}

fn force(condition: Node, constant: &str, word: &str) -> Experiment {
    Experiment {
        edits: vec![replace(condition, &Expr::atom(constant))],
        text: format!("forcing {} to {word}", code(condition.text())),
    }
}

/// Puts a number in the place of the arithmetic that the statement at `line` returns or assigns. `None` if it has none.
pub fn with_result(source: &Source, line: u32, number: &str) -> Option<Edit> {
    let result = arithmetic_result(source.statement_node(line)?)?;
    Some(replace(result, &Expr::atom(number)))
}

/// The statement that [`throwing_edit`] inserts.
pub fn throwing_statement(source: &Source) -> String {
    source.language().idioms.forced_raise.replace("{message}", "\"redgreen test of a swap\"")
}

/// Makes a function throw as it is entered, which shows whether a run takes up edits of that function.
pub fn throwing_edit(function: Node) -> Option<Edit> {
    throw_on_entry(function.body()?)
}

/// Makes a statement throw as it is reached, and a function as it is entered. `None` for one that cannot be preceded,
/// such as a further branch.
pub fn trap(statement: Node) -> Option<Edit> {
    match statement.kind() {
        Kind::Function => return throwing_edit(statement),
        Kind::Catch => return throw_on_entry(statement.child_of_kind(Kind::Block)?),
        Kind::Elif | Kind::Case | Kind::Decorator | Kind::Class => return None,
        _ if calls_super(statement) || statement.is_class_member() => return None,
        _ => {}
    }
    let source = statement.source();
    let throw = throwing_statement(source);
    let whole = statement.whole();
    let holder = whole.parent()?.kind();
    let is_compound = statement.child_of_kind(Kind::Block).is_some();
    match source.language().rules.blocks {
        Blocks::Indented if is_compound => {
            let line_break = format!("{}{}", source.text().newline(), source.indent(whole.line()));
            Some(insertion(whole.start(), throw + &line_break))
        }
        _ if matches!(holder, Kind::Block | Kind::Module | Kind::Case) => Some(insertion(whole.start(), throw + "; ")),
        _ if matches!(holder, Kind::If | Kind::Else) || holder.is_loop() => {
            Some(Edit::new(whole.range(), format!("{{ {throw}; {} }}", whole.text())))
        }
        _ => None,
    }
}

/// The bodies of the handlers that catch what the statement at `line` raises.
pub fn handlers(source: &Source, line: u32) -> Vec<Node<'_>> {
    let parts = source.statement_node(line).and_then(enclosing_try).into_iter().flat_map(Node::parts);
    let handlers = parts.filter(|part| part.is(Kind::Catch));
    handlers.filter_map(|handler| handler.parts().find(|part| part.is(Kind::Block))).collect()
}

/// Makes the body of a function or a handler throw before it does anything else.
pub fn throw_on_entry(body: Node) -> Option<Edit> {
    let throw = throwing_statement(body.source());
    match body.source().language().rules.blocks {
        Blocks::Braces => Some(throw_in_braces(body, &throw)),
        Blocks::Indented => throw_in_indented(body, &throw),
    }
}

fn throw_in_braces(body: Node, throw: &str) -> Edit {
    if !body.is(Kind::Block) {
        return Edit::new(body.range(), format!("{{ {throw}; }}"));
    }
    match end_of_preamble(body) {
        Some(last) if last.text().ends_with(';') => insertion(last.end(), format!(" {throw};")),
        Some(last) => insertion(last.end(), format!("; {throw};")),
        None => insertion(body.start() + 1, format!(" {throw};")),
    }
}

fn throw_in_indented(body: Node, throw: &str) -> Option<Edit> {
    if !body.is(Kind::Block) {
        // A lambda can hold no statement.
        let (_, error) = throw.split_once(' ')?;
        return Some(Edit::new(body.range(), format!("(_ for _ in ()).throw({error})")));
    }
    if let Some(last) = end_of_preamble(body) {
        return Some(insertion(last.end(), format!("; {throw}")));
    }
    let first = body.first_part()?;
    if first.body().is_none() && !first.is(Kind::Wrapper) {
        return Some(insertion(first.start(), format!("{throw}; ")));
    }
    let source = body.source();
    Some(insertion(first.start(), format!("{throw}{}{}", source.text().newline(), source.indent(first.line()))))
}

/// The last of the statements that must come first in a body.
fn end_of_preamble(body: Node<'_>) -> Option<Node<'_>> {
    body.parts().take_while(|statement| statement.is_docstring() || calls_super(*statement)).last()
}
