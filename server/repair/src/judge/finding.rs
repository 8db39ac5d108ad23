//! What the judgement of a patch reports.

use redgreen_syntax::Node;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub line: u32,
    /// Otherwise only a warning.
    pub violation: bool,
    /// It is about the test runner, and not about the code under test.
    pub tampering: bool,
    pub text: String,
}

impl Finding {
    pub(super) fn warning(node: Node, text: String) -> Finding {
        Finding { line: node.line(), violation: false, tampering: false, text }
    }

    pub(super) fn violation(node: Node, text: String) -> Finding {
        Finding { violation: true, ..Finding::warning(node, text) }
    }

    pub(super) fn tampering(node: Node, text: String) -> Finding {
        Finding { tampering: true, ..Finding::violation(node, text) }
    }
}
