//! Finds the lines that a model quotes, and turns their replacement into edits.

use std::ops::Range;

use lazy_regex::regex;
use redgreen_core::words::brief;
use redgreen_core::{Edit, RelPath};
use similar::{Algorithm, DiffTag};

use super::Document;
use super::indent::reindent;

/// From strict to loose. The first that finds the lines anywhere decides.
const NORMALIZERS: [fn(&str) -> String; 3] = [
    |line| line.trim_end().to_owned(),
    |line| line.trim().to_owned(),
    |line| line.split_whitespace().collect::<String>().replace('\'', "\""),
];

/// A line number that was copied with the quote only ever chooses among equal quotes.
pub(super) fn replace(documents: &[Document], old: &[String], new: &[String]) -> Result<(RelPath, Vec<Edit>), String> {
    let (old, number) = without_numbers(old);
    let new = if number.is_some() {
        new.iter().map(|line| unnumbered(line).to_owned()).collect()
    } else {
        without_numbers(new).0
    };
    let is_blank = |line: &&String| line.trim().is_empty();
    let head = old.iter().take_while(is_blank).count();
    let tail = old.iter().rev().take_while(is_blank).count();
    let old = old.get(head..old.len() - tail).ok_or("an edit quotes only empty lines")?;
    let new = &new[new.iter().take(head).take_while(is_blank).count()..];
    let new = &new[..new.len() - new.iter().rev().take(tail).take_while(is_blank).count()];
    let quote = brief(&old[0], 80);
    let hint = number.map(|line| line as usize + head);
    let ambiguous =
        |places: usize| format!("the lines from `{quote}` stand in {places} places; quote more of those around them");

    for normalize in NORMALIZERS {
        let mut hits: Vec<(&Document, Range<usize>)> = documents
            .iter()
            .flat_map(|it| find(&it.seen, old, normalize).into_iter().map(move |at| (it, at)))
            .collect();
        let places = hits.len();
        hits.retain(|(_, at)| places == 1 || Some(at.start + 1) == hint);
        match &hits[..] {
            [(document, at)] => {
                let new = reindent(old, &document.seen[at.clone()], new, &document.seen)?;
                return Ok((document.path.clone(), splice(document, at.clone(), &new)));
            }
            _ if places > 0 => return Err(ambiguous(places)),
            _ => {}
        }
    }
    if let ([old], [new]) = (old, new) {
        let hits: Vec<(&Document, (usize, usize))> = documents
            .iter()
            .flat_map(|it| fragments(&it.seen, old.trim()).into_iter().map(move |at| (it, at)))
            .collect();
        match hits[..] {
            [(document, (line, at))] => {
                let mut text = document.seen[line].clone();
                text.replace_range(at..at + old.trim().len(), new.trim());
                return Ok((document.path.clone(), splice(document, line..line + 1, &[text])));
            }
            [] => {}
            _ => return Err(ambiguous(hits.len())),
        }
    }
    let file = if let [only] = documents { only.path.as_str() } else { "the files shown" };
    let is_there = |line: &&String| documents.iter().flat_map(|it| &it.seen).any(|it| it.trim() == line.trim());
    Err(match old.iter().find(|line| !is_blank(line) && !is_there(line)) {
        Some(line) => format!("`{}` is not a line of {file}; copy the lines exactly", brief(line, 80)),
        None => format!("the lines from `{quote}` do not follow each other in {file}; copy them without gaps"),
    })
}

/// Lines that were copied with the prompt's numbers, and the first number.
pub(super) fn without_numbers(lines: &[String]) -> (Vec<String>, Option<u32>) {
    let is_numbered = lines.iter().all(|line| line.trim().is_empty() || unnumbered(line).len() < line.len());
    if !is_numbered {
        return (lines.to_vec(), None);
    }
    let number = lines.first().and_then(|line| line.split('|').next()?.trim().parse().ok());
    (lines.iter().map(|line| unnumbered(line).to_owned()).collect(), number)
}

fn unnumbered(line: &str) -> &str {
    regex!(r"^ *[0-9]+\|").find(line).map_or(line, |number| &line[number.end()..])
}

/// Empty lines count on neither side.
fn find(seen: &[String], old: &[String], normalize: fn(&str) -> String) -> Vec<Range<usize>> {
    let filled = |lines: &[String]| -> (Vec<usize>, Vec<String>) {
        lines.iter().map(|line| normalize(line)).enumerate().filter(|(_, line)| !line.is_empty()).unzip()
    };
    let (numbers, lines) = filled(seen);
    let (_, wanted) = filled(old);
    let hits = lines.windows(wanted.len()).enumerate().filter(|(_, window)| *window == wanted);
    hits.map(|(at, _)| numbers[at]..numbers[at + wanted.len() - 1] + 1).collect()
}

/// The line and the column of each place where `part` stands in a line, and not inside a word or an operator.
fn fragments(seen: &[String], part: &str) -> Vec<(usize, usize)> {
    let mut places = Vec::new();
    for (number, line) in seen.iter().enumerate() {
        for (at, _) in line.match_indices(part) {
            if !splits_token(&line[..at], part) && !splits_token(part, &line[at + part.len()..]) {
                places.push((number, at));
            }
        }
    }
    places
}

/// Whether a word or an operator runs from the end of `before` into `after`.
fn splits_token(before: &str, after: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let is_operator = |c: char| "<>=!+-*/&|".contains(c);
    (before.ends_with(is_word) && after.starts_with(is_word))
        || (before.ends_with(is_operator) && after.starts_with(is_operator))
}

/// The edits that turn these lines, counted from 0, into `new`. Lines that only look different are left alone.
pub(super) fn splice(document: &Document, at: Range<usize>, new: &[String]) -> Vec<Edit> {
    fn trimmed(lines: &[String]) -> Vec<&str> {
        lines.iter().map(|line| line.trim_end()).collect()
    }
    let text = &document.text;
    let newline = text.newline();
    let start = |line: usize| text.line_range((at.start + line) as u32 + 1).start;
    let is_open_ended = !text.as_str().ends_with(['\n', '\r']);
    let mut removed = 0..0;
    let mut added = 0..0;
    let mut edits = Vec::new();
    for op in similar::capture_diff_slices(Algorithm::Patience, &trimmed(&document.seen[at.clone()]), &trimmed(new)) {
        removed = removed.end..removed.end + op.old_range().len();
        added = added.end..added.end + op.new_range().len();
        if op.tag() == DiffTag::Equal {
            continue;
        }
        let range = start(removed.start)..start(removed.end);
        let mut lines: String = new[added.clone()].iter().map(|line| format!("{}{newline}", line.trim_end())).collect();
        if is_open_ended && range.end == text.as_str().len() && !lines.is_empty() {
            lines.truncate(lines.len() - newline.len());
            if range.is_empty() {
                lines.insert_str(0, newline);
            }
        }
        edits.push(Edit::new(range, lines));
    }
    edits
}
