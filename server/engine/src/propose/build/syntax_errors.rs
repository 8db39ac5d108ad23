//! Remedies for a small error of syntax: one mark too few or too many, a misspelt keyword, a wrong indent.
//!
//! Invariant: it proposes only what makes the file parse, and never removes a word.

use redgreen_core::{Edit, SourceText, apply_edits};
use redgreen_syntax::{Blocks, Source};

use super::remedy::FileRemedy;
use super::spelling::{identifiers, similar_names};
use super::standard::WORDS;

/// Each costs a parse of the file.
const MAX_TRIED: usize = 400;
const MAX_REMEDIES: usize = 4;
const MARKS: [&str; 10] = [";", ":", ")", "]", "}", "\"", "'", ",", " {", "("];
/// Those of the marks that only a language with braces can lack.
const MARKS_OF_BRACES: [&str; 2] = [";", " {"];

/// `line` is where the compiler stopped, which may be after the mistake.
pub(super) fn remedies(source: &Source, line: u32, message: &str) -> Vec<FileRemedy> {
    let text = source.text();
    let has_code = |line: &u32| !text.line(*line).trim().is_empty();
    let line = line.min(text.line_count());
    let before: Vec<u32> = (1..line).rev().filter(has_code).take(2).collect();
    let mut lines: Vec<u32> =
        [line].into_iter().chain(before.iter().copied()).chain(source.syntax_error()).filter(has_code).collect();
    lines.dedup();

    // Tree-sitter takes any indent, so only the compiler's word tells that one is wrong.
    let tried = if message.contains("IndentationError") || message.contains("TabError") {
        indents(source, line, before.first().copied())
    } else if source.syntax_error().is_some() {
        marks_and_keywords(source, &lines)
    } else {
        // Where tree-sitter sees no fault, it cannot tell a remedy from any other edit.
        lines.iter().flat_map(|&line| keywords(text, line)).collect()
    };
    tried.into_iter().take(MAX_TRIED).filter(|remedy| parses(source, &remedy.edits)).take(MAX_REMEDIES).collect()
}

fn parses(source: &Source, edits: &[Edit]) -> bool {
    let Some(edited) = apply_edits(source.text().as_str(), edits) else { return false };
    let parsed = Source::parse(source.path().clone(), SourceText::from(edited.as_str()));
    parsed.is_some_and(|parsed| parsed.syntax_error().is_none())
}

/// The indents that fit `line`, given the nearest line of code above it.
fn indents(source: &Source, line: u32, above: Option<u32>) -> Vec<FileRemedy> {
    let text = source.text();
    let indent_above = above.map_or("", |above| source.indent(above));
    let step = if indent_above.contains('\t') { "\t" } else { "    " };
    let indents = if above.is_some_and(|above| text.line(above).trim_end().ends_with(':')) {
        vec![format!("{indent_above}{step}")]
    } else {
        vec![indent_above.to_owned(), indent_above.strip_suffix(step).unwrap_or_default().to_owned()]
    };
    let start = text.line_range(line).start;
    let own = start..start + source.indent(line).len();
    indents.into_iter().map(|indent| FileRemedy::new("Correct the indent", Edit::new(own.clone(), indent))).collect()
}

/// The likelier edits come first: a mark within a line is added or removed only after all others.
fn marks_and_keywords(source: &Source, lines: &[u32]) -> Vec<FileRemedy> {
    let text = source.text();
    let has_braces = source.language().rules.blocks == Blocks::Braces;
    let marks: Vec<&str> = MARKS.into_iter().filter(|mark| has_braces || !MARKS_OF_BRACES.contains(mark)).collect();
    let mut first = Vec::new();
    let mut later = Vec::new();
    for &line in lines {
        let start = text.line_range(line).start;
        let code = text.line(line).trim_end();
        first.extend(marks.iter().map(|mark| add_mark(start + code.len(), mark)));
        first.extend(keywords(text, line));
        for (offset, letter) in code.char_indices().rev().filter(|(offset, _)| *offset > source.indent(line).len()) {
            let at = start + offset;
            let previous = code[..offset].chars().next_back().unwrap_or(' ');
            let is_within_word = letter.is_alphanumeric() && previous.is_alphanumeric();
            if !is_within_word && previous != ' ' {
                later.extend(marks.iter().map(|mark| add_mark(at, mark)));
            }
            if "()[]{},;:".contains(letter) {
                later.push(FileRemedy::new(format!("Remove the stray `{letter}`"), Edit::new(at..at + 1, "")));
            }
            if letter == '=' && previous == ' ' {
                first.push(FileRemedy::new("Compare with `==`", Edit::new(at..at, "=")));
            }
        }
    }
    if has_braces {
        let end = text.as_str().len();
        first.push(FileRemedy::new("Add the missing `}`", Edit::new(end..end, format!("}}{}", text.newline()))));
    }
    first.append(&mut later);
    first
}

fn add_mark(at: usize, mark: &str) -> FileRemedy {
    FileRemedy::new(format!("Add the missing `{}`", mark.trim()), Edit::new(at..at, mark))
}

/// Spells each unknown word of a line as a keyword that is near it.
fn keywords(text: &SourceText, line: u32) -> Vec<FileRemedy> {
    let code = text.line(line).trim_end();
    let mut remedies = Vec::new();
    for word in identifiers(code).filter(|word| !identifiers(WORDS).any(|known| known == *word)) {
        let at = text.line_range(line).start + code.find(word).unwrap_or(0);
        for right in similar_names(word, identifiers(WORDS)) {
            remedies
                .push(FileRemedy::new(format!("Spell `{word}` as `{right}`"), Edit::new(at..at + word.len(), right)));
        }
    }
    remedies
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_remedy_is_the_one_that_a_person_would_make() {
        for (file, line, message, broken, want) in [
            ("a.py", 1, "", "def f(a)\n    return a\n", "def f(a):\n    return a\n"),
            ("a.py", 1, "", "x = max(1, 2\ny = 3\n", "x = max(1, 2)\ny = 3\n"),
            ("a.py", 1, "", "if x = 1:\n    y = 2\n", "if x == 1:\n    y = 2\n"),
            ("a.py", 2, "IndentationError", "def f():\r\nreturn 1\r\n", "def f():\r\n    return 1\r\n"),
            ("a.js", 1, "", "const x = max(1, 2;\n", "const x = max(1, 2);\n"),
            ("a.js", 1, "", "fucntion f() {\n  return 1;\n}\n", "function f() {\n  return 1;\n}\n"),
            ("A.java", 2, "", "class A {\n  int n = 1\n}\n", "class A {\n  int n = 1;\n}\n"),
        ] {
            let source = Source::parse(redgreen_core::RelPath::new(file).unwrap(), broken.into()).unwrap();
            let first = remedies(&source, line, message).into_iter().next();
            assert_eq!(first.and_then(|remedy| apply_edits(broken, &remedy.edits)).as_deref(), Some(want));
        }
    }
}
