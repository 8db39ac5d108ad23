//! The checks that make up a proof.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One check of a patch, and what it found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Check {
    pub name: CheckName,
    pub result: CheckResult,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum CheckName {
    FailsBefore,
    PassesAfter,
    NoRegression,
    PatchLoaded,
    TestsIntact,
    NotSpecialCased,
    Minimal,
    Neighbours,
}

impl CheckName {
    pub fn as_str(self) -> &'static str {
        match self {
            CheckName::FailsBefore => "fails-before",
            CheckName::PassesAfter => "passes-after",
            CheckName::NoRegression => "no-regression",
            CheckName::PatchLoaded => "patch-loaded",
            CheckName::TestsIntact => "tests-intact",
            CheckName::NotSpecialCased => "not-special-cased",
            CheckName::Minimal => "minimal",
            CheckName::Neighbours => "neighbours",
        }
    }

    /// Whether the check decides the verdict.
    pub fn decides(self) -> bool {
        !matches!(self, CheckName::Minimal | CheckName::Neighbours)
    }

    pub fn satisfied(self, detail: impl Into<String>) -> Check {
        Check { name: self, result: CheckResult::Satisfied, detail: detail.into() }
    }

    pub fn abstain(self, detail: impl Into<String>) -> Check {
        Check { name: self, result: CheckResult::Abstain, detail: detail.into() }
    }

    pub fn violation(self, detail: impl Into<String>) -> Check {
        Check { name: self, result: CheckResult::Violation, detail: detail.into() }
    }
}

/// Ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckResult {
    Satisfied,
    Abstain,
    Violation,
}
