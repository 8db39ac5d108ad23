//! A parsed file. The files of this folder add the questions that can be asked of it and of its nodes.
//!
//! Invariant: it never changes, so each index is built at most once, when it is first needed.

mod function;
mod imports;
mod node;
mod scope;
mod statement;

use std::fmt;
use std::sync::OnceLock;

use redgreen_core::{RelPath, SourceText};

pub use self::function::Function;
use self::function::FunctionIndex;
pub use self::imports::{Binding, Import, ImportForm, Imported};
pub use self::node::Node;
use self::scope::Declaration;
use self::statement::StatementIndex;
pub use self::statement::{Statement, StatementKind};
use crate::language::Language;
use crate::lower::{Slot, lower};

pub struct Source {
    path: RelPath,
    text: SourceText,
    language: &'static Language,
    error: Option<u32>,
    slots: Vec<Slot>,
    functions: OnceLock<FunctionIndex>,
    /// For each line, the place among the functions of the innermost one around it.
    innermost_functions: OnceLock<Vec<Option<u32>>>,
    statements: OnceLock<StatementIndex>,
    /// Sorted by scope, and then by position.
    declarations: OnceLock<Vec<Declaration>>,
    /// The same, sorted by scope, by the name's text and then by position.
    declarations_by_name: OnceLock<Vec<Declaration>>,
}

impl Source {
    /// `None` if the file is in no known language.
    pub fn parse(path: RelPath, text: SourceText) -> Option<Source> {
        let language = Language::of(&path)?;
        let lowered = lower(language, text.as_str())?;
        Some(Source {
            error: lowered.error.map(|offset| text.line_of(offset)),
            path,
            text,
            language,
            slots: lowered.slots,
            functions: OnceLock::new(),
            innermost_functions: OnceLock::new(),
            statements: OnceLock::new(),
            declarations: OnceLock::new(),
            declarations_by_name: OnceLock::new(),
        })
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

impl Language {
    /// Parses a piece of code that belongs to no file.
    pub fn parse(&self, code: &str) -> Option<Source> {
        Source::parse(RelPath::new(&format!("code.{}", self.extension())).ok()?, code.into())
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Source({})", self.path)
    }
}
