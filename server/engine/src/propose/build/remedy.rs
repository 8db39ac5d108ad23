//! What a rule proposes for a symptom.

use redgreen_core::{Edit, Patch};

/// A change of a tree that might end a symptom.
pub(crate) struct Remedy {
    pub title: String,
    pub patch: Patch,
}

/// A remedy that is some edits of the file at fault.
pub(super) struct FileRemedy {
    pub title: String,
    pub edits: Vec<Edit>,
}

impl FileRemedy {
    pub fn new(title: impl Into<String>, edit: Edit) -> FileRemedy {
        FileRemedy { title: title.into(), edits: vec![edit] }
    }
}
