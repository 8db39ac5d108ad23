//! How many passing tests run each line: the contrast to what the failing tests run.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::RangeInclusive;

use redgreen_core::{RelPath, TestResult};
use redgreen_runners::Run;

use super::site::Site;

/// Below this many tests, a share of them says little.
const MANY_TESTS: usize = 20;

pub(super) struct Spectrum<'a> {
    lines: HashMap<&'a RelPath, HashMap<u32, usize>>,
    /// How many tests pass.
    pub passing: usize,
    /// The answers for runs of lines, since all that a function does at load time asks about the whole function.
    cache: RefCell<HashMap<(RelPath, RangeInclusive<u32>), usize>>,
}

/// The failures that run one line.
struct Failing {
    /// The place of the first.
    first: usize,
    count: f64,
}

impl<'a> Spectrum<'a> {
    pub fn of(run: &'a Run) -> Spectrum<'a> {
        let mut lines: HashMap<_, HashMap<u32, usize>> = HashMap::new();
        for (file, covered) in run.passes().flat_map(|test| test.coverage.files()) {
            let counts = lines.entry(file).or_default();
            for &line in covered {
                *counts.entry(line).or_default() += 1;
            }
        }
        Spectrum { lines, passing: run.passes().count(), cache: RefCell::default() }
    }

    /// The place of the first failure that runs the line which best tells these failures from the passing tests.
    pub fn clearest(&self, failures: &[&TestResult], is_source: &dyn Fn(&RelPath) -> bool) -> usize {
        let mut by_line: HashMap<(&RelPath, u32), Failing> = HashMap::new();
        for (index, test) in failures.iter().enumerate() {
            for (file, lines) in test.coverage.files().filter(|(file, _)| is_source(file)) {
                for &line in lines {
                    by_line.entry((file, line)).or_insert(Failing { first: index, count: 0.0 }).count += 1.0;
                }
            }
        }
        let mut best_contrast = 0.0;
        let mut clearest = 0;
        for ((file, line), failing) in by_line {
            let passing = self.lines.get(file).and_then(|counts| counts.get(&line)).copied().unwrap_or(0);
            let contrast = failing.count / (failing.count + passing as f64).sqrt();
            if contrast > best_contrast || (contrast == best_contrast && failing.first < clearest) {
                best_contrast = contrast;
                clearest = failing.first;
            }
        }
        clearest
    }

    /// Whether most of many passing tests run it.
    pub fn is_common(&self, site: &Site) -> bool {
        self.passing_through(site) > MANY_TESTS.max(self.passing / 2)
    }

    pub fn passing_through(&self, site: &Site) -> usize {
        let Some(counts) = self.lines.get(site.file()) else { return 0 };
        let lines = site.covered_lines();
        let most = || lines.clone().filter_map(|line| counts.get(&line).copied()).max().unwrap_or(0);
        *self.cache.borrow_mut().entry((site.file().clone(), lines.clone())).or_insert_with(most)
    }
}
