//! Remedies for a small slip of syntax: one mark too few or too many, a misspelt keyword, a wrong indent.
//!
//! Invariant: it proposes only what makes the file parse, and never removes a word.

use redgreen_core::{Edit, SourceText, apply_edits};
use redgreen_syntax::{Blocks, Source};

use super::imports::{identifiers, near};
use super::names::Remedy;
use super::standard::WORDS;

/// Each costs a parse of the file.
const MAX_TRIED: usize = 400;
const MAX_REMEDIES: usize = 4;
const MARKS: [&str; 10] = [";", ":", ")", "]", "}", "\"", "'", ",", " {", "("];

/// `line` is where the compiler stopped, which may be after the slip.
pub(crate) fn remedies(source: &Source, line: u32, message: &str) -> Vec<Remedy> {
    let text = source.text();
    let braces = source.language().rules.blocks == Blocks::Braces;
    let has_code = |line: &u32| !text.line(*line).trim().is_empty();
    let line = line.min(text.line_count());
    let before: Vec<u32> = (1..line).rev().filter(has_code).take(2).collect();
    let mut lines: Vec<u32> =
        [line].into_iter().chain(before.iter().copied()).chain(source.syntax_error()).filter(has_code).collect();
    lines.dedup();

    let mut tried: Vec<(String, Edit)> = Vec::new();
    // Tree-sitter takes any indent, so only the compiler's word tells that one is wrong.
    if message.contains("IndentationError") || message.contains("TabError") {
        let (start, own) = (text.line_range(line).start, source.indent(line));
        let above = before.first().map_or("", |&above| source.indent(above));
        let step = if above.contains('\t') { "\t" } else { "    " };
        let opens = before.first().is_some_and(|&above| text.line(above).trim_end().ends_with(':'));
        let outer = above.strip_suffix(step).unwrap_or_default().to_owned();
        let indents = if opens { vec![format!("{above}{step}")] } else { vec![above.to_owned(), outer] };
        tried.extend(
            indents
                .into_iter()
                .map(|indent| ("Correct the indent".to_owned(), Edit::new(start..start + own.len(), indent))),
        );
    } else {
        let add = |at: usize, mark: &str| (format!("Add the missing `{}`", mark.trim()), Edit::new(at..at, mark));
        let (mut inner, marks) = (Vec::new(), MARKS.iter().filter(|mark| braces || ![";", " {"].contains(mark)));
        for &line in &lines {
            let (start, code) = (text.line_range(line).start, text.line(line).trim_end());
            tried.extend(marks.clone().map(|mark| add(start + code.len(), mark)));
            for word in identifiers(code) {
                let at = start + code.find(word).unwrap_or(0);
                let is_known = identifiers(WORDS).any(|known| known == word);
                let spelt = near(word, identifiers(WORDS).filter(|_| !is_known)).into_iter();
                tried.extend(
                    spelt.map(|right| (format!("Spell `{word}` as `{right}`"), Edit::new(at..at + word.len(), right))),
                );
            }
            for (offset, letter) in code.char_indices().rev().filter(|(offset, _)| *offset > source.indent(line).len())
            {
                let (at, previous) = (start + offset, code[..offset].chars().next_back().unwrap_or(' '));
                if !(letter.is_alphanumeric() && previous.is_alphanumeric()) && previous != ' ' {
                    inner.extend(marks.clone().map(|mark| add(at, mark)));
                }
                if "()[]{},;:".contains(letter) {
                    inner.push((format!("Remove the stray `{letter}`"), Edit::new(at..at + 1, "")));
                }
                tried.extend(
                    (letter == '=' && previous == ' ')
                        .then(|| ("Compare with `==`".to_owned(), Edit::new(at..at, "="))),
                );
            }
        }
        let end = text.as_str().len();
        tried.extend(
            braces.then(|| ("Add the missing `}`".to_owned(), Edit::new(end..end, format!("}}{}", text.newline())))),
        );
        tried.append(&mut inner);
        // Where tree-sitter sees no fault, it cannot tell a remedy from any other edit.
        tried.retain(|(title, _)| source.syntax_error().is_some() || title.starts_with("Spell"));
    }
    let parses = |(_, edit): &(String, Edit)| {
        let edited = apply_edits(text.as_str(), std::slice::from_ref(edit));
        let parsed = edited.and_then(|edited| Source::parse(source.path().clone(), SourceText::from(edited.as_str())));
        parsed.is_some_and(|parsed| parsed.syntax_error().is_none())
    };
    tried
        .into_iter()
        .take(MAX_TRIED)
        .filter(parses)
        .take(MAX_REMEDIES)
        .map(|(title, edit)| (title, vec![edit]))
        .collect()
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
            assert_eq!(first.and_then(|(_, edits)| apply_edits(broken, &edits)).as_deref(), Some(want));
        }
    }
}
