//! Two versions of a text in one, from which any mix of them can be written out.

use std::collections::BTreeSet;

#[derive(Clone, Debug)]
pub(super) enum Span {
    Text(String),
    /// `then` if the piece is taken back, and otherwise `now`.
    Choice {
        piece: usize,
        now: Vec<Span>,
        then: Vec<Span>,
    },
    /// A new block. It goes with its own piece, or with the last of its statements.
    Block {
        piece: usize,
        statements: Vec<usize>,
        spans: Vec<Span>,
    },
    /// Lines that start with `now`, and with `then` if the piece is taken back.
    Indented {
        piece: usize,
        now: String,
        then: String,
        spans: Vec<Span>,
    },
}

impl Span {
    pub fn text(text: &str) -> Span {
        Span::Text(text.to_owned())
    }

    pub fn choice(piece: usize, now: &str, then: &str) -> Span {
        Span::Choice { piece, now: vec![Span::text(now)], then: vec![Span::text(then)] }
    }
}

pub(super) fn write(spans: &[Span], taken_back: &BTreeSet<usize>, out: &mut String) {
    for span in spans {
        match span {
            Span::Text(text) => out.push_str(text),
            Span::Choice { piece, now, then } => {
                write(if taken_back.contains(piece) { then } else { now }, taken_back, out);
            }
            Span::Block { piece, statements, spans } => {
                if !taken_back.contains(piece) && !statements.iter().all(|piece| taken_back.contains(piece)) {
                    write(spans, taken_back, out);
                }
            }
            Span::Indented { piece, now, then, spans } if taken_back.contains(piece) => {
                let mut lines = String::new();
                write(spans, taken_back, &mut lines);
                out.push_str(&reindent(&lines, now, then));
            }
            Span::Indented { spans, .. } => write(spans, taken_back, out),
        }
    }
}

pub(super) fn reindent(text: &str, from: &str, to: &str) -> String {
    let mut out = String::new();
    for line in text.split_inclusive('\n') {
        match line.strip_prefix(from) {
            Some(rest) if !line.trim().is_empty() => out.extend([to, rest]),
            _ => out.push_str(line),
        }
    }
    out
}
