//! Changes that turn tests green and that nothing pins, and the question that would settle between them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::path::RelPath;
use crate::testing::TestId;

/// Typed without quotes, these are no strings.
const CONSTANTS: [&str; 7] = ["True", "False", "None", "true", "false", "null", "undefined"];

/// A change that turns tests green, and that the evidence does not pin. It is an experiment, never a fix.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Unconfirmed {
    pub title: String,
    pub diff: String,
    /// Why it is not offered, in one sentence.
    pub doubt: String,
    /// What it gives for the question's call.
    pub answer: Option<String>,
    /// The failing tests that it turns green.
    pub tests: Vec<TestId>,
}

/// A call on which the candidates differ from each other, or from the code as it is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Question {
    pub call: String,
    /// What the candidates give, and then what the code gives today. Each is a value, or the type of an error.
    pub answers: Vec<String>,
    /// Where the called function is declared.
    pub file: RelPath,
    pub line: u32,
}

impl Question {
    /// For a person.
    pub fn sentence(&self) -> String {
        let answers: Vec<String> = self.answers.iter().map(|answer| format!("`{answer}`")).collect();
        format!("What should `{}` give: {}, or something else?", self.call, answers.join(", "))
    }

    /// The listed answer that a typed value means, or else that value.
    pub fn meaning_of(&self, typed: &str) -> String {
        let exact = self.answers.iter().find(|answer| *answer == typed);
        let alike = || self.answers.iter().find(|answer| is_same_value(answer, typed));
        // A shell takes the quotes off a string.
        let is_word = typed.starts_with(char::is_alphabetic) && !CONSTANTS.contains(&typed);
        let unquoted = || self.answers.iter().find(|answer| is_word && is_same_value(answer, &format!("\"{typed}\"")));
        exact
            .or_else(alike)
            .or_else(unquoted)
            .or_else(|| self.only_loose_match(typed.trim()))
            .map_or(typed.trim(), String::as_str)
            .to_owned()
    }

    /// The one answer with this number or constant, however it is spelt, or with this value and altered arguments.
    fn only_loose_match(&self, typed: &str) -> Option<&String> {
        let number = typed.parse::<f64>().ok();
        let is_meant = |answer: &&String| {
            let value = answer.split_once(", with ").map_or(answer.as_str(), |(value, _)| value);
            let is_same_constant = CONSTANTS.contains(&value) && value.eq_ignore_ascii_case(typed);
            // Two long integers may round to one float.
            let is_same_number =
                number.is_some() && number == value.parse().ok() && value.contains('.') != typed.contains('.');
            is_same_constant || is_same_number || is_same_value(value, typed)
        };
        let mut meant = self.answers.iter().filter(is_meant);
        meant.next().filter(|_| meant.next().is_none())
    }
}

/// Whether two texts of a value differ only in their kind of quotes, and in blanks outside them.
pub fn is_same_value(one: &str, other: &str) -> bool {
    normalised(one) == normalised(other)
}

fn normalised(value: &str) -> String {
    let mut text = String::new();
    let mut quote = None;
    let mut letters = value.chars();
    while let Some(letter) = letters.next() {
        match (quote, letter) {
            (None, '"' | '\'') => {
                quote = Some(letter);
                text.push('\0');
            }
            (None, _) if letter.is_whitespace() => {}
            (Some(_), '\\') => match letters.next() {
                Some(escaped @ ('"' | '\'')) => text.push(escaped),
                escaped => text.extend(std::iter::once('\\').chain(escaped)),
            },
            (Some(opening), _) if opening == letter => {
                quote = None;
                text.push('\0');
            }
            _ => text.push(letter),
        }
    }
    text
}

/// A change that has passed its trials and has been challenged, whatever became of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Survivor {
    pub title: String,
    pub diff: String,
    /// The edit operator that wrote it. `None` if another proposer did.
    pub operator: Option<String>,
    /// How many failing tests it turns green. The cases of one test count once.
    pub mends: usize,
    /// What counts against it.
    pub signals: Vec<Signal>,
    /// What it gives for the question's call.
    pub answer: Option<String>,
}

/// Something that counts against a change, the weightiest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Signal {
    /// It gives another result than the user has asked for.
    ContradictsAnswer,
    /// It edits a function that only returns a constant.
    Stub,
    /// It repeats a key, a condition or an operand, so that code no longer has any effect.
    DeadCode,
    /// It changes a number in code that reads the clock.
    FittedToClock,
    /// Its statement raises an error in tests in which it did not, and a handler hides that.
    RaisesUnseen,
    /// It brings a crash or a hang on some input.
    NewCrash,
    /// It alters an argument of a function that did not.
    ChangesArgument,
    /// No input makes the function raise its error any more.
    HidesError,
    /// It behaves as if the statement were deleted, or its condition constant.
    SwitchesOff,
    /// It changes the result of a call that a passing test makes.
    ChangesPassingCall,
    /// A test that runs its lines still fails.
    LeavesFailure,
    /// Few tests speak for it, and it adds or moves code, changes no replayed result or is one of very many.
    ThinEvidence,
    /// Another change passes too, and behaves otherwise.
    HasRival,
    /// Too few other changes were tried to know that it has no rival.
    RivalsUntried,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typed_value_means_the_answer_that_it_spells_in_another_way() {
        let answers = [
            "2",
            "'2'",
            "'7'",
            "'a b'",
            "[1, 'x']",
            "\"it's\"",
            "KeyError",
            "4.0",
            "True",
            "5, with a = [1]",
            "6, with a = []",
            "6, with a = [2]",
        ]
        .map(String::from)
        .to_vec();
        let question = Question { call: "f()".to_owned(), answers, file: RelPath::new("m.py").unwrap(), line: 1 };
        for (typed, meaning) in [
            ("2", "2"),
            ("\"2\"", "'2'"),
            ("a b", "'a b'"),
            ("'ab'", "'ab'"),
            ("[1,\"x\"]", "[1, 'x']"),
            ("'it\\'s'", "\"it's\""),
            (" KeyError", "KeyError"),
            ("7", "7"),
            ("4", "4.0"),
            ("true", "True"),
            ("5", "5, with a = [1]"),
            ("6", "6"),
        ] {
            assert_eq!(question.meaning_of(typed), meaning, "{typed}");
        }
    }
}
