//! Drafts the test of one call, as if that were all of a bug report. It runs nothing.

use redgreen_core::{Patch, RelPath, TestId};
use redgreen_repro::{ReportText, ResolvedReport};
use redgreen_syntax::Language;

use super::{Files, patch_of};
use crate::error::EngineError;
use crate::project::Project;
use crate::project::tree::Tree;

#[derive(Clone, Copy)]
pub(crate) enum Expected<'a> {
    /// A literal.
    Value(&'a str),
    /// The name of an error's type.
    Error(&'a str),
}

pub(crate) struct CallTest {
    pub patch: Patch,
    /// What runs the new test.
    pub select: Vec<TestId>,
}

/// `call` is of a function in `file`. `None` if it cannot be read, or if the test would give a secret away.
pub(crate) fn draft_call_test(
    project: &Project,
    tree: &Tree,
    file: &RelPath,
    call: &str,
    expected: Expected,
) -> Result<Option<CallTest>, EngineError> {
    let Some(language) = Language::of(file) else { return Ok(None) };
    let expected = match expected {
        Expected::Value(value) => format!("```\n{value}\n```"),
        Expected::Error(name) => format!("It raises `{name}`."),
    };
    let report = format!("```{}\n{call}\n```\n\n## Expected\n\n{expected}\n", language.name);
    let Ok(text) = ReportText::decode(report.as_bytes()) else { return Ok(None) };
    let files = Files::new(&project.mirror, tree);
    let Ok(resolved) = ResolvedReport::read(&text, &files, &project.job.cancel) else { return Ok(None) };
    let Ok(draft) = resolved.judge(None) else { return Ok(None) };
    let test_file = draft.file(false);
    let patch = patch_of(&project.mirror, tree, &test_file)?;
    if project.mask.is_given_away_by(&patch) {
        return Ok(None);
    }
    Ok(Some(CallTest { patch, select: test_file.select }))
}
