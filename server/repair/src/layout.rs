//! Writes, moves and removes whole statements in the style of the code around them.
//!
//! Invariant: a statement is only touched if it has its lines to itself, so indentation and comments stay right.

use std::ops::Range;

use redgreen_core::Edit;
use redgreen_syntax::{Kind, Node, Role, Source};

/// How far from a statement, in nodes, code is looked at for its style.
const REACH: u32 = 600;

pub struct Layout<'a> {
    source: &'a Source,
    /// One level of indentation.
    step: &'a str,
    pub quote: &'static str,
    semicolon: &'static str,
    /// A guard is written as `if (a) return;`.
    short_guards: bool,
    brace_on_own_line: bool,
}

impl<'a> Layout<'a> {
    pub fn around(statement: Node<'a>) -> Layout<'a> {
        let (source, rules) = (statement.source(), statement.source().language().rules);
        let ids = statement.id().saturating_sub(REACH)..(statement.id() + REACH).min(source.root().walk().len() as u32);
        let near = || ids.clone().map(|id| source.node(id));
        let mostly = |votes: &mut dyn Iterator<Item = bool>| votes.map(|yes| if yes { 1 } else { -1 }).sum::<i32>() > 0;
        let step = statement.ancestors().chain(near()).filter(|node| node.is(Kind::Block)).find_map(|block| {
            let inner = source.indent(block.first_part()?.line()).strip_prefix(source.indent(block.parent()?.line()));
            inner.filter(|step| !step.is_empty())
        });
        let strings = near().filter(|node| node.is(Kind::String) && !node.is_in(Kind::ExpressionStatement));
        let simple =
            near().filter(|node| matches!(node.kind(), Kind::ExpressionStatement | Kind::Return | Kind::Declaration));
        let branches = || near().filter(|node| node.is(Kind::If)).filter_map(Node::body);
        let single = !rules.typed && mostly(&mut strings.map(|node| node.text().ends_with('\'')));
        let bare = !rules.braces || mostly(&mut simple.map(|node| !node.text().ends_with(';')));
        let bodies = near().filter(|node| node.is(Kind::Block) && node.role() != Role::None);
        Layout {
            source,
            step: step.unwrap_or("    "),
            quote: if single { "'" } else { "\"" },
            semicolon: if bare { "" } else { ";" },
            short_guards: rules.braces && mostly(&mut branches().map(|body| !body.is(Kind::Block))),
            brace_on_own_line: rules.braces && mostly(&mut bodies.map(starts_line)),
        }
    }

    /// A simple statement with its terminator.
    pub fn simple(&self, code: &str) -> Vec<String> {
        vec![format!("{}{}", code.trim_end_matches(';'), self.semicolon)]
    }

    /// `if`, a condition and a body.
    pub fn branch(&self, condition: &str, body: &[String]) -> Vec<String> {
        let braces = self.source.language().rules.braces;
        let header = if braces { format!("if ({condition})") } else { format!("if {condition}") };
        match body {
            [only] if self.short_guards => vec![format!("{header} {only}")],
            _ => self.compound(&[(&header, body)]),
        }
    }

    /// Clauses, each a header and a body, such as `try` and its handler.
    pub fn compound(&self, clauses: &[(&str, &[String])]) -> Vec<String> {
        let braces = self.source.language().rules.braces;
        let mut lines: Vec<String> = Vec::new();
        for (header, body) in clauses {
            if !braces {
                lines.push(format!("{header}:"));
            } else if self.brace_on_own_line {
                lines.extend([header.to_string(), "{".to_owned()]);
            } else {
                let close = lines.pop().map(|brace| brace + " ").unwrap_or_default();
                lines.push(format!("{close}{header} {{"));
            }
            lines.extend(
                body.iter().map(|line| if line.is_empty() { String::new() } else { format!("{}{line}", self.step) }),
            );
            lines.extend(braces.then(|| "}".to_owned()));
        }
        lines
    }

    /// Puts lines above a statement and its comments.
    pub fn before(&self, statement: Node, lines: &[String]) -> Option<Edit> {
        let text = self.source.text();
        let (start, indent) = (own_lines(statement)?.start, self.source.indent(statement.line()));
        let mut line = text.line_of(start);
        let is_comment = |line| {
            ["#", "//"].iter().any(|mark| text.line(line).strip_prefix(indent).is_some_and(|it| it.starts_with(mark)))
        };
        let floor = neighbour(statement, -1).map_or(statement.parent()?.line().min(line - 1), last_line);
        while line - 1 > floor.max(2) && is_comment(line - 1) {
            line -= 1;
        }
        let at = text.line_range(line).start;
        Some(Edit::new(at..at, self.render(indent, lines)))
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
        let language = self.source.language();
        let in_list = is_listed(statement);
        let alone = !language.rules.braces && statement.parent().is_some_and(|block| block.parts().count() == 1);
        match own_lines(statement) {
            Some(range) if !alone => Edit::new(range, ""),
            _ => Edit::new(
                statement.range(),
                if in_list && language.rules.braces { "" } else { language.idioms.nothing },
            ),
        }
    }

    fn splice(&self, range: Range<usize>, statement: Node, lines: &[String]) -> Edit {
        let (text, newline) = (self.source.text().as_str(), self.source.text().newline());
        let mut new = self.render(self.source.indent(statement.line()), lines);
        if !text[..range.end].ends_with(['\n', '\r']) {
            new.truncate(new.len().saturating_sub(newline.len()));
            new.insert_str(0, if range.is_empty() { newline } else { "" });
        }
        Edit::new(range, new)
    }

    fn render(&self, indent: &str, lines: &[String]) -> String {
        let newline = self.source.text().newline();
        lines.iter().flat_map(|line| [if line.is_empty() { "" } else { indent }, line, newline]).collect()
    }
}

/// The lines of a statement without its indentation; `None` if indenting them would change a string.
pub fn lines_of(statement: Node) -> Option<Vec<String>> {
    let (source, range) = (statement.source(), own_lines(statement)?);
    if statement.walk().any(|node| node.is(Kind::Characters) && node.text().contains(['\n', '\r'])) {
        return None;
    }
    let (text, indent) = (source.text(), source.indent(statement.line()));
    let lines = (statement.line()..=text.line_of(range.end - 1)).map(|line| text.line(line));
    Some(lines.map(|line| line.strip_prefix(indent).unwrap_or(line.trim_start()).to_owned()).collect())
}

/// The statement so many places further on in the same block.
pub fn neighbour(statement: Node<'_>, offset: isize) -> Option<Node<'_>> {
    let siblings = || statement.parent().into_iter().flat_map(Node::parts);
    let other = siblings().nth(siblings().position(|node| node == statement)?.checked_add_signed(offset)?)?;
    is_listed(other).then_some(other)
}

/// Whether it is one of a sequence of statements, to which more can be added.
fn is_listed(statement: Node) -> bool {
    let is_whole = statement.is_statement() || statement.is(Kind::Wrapper) || statement.is(Kind::Block);
    is_whole
        && !matches!(statement.kind(), Kind::Case | Kind::Elif | Kind::Catch)
        && statement.parent().is_some_and(|parent| match parent.kind() {
            Kind::Block | Kind::Module => true,
            Kind::Case => parent.token(":").is_some() && statement.source().language().rules.braces,
            _ => false,
        })
}

fn starts_line(node: Node) -> bool {
    node.source().text().line_range(node.line()).start + node.source().indent(node.line()).len() == node.start()
}

fn last_line(node: Node) -> u32 {
    *node.lines().end()
}

/// The whole lines of a statement, if it shares them with nothing but a comment.
fn own_lines(statement: Node) -> Option<Range<usize>> {
    let text = statement.source().text();
    let range = text.line_range(statement.line()).start..text.line_range(last_line(statement)).end;
    let rest = text.as_str().get(statement.end()..range.end)?.trim_start();
    let alone = starts_line(statement) && (rest.is_empty() || rest.starts_with('#') || rest.starts_with("//"));
    (alone && is_listed(statement)).then_some(range)
}
