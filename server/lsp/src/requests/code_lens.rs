//! `textDocument/codeLens`: above each test that has run, its verdict, and what can be done about it.

use std::collections::{BTreeMap, BTreeSet};

use redgreen_core::{Location, Status, TestId};
use serde_json::json;
use tower_lsp_server::ls_types::{CodeLens, CodeLensParams, Command};

use crate::commands::command_for;
use crate::diagnostics;
use crate::follow::LineMap;
use crate::session::Session;
use crate::workspace::Workspace;

pub fn answer(session: &mut Session, params: &CodeLensParams) -> Vec<CodeLens> {
    let Some((workspace, file)) = session.find(&params.text_document.uri) else { return Vec::new() };
    workspace.update_view();
    let tested = workspace.files.text_in(&workspace.findings.snapshot, &file);
    let (Some(tested), Some(text)) = (tested, workspace.files.text(&file)) else { return Vec::new() };
    let map = std::cell::LazyCell::new(|| LineMap::new(&tested, text));
    // The cases of one test share its line.
    let mut lines: BTreeMap<u32, Vec<&TestId>> = BTreeMap::new();
    let after = workspace.overview.tests.range(TestId::new(file.as_str())..);
    for (id, test) in after.take_while(|(id, _)| id.as_str().starts_with(file.as_str())) {
        if let Some(line) = test.line.filter(|_| id.file() == file && id.name().is_some()) {
            lines.entry(map.follow(line)).or_default().push(id);
        }
    }
    let failing: BTreeSet<&TestId> = workspace.findings.failing().collect();
    let mut lenses = Vec::new();
    for (line, tests) in lines {
        let Some(range) = diagnostics::range(&Location { file: file.clone(), line }, &workspace.files) else {
            continue;
        };
        let lens = |command| CodeLens { range, command: Some(command), data: None };
        lenses.extend(commands(workspace, &tests, &failing).into_iter().map(lens));
    }
    lenses
}

fn commands(workspace: &Workspace, tests: &[&TestId], failing: &BTreeSet<&TestId>) -> Vec<Command> {
    let command = |title: &str, name: &str, tests: &[&TestId]| {
        let argument = json!({ "tests": tests, "uri": workspace.files.root.uri(&Default::default()) });
        Command::new(title.to_owned(), format!("redgreen.{name}"), Some(vec![argument]))
    };
    let red: Vec<&TestId> = tests.iter().copied().filter(|id| failing.contains(id)).collect();
    let is_skipped = tests.iter().all(|id| workspace.overview.tests[*id].status == Status::Skipped);
    let unloaded = workspace.unloaded();
    let has_not_run = tests.iter().any(|id| workspace.why_not_run(id, &unloaded).is_some());
    let is_stale = workspace.is_edited() || tests.iter().any(|id| !workspace.overview.tests[*id].is_current);
    let verdict = match (red.len(), tests.len()) {
        _ if has_not_run => "could not run".to_owned(),
        (0, _) if is_skipped => "skipped".to_owned(),
        (0, _) if is_stale => "passed earlier".to_owned(),
        (0, _) => "✓ passed".to_owned(),
        (_, 1) => "✗ failed".to_owned(),
        (failed, all) => format!("✗ {failed} of {all} failed"),
    };
    let remedy = if red.is_empty() {
        None
    } else if red.iter().all(|id| workspace.choices.muted.contains(id)) {
        Some(command("Unmute", "unmute", &red))
    } else if red.iter().any(|id| workspace.view.fixed.contains(id)) {
        workspace.findings.fix.as_ref().map(|fix| command_for(workspace, fix))
    } else {
        Some(command("Find a fix", "fix", &red))
    };
    std::iter::once(command(&format!("Run ({verdict})"), "runTests", tests)).chain(remedy).collect()
}
