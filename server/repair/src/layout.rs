//! Writes, moves and removes whole statements in the style of the code around them.
//!
//! Invariant: a statement is only touched if it has its lines to itself, so indentation and comments stay right.

use std::ops::Range;

use redgreen_core::Edit;
use redgreen_syntax::{Blocks, Kind, Node, Role, Source, Terminator};

use crate::text::is_one_line;

/// How far from a statement, in nodes, code is looked at for its style.
const REACH: u32 = 600;
const DEFAULT_INDENT: &str = "    ";
const COMMENT_MARKS: [&str; 2] = ["#", "//"];
/// The first lines of a file may name its interpreter and its encoding, and nothing goes above those.
const HEADER_LINES: u32 = 2;

pub struct Layout<'a> {
    source: &'a Source,
    blocks: Blocks,
    /// One level of indentation.
    indent_step: &'a str,
    pub quote: &'static str,
    semicolon: &'static str,
    /// A guard is written as `if (a) return;`.
    short_guards: bool,
    brace_on_own_line: bool,
}

impl<'a> Layout<'a> {
    pub fn around(statement: Node<'a>) -> Layout<'a> {
        let source = statement.source();
        let rules = source.language().rules;
        let last_id = (statement.id() + REACH).min(source.root().walk().len() as u32);
        let near = (statement.id().saturating_sub(REACH)..last_id).map(|id| source.node(id));

        let indent_step = statement.ancestors().chain(near.clone()).find_map(indent_step_of);
        let strings = near.clone().filter(|node| node.is(Kind::String) && !node.is_in(Kind::ExpressionStatement));
        let single_quotes = !rules.has_char_literals && mostly(strings, |string| string.text().ends_with('\''));
        let simple_statements = near
            .clone()
            .filter(|node| matches!(node.kind(), Kind::ExpressionStatement | Kind::Return | Kind::Declaration));
        let no_semicolons =
            rules.terminator == Terminator::None || mostly(simple_statements, |node| !node.text().ends_with(';'));
        let has_braces = rules.blocks == Blocks::Braces;
        let branches = near.clone().filter(|node| node.is(Kind::If)).filter_map(Node::body);
        let bodies = near.filter(|node| node.is(Kind::Block) && node.role() != Role::None);
        Layout {
            source,
            blocks: rules.blocks,
            indent_step: indent_step.unwrap_or(DEFAULT_INDENT),
            quote: if single_quotes { "'" } else { "\"" },
            semicolon: if no_semicolons { "" } else { ";" },
            short_guards: has_braces && mostly(branches, |body| !body.is(Kind::Block)),
            brace_on_own_line: has_braces && mostly(bodies, starts_line),
        }
    }

    /// Text of a language's table, with the file's quotes in place of its double quotes.
    pub fn requote(&self, text: &str) -> String {
        text.replace('"', self.quote)
    }

    /// A string literal.
    pub fn string(&self, value: &str) -> String {
        format!("{0}{value}{0}", self.quote)
    }

    /// A simple statement with its terminator.
    pub fn terminated(&self, code: &str) -> String {
        format!("{}{}", code.trim_end_matches(';'), self.semicolon)
    }

    /// The lines of a simple statement.
    pub fn simple(&self, code: &str) -> Vec<String> {
        vec![self.terminated(code)]
    }

    /// The lines of `if`, a condition and a body.
    pub fn branch(&self, condition: &str, body: &[String]) -> Vec<String> {
        let header = match self.blocks {
            Blocks::Braces => format!("if ({condition})"),
            Blocks::Indented => format!("if {condition}"),
        };
        match body {
            [only] if self.short_guards => vec![format!("{header} {only}")],
            _ => self.compound(&[(&header, body)]),
        }
    }

    /// The lines of clauses, each a header and a body, such as `try` and its handler.
    pub fn compound(&self, clauses: &[(&str, &[String])]) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for &(header, body) in clauses {
            if self.blocks == Blocks::Indented {
                lines.push(format!("{header}:"));
            } else if self.brace_on_own_line {
                lines.extend([header.to_owned(), "{".to_owned()]);
            } else if let Some(closing_brace) = lines.pop() {
                lines.push(format!("{closing_brace} {header} {{"));
            } else {
                lines.push(format!("{header} {{"));
            }
            for line in body {
                lines.push(indented(self.indent_step, line));
            }
            if self.blocks == Blocks::Braces {
                lines.push("}".to_owned());
            }
        }
        lines
    }

    /// Puts lines above a statement and its comments.
    pub fn before(&self, statement: Node, lines: &[String]) -> Option<Edit> {
        let text = self.source.text();
        let indent = self.source.indent(statement.line());
        let mut line = text.line_of(own_lines(statement)?.start);
        let opening_line = statement.parent()?.line().min(line - 1);
        let floor = neighbour(statement, -1).map_or(opening_line, last_line).max(HEADER_LINES);
        while line - 1 > floor && text.line(line - 1).strip_prefix(indent).is_some_and(starts_comment) {
            line -= 1;
        }
        Some(insertion(text.line_range(line).start, self.render(indent, lines)))
    }

