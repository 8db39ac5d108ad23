//! Takes the cases of a corpus, as `fixtures/corpus` has one, for targets.

use std::path::{Path, PathBuf};

use redgreen_core::TestId;
use serde::Deserialize;

use crate::manifest::{Bug, Fault, Origin, Target, text_of};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Corpus {
    cases: PathBuf,
    /// The command that builds a case.
    make: Vec<String>,
    #[serde(default)]
    tags: Vec<String>,
}

#[derive(Deserialize)]
struct Case {
    id: String,
    package: String,
    runner: String,
    size: String,
    failing: Vec<TestId>,
    fault: Vec<Fault>,
    report: Option<String>,
}

impl Corpus {
    pub fn targets(&self, home: &Path) -> Result<Vec<Target>, String> {
        let file = home.join(&self.cases);
        let cases: Vec<Case> = serde_json::from_str(text_of(&file)?.as_str())
            .map_err(|error| format!("{} is no list of cases ({error}); correct it", file.display()))?;
        let target = |Case { id, package, runner, size, failing, fault, report }| {
            let make = |flags: &[&str]| {
                let words = ["--cases", &self.cases.to_string_lossy(), &id, "{tree}"].map(str::to_owned);
                let flags = flags.iter().map(|flag| (*flag).to_owned());
                Origin::Command { command: self.make.iter().cloned().chain(words).chain(flags).collect() }
            };
            Target {
                bug: Bug::Real(make(&[])),
                fixed: make(&["--fixed"]),
                project: id.clone(),
                id,
                tags: self.tags.iter().cloned().chain([package, runner, size]).collect(),
                home: home.to_owned(),
                setup: Vec::new(),
                failing,
                fault,
                report,
            }
        };
        Ok(cases.into_iter().map(target).collect())
    }
}
