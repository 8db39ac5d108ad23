//! What a model has made of a prompt, whatever its service.

use redgreen_core::ReplyKind;

use crate::conversation::Message;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Complete(Message),
    Truncated,
    Refused(String),
    Empty,
    /// This conversation cannot go on, and a new one can: it has outgrown the model, or another model has taken over.
    /// The client's `prompt_tokens` and `takes_tools` say what fits now.
    StartOver,
}

impl Answer {
    /// As the record names it.
    pub(crate) fn kind(&self) -> ReplyKind {
        match self {
            Answer::Complete(_) => ReplyKind::Complete,
            Answer::Truncated => ReplyKind::Truncated,
            Answer::Refused(_) => ReplyKind::Refused,
            Answer::Empty => ReplyKind::Empty,
            Answer::StartOver => ReplyKind::Failed,
        }
    }

    pub(crate) fn text(&self) -> &str {
        match self {
            Answer::Complete(Message { text, .. }) | Answer::Refused(text) => text,
            Answer::Truncated | Answer::Empty | Answer::StartOver => "",
        }
    }
}
