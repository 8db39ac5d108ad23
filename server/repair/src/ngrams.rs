//! How usual a piece of code is in this project, by the runs of two and three tokens that it shares with the rest.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use redgreen_core::Edit;
use redgreen_syntax::{Kind, Node};

/// The token that stands for the end of a line.
const LINE_END: u64 = 1;
/// What the hash of any other token starts from.
const TOKEN_SEED: u64 = 7;
/// An edit of more bytes is not judged.
const LONGEST_EDIT: usize = 200;
/// How many bytes are read on each side of an edit. A few tokens are enough, and a line may be very long.
const CONTEXT: usize = 48;
/// A run that is found more often is no more usual for it.
const HIGHEST_COUNT: usize = 6;
/// What is added to each count, so that a run that is never found is not impossible.
const SMOOTHING: f64 = 0.3;

/// How often each run of tokens is found, by its hash.
#[derive(Default)]
pub struct Ngrams(HashMap<u64, u32, BuildHasherDefault<Prehashed>>);

impl Ngrams {
    pub fn learn(&mut self, code: Node) {
        let text = code.source().text().as_str().as_bytes();
        let mut tokens = vec![LINE_END, LINE_END];
        let mut done = code.start();
        for prose in code.walk().filter(|node| node.is(Kind::Comment) || node.is_docstring()) {
            lex(text.get(done..prose.start()).unwrap_or_default(), &mut tokens);
            done = done.max(prose.end());
        }
        lex(text.get(done..code.end()).unwrap_or_default(), &mut tokens);
        for run in runs(&tokens) {
            *self.0.entry(run).or_default() += 1;
        }
    }

    /// How much more usual the edit makes its lines, in nats for each token that it touches. Negative if less usual.
    pub fn gain(&self, text: &str, edit: &Edit) -> f64 {
        if edit.range.len() > LONGEST_EDIT {
            return 0.0;
        }
        let text = text.as_bytes();
        let start = edit.range.start.saturating_sub(CONTEXT);
        let end = text.len().min(edit.range.end + CONTEXT);
        let old = tokens_of(&text[start..end]);
        let new =
            tokens_of(&[&text[start..edit.range.start], edit.text.as_bytes(), &text[edit.range.end..end]].concat());
        let (head, tail) = redgreen_core::common_ends(&old, &new);
        let old = changed_part(&old, head, tail);
        let new = changed_part(&new, head, tail);
        // The project includes the code that is being edited, which must not vouch for itself.
        let own: Vec<u64> = runs(old).collect();
        self.usualness(new, &own) - self.usualness(old, &own)
    }

    /// The mean, over the runs, of the logarithm of how often each is found apart from `own`.
    fn usualness(&self, tokens: &[u64], own: &[u64]) -> f64 {
        let mut sum = 0.0;
        let mut run_count: u32 = 0;
        for run in runs(tokens) {
            let found = self.0.get(&run).map_or(0, |&count| count as usize);
            let elsewhere = found.saturating_sub(own.iter().filter(|&&other| other == run).count());
            sum += (elsewhere.min(HIGHEST_COUNT) as f64 + SMOOTHING).ln();
            run_count += 1;
        }
        sum / f64::from(run_count.max(1))
    }
}

/// The tokens between an unchanged head and tail, with the two on each side that share runs with them.
fn changed_part(tokens: &[u64], head: usize, tail: usize) -> &[u64] {
    &tokens[head - 2..(tokens.len() - tail + 2).min(tokens.len())]
}

fn runs(tokens: &[u64]) -> impl Iterator<Item = u64> {
    tokens.windows(3).flat_map(|run| [mix(run[1], run[2]), mix(mix(run[0], run[1]), run[2])])
}

fn mix(hash: u64, more: u64) -> u64 {
    (hash.rotate_left(23) ^ more).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// After two line ends, so that the first token has runs too.
fn tokens_of(text: &[u8]) -> Vec<u64> {
    let mut tokens = vec![LINE_END, LINE_END];
    lex(text, &mut tokens);
    tokens
}

/// Neighbouring bytes of a word, or of an operator, make one token.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ByteClass {
    Word,
    Operator,
    Other,
}

/// Appends a hash of each word, operator, bracket and line end.
fn lex(text: &[u8], tokens: &mut Vec<u64>) {
    let mut previous = ByteClass::Other;
    for &byte in text {
        let class = match byte {
            b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'_' | 128.. => ByteClass::Word,
            b'<' | b'>' | b'=' | b'!' | b'+' | b'-' | b'*' | b'/' | b'&' | b'|' | b'?' => ByteClass::Operator,
            _ => ByteClass::Other,
        };
        match (byte, tokens.last_mut()) {
            (b' ' | b'\t', _) | (b'\n' | b'\r', Some(&mut LINE_END)) => {}
            (b'\n' | b'\r', _) => tokens.push(LINE_END),
            (_, Some(token)) if class != ByteClass::Other && class == previous => *token = mix(*token, byte.into()),
            _ => tokens.push(mix(TOKEN_SEED, byte.into())),
        }
        previous = class;
    }
}

/// The hasher for keys that are hashes already.
#[derive(Default)]
struct Prehashed(u64);

impl Hasher for Prehashed {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.0 = mix(self.0, byte.into());
        }
    }

    fn write_u64(&mut self, hash: u64) {
        self.0 = hash ^ (hash >> 32);
    }
}
