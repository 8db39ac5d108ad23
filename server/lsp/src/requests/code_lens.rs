//! `textDocument/codeLens`: above each test that has run, its verdict, and what can be done about it.

use std::collections::{BTreeMap, BTreeSet};

use redgreen_core::{Location, RelPath, SourceText, Status, TestId};
use redgreen_workspace::{LineMap, View};
use serde_json::json;
use tower_lsp_server::ls_types::{CodeLens, CodeLensParams, Command};

use crate::commands::{command_for, expectation};
use crate::files::Files;
use crate::session::Session;

pub fn answer(session: &mut Session, params: &CodeLensParams) -> Vec<CodeLens> {
    let Some((folder, file)) = session.find(&params.text_document.uri) else { return Vec::new() };
    folder.workspace.update_view();
    let tested = folder.workspace.tested_text(&file);
    let view = folder.workspace.view();
    let (Some(tested), Some(text)) = (tested, view.documents.text(&file)) else { return Vec::new() };
    let failing: BTreeSet<&TestId> = view.findings.failing().collect();
    let mut lenses = Vec::new();
    for (line, tests) in tests_by_line(&view, &file, &tested, text) {
        let Some(range) = folder.files.range(&Location { file: file.clone(), line }, view.documents) else { continue };
        let red: Vec<&TestId> = tests.iter().copied().filter(|id| failing.contains(id)).collect();
        let title = format!("Run ({})", verdict(&view, &tests, red.len()));
        let run = command(&title, "redgreen.runTests", &tests, &folder.files);
        lenses.push(CodeLens { range, command: Some(run), data: None });
        let update = view.update_for(red.iter().copied().filter(|id| !view.choices.muted.contains(id)));
        let update = update.map(|update| command(&update.title, expectation::COMMAND.name, &red, &folder.files));
        for remedy in remedy(&view, &red, &folder.files).into_iter().chain(update) {
            lenses.push(CodeLens { range, command: Some(remedy), data: None });
        }
    }
    lenses
}

/// The cases of one test share its line.
fn tests_by_line<'a>(
    view: &View<'a>,
    file: &RelPath,
    tested: &SourceText,
    text: &SourceText,
) -> BTreeMap<u32, Vec<&'a TestId>> {
    let mut map = None;
    let mut lines: BTreeMap<u32, Vec<&TestId>> = BTreeMap::new();
    for (id, test) in view.overview.tests.range(TestId::new(file.as_str())..) {
        if !id.as_str().starts_with(file.as_str()) {
            break;
        }
        if id.file() == *file
            && id.name().is_some()
            && let Some(line) = test.line
        {
            let map = map.get_or_insert_with(|| LineMap::new(tested, text));
            lines.entry(map.follow(line)).or_default().push(id);
        }
    }
    lines
}

fn verdict(view: &View, tests: &[&TestId], failed: usize) -> String {
    let load_failures = view.annotations.load_failures();
    let known = &view.overview.tests;
    if tests.iter().any(|id| view.why_not_run(id, &load_failures).is_some()) {
        "could not run".to_owned()
    } else if failed > 0 && tests.len() == 1 {
        "✗ failed".to_owned()
    } else if failed > 0 {
        format!("✗ {failed} of {} failed", tests.len())
    } else if tests.iter().all(|id| known[*id].status == Status::Skipped) {
        "skipped".to_owned()
    } else if view.is_edited() || tests.iter().any(|id| !known[*id].is_current) {
        "passed earlier".to_owned()
    } else {
        "✓ passed".to_owned()
    }
}

fn remedy(view: &View, red: &[&TestId], files: &Files) -> Option<Command> {
    if red.is_empty() {
        None
    } else if red.iter().all(|id| view.choices.muted.contains(id)) {
        Some(command("Unmute", "redgreen.unmute", red, files))
    } else if red.iter().any(|id| view.annotations.fixed.contains(id)) {
        view.offered_fix().map(|fix| command_for(fix, files))
    } else {
        Some(command("Find a fix", "redgreen.fix", red, files))
    }
}

fn command(title: &str, name: &str, tests: &[&TestId], files: &Files) -> Command {
    let argument = json!({ "tests": tests, "uri": files.root_uri() });
    Command::new(title.to_owned(), name.to_owned(), Some(vec![argument]))
}
