//! Scores statements by coverage contrast, by frames, and by how directly the failing assertion depends on them.

use std::collections::{BTreeSet, HashMap};

use redgreen_core::words::count;
use redgreen_core::{EvidenceKind, RelPath, TestError, TestResult};
use redgreen_syntax::{Function, StatementKind};

use super::find::{lines_involved, names_read};
use super::site::Site;
use super::spectrum::Spectrum;
use super::{flow, functions};
use crate::project::tree::Tree;

/// The weights of the signals. They add up to 1.
const CONTRAST: f64 = 0.5;
const STACK: f64 = 0.15;
const CALLED: f64 = 0.15;
const NAMED: f64 = 0.1;
const KIND: f64 = 0.1;
/// The share of a suspect's shown score that comes from its function as a whole.
const FUNCTION: f64 = 0.25;
/// A statement that no failing test ran only feeds those that one did.
const INDIRECT: f64 = 0.55;
/// Coverage overrates what runs once, at load time or to fill a cache, what runs because something else has failed, and
/// what only hands a value on.
pub(super) const OVERRATED: f64 = 0.75;
/// A handler that has let the error through runs in no passing test, and has made nothing go wrong.
const AFTER_ERROR: f64 = 0.5;
/// Below 1, so that a few lines that only the failing test happens to run do not flatten all others.
const CONTRAST_CURVE: f64 = 0.7;
const MAX_SITES: usize = 800;

/// Whether a failing test ran the statement, or raised through it.
pub(super) fn involves(site: &Site, test: &TestResult) -> bool {
    test.coverage.touches(site.file(), site.line(), *site.lines.end()) || frame_depth(site, test).is_some()
}

/// How many of the failures each site [`involves`], by its file and first line. Each test's lines are read once.
fn failing_counts(sites: &[Site], failures: &[&TestResult]) -> HashMap<(RelPath, u32), usize> {
    let mut owners: HashMap<&RelPath, HashMap<u32, Vec<usize>>> = HashMap::new();
    for (index, site) in sites.iter().enumerate() {
        let of_file = owners.entry(site.file()).or_default();
        for line in site.lines.clone() {
            of_file.entry(line).or_default().push(index);
        }
    }
    let mut counts = vec![0; sites.len()];
    for test in failures {
        let mut involved: BTreeSet<usize> = BTreeSet::new();
        for (file, lines) in lines_involved(test) {
            let Some(of_file) = owners.get(file) else { continue };
            involved.extend(lines.iter().filter_map(|line| of_file.get(line)).flatten());
        }
        for index in involved {
            counts[index] += 1;
        }
    }
    sites.iter().map(|site| (site.file().clone(), site.line())).zip(counts).collect()
}

/// How many frames lie below this statement's in the failure's stack.
fn frame_depth(site: &Site, test: &TestResult) -> Option<usize> {
    test.frames().iter().rev().position(|frame| frame.file == *site.file() && site.lines.contains(&frame.line))
}

