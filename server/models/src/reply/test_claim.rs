//! What a model without tools, or an agent, says of the test that it has written for a bug report.

use super::{label, unquoted};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TestClaim {
    /// A part of the message that the test fails with today.
    pub fails_with: String,
    /// The words of the report that it rests on.
    pub quote: String,
    /// For the reporter, in place of a test.
    pub question: Option<String>,
}

impl TestClaim {
    pub fn read(text: &str) -> TestClaim {
        let labelled = |name: &str| {
            let (_, text) = text.lines().filter_map(label).find(|(label, _)| *label == name)?;
            Some(unquoted(text).to_owned()).filter(|text| !text.is_empty())
        };
        TestClaim {
            fails_with: labelled("FAILS WITH").unwrap_or_default(),
            quote: labelled("QUOTE").unwrap_or_default(),
            question: labelled("QUESTION"),
        }
    }
}
