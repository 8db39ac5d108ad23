//! Where a new test goes, and how the tests around it are written.

use redgreen_core::RelPath;

use crate::script::Import;
use crate::styles::Style;

#[derive(Clone)]
pub(crate) struct Placement {
    pub path: RelPath,
    /// Whether the test is added to the example, and gets no file of its own.
    pub extends_example: bool,
    pub style: &'static Style,
    /// The text of the nearest test file; empty if there is none.
    pub example: String,
    pub example_imports: Vec<Import>,
    pub indent: String,
    pub quote: char,
    pub terminator: &'static str,
}

impl Placement {
    /// The text of the file, where the test is added to one that exists.
    pub fn host(&self) -> Option<&str> {
        if self.extends_example { Some(&self.example) } else { None }
    }

    /// `text` as a string literal that all three languages read alike.
    pub fn literal(&self, text: &str) -> String {
        let mut literal = String::from(self.quote);
        for c in text.chars() {
            match c {
                '\n' => literal.push_str("\\n"),
                '\r' => literal.push_str("\\r"),
                '\t' => literal.push_str("\\t"),
                _ if c == '\\' || c == self.quote => literal.extend(['\\', c]),
                _ if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') => {
                    literal += &format!("\\u{:04x}", c as u32);
                }
                _ => literal.push(c),
            }
        }
        literal.push(self.quote);
        literal
    }
}
