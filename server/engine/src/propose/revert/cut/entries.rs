//! The parts of a line: the entries of its lists, its statements, and its comment.
//!
//! Invariant: the parts spell out the text that they were made from, however it is misread.

use std::sync::LazyLock;

use redgreen_core::RelPath;
use redgreen_syntax::Language;
use regex::Regex;

use super::units::{Unit, UnitKind, key_of};

const STRING: &str = r#"(?s:""".*?"""|'''.*?'''|`(?:\\.|[^`\\])*`)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"#;

static WITH_HASH_COMMENTS: LazyLock<Regex> = LazyLock::new(|| lexer(r"#[^\r\n]*"));
static WITH_SLASH_COMMENTS: LazyLock<Regex> = LazyLock::new(|| lexer(r"//[^\r\n]*|/\*(?s:.*?)\*/"));
static WITH_SPACED_HASH_COMMENTS: LazyLock<Regex> = LazyLock::new(|| lexer(r"\B# [^\r\n]*"));

/// Matches any token. Its first group is a comment.
fn lexer(comment: &str) -> Regex {
    Regex::new(&format!(r"({comment})|{STRING}|[\s,;]+|\w+|(?s:.)")).expect("the pattern is valid")
}

struct Token<'a> {
    text: &'a str,
    is_comment: bool,
}

impl Token<'_> {
    fn is_blank(&self) -> bool {
        self.text.starts_with(|letter: char| letter.is_whitespace() || letter == ',' || letter == ';')
    }

    fn opens(&self) -> bool {
        ["(", "[", "{"].contains(&self.text)
    }

    /// How many brackets are open after it.
    fn depth_after(&self, depth: usize) -> usize {
        (depth + usize::from(self.opens())).saturating_sub(usize::from(self.closes()))
    }

    fn closes(&self) -> bool {
        [")", "]", "}"].contains(&self.text)
    }
}

fn tokens<'a>(file: &RelPath, text: &'a str) -> Vec<Token<'a>> {
    let lexer = match Language::of(file) {
        Some(language) if language.rules.line_comment == "//" => &WITH_SLASH_COMMENTS,
        Some(_) => &WITH_HASH_COMMENTS,
        None => &WITH_SPACED_HASH_COMMENTS,
    };
    let token = |found: regex::Captures| Token {
        text: &text[found.get(0).map_or(0..0, |whole| whole.range())],
        is_comment: found.get(1).is_some(),
    };
    lexer.captures_iter(text).map(token).collect()
}

/// Splits a text at the commas, semicolons, line ends and comments outside brackets. An empty unit ends the list.
pub(super) fn entries(file: &RelPath, text: &str) -> Vec<Unit> {
    let tokens = tokens(file, text);
    let mut units = Vec::new();
    let mut open = Unit::default();
    let mut depth = 0_usize;
    for (index, token) in tokens.iter().enumerate() {
        if token.is_blank() && (depth == 0 || index + 1 == tokens.len()) {
            let is_at_edge = open.text.is_empty() || tokens.get(index + 1).is_none_or(|next| next.is_comment);
            let starts_names = index > 0 && tokens[index - 1].text == "import";
            if is_at_edge || starts_names || token.text.contains([',', ';', '\n']) {
                close(&mut open, &mut units);
                open.separator += token.text;
                continue;
            }
        }
        if depth == 0 && token.is_comment {
            close(&mut open, &mut units);
            open.text += token.text;
            open.kind = UnitKind::Comment;
            close(&mut open, &mut units);
            continue;
        }
        depth = token.depth_after(depth);
        open.text += token.text;
    }
    close(&mut open, &mut units);
    units.push(Unit { kind: UnitKind::Frame, ..open });
    units
}

fn close(open: &mut Unit, units: &mut Vec<Unit>) {
    if !open.text.is_empty() {
        open.name = key_of(&open.text);
        units.push(std::mem::take(open));
    }
}

/// Splits `a: int = 1` into the target, the sign with its blanks, and the value.
pub(super) fn assignment<'a>(file: &RelPath, text: &'a str) -> Option<[&'a str; 3]> {
    let mut depth = 0_usize;
    let mut start = 0;
    for token in tokens(file, text) {
        let before = &text[..start];
        let after = &text[start + token.text.len()..];
        if depth == 0 && token.text == "=" {
            let is_operator =
                before.ends_with(|letter| "!<>+-*/%&|^:?@".contains(letter)) || after.starts_with(['=', '>']);
            let target = before.trim_end();
            let value = after.trim_start();
            if is_operator {
                return None;
            }
            return Some([target, &text[target.len()..text.len() - value.len()], value]);
        }
        depth = token.depth_after(depth);
        start += token.text.len();
    }
    None
}

/// An entry, split at its outermost brackets.
#[derive(Default)]
pub(super) struct Bracketed {
    /// The text before each list with the opening bracket, and the text after the last.
    pub around: Vec<String>,
    pub lists: Vec<String>,
    pub brackets: String,
}

pub(super) fn bracketed(file: &RelPath, text: &str) -> Bracketed {
    let mut split = Bracketed::default();
    let mut open = String::new();
    let mut depth = 0_usize;
    for token in tokens(file, text) {
        if token.closes() && depth == 1 {
            split.lists.push(std::mem::take(&mut open));
        }
        open += token.text;
        if token.opens() && depth == 0 {
            split.brackets += token.text;
            split.around.push(std::mem::take(&mut open));
        }
        depth = token.depth_after(depth);
    }
    // The list of a function's header, say, goes on in other lines.
    if depth > 0 {
        split.lists.push(std::mem::take(&mut open));
    }
    split.around.push(open);
    split
}

/// The statements of one line, without comments and layout.
pub(in crate::propose::revert) fn statements_of_line(file: &RelPath, line: &str) -> Vec<String> {
    let mut statements = vec![Vec::new()];
    for token in tokens(file, line).into_iter().filter(|token| !token.is_comment) {
        if token.is_blank() && token.text.contains(';') {
            statements.push(Vec::new());
        } else if !token.is_blank()
            && let Some(last) = statements.last_mut()
        {
            last.push(token.text);
        }
    }
    let statements = statements.into_iter().map(|tokens| tokens.join(" "));
    statements.filter(|statement| statement.contains(char::is_alphanumeric)).collect()
}
