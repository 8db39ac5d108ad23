//! What the errors of the failing tests say about one statement.
//!
//! Invariant: an error only reorders candidates and names types. No value is taken from it.

use redgreen_core::{Frame, TestError};
use redgreen_syntax::{Idioms, Node, Symptom};

use crate::text::is_word_character;

/// How many characters of a message are read.
const HEADLINE_LENGTH: usize = 400;

pub struct Failure<'a> {
    errors: &'a [TestError],
    /// The symptoms of all errors.
    symptoms: Vec<Symptom>,
    /// The symptoms of the errors that this very statement raised.
    own_symptoms: Vec<Symptom>,
    /// The types of the errors, other than failed assertions, that passed through this statement.
    pub passing_through: Vec<&'a str>,
}

impl<'a> Failure<'a> {
    pub fn new(errors: &'a [TestError], statement: Node) -> Failure<'a> {
        let source = statement.source();
        let lines = source.statement_at(statement.line()).map_or(statement.lines(), |header| header.lines);
        let is_here = |frame: &Frame| frame.file == *source.path() && lines.contains(&frame.line);
        let mut failure =
            Failure { errors, symptoms: Vec::new(), own_symptoms: Vec::new(), passing_through: Vec::new() };
        for error in errors {
            let symptoms = symptoms_of(error, source.language().idioms);
            if error.frames.last().is_some_and(is_here) {
                failure.own_symptoms.extend(&symptoms);
            }
            failure.symptoms.extend(symptoms);
            let kind = simple_kind(error);
            if error.frames.iter().any(is_here) && is_exception(kind) && !failure.passing_through.contains(&kind) {
                failure.passing_through.push(kind);
            }
        }
        failure
    }

    /// `factor` if this statement raised such an error, less if another one did, and 1 if there is none.
    pub fn boost(&self, symptom: Symptom, factor: f64) -> f64 {
        if self.own_symptoms.contains(&symptom) {
            factor
        } else if self.shows(symptom) {
            factor.sqrt()
        } else {
            1.0
        }
    }

    /// The highest boost of any of these symptoms.
    pub fn boost_any(&self, symptoms: &[Symptom], factor: f64) -> f64 {
        symptoms.iter().map(|symptom| self.boost(*symptom, factor)).fold(1.0, f64::max)
    }

    pub fn shows(&self, symptom: Symptom) -> bool {
        self.symptoms.contains(&symptom)
    }

    /// Whether there is such a symptom, and an error that is no failed assertion has this word in its message.
    pub fn blames(&self, symptom: Symptom, word: &str) -> bool {
        let mut crashes = self.errors.iter().filter(|error| !error.kind.contains("Assertion"));
        self.shows(symptom) && crashes.any(|error| words(headline(error)).any(|other| other == word))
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

fn symptoms_of(error: &TestError, idioms: &Idioms) -> Vec<Symptom> {
    let headline = headline(error);
    let mut symptoms = Vec::new();
    for &(symptom, phrases) in idioms.symptoms {
        if phrases.iter().any(|phrase| error.kind.contains(phrase) || headline.contains(phrase)) {
            symptoms.push(symptom);
        }
    }
    if error.kind == TestError::TIMEOUT {
        symptoms.push(Symptom::Endless);
    }
    symptoms
}

fn headline(error: &TestError) -> &str {
    let end = error.message.char_indices().nth(HEADLINE_LENGTH).map_or(error.message.len(), |(at, _)| at);
    &error.message[..end]
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter| !is_word_character(letter))
}

/// Without its package or outer class.
fn simple_kind(error: &TestError) -> &str {
    error.kind.rsplit(['.', '$']).next().unwrap_or_default()
}

/// Whether this is, by its name, the type of an error that the code under test may raise.
pub fn is_exception(name: &str) -> bool {
    ["Error", "Exception", "Iteration"].iter().any(|ending| name.ends_with(ending))
        && !name.contains("Assertion")
        && name != TestError::BUILD
}
