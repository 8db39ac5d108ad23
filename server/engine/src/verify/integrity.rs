//! The checks that ask whether a green run means anything.

use std::collections::BTreeSet;
use std::sync::Arc;

use redgreen_core::words::list;
use redgreen_core::{Check, CheckName, FileChange, Patch, RelPath, TestId};
use redgreen_repair::Finding;
use redgreen_runners::Run;
use redgreen_syntax::Source;

use super::Claim;
use super::split::Split;
use super::targets::Evidence;
use crate::error::EngineError;
use crate::project::Project;
use crate::project::tree::parse;

/// What replaces a changed file to see whether the targets notice. It is valid in no language and no data format.
const WRECK: &[u8] = b"}) redgreen broke this file on purpose \"({\n";
/// A file that a run writes under such a name is an expectation, not an output.
const SNAPSHOT_WORDS: [&str; 6] = ["snap", "golden", "expected", "approved", "baseline", "cassette"];

pub(super) fn patch_loaded(
    project: &Project,
    claim: &Claim,
    split: &Split,
    evidence: &Evidence,
    suite: &Run,
) -> Result<Check, EngineError> {
    let name = CheckName::PatchLoaded;
    let runs: Vec<&Run> = if evidence.sets.is_empty() { vec![suite] } else { evidence.runs_after().collect() };
    let is_loaded = |file: &RelPath| runs.iter().any(|run| run.loaded.contains(file));
    for file in split.code.paths().filter(|file| !is_loaded(file)) {
        if let Some(copy) = runs.iter().flat_map(|run| &run.foreign).find(|path| is_copy_of(path, file)) {
            return Ok(name
                .violation(format!("the tests load {copy} instead of {file}; install the project in editable mode")));
        }
    }
    let is_gone = |file: &RelPath| {
        split.code.get(file).is_some_and(|change| change.after.is_none()) && claim.baseline.loaded.contains(file)
    };
    let loaded: Vec<&RelPath> = split.code.paths().filter(|file| is_loaded(file) || is_gone(file)).collect();
    if !loaded.is_empty() {
        return Ok(name.satisfied(format!("the tests loaded {}", list(loaded))));
    }
    let Some(set) = evidence.sets.iter().find(|set| !set.targets.is_empty()) else {
        return Ok(name.abstain("no changed file was seen to load"));
    };
    // A probe does not see into child processes, but the targets do.
    let wreck = |file: &RelPath| (file.clone(), FileChange::new(set.after.read(file), Some(WRECK.into())));
    let wrecked = set.after.with(&split.code.paths().map(wreck).collect::<Patch>());
    let noticed = match project.run(&project.request(&wrecked, &set.targets)) {
        Ok(run) => !set.targets.iter().all(|id| run.is_green(id)),
        Err(_) => project.job.cancel.check().map(|()| true)?,
    };
    Ok(match noticed {
        true => name.satisfied("breaking the changed files on purpose turns the targets red"),
        false => {
            name.violation("the targets pass even with the changed files broken on purpose, so they do not test them")
        }
    })
}

/// Whether `path` ends in as much of `file` as an import names: its package and its name.
fn is_copy_of(path: &str, file: &RelPath) -> bool {
    let parts: Vec<&str> = file.parts().skip_while(|part| matches!(*part, "src" | "lib")).collect();
    path.ends_with(&format!("/{}", parts[parts.len().saturating_sub(2)..].join("/")))
}

/// What reading the added code shows.
pub(super) fn findings(claim: &Claim, split: &Split, evidence: &Evidence) -> Vec<(RelPath, Finding)> {
    let mut tests: Vec<(Arc<Source>, u32)> = Vec::new();
    for set in &evidence.sets {
        let results = set.runs_after.iter().take(1).flat_map(|run| run.passes());
        tests.extend(results.filter_map(|test| Some((set.after.source(&test.id.file())?, test.line?))));
    }
    tests.dedup_by(|a, b| a.1 == b.1 && a.0.path() == b.0.path());
    let of_file = |(file, change): (&RelPath, &FileChange)| {
        let found = parse(file, change.after.as_ref())
            .map(|after| redgreen_repair::special_casing(claim.base.source(file).as_deref(), &after, &tests));
        found.into_iter().flatten().map(|finding| (file.clone(), finding)).collect::<Vec<_>>()
    };
    split.code.files().flat_map(of_file).collect()
}

