//! Cuts a sentence or a comment into words and pieces of code, with or without backticks around them.

use lazy_regex::regex;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Token {
    /// In lower case. `n't` is the word `not`, and an arrow is `=>`.
    Word(String),
    Code(String),
    Mark(char),
}

#[derive(Clone, Debug)]
pub(crate) struct Lexeme {
    pub token: Token,
    pub start: usize,
    pub end: usize,
}

impl Lexeme {
    pub fn word(&self) -> &str {
        match &self.token {
            Token::Word(word) => word,
            _ => "",
        }
    }
}

const KEYWORDS: &[&str] = &["True", "False", "None", "true", "false", "null", "undefined", "NaN", "Infinity"];

pub(crate) fn lex(text: &str) -> Vec<Lexeme> {
    let mut lexemes = Vec::new();
    let mut start = 0;
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let (length, tokens) = next(rest, first);
        lexemes.extend(tokens.into_iter().map(|token| Lexeme { token, start, end: start + length }));
        start += length;
    }
    lexemes
}

fn next(rest: &str, first: char) -> (usize, Vec<Token>) {
    let word = |text: &str| Token::Word(text.to_lowercase());
    let code = |length: usize| (length, vec![Token::Code(rest[..length].to_owned())]);
    if first.is_whitespace() || first == '*' {
        return (first.len_utf8(), Vec::new());
    }
    if first == '`' {
        let ticks = &rest[..rest.len() - rest.trim_start_matches('`').len()];
        return match rest[ticks.len()..].find(ticks) {
            Some(end) => (end + 2 * ticks.len(), code_span(&rest[ticks.len()..][..end].replace('\n', " "))),
            None => (ticks.len(), Vec::new()),
        };
    }
    for (found, meaning) in [
        (regex!(r"^(?:[-=]{1,2}>|→|⇒|={1,3})").find(rest), "=>"),
        (regex!(r"^(?:<[-=]+|←|❌|✗|✘|!{2,}|\?{2,})").find(rest), "<-"),
        (regex!(r"^(?:✅|✓|✔)").find(rest), "ok"),
        (regex!(r"^(?i:i\.e\.|e\.g\.)").find(rest), "namely"),
        (regex!(r"^https?://[^\s)]+").find(rest), "link"),
    ] {
        if let Some(found) = found {
            return (found.end(), vec![word(meaning)]);
        }
    }
    if let Some(found) = regex!(r"^([A-Za-z]+?)(n't|'[a-z]{1,2})(?:[ ,.]|$)").captures(rest) {
        let tail = match &found[2] {
            "n't" => "not",
            "'d" => "would",
            _ => "is",
        };
        return (found[1].len() + found[2].len(), vec![word(&found[1]), word(tail)]);
    }
    if let Some(length) = group(rest).filter(|&length| is_data(&rest[..length])) {
        return code(length);
    }
    let Some(name) =
        regex!(r"^(?:new [A-Z]|[-+/]?[[:word:]$À-ɏ])(?:[[:word:]$À-ɏ]|[-+./:%@]+[[:word:]])*%?").find(rest)
    else {
        return (first.len_utf8(), vec![Token::Mark(first)]);
    };
    let mut length = name.end();
    // A prefix such as `b` belongs to its string, and a call takes its arguments and what follows them.
    while length <= 2 || rest[length..].starts_with(['(', '[']) {
        let Some(more) = group(&rest[length..]) else { break };
        length += more;
        length += regex!(r"^(?:\.[A-Za-z_][[:word:]]*)*").find(&rest[length..]).map_or(0, |it| it.end());
    }
    let text = &rest[..length];
    let is_plain = regex!(r"^[A-Za-zÀ-ɏ][a-zß-ɏ]*(-[a-z]+)?$|^[A-Z]+$").is_match(text);
    if is_plain && !KEYWORDS.contains(&text) && text != "Exception" { (length, vec![word(text)]) } else { code(length) }
}

/// One span may hold a call together with its result.
fn code_span(span: &str) -> Vec<Token> {
    let span = span.trim();
    let mut at = 0;
    while let Some(c) = span[at..].chars().next() {
        let arrow = regex!(r"^\s+(?:(?://|#)\s*(?:[-=]>)?|[-=]>|→)\s+").find(&span[at..]);
        if let Some(arrow) = arrow
            && span[..at].ends_with(')')
            && !span.starts_with('(')
        {
            let mut tokens = vec![Token::Code(span[..at].to_owned()), Token::Word("=>".to_owned())];
            tokens.extend(lex(&span[at + arrow.end()..]).into_iter().map(|lexeme| lexeme.token));
            return tokens;
        }
        at += group(&span[at..]).unwrap_or(c.len_utf8());
    }
    // The end of a statement is no part of its call.
    let call = span.strip_suffix(';').filter(|call| call.ends_with(')'));
    vec![Token::Code(call.unwrap_or(span).to_owned())]
}

/// The length of the quoted string or the brackets that start `text`.
pub(crate) fn group(text: &str) -> Option<usize> {
    const LONGEST: usize = 4000;
    const DEEPEST: usize = 32;
    let mut closers = Vec::new();
    let mut escaped = false;
    for (at, c) in text.char_indices().take(LONGEST) {
        let quoted = matches!(closers.last(), Some('"' | '\''));
        match c {
            _ if escaped => escaped = false,
            '\\' if quoted => escaped = true,
            _ if closers.last() == Some(&c) => {
                closers.pop();
            }
            _ if quoted => {}
            '"' | '\'' => closers.push(c),
            '(' => closers.push(')'),
            '[' => closers.push(']'),
            '{' => closers.push('}'),
            '<' if closers.last().is_none_or(|&last| last == '>') => closers.push('>'),
            _ if at == 0 => return None,
            _ => {}
        }
        if closers.is_empty() {
            return Some(at + c.len_utf8());
        }
        if closers.len() > DEEPEST {
            return None;
        }
    }
    None
}

/// Tells `(1, 2)` from a remark in parentheses.
fn is_data(group: &str) -> bool {
    if !group.starts_with('(') {
        return !group.starts_with("< ");
    }
    let bare = regex!(r#""[^"]*"|'[^']*'|[[:word:].]+[(=]"#).replace_all(group, "");
    let mut words = regex!(r"[A-Za-z]{2,}|`").find_iter(&bare);
    words.all(|word| KEYWORDS.contains(&word.as_str())) && (group.contains(',') || group == "()")
}

/// A number, a string, a keyword or a collection.
pub(crate) fn is_literal(text: &str) -> bool {
    let unprefixed = text.strip_prefix(['b', 'u', 'r']).filter(|rest| rest.starts_with(['"', '\''])).unwrap_or(text);
    KEYWORDS.contains(&text)
        || regex!(r"^[-+]?(0x[0-9a-fA-F]+|[0-9_]*\.?[0-9]+([eE][-+]?[0-9]+)?)[nLfd]?$").is_match(text)
        || (group(unprefixed) == Some(unprefixed.len()) && !text.starts_with('<'))
}
