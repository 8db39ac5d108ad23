//! A model's reading of a bug report: a piece of code, what it gives today, and what it should give.

use super::{is_fence, label, unquoted};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Example {
    pub code: String,
    /// A value, or `raises Kind`.
    pub actual: String,
    /// A value, `raises Kind`, or `no error`.
    pub expected: String,
    /// The words of the report that it rests on.
    pub quote: String,
}

impl Example {
    /// The model's question to the reporter, if it has one in place of an example.
    pub fn question(text: &str) -> Option<&str> {
        if labelled(text, "EXPECTED").is_some() { None } else { labelled(text, "QUESTION") }
    }

    /// An error is a clause for the model: what is wrong with its reply.
    pub fn read(text: &str) -> Result<Example, String> {
        let lines: Vec<&str> = text.lines().collect();
        let fences: Vec<usize> = (0..lines.len()).filter(|&at| is_fence(lines[at])).collect();
        let [open, close] = fences[..] else { return Err("it needs exactly one code block".to_owned()) };
        let code: Vec<&str> = lines[open + 1..close].iter().copied().filter(|line| label(line).is_none()).collect();
        let field = |name: &str| labelled(text, name).map(str::to_owned).ok_or(format!("it has no `{name}:` line"));
        Ok(Example {
            code: code.join("\n"),
            actual: field("ACTUAL")?,
            expected: field("EXPECTED")?,
            quote: field("QUOTE")?,
        })
    }
}

fn labelled<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let found = text.lines().filter_map(label).find(|(label, _)| *label == name);
    found.map(|(_, text)| unquoted(text)).filter(|text| !text.is_empty())
}
