//! A parsed file.
//!
//! Invariant: it never changes, so each index is built at most once, when it is first needed.

use std::fmt;
use std::sync::OnceLock;

use redgreen_core::{RelPath, SourceText};

use crate::lower::{Slot, lower};
use crate::statement::LineIndex;
use crate::{Function, Language, Node};

pub struct Source {
    path: RelPath,
    text: SourceText,
    language: &'static Language,
    error: Option<u32>,
    pub(crate) slots: Vec<Slot>,
    pub(crate) functions: OnceLock<(Vec<Function>, Vec<u32>)>,
    /// For each line, the place among the functions of the innermost one around it.
    pub(crate) innermost: OnceLock<Vec<Option<u32>>>,
    pub(crate) lines: OnceLock<LineIndex>,
    /// Each scope with a name that is declared in it, sorted.
    pub(crate) declarations: OnceLock<Vec<(u32, u32)>>,
    /// The same, sorted by the scope and then by the name's text.
    pub(crate) spellings: OnceLock<Vec<(u32, u32)>>,
}

impl Source {
    /// `None` if the file is in no known language.
    pub fn parse(path: RelPath, text: SourceText) -> Option<Source> {
        let language = Language::of(&path)?;
        let (slots, error) = lower(language, text.as_str())?;
        let error = error.map(|offset| text.line_of(offset));
        let (functions, innermost, lines, declarations, spellings) = Default::default();
        Some(Source { path, text, language, error, slots, functions, innermost, lines, declarations, spellings })
    }

    pub fn path(&self) -> &RelPath {
        &self.path
    }

    pub fn text(&self) -> &SourceText {
        &self.text
    }

    pub fn language(&self) -> &'static Language {
        self.language
    }

    /// The first line that does not parse.
    pub fn syntax_error(&self) -> Option<u32> {
        self.error
    }

    pub fn root(&self) -> Node<'_> {
        self.node(0)
    }

    /// The node of this file whose [`Node::id`] is `id`.
    pub fn node(&self, id: u32) -> Node<'_> {
        Node { source: self, id }
    }

    /// The blanks that start a line.
    pub fn indent(&self, line: u32) -> &str {
        let line = self.text.line(line);
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Source({})", self.path)
    }
}
