//! What a report says about a result.

use redgreen_core::words::{brief, one_line};
use redgreen_core::{Note, NoteKind, TestError, redact};

/// Whether a result is the one that the reporter wants or the one that they saw.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum ExpectedOrActual {
    Expected,
    Actual,
    /// Either. It becomes the expectation only once another value is shown to be the wrong one.
    #[default]
    Unknown,
}

impl ExpectedOrActual {
    pub fn opposite(self) -> Self {
        if self == Self::Expected { Self::Actual } else { Self::Expected }
    }
}

/// What a claim says that a result is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Claimed {
    /// As it was written: an expression, or the way that a value prints.
    Value(String),
    /// Bare words, which can only be the content of a string.
    Words(String),
    Error(Thrown),
    Contains(String),
    Lacks(String),
    /// An asserted condition.
    Holds,
    /// The result is called wrong, with no more said.
    Wrong,
    /// The result is called right.
    Fine,
}

/// A result in words, such as "give", "gives" and "`3`".
pub(crate) struct Phrase {
    pub verb: &'static str,
    pub third_person: &'static str,
    pub object: String,
}

impl Claimed {
    /// `None` where no result is given.
    pub fn phrase(&self) -> Option<Phrase> {
        let quoted = |text: &str| format!("`{}`", brief(&one_line(text), 60));
        let (verb, third_person, object) = match self {
            Claimed::Value(text) | Claimed::Words(text) => ("give", "gives", quoted(text)),
            Claimed::Error(thrown) => match thrown.name() {
                Some(TestError::TIMEOUT) => ("end in", "ends in", "a hang".to_owned()),
                Some(name) => ("raise", "raises", quoted(name)),
                None => ("raise", "raises", "an error".to_owned()),
            },
            Claimed::Contains(text) => ("contain", "contains", quoted(text)),
            Claimed::Lacks(text) => ("lack", "lacks", quoted(text)),
            Claimed::Holds => ("be", "is", "true".to_owned()),
            Claimed::Wrong | Claimed::Fine => return None,
        };
        Some(Phrase { verb, third_person, object })
    }

    /// The object of its phrase, or nothing.
    pub fn object(&self) -> String {
        self.phrase().map(|phrase| phrase.object).unwrap_or_default()
    }
}

/// An error, as a report gives it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Thrown {
    /// `None` where the report only says that something is raised.
    pub kind: Option<String>,
    pub message: String,
}

impl Thrown {
    pub fn new(kind: &str, message: &str) -> Thrown {
        Thrown { kind: Some(kind.to_owned()), message: message.to_owned() }
    }

    /// Without its module or package.
    pub fn name(&self) -> Option<&str> {
        self.kind.as_deref().and_then(|kind| kind.rsplit(['.', '$']).next())
    }
}

/// The words that something was read from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Quote {
    pub line: u32,
    pub text: String,
}

impl Quote {
    pub fn new(line: u32, text: &str) -> Quote {
        Quote { line, text: brief(text, 160) }
    }

    /// A note that cites these words, with secrets masked. A quote without a line is left out.
    pub fn note(&self, kind: NoteKind, text: &str) -> Note {
        let text = redact(text);
        if self.line == 0 {
            return Note { kind, text, line: None, quote: None };
        }
        Note { kind, text, line: Some(self.line), quote: Some(redact(&self.text)) }
    }
}

/// One thing that a report says about the result of its code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Claim {
    pub side: ExpectedOrActual,
    pub what: Claimed,
    /// The step that the report ties it to.
    pub step: Option<usize>,
    /// The steps that the words around it point to.
    pub hints: Vec<usize>,
    /// It comes from an assertion, so its value is code.
    pub asserted: bool,
    pub quote: Quote,
}

impl Claim {
    pub fn new(side: ExpectedOrActual, what: Claimed, step: Option<usize>, quote: Quote) -> Claim {
        Claim { side, what, step, hints: Vec::new(), asserted: false, quote }
    }

    pub fn value(&self) -> Option<&str> {
        match &self.what {
            Claimed::Value(text) | Claimed::Words(text) => Some(text),
            _ => None,
        }
    }

    pub fn error(&self) -> Option<&Thrown> {
        match &self.what {
            Claimed::Error(thrown) => Some(thrown),
            _ => None,
        }
    }

    /// Whether it gives the type of an error.
    pub fn is_named_error(&self) -> bool {
        self.error().is_some_and(|thrown| thrown.kind.is_some())
    }

    /// Whether it only says that something is raised.
    pub fn is_unnamed_error(&self) -> bool {
        self.error().is_some_and(|thrown| thrown.kind.is_none())
    }

    /// Whether it says what the result is, and not only that it is wrong or right.
    pub fn is_result(&self) -> bool {
        !matches!(self.what, Claimed::Wrong | Claimed::Fine)
    }
}
