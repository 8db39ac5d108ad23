//! Splits a block that mixes code with output or remarks into the runs that parse, each with what follows it.
//!
//! Invariant: the text that is given to the parser is at most a few times the block. A parser is slowest on what does
//! not parse, and most of a pasted log is that, so brackets and quotes choose the lines that are tried together.

use lazy_regex::regex;
use redgreen_syntax::Terminator;

use super::trace::error_line;
use super::transcript::Exchange;
use crate::languages::Dialect;
use crate::script::dedent;

const MAX_LINES: usize = 400;
const MAX_BYTES: usize = 64 << 10;
const MAX_STATEMENT_LINES: usize = 60;
/// Failed tries of several lines may add up to this many times the block. After that, lines are tried one by one.
const MAX_FAILED_SHARE: usize = 3;

pub(crate) fn pieces(dialect: &dyn Dialect, block: &str) -> Vec<Exchange> {
    let block = dedent(block);
    let lines = first_lines(&block);
    let whole = lines.join("\n");
    if !lines.iter().any(|line| is_output(line)) && dialect.parse(&whole).is_some() {
        return vec![Exchange { code: whole, ..Exchange::default() }];
    }
    let mut finder = Finder { dialect, budget: whole.len() * MAX_FAILED_SHARE };
    let mut exchanges = Vec::new();
    let mut exchange = Exchange::default();
    let mut at = 0;
    while at < lines.len() {
        let after_output = !exchange.output.is_empty();
        let Some((length, code)) = finder.statement(&lines[at..], after_output) else {
            exchange.output.extend([lines[at], "\n"]);
            at += 1;
            continue;
        };
        if after_output {
            exchanges.push(exchange);
            exchange = Exchange { line: at, ..Exchange::default() };
        }
        exchange.code.extend([&code, "\n"]);
        at += length;
    }
    exchanges.push(exchange);
    exchanges
}

/// The lines that are read, with elisions and a notebook's commands blanked.
fn first_lines(block: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut bytes = 0;
    for line in block.lines().take(MAX_LINES) {
        bytes += line.len();
        if bytes > MAX_BYTES {
            break;
        }
        let is_elision = ["...", "…"].contains(&line.trim_end()) || line.starts_with(['%', '!']);
        lines.push(if is_elision { "" } else { line });
    }
    lines
}

fn is_output(line: &str) -> bool {
    let is_error = !line.starts_with([' ', '#', '/']) && error_line(line).is_some();
    is_error || is_labelled_result(line)
}

pub(super) fn is_labelled_result(text: &str) -> bool {
    regex!(r"^(?i:expected|actual|got|output|results?)(?-u:\b)[[:word:] ]*:").is_match(text)
}

struct Finder<'a> {
    dialect: &'a dyn Dialect,
    /// The bytes that are left for failed tries of several lines.
    budget: usize,
}

impl Finder<'_> {
    /// The statement that starts `lines`: its number of lines, and its code. After output, only a call or an assignment
    /// is taken for one.
    fn statement(&mut self, lines: &[&str], after_output: bool) -> Option<(usize, String)> {
        let mut lengths = if self.budget > 0 { likely_lengths(self.dialect, lines) } else { Vec::new() };
        if !lengths.contains(&1) {
            lengths.push(1);
        }
        for length in lengths {
            let text = lines[..length].join("\n");
            let is_affordable = length == 1 || self.budget > 0;
            if !is_affordable || (after_output && !text.contains(['(', '='])) || is_output(lines[0]) {
                continue;
            }
            if let Some(code) = completed(self.dialect, &text) {
                return Some((length, code));
            }
            if length > 1 {
                self.budget = self.budget.saturating_sub(text.len());
            }
        }
        None
    }
}

