//! Chooses the lines of code that a prompt shows, most wanted first, until its tokens are spent.
//!
//! Invariant: the text never costs more than the budget.

use std::collections::BTreeSet;

use redgreen_core::{RelPath, SourceText};
use redgreen_models::{clip, tokens};
use redgreen_syntax::{Kind, Node, Source};

use super::redacted::{RedactedProject, Span};

const GAP: &str = "...\n";
const CLOSE: &str = "```\n";
/// A longer line is data.
const LINE_TOKENS: usize = 150;
/// What is kept of a long docstring or comment.
const PROSE_LINES: u32 = 3;

pub(crate) struct Excerpts<'a> {
    redacted: &'a RedactedProject<'a>,
    left: usize,
    /// In the order in which they were first wanted.
    files: Vec<(RelPath, BTreeSet<u32>)>,
}

impl<'a> Excerpts<'a> {
    pub fn new(redacted: &'a RedactedProject<'a>, budget: usize) -> Excerpts<'a> {
        Excerpts { redacted, left: budget, files: Vec::new() }
    }

    pub fn left(&self) -> usize {
        self.left
    }

    pub fn files(&self) -> Vec<RelPath> {
        self.files.iter().map(|(file, _)| file.clone()).collect()
    }

    pub fn has(&self, file: &RelPath, line: u32) -> bool {
        self.files.iter().any(|(known, lines)| known == file && lines.contains(&line))
    }

    /// Takes `lines` in their order, for at most `allowance` tokens.
    pub fn add(&mut self, file: &RelPath, lines: impl IntoIterator<Item = u32>, allowance: usize) {
        let Some(text) = self.redacted.text(file) else { return };
        let known = self.files.iter().position(|(known, _)| known == file);
        let mut chosen = known.map(|at| self.files[at].1.clone()).unwrap_or_default();
        let had = chosen.len();
        let limit = allowance.min(self.left);
        let gap = tokens(GAP);
        let mut spent = if known.is_some() { 0 } else { tokens(&heading(file)) + tokens(CLOSE) };
        for line in lines.into_iter().take_while(|line| (1..=text.line_count()).contains(line)) {
            let is_alone = !chosen.contains(&(line - 1)) && !chosen.contains(&(line + 1));
            let cost =
                if chosen.contains(&line) { 0 } else { tokens(&numbered(&text, line)) + usize::from(is_alone) * gap };
            if spent + cost > limit {
                break;
            }
            spent += cost;
            chosen.insert(line);
        }
        if chosen.len() > had {
            self.left -= spent;
            match known {
                Some(at) => self.files[at].1 = chosen,
                None => self.files.push((file.clone(), chosen)),
            }
        }
    }

    /// A definition under the headers of what holds it, with its prose cut short. If not all of it fits, the lines
    /// nearest to `near` do.
    pub fn add_around(&mut self, span: &Span, near: u32, allowance: usize) {
        let Span { file, lines } = span;
        let source = self.redacted.project.tree.source(file);
        let (headers, prose) = source.map(|source| outline(&source, lines)).unwrap_or_default();
        let mut body: Vec<u32> = lines.clone().filter(|line| !prose.contains(line)).collect();
        body.sort_by_key(|&line| line.abs_diff(near));
        self.add(file, headers.into_iter().chain(body), allowance);
    }

    /// A definition, from its start.
    pub fn add_definition(&mut self, span: &Span, allowance: usize) {
        self.add_around(span, *span.lines.start(), allowance);
    }

    pub fn render(&self) -> String {
        let mut all = String::new();
        for (file, lines) in &self.files {
            let Some(text) = self.redacted.text(file) else { continue };
            all += &heading(file);
            for (index, &line) in lines.iter().enumerate() {
                if index > 0 && !lines.contains(&(line - 1)) {
                    all += GAP;
                }
                all += &numbered(&text, line);
            }
            all += CLOSE;
        }
        all
    }
}

fn heading(file: &RelPath) -> String {
    format!("{file}\n```\n")
}

fn numbered(text: &SourceText, line: u32) -> String {
    format!("{line}|{}\n", clip(text.line(line).trim_end(), LINE_TOKENS))
}

/// The first lines of the classes and functions that `lines` start in, and the lines of prose that can be left out.
fn outline(source: &Source, lines: &std::ops::RangeInclusive<u32>) -> (Vec<u32>, BTreeSet<u32>) {
    let apart = |node: Node| node.lines().end() < lines.start() || node.line() > *lines.end();
    let mut headers = Vec::new();
    let mut prose = BTreeSet::new();
    for node in source.root().walk_except(apart) {
        let (first, last) = node.lines().into_inner();
        if matches!(node.kind(), Kind::Class | Kind::Function) && node.whole().line() <= *lines.start() {
            headers.push(first);
        } else if node.is_docstring() || node.is(Kind::Comment) {
            prose.extend(first + PROSE_LINES..last);
        }
    }
    (headers, prose)
}
