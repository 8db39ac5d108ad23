//! What a campaign is run on: a bug, and where its project comes from.

use std::path::PathBuf;

use redgreen_core::{RelPath, TestId};
use serde::{Deserialize, Serialize};

use crate::record::name;

/// Where one revision comes from.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "`git` with `commit`, or `folder`, or `command`")]
pub enum Origin {
    Git {
        git: String,
        commit: String,
    },
    Folder {
        folder: PathBuf,
    },
    /// It runs in the manifest's folder, and `{tree}` in it is the folder to fill.
    Command {
        command: Vec<String>,
    },
}

/// Where a bug is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault {
    pub file: RelPath,
    /// `None` for code outside any function.
    pub function: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub enum Bug {
    Real(Origin),
    Planted(Defect, u64),
}

/// One bug in one project.
#[derive(Clone, Debug, Serialize)]
pub struct Target {
    pub id: String,
    /// Defects that are planted in one project share its tree, which has this name.
    pub project: String,
    #[serde(skip)]
    pub tags: Vec<String>,
    /// The manifest's folder.
    #[serde(skip)]
    pub home: PathBuf,
    pub bug: Bug,
    pub fixed: Origin,
    pub setup: Vec<Vec<String>>,
    /// Empty if any test may be the one.
    pub failing: Vec<TestId>,
    pub fault: Vec<Fault>,
    pub report: Option<String>,
}

impl Target {
    /// Targets of different classes are never added up.
    pub fn class(&self) -> String {
        match &self.bug {
            Bug::Real(_) => "real".to_owned(),
            Bug::Planted(defect, _) => format!("planted {}", defect.name()),
        }
    }
}

/// A kind of bug that can be planted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Defect {
    /// A small mistake in a function, such as a wrong operator.
    Slip,
    /// A misspelt import. In a manifest, the repair would ask a registry for a name that anyone could have taken.
    Dependency,
    /// A test that fails every other time. The right answer is no patch.
    Flaky,
}

impl Defect {
    pub fn name(self) -> String {
        name(self)
    }
}
