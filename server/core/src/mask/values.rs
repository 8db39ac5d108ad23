//! The user's own secrets, and where a text holds them, whole or in part.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use lazy_regex::regex_is_match;

/// Runners shorten long values, so this many bytes in a row give a secret away. Fewer occur anywhere by chance.
const PART: usize = 8;
/// A shorter password is a word or a flag, and masking it everywhere would only damage the text.
const SHORTEST: usize = 6;

/// The values that a [`Mask`](super::Mask) looks for.
#[derive(Default)]
pub struct Secrets {
    /// What a name declares to be secret. It stays so even if a shared file holds it too.
    named: BTreeSet<String>,
    whole: BTreeSet<String>,
    /// In lower case.
    parts: HashSet<[u8; PART]>,
}

/// Whether a variable, a key of a settings file or a file of this name holds a secret.
pub fn is_secret_name(name: &str) -> bool {
    regex_is_match!(
        r"(?x)
          (?:^|[_.-])(?i-u:key|pass|passphrase|credentials?|auth|salt)s?$
        | [a-z]Key$
        | [_.-](?i-u:pwd)$
        | (?i-u:apikey|token|secret|password|passwd)s?$
        | (?i-u:secret_)",
        name
    )
}

impl Secrets {
    /// A variable that no test sees, so that no test can show a part of it.
    pub fn add_host_variable(&mut self, name: &str, value: &str) {
        for line in value.lines().map(str::trim) {
            if is_secret_name(name) && line.len() >= PART {
                self.whole.insert(line.to_owned());
                // A stand-in such as `password` is also a word of the code.
                if is_opaque(line) {
                    self.named.insert(line.to_owned());
                }
            }
            if let Some(password) = login_of(line).filter(|password| password.len() >= PART) {
                self.whole.insert(password.to_owned());
            }
        }
    }

    /// A variable that the user keeps out of the repository, and that tests see. Whatever its name, it is private.
    pub fn add_private_variable(&mut self, name: &str, value: &str) {
        self.add_host_variable(name, value);
        self.add_setting(name, value);
        for line in value.lines().map(str::trim).filter(|line| is_opaque(line)) {
            self.whole.insert(line.to_owned());
            let Some((_, address)) = line.split_once("://") else {
                self.add_parts(line);
                continue;
            };
            // The scheme and the host are common words. A token may stand anywhere after them.
            for segment in address.split(['/', '?', '&', '=']).skip(1).filter(|segment| is_opaque(segment)) {
                self.add_parts(segment);
            }
        }
    }

    /// A key and its value in a file that the user does not share. Only its name or a login makes it a secret.
    pub fn add_setting(&mut self, name: &str, value: &str) {
        for line in value.lines().map(str::trim) {
            if is_secret_name(name) {
                self.add_secret(line);
            }
            if let Some(password) = login_of(line) {
                self.add_secret(password);
            }
        }
    }

    fn add_secret(&mut self, secret: &str) {
        if secret.len() >= SHORTEST {
            self.whole.insert(secret.to_owned());
            self.add_parts(secret);
        }
    }

    fn add_parts(&mut self, secret: &str) {
        self.parts.extend(parts_of(secret));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.whole.is_empty()
    }

    pub(super) fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut spans = occurrences(&self.whole, text);
        if !self.parts.is_empty() {
            for (start, part) in parts_of(text).enumerate() {
                if self.parts.contains(&part) {
                    spans.push(whole_characters(text, start..start + PART));
                }
            }
        }
        super::merged(spans)
    }

    pub(super) fn find_named(&self, text: &str) -> Vec<Range<usize>> {
        occurrences(&self.named, text)
    }
}

fn occurrences(secrets: &BTreeSet<String>, text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    for secret in secrets.iter().filter(|secret| secret.len() <= text.len()) {
        for (start, _) in text.match_indices(secret.as_str()) {
            spans.push(start..start + secret.len());
        }
    }
    spans
}

fn parts_of(text: &str) -> impl Iterator<Item = [u8; PART]> {
    text.as_bytes().windows(PART).map(|window| std::array::from_fn(|at| window[at].to_ascii_lowercase()))
}

fn whole_characters(text: &str, mut span: Range<usize>) -> Range<usize> {
    while !text.is_char_boundary(span.start) {
        span.start -= 1;
    }
    while !text.is_char_boundary(span.end) {
        span.end += 1;
    }
    span
}

/// The password in a URL or, where the login has none, the token that stands for the user.
fn login_of(url: &str) -> Option<&str> {
    let (_, address) = url.split_once("://")?;
    let (login, _) = address.rsplit_once('@')?;
    match login.split_once(':') {
        Some((_, password)) => Some(password),
        None if is_opaque(login) && !login.contains('/') => Some(login),
        None => None,
    }
}

/// A plain word, such as `production`, is a choice and no secret.
fn is_opaque(value: &str) -> bool {
    const LONGEST_WORD: usize = 15;
    let is_word = value.len() <= LONGEST_WORD && value.bytes().all(|byte| byte.is_ascii_lowercase());
    value.len() >= PART && !is_word
}