    pub fn after(&self, statement: Node, lines: &[String]) -> Option<Edit> {
        let end = own_lines(statement)?.end;
        Some(self.splice(end..end, statement, lines))
    }

    pub fn instead(&self, statement: Node, lines: &[String]) -> Option<Edit> {
        Some(self.splice(own_lines(statement)?, statement, lines))
    }

    /// Takes a statement out, and leaves the statement that does nothing where one is required.
    pub fn remove(&self, statement: Node) -> Edit {
        let is_required = self.blocks == Blocks::Indented && is_only_statement(statement);
        match own_lines(statement) {
            Some(range) if !is_required => Edit::new(range, ""),
            _ if self.blocks == Blocks::Braces && is_in_sequence(statement) => Edit::new(statement.range(), ""),
            _ => Edit::new(statement.range(), self.source.language().idioms.nothing),
        }
    }

    /// Puts lines, indented as `statement` is, in the place of a range of whole lines.
    fn splice(&self, range: Range<usize>, statement: Node, lines: &[String]) -> Edit {
        let text = self.source.text();
        let mut new = self.render(self.source.indent(statement.line()), lines);
        // A file that ends without a line end still does.
        if !text.as_str()[..range.end].ends_with(['\n', '\r']) {
            new.truncate(new.len().saturating_sub(text.newline().len()));
            if range.is_empty() {
                new.insert_str(0, text.newline());
            }
        }
        Edit::new(range, new)
    }

    fn render(&self, indent: &str, lines: &[String]) -> String {
        let mut text = String::new();
        for line in lines {
            if !line.is_empty() {
                text += indent;
            }
            text += line;
            text += self.source.text().newline();
        }
        text
    }
}

/// The edit that adds text at an offset.
pub fn insertion(at: usize, text: impl Into<String>) -> Edit {
    Edit::new(at..at, text)
}

/// The lines of a statement without its indentation; `None` if indenting them would change a string.
pub fn lines_of(statement: Node) -> Option<Vec<String>> {
    let range = own_lines(statement)?;
    if statement.walk().any(|node| node.is(Kind::Characters) && !is_one_line(node.text())) {
        return None;
    }
    let text = statement.source().text();
    let indent = statement.source().indent(statement.line());
    let lines = (statement.line()..=text.line_of(range.end - 1)).map(|line| text.line(line));
    Some(lines.map(|line| line.strip_prefix(indent).unwrap_or(line.trim_start()).to_owned()).collect())
}

/// The statement so many places further on in the same block.
pub fn neighbour(statement: Node<'_>, offset: isize) -> Option<Node<'_>> {
    let block = statement.parent()?;
    let place = block.parts().position(|node| node == statement)?;
    block.parts().nth(place.checked_add_signed(offset)?).filter(|other| is_in_sequence(*other))
}

pub fn is_only_statement(statement: Node) -> bool {
    statement.parent().is_some_and(|block| block.parts().count() == 1)
}

/// Whether only indentation stands before it on its line.
pub fn starts_line(node: Node) -> bool {
    node.source().text().line_range(node.line()).start + node.source().indent(node.line()).len() == node.start()
}

/// Whether more of the nodes have a property than lack it.
fn mostly<'a>(nodes: impl Iterator<Item = Node<'a>>, has: impl Fn(Node<'a>) -> bool) -> bool {
    nodes.map(|node| if has(node) { 1 } else { -1 }).sum::<i32>() > 0
}

/// How much deeper the statements of a block are than its header.
fn indent_step_of(block: Node<'_>) -> Option<&str> {
    if !block.is(Kind::Block) {
        return None;
    }
    let inner = block.source().indent(block.first_part()?.line());
    let outer = block.source().indent(block.parent()?.line());
    inner.strip_prefix(outer).filter(|step| !step.is_empty())
}

fn indented(indent: &str, line: &str) -> String {
    if line.is_empty() { String::new() } else { format!("{indent}{line}") }
}

fn starts_comment(text: &str) -> bool {
    COMMENT_MARKS.iter().any(|mark| text.starts_with(mark))
}

/// Whether it is one of a sequence of statements, to which more can be added.
fn is_in_sequence(statement: Node) -> bool {
    let is_whole = statement.is_statement() || statement.is(Kind::Wrapper) || statement.is(Kind::Block);
    if !is_whole || matches!(statement.kind(), Kind::Case | Kind::Elif | Kind::Catch) {
        return false;
    }
    let Some(parent) = statement.parent() else { return false };
    match parent.kind() {
        Kind::Block | Kind::Module => true,
        Kind::Case => parent.token(":").is_some() && statement.source().language().idioms.cases_fall_through,
        _ => false,
    }
}

fn last_line(node: Node) -> u32 {
    *node.lines().end()
}

/// The whole lines of a statement, if it shares them with nothing but a comment.
fn own_lines(statement: Node) -> Option<Range<usize>> {
    let text = statement.source().text();
    let range = text.line_range(statement.line()).start..text.line_range(last_line(statement)).end;
    let rest = text.as_str().get(statement.end()..range.end)?.trim_start();
    let is_alone = starts_line(statement) && (rest.is_empty() || starts_comment(rest));
    if is_alone && is_in_sequence(statement) { Some(range) } else { None }
}