/// Scores and sorts the sites of the first failure. The other failures add to the contrast.
pub(super) fn rank(sites: &mut Vec<Site>, tree: &Tree, spectrum: &Spectrum, failures: &[&TestResult]) {
    let first = failures[0];
    let failing = failing_counts(sites, failures);
    let failing_through = |site: &Site| failing[&(site.file().clone(), site.line())];
    let ochiai = |site: &Site| {
        let failing = failing_through(site) as f64;
        failing / (failures.len() as f64 * (failing + spectrum.passing_through(site) as f64)).sqrt().max(1.0)
    };
    let best = sites.iter().map(ochiai).fold(f64::MIN_POSITIVE, f64::max);
    let mut contrasts: Vec<f64> = sites.iter().map(|site| (ochiai(site) / best).powf(CONTRAST_CURVE)).collect();
    inherit(sites, &mut contrasts);

    let mut called = called_by_assertion(tree, first);
    let fields = flow::follow(sites, &mut called);
    let after_the_error = flow::after_the_error(sites, first);
    let test_words = words(first.id.short().split('[').next().unwrap_or_default());
    let function_scores = functions::scores(sites, &test_words);
    for (index, site) in sites.iter_mut().enumerate() {
        let name = site.function.as_ref().map_or("", |function| &function.name);
        let own_words = words(name);
        let shared_words = own_words.intersection(&test_words).count() as f64 / own_words.len().max(1) as f64;
        let score = CONTRAST * contrasts[index]
            + STACK * stack_signal(site, first)
            + CALLED * if flow::stores_any(site, &fields) { 1.0 } else { call_signal(name, &called) }
            + NAMED * shared_words
            + KIND * prior(site.kind);
        let is_overrated = (site.at_load && site.function.is_some())
            || makes_an_error(name)
            || (flow::only_hands_on(site) && frame_depth(site, first) != Some(0));
        site.score = score;
        site.shown_score = (1.0 - FUNCTION) * score + FUNCTION * function_scores[index];
        if !site.ran {
            site.discount(INDIRECT);
        } else if after_the_error[index] {
            site.discount(AFTER_ERROR);
        } else if is_overrated {
            site.discount(OVERRATED);
        }
    }
    sites.sort_by(|a, b| b.score.total_cmp(&a.score));
    sites.truncate(MAX_SITES);
    for site in sites {
        describe(site, spectrum, failures, failing_through(site));
    }
}

/// Highest for the line that raised, lower for its callers, and lower still for the other lines of their functions.
fn stack_signal(site: &Site, test: &TestResult) -> f64 {
    if let Some(depth) = frame_depth(site, test) {
        return 0.5 + 0.5 / (1.0 + depth as f64);
    }
    let Some(function) = &site.function else { return 0.0 };
    let is_on_stack = test.frames().iter().any(|it| it.file == *site.file() && function.lines.contains(&it.line));
    if is_on_stack { 0.45 } else { 0.0 }
}

/// Whole if the failing assertion names the function, and half if it names the class or function around it.
fn call_signal(function: &str, called: &BTreeSet<String>) -> f64 {
    match function.split('.').rev().take(2).position(|part| called.contains(part)) {
        Some(distance) => 1.0 / (1.0 + distance as f64),
        None => 0.0,
    }
}

/// The contrast of a statement that did not run is that of the best one that it feeds.
fn inherit(sites: &[Site], contrasts: &mut [f64]) {
    let mut by_name: HashMap<String, f64> = HashMap::new();
    let mut by_function: HashMap<(&RelPath, &Function), f64> = HashMap::new();
    for (site, &contrast) in sites.iter().zip(&*contrasts).filter(|(site, _)| site.ran) {
        let raise = |best: &mut f64| *best = best.max(contrast);
        for name in names_read(&site.source, site.line()) {
            raise(by_name.entry(name).or_default());
        }
        for function in site.function.iter().chain(site.source.functions_around(site.line())) {
            raise(by_function.entry((site.file(), function)).or_default());
        }
    }
    for (site, contrast) in sites.iter().zip(contrasts).filter(|(site, _)| !site.ran) {
        let best = match &site.function {
            Some(function) => by_function.get(&(site.file(), function)).copied(),
            None => {
                let written = site.source.names_written(site.line());
                written.iter().filter_map(|name| by_name.get(name).copied()).reduce(f64::max)
            }
        };
        *contrast = best.unwrap_or(0.5);
    }
}

/// Whether a function is the constructor of an error class.
fn makes_an_error(function: &str) -> bool {
    let mut parts = function.rsplit('.');
    let Some(own) = parts.next() else { return false };
    let Some(class) = parts.next() else { return false };
    ["__init__", "constructor", class].contains(&own) && (class.ends_with("Error") || class.ends_with("Exception"))
}

