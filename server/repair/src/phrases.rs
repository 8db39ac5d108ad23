//! How usual a piece of code is in this project, by the runs of up to three tokens that it shares with the rest.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use redgreen_core::Edit;
use redgreen_syntax::{Kind, Node};

/// Counts by a hash of the run.
#[derive(Default)]
pub struct Phrases(HashMap<u64, u32, BuildHasherDefault<Unchanged>>);

/// Stands for the end of a line.
const BREAK: u64 = 1;

impl Phrases {
    pub fn learn(&mut self, code: Node) {
        let text = code.source().text().as_str().as_bytes();
        let prose = code.walk().filter(|node| node.is(Kind::Comment) || node.is_docstring());
        let (mut tokens, mut done) = (vec![BREAK, BREAK], code.start());
        for skipped in prose.map(Node::range).chain(std::iter::once(code.end()..code.end())) {
            lex(text.get(done..skipped.start).unwrap_or_default(), &mut tokens);
            done = done.max(skipped.end);
        }
        for run in runs(&tokens) {
            *self.0.entry(run).or_default() += 1;
        }
    }

    /// How much more usual the edit makes its lines, in nats for each token that it touches. Negative if less usual.
    pub fn gain(&self, text: &str, edit: &Edit) -> f64 {
        // A few tokens on each side are enough, and a line may be very long.
        if edit.range.len() > 200 {
            return 0.0;
        }
        let text = text.as_bytes();
        let (start, end) = (edit.range.start.saturating_sub(48), text.len().min(edit.range.end + 48));
        let (mut old, mut new) = (vec![BREAK, BREAK], vec![BREAK, BREAK]);
        lex(&text[start..end], &mut old);
        lex(&[&text[start..edit.range.start], edit.text.as_bytes(), &text[edit.range.end..end]].concat(), &mut new);
        let head = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
        let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
        let changed = |tokens: &[u64]| head - 2..(tokens.len() - tail + 2).min(tokens.len());
        let (old, new) = (&old[changed(&old)], &new[changed(&new)]);
        // The project includes the code that is being edited, which must not vouch for itself.
        let own: Vec<u64> = runs(old).collect();
        self.ease(new, &own) - self.ease(old, &own)
    }

    /// The mean, over the runs of two and three tokens, of how often each is found.
    fn ease(&self, tokens: &[u64], own: &[u64]) -> f64 {
        let found = |run: u64| {
            let count = self.0.get(&run).map_or(0, |&count| count as usize);
            (count.saturating_sub(own.iter().filter(|&&it| it == run).count()).min(6) as f64 + 0.3).ln()
        };
        let (sum, count) = runs(tokens).fold((0.0, 0.0), |(sum, count), run| (sum + found(run), count + 1.0));
        sum / f64::max(count, 1.0)
    }
}

fn runs(tokens: &[u64]) -> impl Iterator<Item = u64> {
    tokens.windows(3).flat_map(|run| [mix(run[1], run[2]), mix(mix(run[0], run[1]), run[2])])
}

fn mix(hash: u64, more: u64) -> u64 {
    (hash.rotate_left(23) ^ more).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Appends a hash of each word, operator, bracket and line end.
fn lex(text: &[u8], tokens: &mut Vec<u64>) {
    let mut previous = 0;
    for &byte in text {
        let class = match byte {
            b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'_' | 128.. => 1,
            b'<' | b'>' | b'=' | b'!' | b'+' | b'-' | b'*' | b'/' | b'&' | b'|' | b'?' => 2,
            _ => 0,
        };
        match (byte, tokens.last_mut()) {
            (b' ' | b'\t', _) | (b'\n' | b'\r', Some(&mut BREAK)) => {}
            (b'\n' | b'\r', _) => tokens.push(BREAK),
            (_, Some(token)) if class != 0 && class == previous => *token = mix(*token, byte.into()),
            _ => tokens.push(mix(7, byte.into())),
        }
        previous = class;
    }
}

/// For keys that are hashes already.
#[derive(Default)]
struct Unchanged(u64);

impl Hasher for Unchanged {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |hash, &byte| mix(hash, byte.into()));
    }

    fn write_u64(&mut self, hash: u64) {
        self.0 = hash ^ (hash >> 32);
    }
}
