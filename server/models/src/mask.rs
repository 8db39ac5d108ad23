//! Hides secrets from a model: those of a well-known shape, and the user's own, whatever their shape.
//!
//! Invariant: masking keeps the number of lines, so a line of what the model saw is a line of the file.

use redgreen_core::{MASK, Prompt, redact};

/// A shorter value is a word or a flag, and masking it would only damage code.
const SHORTEST: usize = 8;

#[derive(Clone, Default)]
pub struct Mask {
    known: Vec<String>,
}

impl Mask {
    /// Takes the values of the variables that are named like secrets.
    pub fn of<'a>(variables: impl IntoIterator<Item = (&'a String, &'a String)>) -> Mask {
        let is_secret =
            |name: &str| pattern!(r"(?i-u)(?:^|_)(?:(?:API)?KEY|TOKEN|SECRET|PASSWORD|PASSWD)$").is_match(name);
        let values = variables.into_iter().filter(|(name, _)| is_secret(name)).flat_map(|(_, value)| value.lines());
        let mut known: Vec<String> = values.map(str::trim).filter(|it| it.len() >= SHORTEST).map(Into::into).collect();
        // One secret may begin with another.
        known.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Mask { known }
    }

    pub fn prompt(&self, prompt: &Prompt) -> Prompt {
        Prompt { system: self.apply(&prompt.system), user: self.apply(&prompt.user) }
    }

    pub fn apply(&self, text: &str) -> String {
        self.known.iter().fold(redact(text), |text, secret| text.replace(secret, MASK))
    }
}
