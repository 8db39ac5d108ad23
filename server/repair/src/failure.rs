//! What the errors of the failing tests say about one statement.
//!
//! Invariant: an error only reorders candidates and names types. No value is taken from it.

use redgreen_core::TestError;
use redgreen_syntax::{Node, Symptom};

pub struct Failure<'a> {
    errors: &'a [TestError],
    /// Each with whether it was raised by this very statement.
    symptoms: Vec<(Symptom, bool)>,
    /// The types of the errors, other than failed assertions, that passed through this statement.
    pub passing_through: Vec<&'a str>,
}

impl<'a> Failure<'a> {
    pub fn new(errors: &'a [TestError], statement: Node) -> Failure<'a> {
        let source = statement.source();
        let lines = source.statement_at(statement.line()).map_or(statement.lines(), |header| header.lines);
        let is_here = |frame: &redgreen_core::Frame| frame.file == *source.path() && lines.contains(&frame.line);
        let (mut symptoms, mut passing_through) = (Vec::new(), Vec::new());
        for error in errors {
            let shows = |phrase: &&str| error.kind.contains(phrase) || headline(error).contains(phrase);
            let found = source.language().idioms.symptoms.iter().filter(|row| row.1.iter().any(shows)).map(|row| row.0);
            let endless = (error.kind == TestError::TIMEOUT).then_some(Symptom::Endless);
            symptoms.extend(found.chain(endless).map(|symptom| (symptom, error.frames.last().is_some_and(is_here))));
            let kind = simple_kind(error);
            if error.frames.iter().any(is_here) && is_exception(kind) && !passing_through.contains(&kind) {
                passing_through.push(kind);
            }
        }
        Failure { errors, symptoms, passing_through }
    }

    /// `factor` if this statement raised such an error, less if another one did, and 1 if there is none.
    pub fn favours(&self, symptom: Symptom, factor: f64) -> f64 {
        match self.symptoms.iter().filter(|row| row.0 == symptom).map(|row| row.1).max() {
            Some(true) => factor,
            Some(false) => factor.sqrt(),
            None => 1.0,
        }
    }

    pub fn shows(&self, symptom: Symptom) -> bool {
        self.symptoms.iter().any(|row| row.0 == symptom)
    }

    /// Whether an error that is no failed assertion has this word in its message.
    pub fn blames(&self, word: &str) -> bool {
        self.errors.iter().any(|error| !error.kind.contains("Assertion") && words(headline(error)).any(|it| it == word))
    }

    /// The error types that were raised, anywhere.
    pub fn raised(&self) -> impl Iterator<Item = &'a str> {
        self.errors.iter().map(simple_kind).filter(|kind| is_exception(kind))
    }

    /// The error types that the messages name, as that of a test does which expected one.
    pub fn named(&self) -> impl Iterator<Item = &'a str> {
        self.errors.iter().flat_map(|error| words(headline(error))).filter(|word| is_exception(word))
    }
}

fn headline(error: &TestError) -> &str {
    let end = error.message.char_indices().nth(400).map_or(error.message.len(), |(at, _)| at);
    &error.message[..end]
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
}

fn simple_kind(error: &TestError) -> &str {
    error.kind.rsplit(['.', '$']).next().unwrap_or_default()
}

/// Whether this is, by its name, the type of an error that the code under test may raise.
pub fn is_exception(name: &str) -> bool {
    ["Error", "Exception", "Iteration"].iter().any(|ending| name.ends_with(ending))
        && !name.contains("Assertion")
        && name != TestError::BUILD
}
