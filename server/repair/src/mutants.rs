//! Slips that a test of a statement should notice.
//!
//! Each keeps the types of the values. One that crashed would be noticed by any test, also one that checks nothing.

use redgreen_core::Edit;
use redgreen_syntax::{Kind, Node, Role};

use crate::experiments::experiments;
use crate::expr::{Expr, replace, replace_operator};
use crate::layout::insertion;

const MOST_MUTANTS: usize = 6;
/// Each operator with one that gives something else for most operands.
const OPPOSITES: [(&str, &str); 15] = [
    ("+", "-"),
    ("-", "+"),
    ("*", "+"),
    ("/", "*"),
    ("//", "*"),
    ("<", ">="),
    ("<=", ">"),
    (">", "<="),
    (">=", "<"),
    ("==", "!="),
    ("!=", "=="),
    ("===", "!=="),
    ("!==", "==="),
    ("&&", "||"),
    ("and", "or"),
];

/// The boldest first. Empty for a statement that offers no such slip.
pub fn mutants(statement: Node) -> Vec<Edit> {
    let mut edits = Vec::new();
    // Without the assignment of a variable, whatever reads it would crash.
    let binds_name = statement.own().any(|node| node.is(Kind::Name) && node.is_written());
    for experiment in experiments(statement.source(), statement.line()) {
        for edit in experiment.edits {
            let is_inside = statement.start() < edit.range.start && edit.range.end <= statement.end();
            let skips_it = edit.range.start <= statement.start() && statement.end() <= edit.range.end;
            if is_inside || (skips_it && !binds_name) {
                edits.push(edit);
            }
        }
    }
    // A slip in one argument may well do no harm, so it is not enough by itself.
    let is_passed = |node: &Node| node.ancestors().take_while(|up| *up != statement).any(|up| up.is(Kind::Arguments));
    let (passed, others): (Vec<Node>, Vec<Node>) = statement.own().partition(is_passed);
    edits.extend(others.into_iter().filter_map(slip));
    if edits.is_empty() && statement.is(Kind::Return) {
        let null = statement.source().language().idioms.null;
        edits.extend(statement.first_part().filter(|it| it.text() != null).map(|it| replace(it, &Expr::atom(null))));
    }
    let of_arguments: Vec<Edit> = passed.into_iter().filter_map(slip).collect();
    if !edits.is_empty() || of_arguments.len() > 1 {
        edits.extend(of_arguments);
    }
    edits.truncate(MOST_MUTANTS);
    edits
}

fn slip(node: Node) -> Option<Edit> {
    let value = node.parent().filter(|_| node.is(Kind::Characters)).unwrap_or(node);
    if matches!(value.role(), Role::Key | Role::Index) {
        return None;
    }
    match node.kind() {
        Kind::Binary if !node.parts().any(|part| part.is(Kind::String)) => {
            let (_, opposite) = OPPOSITES.iter().find(|(operator, _)| *operator == node.op())?;
            replace_operator(node, opposite)
        }
        Kind::Number => Some(replace(node, &Expr::atom(format!("({} + 1)", node.text())))),
        Kind::Boolean => {
            let [no, yes] = node.source().language().idioms.booleans;
            Some(Edit::new(node.range(), if node.text() == yes { no } else { yes }))
        }
        Kind::Characters if node.is_in(Kind::String) => Some(insertion(node.start(), "x")),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use redgreen_core::{RelPath, apply_edits};
    use redgreen_syntax::Source;

    use super::*;

    #[test]
    fn mutants_change_what_a_statement_does_and_keep_its_types() {
        for (statement, want) in [
            ("return a * 2", &["return a + 2", "return a * (2 + 1)"][..]),
            ("b = a['k'] + 'px'", &["b = a['k'] + 'xpx'"]),
            ("log(a)", &["pass"]),
            ("return g(a)", &["return None"]),
            ("b = g(a, 0)", &[]),
        ] {
            let text = format!("def f(a):\n    {statement}\n");
            let source = Source::parse(RelPath::new("m.py").unwrap(), text.as_str().into()).unwrap();
            let mutated = |edit| apply_edits(&text, &[edit]).unwrap().lines().nth(1).unwrap().trim().to_owned();
            let found: Vec<String> = mutants(source.statement_node(2).unwrap()).into_iter().map(mutated).collect();
            assert_eq!(found, want);
        }
    }
}
