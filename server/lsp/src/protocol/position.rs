//! Converts between the protocol's positions and offsets in a text.
//!
//! Invariant: columns count the units agreed with the editor, only LF, CRLF and CR end a line, and no position falls inside a character or
//! between a CR and its LF.

use redgreen_core::{Edit, SourceText, edits_between};
use ropey::Rope;
use tower_lsp_server::ls_types::{Position, PositionEncodingKind, Range, TextDocumentContentChangeEvent, TextEdit};

/// What a column counts.
#[derive(Clone, Copy, Debug, Default)]
pub enum Columns {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

impl Columns {
    pub fn kind(self) -> PositionEncodingKind {
        match self {
            Columns::Utf8 => PositionEncodingKind::UTF8,
            Columns::Utf16 => PositionEncodingKind::UTF16,
            Columns::Utf32 => PositionEncodingKind::UTF32,
        }
    }

    pub fn width(self, c: char) -> u32 {
        match self {
            Columns::Utf8 => c.len_utf8() as u32,
            Columns::Utf16 => c.len_utf16() as u32,
            Columns::Utf32 => 1,
        }
    }

    /// The characters of a line that lie wholly before a column.
    fn before(self, line: impl Iterator<Item = char>, column: u32) -> impl Iterator<Item = char> {
        let mut units = 0;
        line.take_while(move |&c| {
            units += self.width(c);
            units <= column && !matches!(c, '\r' | '\n')
        })
    }
}

fn position(text: &SourceText, offset: usize, columns: Columns) -> Position {
    let line = text.line_of(offset);
    let before = &text.as_str()[text.line_range(line).start..offset];
    Position::new(line - 1, before.chars().map(|c| columns.width(c)).sum())
}

/// Never fails: a position past the end of its line, or of the text, means that end.
pub fn offset(text: &SourceText, position: Position, columns: Columns) -> usize {
    let line = position.line.saturating_add(1);
    let before = columns.before(text.line(line).chars(), position.character);
    text.line_range(line).start + before.map(char::len_utf8).sum::<usize>()
}

/// A line, counted from 1, without the blanks around it.
pub fn line_extent(text: &SourceText, line: u32, columns: Columns) -> Range {
    let start = text.line_range(line).start;
    let content = text.line(line).trim_end();
    let indent = content.len() - content.trim_start().len();
    Range::new(position(text, start + indent, columns), position(text, start + content.len(), columns))
}

/// The edits that turn `before` into `after`, each as small as it can be, so that cursors and marks stay put.
pub fn text_edits(before: &SourceText, after: &SourceText, columns: Columns) -> Vec<TextEdit> {
    let convert = |edit: Edit| {
        let Edit { range, text } = narrowed(before.as_str(), edit);
        TextEdit::new(Range::new(position(before, range.start, columns), position(before, range.end, columns)), text)
    };
    edits_between(before, after).into_iter().map(convert).collect()
}

fn narrowed(text: &str, edit: Edit) -> Edit {
    let old = &text[edit.range.clone()];
    let new = edit.text.as_str();
    let can_cut = |text: &str, at: usize| {
        text.is_char_boundary(at) && !(text[..at].ends_with('\r') && text[at..].starts_with('\n'))
    };
    let shared = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
    let head = (0..=shared).rfind(|&at| can_cut(old, at) && can_cut(new, at)).unwrap_or(0);
    let old = &old[head..];
    let new = &new[head..];
    let shared = old.bytes().rev().zip(new.bytes().rev()).take_while(|(a, b)| a == b).count();
    let tail = (0..=shared).rfind(|&n| can_cut(old, old.len() - n) && can_cut(new, new.len() - n)).unwrap_or(0);
    Edit::new(edit.range.start + head..edit.range.end - tail, &new[..new.len() - tail])
}

/// Never fails: a position past the end of its line, or of the text, means that end.
pub fn apply_change(rope: &mut Rope, change: &TextDocumentContentChangeEvent, columns: Columns) {
    let Some(range) = change.range else {
        *rope = Rope::from_str(&change.text);
        return;
    };
    let start = char_index(rope, range.start, columns);
    let end = char_index(rope, range.end, columns);
    rope.remove(start.min(end)..start.max(end));
    rope.insert(start.min(end), &change.text);
}

fn char_index(rope: &Rope, position: Position, columns: Columns) -> usize {
    let Some(line) = rope.get_line(position.line as usize) else { return rope.len_chars() };
    rope.line_to_char(position.line as usize) + columns.before(line.chars(), position.character).count()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const TEXT: &str = "[ab \u{e9}\u{ea}\u{1f600}\u{1f601}\u{c}\u{85}\u{2028}\r\n]{0,30}";

    fn any_columns() -> impl Strategy<Value = Columns> {
        prop::sample::select(&[Columns::Utf8, Columns::Utf16, Columns::Utf32][..])
    }

    fn changed(text: &str, edits: &[TextEdit], columns: Columns) -> String {
        let mut rope = Rope::from_str(text);
        for edit in edits.iter().rev() {
            let range = Some(edit.range);
            let text = edit.new_text.clone();
            apply_change(&mut rope, &TextDocumentContentChangeEvent { range, range_length: None, text }, columns);
        }
        rope.to_string()
    }

    fn edit([line, column, end_line, end_column]: [u32; 4], text: &str) -> TextEdit {
        TextEdit::new(Range::new(Position::new(line, column), Position::new(end_line, end_column)), text.to_owned())
    }

    #[test]
    fn an_edit_holds_only_what_changes() {
        for (before, after, want) in [
            ("x\r\n'\u{1f600}' - b\r\n", "x\r\n'\u{1f600}' + b\r\n", edit([1, 5, 1, 6], "+")),
            ("a\r\nb\r\n", "a\r\nnew\r\nb\r\n", edit([1, 0, 1, 0], "new\r\n")),
            ("a\r\n", "a\n", edit([0, 1, 1, 0], "\n")),
            ("\u{c}\u{2028}\u{e9}", "\u{c}\u{2028}\u{ea}", edit([0, 2, 0, 3], "\u{ea}")),
        ] {
            assert_eq!(text_edits(&before.into(), &after.into(), Columns::Utf16), [want], "{before:?}");
        }
    }

    #[test]
    fn a_position_out_of_bounds_means_the_nearest_end() {
        for (range, want) in [([0, 9, 0, 9], "abX\r\ncd"), ([1, 1, 9, 0], "ab\r\ncX"), ([0, 2, 0, 1], "aX\r\ncd")] {
            assert_eq!(changed("ab\r\ncd", &[edit(range, "X")], Columns::Utf16), want);
        }
    }

    #[test]
    fn a_line_is_marked_without_its_blanks() {
        let text = SourceText::from("\t\u{1f600} x \r\n  \r\n");
        let want = [[0, 1, 0, 5], [1, 0, 1, 0], [2, 0, 2, 0]].map(|range| edit(range, "").range);
        assert_eq!([1, 2, 9].map(|line| line_extent(&text, line, Columns::Utf16)), want);
        assert_eq!([Columns::Utf8, Columns::Utf32].map(|it| line_extent(&text, 1, it).end.character), [7, 4]);
    }

    proptest! {
        #![proptest_config(redgreen_fuzz::seeded(256))]

        /// Fails if any crate turns on ropey's `unicode_lines` feature.
        #[test]
        fn ropes_and_texts_agree_on_every_position(text in TEXT, columns in any_columns()) {
            let rope = Rope::from_str(&text);
            let source = SourceText::from(text.as_str());
            for (index, offset) in text.char_indices().map(|(offset, _)| offset).chain([text.len()]).enumerate() {
                if !(text[..offset].ends_with('\r') && text[offset..].starts_with('\n')) {
                    prop_assert_eq!(char_index(&rope, position(&source, offset, columns), columns), index);
                }
            }
        }

        #[test]
        fn the_edits_turn_one_text_into_the_other(head in TEXT, old in TEXT, new in TEXT, tail in TEXT, columns in any_columns()) {
            let before = format!("{head}{old}{tail}");
            let after = format!("{head}{new}{tail}");
            let edits = text_edits(&before.as_str().into(), &after.as_str().into(), columns);
            prop_assert_eq!(changed(&before, &edits, columns), after);
        }

        #[test]
        fn any_range_can_be_applied(text in TEXT, range in prop::array::uniform4(0..8u32), columns in any_columns()) {
            prop_assert_eq!(changed(&text, &[edit(range, "X")], columns).matches('X').count(), 1);
        }
    }
}
