//! What speaks for a whole function, and for no statement of it in particular.
//!
//! Most real fixes add code, so a person wants the function first. The search edits one statement, and ignores this.

use std::collections::{BTreeSet, HashMap};

use redgreen_core::RelPath;

use super::flow;
use super::rank::words;
use super::site::Site;

/// The weights of the two signals. They add up to 1.
const WORDS: f64 = 0.6;
const SIZE: f64 = 0.4;
/// A function that runs more statements than this is no likelier for it.
const LARGE: f64 = 32.0;

/// The statements of one function that a test depends on. One outside any function stands alone.
#[derive(Default)]
struct Body {
    statements: usize,
    words: BTreeSet<String>,
}

/// For each site, from 0 to 1: how much of its function has run, and how well that code's words match the test's name.
pub(super) fn scores(sites: &[Site], test_words: &BTreeSet<String>) -> Vec<f64> {
    let mut places: HashMap<(&RelPath, u32), usize> = HashMap::new();
    let mut bodies: Vec<Body> = Vec::new();
    let mut body_of_site = Vec::new();
    for site in sites {
        let start = site.function.as_ref().map_or(site.line(), |function| *function.lines.start());
        let place = *places.entry((site.file(), start)).or_insert(bodies.len());
        if place == bodies.len() {
            bodies.push(Body::default());
        }
        bodies[place].statements += 1;
        body_of_site.push(place);
        // A test is named for the getter or wrapper that it calls, wherever the value is made.
        if flow::only_hands_on(site) {
            continue;
        }
        let name = site.function.as_ref().map(|function| function.name.as_str());
        for text in site.lines.clone().map(|line| site.source.text().line(line)).chain(name) {
            bodies[place].words.extend(words(text).intersection(test_words).cloned());
        }
    }
    let scores = score_bodies(&bodies);
    body_of_site.into_iter().map(|place| scores[place]).collect()
}

/// A word counts for more the fewer bodies have it.
fn score_bodies(bodies: &[Body]) -> Vec<f64> {
    let mut counts: HashMap<&str, f64> = HashMap::new();
    for word in bodies.iter().flat_map(|body| &body.words) {
        *counts.entry(word).or_default() += 1.0;
    }
    let rarity = |word: &String| ((bodies.len() + 1) as f64 / counts[word.as_str()]).ln();
    let matches: Vec<f64> = bodies.iter().map(|body| body.words.iter().map(rarity).sum()).collect();
    let best = matches.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let size = |body: &Body| (body.statements as f64).log(LARGE).min(1.0);
    bodies.iter().zip(matches).map(|(body, matched)| WORDS * matched / best + SIZE * size(body)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rare_words_and_many_statements_count() {
        for (bodies, want) in [
            (vec![(1, "")], vec![0.0]),
            (vec![(32, ""), (500, "")], vec![0.4, 0.4]),
            (vec![(1, "tax"), (32, "")], vec![0.6, 0.4]),
            (vec![(1, "cart"), (1, "cart"), (1, "tax")], vec![0.3, 0.3, 0.6]),
        ] {
            let bodies: Vec<Body> =
                bodies.into_iter().map(|(statements, text)| Body { statements, words: words(text) }).collect();
            let rounded: Vec<f64> = score_bodies(&bodies).iter().map(|it| (it * 100.0).round() / 100.0).collect();
            assert_eq!(rounded, want);
        }
    }
}