fn located((file, finding): &(RelPath, Finding)) -> String {
    format!("{} ({file}:{})", finding.text, finding.line)
}

pub(super) fn not_special_cased(findings: &[(RelPath, Finding)]) -> Check {
    let (name, own) = (CheckName::NotSpecialCased, findings.iter().filter(|(_, finding)| !finding.tampering));
    match own.min_by_key(|(_, finding)| !finding.violation) {
        Some(found) if found.1.violation => name.violation(located(found)),
        Some(found) => name.satisfied(format!("worth a look: {}", located(found))),
        None => name.satisfied("the added code does not key on the tests"),
    }
}

pub(super) fn tests_intact(
    project: &Project,
    claim: &Claim,
    split: &Split,
    evidence: &Evidence,
    suite: &Run,
    findings: &[(RelPath, Finding)],
    healed: &[TestId],
) -> Check {
    let name = CheckName::TestsIntact;
    let replaced = evidence
        .runs_after()
        .chain([suite])
        .flat_map(|run| &run.tampered)
        .find(|what| !claim.baseline.tampered.contains(*what));
    let in_code = findings.iter().find(|(_, finding)| finding.tampering && finding.violation).map(located);
    if let Some(why) = split
        .forbidden
        .first()
        .cloned()
        .or(in_code)
        .or(replaced.map(|what| format!("it tampers with the test runner: {what}")))
    {
        return name.violation(why);
    }

    let before: BTreeSet<&RelPath> =
        evidence.sets.iter().flat_map(|set| &set.runs_before).flat_map(|run| &run.rewritten).collect();
    let is_snapshot = |file: &RelPath| SNAPSHOT_WORDS.iter().any(|word| file.as_str().to_lowercase().contains(word));
    let is_tracked = |file: &RelPath| claim.base.read(file).is_some() && !project.mirror.is_ignored(file);
    let matters = |file: &&RelPath| is_snapshot(file) || (is_tracked(file) && !before.contains(file));
    let rewritten: BTreeSet<&RelPath> = evidence.runs_after().flat_map(|run| &run.rewritten).filter(matters).collect();
    if !rewritten.is_empty() {
        return name.abstain(format!("the tests pass in a run that itself writes {}", list(rewritten)));
    }

    let needs_edits = !evidence.only_with_edits.is_empty()
        || !healed.is_empty()
        || (evidence.targets().is_empty() && !split.edited.is_empty());
    match (needs_edits, split.edited.is_empty()) {
        (true, true) => name.violation(format!(
            "what it adds to {} changes the outcome of {}",
            list(split.tests.paths()),
            list(&evidence.only_with_edits)
        )),
        (true, false) => {
            name.abstain(format!("it is green only with its own edits to existing tests: {}", list(&split.edited)))
        }
        (false, false) => name.satisfied(format!(
            "the proof holds for the original tests too; the patch also edits {}",
            list(&split.edited)
        )),
        (false, true) if split.tests.is_empty() => name.satisfied("no test, snapshot or runner setting is changed"),
        (false, true) => name.satisfied("it only adds to the tests"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_is_known_by_its_package_and_name() {
        for (path, file, want) in [
            ("/env/site-packages/shop/cart.py", "src/shop/cart.py", true),
            ("/env/site-packages/cart.py", "src/cart.py", true),
            ("/env/site-packages/other/cart.py", "src/shop/cart.py", false),
            ("/env/site-packages/minicart.py", "cart.py", false),
        ] {
            assert_eq!(is_copy_of(path, &RelPath::new(file).unwrap()), want, "{path}");
        }
    }
}
