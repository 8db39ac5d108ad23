//! What a report says about a result.

/// Whether a result is the one that the reporter wants or the one that they saw.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Stance {
    Expected,
    Actual,
    /// Either. It becomes the expectation only once another value is shown to be the wrong one.
    #[default]
    Unknown,
}

impl Stance {
    pub fn opposite(self) -> Stance {
        if self == Stance::Expected { Stance::Actual } else { Stance::Expected }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum What {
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

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Thrown {
    /// `None` where the report only says that something is raised.
    pub kind: Option<String>,
    pub message: String,
}

impl Thrown {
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
        Quote { line, text: redgreen_core::words::brief(text, 160) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Claim {
    pub stance: Stance,
    pub what: What,
    /// The step that the report ties it to.
    pub step: Option<usize>,
    /// The steps that the words around it point to.
    pub hints: Vec<usize>,
    /// It comes from an assertion, so its value is code.
    pub asserted: bool,
    pub quote: Quote,
}

impl Claim {
    pub fn new(stance: Stance, what: What, step: Option<usize>, quote: Quote) -> Claim {
        Claim { stance, what, step, hints: Vec::new(), asserted: false, quote }
    }

    pub fn value(&self) -> Option<&str> {
        match &self.what {
            What::Value(text) | What::Words(text) => Some(text),
            _ => None,
        }
    }

    pub fn error(&self) -> Option<&Thrown> {
        match &self.what {
            What::Error(thrown) => Some(thrown),
            _ => None,
        }
    }

    pub fn is_result(&self) -> bool {
        !matches!(self.what, What::Wrong | What::Fine)
    }
}
