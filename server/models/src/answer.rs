//! What a model has made of a prompt, whatever its service.

use redgreen_core::ReplyKind;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Complete(String),
    Truncated,
    Refused(String),
    Empty,
    /// The prompt does not fit the model. The client's `prompt_tokens` is now smaller.
    TooLong,
}

impl Answer {
    /// As the record names it.
    pub(crate) fn kind(&self) -> ReplyKind {
        match self {
            Answer::Complete(_) => ReplyKind::Complete,
            Answer::Truncated => ReplyKind::Truncated,
            Answer::Refused(_) => ReplyKind::Refused,
            Answer::Empty => ReplyKind::Empty,
            Answer::TooLong => ReplyKind::Failed,
        }
    }

    pub(crate) fn text(&self) -> &str {
        match self {
            Answer::Complete(text) | Answer::Refused(text) => text,
            Answer::Truncated | Answer::Empty => "",
            Answer::TooLong => "the prompt is too long for it",
        }
    }
}