/// The numbers of lines after which the statement that starts `lines` may end, in ascending order.
fn likely_lengths(dialect: &dyn Dialect, lines: &[&str]) -> Vec<usize> {
    let margin = |line: &str| line.len() - line.trim_start().len();
    let mut nesting = Nesting::default();
    let mut lengths = Vec::new();
    for (index, line) in lines.iter().enumerate().take(MAX_STATEMENT_LINES) {
        let code = nesting.read(line, dialect.rules().line_comment).trim();
        if nesting.is_open() || (code.is_empty() && index > 0) {
            continue;
        }
        let next = lines[index + 1..].iter().find(|line| !line.trim().is_empty()).copied().unwrap_or_default();
        let is_clause = regex!(r"^\s*(\.[[:word:]]|(else|elif|except|finally|catch)(?-u:\b))").is_match(next);
        let is_body = next.trim() == "{" && regex!(r"^(for|if|while|else)(?-u:\b)").is_match(code);
        if !code.is_empty() && (margin(next) > margin(lines[0]) || is_clause || is_body) {
            continue;
        }
        lengths.push(index + 1);
        let is_unfinished = code.starts_with('@')
            || code.ends_with(|c| "=+-*/%&|^<>?:,.\\".contains(c))
            || next.trim_start().starts_with(['{', '?', ':', '&', '|']);
        if !is_unfinished {
            break;
        }
    }
    lengths
}

/// What is still open at the end of a line.
#[derive(Default)]
struct Nesting {
    brackets: usize,
    /// What will end the string or the comment.
    closer: Option<&'static str>,
}

impl Nesting {
    const PAIRS: [(&str, &str); 6] =
        [("\"\"\"", "\"\"\""), ("'''", "'''"), ("\"", "\""), ("'", "'"), ("`", "`"), ("/*", "*/")];

    fn is_open(&self) -> bool {
        self.brackets > 0 || self.closer.is_some()
    }

    /// Returns the line without its closing comment, which starts with `comment`.
    fn read<'l>(&mut self, line: &'l str, comment: &str) -> &'l str {
        let bytes = line.as_bytes();
        let mut at = 0;
        while let Some(&byte) = bytes.get(at) {
            let mut length = 1;
            let starts = |text: &str| bytes[at..].starts_with(text.as_bytes());
            match (self.closer, byte) {
                (_, b'\\') => length = 2,
                (Some(closer), _) if starts(closer) => {
                    self.closer = None;
                    length = closer.len();
                }
                (Some(_), _) => {}
                (None, b'(' | b'[' | b'{') => self.brackets += 1,
                (None, b')' | b']' | b'}') => self.brackets = self.brackets.saturating_sub(1),
                (None, b'#' | b'/') if starts(comment) => return &line[..at],
                (None, b'"' | b'\'' | b'`' | b'/') => {
                    if let Some((opener, closer)) = Self::PAIRS.into_iter().find(|(opener, _)| starts(opener)) {
                        self.closer = Some(closer);
                        length = opener.len();
                    }
                }
                (None, _) => {}
            }
            at += length;
        }
        // A plain string ends with its line, so this was an apostrophe or a part of a regular expression.
        if matches!(self.closer, Some("\"" | "'")) {
            self.closer = None;
        }
        line
    }
}

/// The code, with the terminator that its author left out if it needs one.
fn completed(dialect: &dyn Dialect, code: &str) -> Option<String> {
    if dialect.parse(code).is_some() {
        return Some(code.to_owned());
    }
    if dialect.rules().terminator == Terminator::None {
        return None;
    }
    let ended = regex!(r#"(\s*(?://[^"\n]*(?:"[^"\n]*"[^"\n]*)*)?)\z"#).replace(code, ";$1").into_owned();
    dialect.parse(&ended).map(|_| ended)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::languages::ALL;

    #[test]
    fn a_statement_of_several_lines_is_found_between_lines_of_a_log() {
        let [python, javascript, java] = ALL;
        for (dialect, statement) in [
            (python, "total(\n[1, 2],  # :(\n')',\n)"),
            (python, "text = '''one (\n\ntwo'''"),
            (python, "half = total(1) // \\\n2"),
            (python, "@cache\ndef twice(n):\n    m = n\n\n    return m * 2"),
            (python, "try:\n    total(1)\nexcept KeyError:\n    pass"),
            (javascript, "const text = `one (\ntwo`;"),
            (javascript, "const sum =\ntotal(1) +\ntotal(2);"),
            (javascript, "load(1)\n.then((it) => {\nshow(it); /* } */\n});"),
            (java, "for (int n : all)\n{\nCart.label(\"}\");\n}"),
        ] {
            let log = "10:00:01 INFO it's row (1 of 2\n10:00:02 WARN took 3 ms (slow) again\n".repeat(20);
            let found = pieces(dialect, &format!("{log}{statement}\n{log}"));
            let code: Vec<&str> = found.iter().map(|exchange| exchange.code.trim_end()).collect();
            assert_eq!(code, ["", statement]);
        }
    }
}
