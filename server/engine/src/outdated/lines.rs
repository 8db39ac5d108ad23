//! Updates a text that a test puts together from several strings, or takes from an indented block.

use std::collections::BTreeMap;

use redgreen_core::{Edit, common_ends};
use redgreen_syntax::{Kind, Node};

use super::strings::{Style, text_of};

/// `None` unless all strings in `expression` are parts of `old`, and each change lies in one of them.
pub(super) fn rewrite(expression: Node, old: &str, new: &str) -> Option<Vec<Edit>> {
    let plain = expression.walk().filter(|node| node.is(Kind::String) && node.child_of_kind(Kind::String).is_none());
    let strings: Vec<(Node, String)> = plain.map(|node| Some((node, text_of(node)?))).collect::<Option<_>>()?;
    // Where each line of each string stands in the text.
    let mut spans = Vec::new();
    let mut from = 0;
    for (index, (_, text)) in strings.iter().enumerate() {
        let mut offset = 0;
        for line in text.split('\n') {
            let content = line.trim();
            if !content.is_empty() {
                let start = from + old[from..].find(content)?;
                from = start + content.len();
                spans.push((start..from, index, offset + line.len() - line.trim_start().len()));
            }
            offset += line.len() + 1;
        }
    }

    let mut edits: BTreeMap<usize, Vec<Edit>> = BTreeMap::new();
    for change in changes(old, new)? {
        let is_around = |span: &&(std::ops::Range<usize>, usize, usize)| {
            span.0.start <= change.range.start && change.range.end <= span.0.end
        };
        let (span, index, offset) = spans.iter().find(is_around)?;
        let start = offset + change.range.start - span.start;
        edits.entry(*index).or_default().push(Edit::new(start..start + change.range.len(), change.text));
    }
    let edit = |(index, edits): (usize, Vec<Edit>)| {
        let (node, text) = &strings[index];
        Some(Edit::new(node.range(), Style::of(*node)?.write(&redgreen_core::apply_edits(text, &edits)?)))
    };
    edits.into_iter().map(edit).collect::<Option<Vec<Edit>>>().filter(|edits| !edits.is_empty())
}

/// One edit of `old` for each line that differs. `None` if lines come or go.
fn changes(old: &str, new: &str) -> Option<Vec<Edit>> {
    let (olds, news): (Vec<&str>, Vec<&str>) = (old.split('\n').collect(), new.split('\n').collect());
    if olds.len() != news.len() {
        return None;
    }
    let mut edits = Vec::new();
    let mut start = 0;
    for (before, after) in olds.iter().zip(news) {
        if *before != after {
            let (letters, others): (Vec<char>, Vec<char>) = (before.chars().collect(), after.chars().collect());
            let (head, tail) = common_ends(&letters, &others);
            let length = |letters: &[char]| letters.iter().map(|letter| letter.len_utf8()).sum::<usize>();
            let range = start + length(&letters[..head])..start + length(&letters[..letters.len() - tail]);
            edits.push(Edit::new(range, others[head..others.len() - tail].iter().collect::<String>()));
        }
        start += before.len() + 1;
    }
    Some(edits)
}
