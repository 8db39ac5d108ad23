//! Seeded property tests, and the mangling of well-formed input.
//!
//! PROPTEST_CASES and PROPTEST_RNG_SEED override the count and the seed, which is how `scripts/fuzz` runs for longer.

pub mod slips;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

/// What parsers trip over: marks that open something, wide characters, line ends, and numbers at their limits.
#[rustfmt::skip]
const AWKWARD: [&str; 32] = [
    "\"", "'", "`", "```", "\\", "(", ")", "[", "]", "{", "}", ":", "/", "../", "#", "-", " ", "\t", "\n", "\r", "\0",
    "\x1b[", "\u{e9}", "\u{130}", "\u{a0}", "\u{2028}", "\u{feff}", "\u{1f600}", "0", "-1", "4294967295",
    "18446744073709551616",
];

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// One of `samples`, with a few pieces cut out, repeated, replaced, or taken from another.
pub fn mangled(samples: &'static [&'static str]) -> impl Strategy<Value = String> {
    let cut = (any::<Index>(), 0..24usize, 0..6u8, select(&AWKWARD[..]), select(samples), any::<Index>());
    (select(samples), prop::collection::vec(cut, 1..6)).prop_map(|(sample, cuts)| {
        let mut text: Vec<char> = sample.chars().collect();
        for (at, length, kind, awkward, other, from) in cuts {
            let start = at.index(text.len() + 1);
            let end = text.len().min(start + length);
            let (range, new): (_, Vec<char>) = match kind {
                0 => (start..end, Vec::new()),
                1 => (start..text.len(), Vec::new()),
                2 => (start..end, text[start..end].repeat(3)),
                3 => (start..start, other.chars().skip(from.index(other.len() + 1)).take(3 * length).collect()),
                4 => (start..end.min(start + 1), awkward.chars().collect()),
                _ => (start..start, awkward.chars().collect()),
            };
            text.splice(range, new);
        }
        text.into_iter().collect()
    })
}
