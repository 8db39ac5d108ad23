//! The console text of a build that failed elsewhere.

use redgreen_core::SourceText;

use crate::error::EngineError;

/// The text of a build that failed elsewhere.
#[derive(Clone, Debug)]
pub struct BuildLog(std::sync::Arc<str>);

impl BuildLog {
    pub const MAX_BYTES: usize = 16 << 20;

    pub fn new(bytes: &[u8]) -> Result<BuildLog, EngineError> {
        let bad = |why: &str| Err(EngineError::BadInput(format!("the log {why}")));
        if bytes.len() > BuildLog::MAX_BYTES {
            return bad("is larger than 16 MB; give the part from the step that failed");
        }
        let text = SourceText::decode(bytes);
        if text.as_str().trim().is_empty() || text.as_str().contains('\0') {
            return bad("holds no text; give a build's console output, unpacked if it is an archive");
        }
        Ok(BuildLog(text.as_str().into()))
    }

    pub(crate) fn text(&self) -> &str {
        &self.0
    }
}
