//! Takes the cases of a corpus, as `fixtures/corpus` has one, for targets.

use std::path::{Path, PathBuf};

use redgreen_core::TestId;
use serde::Deserialize;

use crate::files::text_of;
use crate::target::{Bug, Fault, Origin, Target};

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
        Ok(cases.into_iter().map(|case| self.target(case, home)).collect())
    }

    fn target(&self, case: Case, home: &Path) -> Target {
        let mut make = self.make.clone();
        make.extend(["--cases", &self.cases.to_string_lossy(), &case.id, "{tree}"].map(str::to_owned));
        let mut make_fixed = make.clone();
        make_fixed.push("--fixed".to_owned());
        let mut tags = self.tags.clone();
        tags.extend([case.package, case.runner, case.size]);
        Target {
            bug: Bug::Real(Origin::Command { command: make }),
            fixed: Origin::Command { command: make_fixed },
            project: case.id.clone(),
            id: case.id,
            tags,
            home: home.to_owned(),
            setup: Vec::new(),
            failing: case.failing,
            fault: case.fault,
            report: case.report,
        }
    }
}
