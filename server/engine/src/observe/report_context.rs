//! Keeps what a shared report shows beyond the verdict: versions, commands, console text and the code in question.
//!
//! Invariant: all of it is bounded in size, since it is made to be passed on.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use redgreen_core::{Event, Excerpt, Frame, Location, Patch, RelPath, Report, SourceText, Suspect, hide_key_blocks};
use redgreen_runners::Run;

use crate::project::tree::Tree;
use crate::project::{Project, git};

const LINES_AROUND: u32 = 7;
const MAX_PLACES: usize = 120;
const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_WIDTH: usize = 240;
const RERUNS: usize = 5;

/// Notes the first run, which was of `tree` and whose failures are in `report`.
pub(crate) fn first_run(project: &Project, tree: &Tree, run: &Run, report: &mut Report) {
    let job = project.job;
    let origin = &mut report.origin;
    for (name, version) in &run.versions {
        origin.versions.entry(name.clone()).or_insert_with(|| version.clone());
    }
    let reruns = report.failures.iter().filter_map(|failure| project.suite.rerun_command(&failure.id));
    origin.rerun = reruns.take(RERUNS).collect();
    // A clone's environment goes with it, and a reader has their own.
    if let Some(venv) = job.host.var("VIRTUAL_ENV").filter(|venv| Path::new(venv).starts_with(project.sandbox.cache()))
    {
        let runners = report.runners.iter_mut().map(|runner| &mut runner.command);
        for command in origin.rerun.iter_mut().chain(runners) {
            *command = command.replace(&format!("{venv}/bin/"), "");
        }
    }
    origin.commit = git::head(project);
    if !run.output.trim().is_empty() {
        job.events.emit(Event::Output { text: run.output.clone() });
    }
    let mut places = Vec::new();
    for failure in &report.failures {
        places.push(failure.location());
        places.extend(failure.frames.last().map(Frame::location));
    }
    emit_excerpts(project, tree, places.into_iter());
}

/// Makes each diff of the report one that `git apply` takes in the project's folder.
pub(crate) fn place_diffs(project: &Project, report: &mut Report) {
    if report.patch.is_none() && report.expectation.is_none() && report.survivors.is_empty() {
        return;
    }
    let folder = git::folder(project);
    if folder.is_root() {
        return;
    }
    report.patch = report.patch.take().map(|patch| patch.placed_in(folder));
    if let Some(expectation) = &mut report.expectation {
        expectation.diff = expectation.patch.clone().placed_in(folder).to_diff();
    }
    if let Some(test) = report.neighbours.as_mut().and_then(|neighbours| neighbours.crash_test.as_mut()) {
        let patched = project.tree.with(&report.patch.clone().unwrap_or_default());
        if let Ok(patch) = Patch::from_diff(test.diff.as_bytes(), &|file| patched.read(file)) {
            test.diff = patch.placed_in(folder).to_diff();
        }
    }
    let of_candidates = report.candidates.iter_mut().map(|candidate| &mut candidate.diff);
    for diff in of_candidates.chain(report.survivors.iter_mut().map(|survivor| &mut survivor.diff)) {
        if let Ok(patch) = Patch::from_diff(diff.as_bytes(), &|file| project.tree.read(file)) {
            *diff = patch.placed_in(folder).to_diff();
        }
    }
    report.origin.folder = Some(folder.clone());
}

/// Emits the code around each suspect.
pub(crate) fn suspects(project: &Project, report: &Report) {
    emit_excerpts(project, &project.tree, report.suspects.iter().map(Suspect::location));
}

fn emit_excerpts(project: &Project, tree: &Tree, places: impl Iterator<Item = Location>) {
    let mut wanted: BTreeMap<RelPath, BTreeSet<u32>> = BTreeMap::new();
    // An ignored file is one that its owner does not share.
    for Location { file, line } in places.filter(|place| !project.mirror.is_ignored(&place.file)).take(MAX_PLACES) {
        let around = line.saturating_sub(LINES_AROUND).max(1)..=line.saturating_add(LINES_AROUND);
        wanted.entry(file).or_default().extend(around);
    }
    let mut found = Vec::new();
    for (file, lines) in &wanted {
        if let Some(bytes) = tree.read(file).filter(|bytes| bytes.len() <= MAX_FILE_BYTES) {
            found.extend(excerpts(file, &SourceText::decode(&bytes), lines));
        }
    }
    if !found.is_empty() {
        project.job.events.emit(Event::Sources { excerpts: found });
    }
}

fn excerpts(file: &RelPath, text: &SourceText, wanted: &BTreeSet<u32>) -> Vec<Excerpt> {
    // Masked as a whole, since a key is known by its first line, which may lie above an excerpt.
    let text = SourceText::from(hide_key_blocks(text.as_str()).as_str());
    let mut excerpts: Vec<Excerpt> = Vec::new();
    for &number in wanted.range(..=text.line_count()) {
        let shown = text.line(number).chars().take(MAX_WIDTH).collect();
        match excerpts.last_mut().filter(|last| last.line + last.lines.len() as u32 == number) {
            Some(last) => last.lines.push(shown),
            None => excerpts.push(Excerpt { file: file.clone(), line: number, lines: vec![shown] }),
        }
    }
    excerpts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn excerpts_are_runs_of_lines_without_private_keys() {
        let text = "a\r\nKEY = '''-----BEGIN PRIVATE KEY-----\r\nAAAA\r\nBBBB\r\n-----END PRIVATE KEY-----'''\r\npassword = 'x'\r\n";
        let found = excerpts(&RelPath::default(), &text.into(), &BTreeSet::from([1, 4, 6, 99]));
        let found: Vec<_> = found.iter().map(|excerpt| (excerpt.line, excerpt.lines.join("|"))).collect();
        assert_eq!(found, [(1, "a".into()), (4, "[redacted]".into()), (6, "password = 'x'".to_owned())]);
    }
}
