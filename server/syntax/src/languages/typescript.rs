//! TypeScript and TSX, which differ from JavaScript only in their parsers.

use super::javascript::{GRAMMAR, IDIOMS, RULES, TESTING};
use crate::language::Language;

pub static TYPESCRIPT: Language = Language {
    name: "typescript",
    extensions: &["ts", "mts", "cts"],
    parser: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    grammar: &GRAMMAR,
    rules: &RULES,
    idioms: &IDIOMS,
    testing: &TESTING,
};

pub static TSX: Language = Language {
    name: "tsx",
    extensions: &["tsx"],
    parser: || tree_sitter_typescript::LANGUAGE_TSX.into(),
    ..TYPESCRIPT
};
