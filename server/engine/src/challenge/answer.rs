//! A question as it was asked, and what the user's answer to it settles.

use redgreen_core::{Patch, Question, Signal, TestId};
use serde::{Deserialize, Serialize};

use crate::store::patch_id;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct AskedQuestion {
    pub question: Question,
    /// Some of the failures whose fix it is about.
    pub about: Vec<TestId>,
    /// The call is valid source in a test that has imported the function, or its class.
    pub is_source: bool,
    /// Those of the answers that are literals. The others are errors, or only describe a value.
    pub literals: Vec<String>,
    /// Those of the answers that are the type of an error.
    pub errors: Vec<String>,
    /// The doubts about the likeliest candidate that the call shows.
    pub shows: Vec<Signal>,
    /// What the code gives as it is.
    pub today: String,
    /// What each candidate gives, by the id of its patch.
    pub results: Vec<(String, String)>,
}

impl AskedQuestion {
    /// What the candidate with this patch gives.
    pub fn result_of(&self, patch: &Patch) -> Option<String> {
        let id = patch_id(patch);
        self.results.iter().find(|(known, _)| *known == id).map(|(_, result)| result.clone())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Answer {
    pub asked: AskedQuestion,
    /// One of the question's answers, spelt as it is there, or something else.
    pub value: String,
    /// The test that has been written for it, if one could be.
    #[serde(skip)]
    pub tests: Vec<TestId>,
}