/// How likely a statement of this kind is to hold a mistake.
fn prior(kind: StatementKind) -> f64 {
    match kind {
        StatementKind::Condition | StatementKind::Return => 1.0,
        StatementKind::Assignment | StatementKind::Loop => 0.8,
        StatementKind::Call => 0.6,
        _ => 0.2,
    }
}

/// The names that the failing line of the test uses, directly or through the variables that it reads.
fn called_by_assertion(tree: &Tree, test: &TestResult) -> BTreeSet<String> {
    let file = test.id.file();
    let Some(source) = tree.source(&file) else { return BTreeSet::new() };
    let Some(frame) = test.frames().iter().find(|frame| frame.file == file) else { return BTreeSet::new() };
    let mut names: BTreeSet<String> = names_read(&source, frame.line).into_iter().collect();
    // `with raises(...)` and its like fail at their header, for what their body did not do.
    if let Some(&next) = test.coverage.lines(&file).iter().find(|&&line| line > frame.line) {
        names.extend(names_read(&source, next));
    }
    // The names whose assignment has not been met yet, going upwards.
    let mut open = names.clone();
    let start = source.function_at(frame.line).map_or(frame.line, |function| *function.lines.start());
    for line in source.one_line_each((start..frame.line).rev()) {
        let mut assigns_one = false;
        for name in source.names_written(line) {
            assigns_one |= open.remove(&name);
        }
        if assigns_one {
            let read = names_read(&source, line);
            open.extend(read.iter().cloned());
            names.extend(read);
        }
    }
    names
}

/// The words of a name in any case style, without those that every test has.
pub(crate) fn words(name: &str) -> BTreeSet<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for letter in name.chars() {
        if letter.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase());
        previous = letter;
    }
    let words = spaced.split(|letter: char| !letter.is_alphanumeric()).map(|word| word.trim_end_matches('s'));
    words.filter(|word| word.len() > 1 && *word != "test").map(str::to_owned).collect()
}

/// Words the evidence of the first run.
fn describe(site: &mut Site, spectrum: &Spectrum, failures: &[&TestResult], failing: usize) {
    let passing = spectrum.passing_through(site);
    let failing = match failures.len() {
        1 => "the failing test".to_owned(),
        all if all == failing => format!("all {all} failing tests"),
        all => format!("{failing} of {all} failing tests"),
    };
    let coverage = match (site.ran, passing) {
        (false, _) if site.kind == StatementKind::Signature => {
            "the signature of a function that the failing test runs".to_owned()
        }
        (false, _) => "runs at load time, and sets up what the failing test uses".to_owned(),
        (true, 0) => format!("run by {failing} and by no passing test"),
        (true, _) => format!("run by {failing} and by {passing} of {}", count(spectrum.passing, "passing test")),
    };
    site.note(EvidenceKind::Coverage, coverage);
    let kind = failures[0].kind();
    match frame_depth(site, failures[0]) {
        Some(0) if kind == TestError::TIMEOUT => {
            site.note(EvidenceKind::Stack, "the test was here when its time ran out".to_owned())
        }
        Some(0) => site.note(EvidenceKind::Stack, format!("the {kind} comes from this line")),
        Some(_) => site.note(EvidenceKind::Stack, format!("the {kind} comes from a call on this line")),
        None => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_constructor_of_an_error_makes_one() {
        let names = ["a.BadError.__init__", "BadError.constructor", "BadException.BadException"];
        assert!(names.into_iter().all(makes_an_error));
        assert!(!["BadError.message", "Cart.__init__", "onError"].into_iter().any(makes_an_error));
    }

    #[test]
    fn names_are_split_in_any_case_style() {
        for name in ["test_most_common", "TestMost.common", "mostCommon", "tests: most > common"] {
            assert_eq!(words(name), BTreeSet::from(["common".to_owned(), "most".to_owned()]), "{name}");
        }
    }
}
