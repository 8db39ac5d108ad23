//! What the report's statements give today, and how a scratch test reports it.
//!
//! A probe bounds each message, so the answer comes back in numbered parts, one for each failing scratch test.

use std::collections::BTreeSet;

use base64::Engine;
use lazy_regex::regex;
use redgreen_core::words::one_line;
use redgreen_core::{Mask, RelPath, TestResult};
use serde::Deserialize;

/// The number of scratch tests, and the characters that each can carry.
pub(crate) const PARTS: usize = 24;
pub(crate) const PART_LENGTH: usize = 1800;
/// A statement that takes longer is taken to hang.
pub(crate) const STEP_SECONDS: u64 = 4;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Observation {
    pub(crate) imports: Vec<Option<Raised>>,
    pub(crate) steps: Vec<Observed>,
    /// The files of the project's own code that have run.
    #[serde(skip)]
    pub reached: BTreeSet<RelPath>,
}

/// An error, as a run gave it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Raised {
    /// The error's type, then its base types.
    pub kinds: Vec<String>,
    pub message: String,
    /// The message for a person. It is masked before it is cut, as half of a secret would pass the mask.
    pub shown: String,
}

impl Raised {
    pub fn kind(&self) -> &str {
        self.kinds.first().map_or("", String::as_str)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Shape {
    /// A statement without a value.
    #[default]
    Void,
    None,
    Bool,
    Int,
    Float,
    Text,
    List,
    /// A Java array, which neither prints nor compares its content.
    Array,
    Collection,
    Iterator,
    Callable,
    Object,
    /// An object that is equal only to itself.
    Opaque,
}

/// What one step gave.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Observed {
    pub error: Option<Raised>,
    /// It never ran.
    pub skipped: bool,
    pub shape: Shape,
    pub class: String,
    /// As a prompt shows it.
    pub repr: String,
    /// The same for a person: masked, and on one line.
    pub shown: String,
    /// As it converts to a string.
    pub text: String,
    pub truthy: bool,
    /// It was a promise, and the rest describes its result.
    pub awaited: bool,
    /// It holds instances of classes, which are never strictly equal to a literal.
    pub classes: bool,
    /// The variables whose state it changed; `None` if the runtime cannot tell.
    pub changed: Option<Vec<String>>,
    pub values: Vec<Evaluated>,
}

/// A value that the report quotes, evaluated beside a step.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Evaluated {
    pub claim: usize,
    pub equal: bool,
    pub shape: Shape,
    pub class: String,
}

impl Shape {
    pub fn is_nothing(self) -> bool {
        matches!(self, Shape::Void | Shape::None)
    }

    pub fn is_number(self) -> bool {
        matches!(self, Shape::Int | Shape::Float)
    }
}

impl Observed {
    /// The type of the error that it raised.
    pub fn error_kind(&self) -> Option<&str> {
        self.error.as_ref().map(Raised::kind)
    }

    pub fn evaluated(&self, claim: usize) -> Option<&Evaluated> {
        self.values.iter().find(|value| value.claim == claim)
    }
}

impl Observation {
    /// `None` if the scratch tests did not get as far as answering.
    pub fn from_results<'a>(results: impl Iterator<Item = &'a TestResult>, mask: &Mask) -> Option<Observation> {
        let mut parts: Vec<(usize, &str)> = results.filter_map(numbered_part).collect();
        parts.sort_unstable();
        let text: String = parts.into_iter().map(|(_, text)| text).collect();
        let json = base64::engine::general_purpose::STANDARD.decode(text).ok()?;
        Some(serde_json::from_slice::<Observation>(&json).ok()?.masked(mask))
    }

    pub(crate) fn masked(mut self, mask: &Mask) -> Observation {
        for seen in &mut self.steps {
            seen.shown = one_line(&mask.apply(&seen.repr));
        }
        for raised in self.imports.iter_mut().chain(self.steps.iter_mut().map(|seen| &mut seen.error)).flatten() {
            raised.shown = mask.apply(&raised.message);
        }
        self
    }
}

fn numbered_part(result: &TestResult) -> Option<(usize, &str)> {
    let found = regex!(r"<<([0-9]+):([A-Za-z0-9+/=]+)>>").captures(&result.error.as_ref()?.message)?;
    Some((found[1].parse().ok()?, found.get(2)?.as_str()))
}
