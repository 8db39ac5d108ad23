//! Tells an editor what diagnostics cannot: that its lenses or hints are out of date and, if it has asked for them, the
//! state for a status bar and the tests for a tree.
//!
//! Invariant: nothing is sent that has not changed, and no client gets a message of redgreen's own unless it has said
//! that it understands them.

use std::collections::{BTreeMap, BTreeSet};

use redgreen_core::{Failure, Question, Status, TestId};
use redgreen_workspace::{FixKind, Hint, View};
use serde_json::{Value, json};

use crate::client::Client;
use crate::files::Files;

/// What the editor has been told.
#[derive(Default)]
pub struct PublishedStatus {
    fixed: BTreeSet<TestId>,
    has_update: bool,
    hints: Vec<Hint>,
    status: Value,
}

impl PublishedStatus {
    pub fn update(&mut self, view: &View, files: &Files, client: &Client, tests_changed: bool, ticket: Option<u64>) {
        let abilities = client.abilities;
        let annotations = view.annotations;
        let has_update = view.offered_expectation().is_some();
        if abilities.refreshes_lenses
            && (tests_changed || self.fixed != annotations.fixed || self.has_update != has_update)
        {
            client.refresh_lenses();
        }
        if abilities.refreshes_hints && self.hints != annotations.hints {
            client.refresh_hints();
        }
        self.fixed.clone_from(&annotations.fixed);
        self.has_update = has_update;
        self.hints.clone_from(&annotations.hints);
        if abilities.takes_tests && tests_changed {
            client.publish_tests(json!({ "folder": files.root_uri(), "tests": tests(view, files) }));
        }
        if abilities.takes_status {
            let status = status(view, files, ticket);
            if status != self.status {
                client.publish_status(status.clone());
                self.status = status;
            }
        }
    }
}

fn status(view: &View, files: &Files, ticket: Option<u64>) -> Value {
    let status = view.status();
    json!({
        "folder": files.root_uri(),
        "state": status.state,
        "reason": status.reason,
        "passed": status.passed,
        "failed": status.failed,
        "muted": status.muted,
        "dismissed": view.choices.dismissed.len(),
        "activity": view.stage.map(|stage| stage.title()),
        "asked": view.has_asked_job,
        "idle": view.is_idle,
        "ticket": ticket,
        "paused": view.choices.paused,
        "note": view.annotations.note,
        "fix": offered_fix(view, files),
        "update": view.offered_expectation().map(|update| &update.title),
        "experiments": view.experiments().map_or(0, |experiments| experiments.candidates.len()),
        "question": view.open_question().map(describe_question),
    })
}

fn offered_fix(view: &View, files: &Files) -> Option<Value> {
    let fix = view.offered_fix()?;
    let mut changes = Vec::new();
    for (file, change) in fix.verified.patch().files() {
        changes.push(json!({
            "uri": files.uri(file),
            "before": change.text_before().as_str(),
            "after": change.text_after().as_str(),
        }));
    }
    Some(json!({ "title": view.annotations.fix_title, "revert": fix.kind == FixKind::Revert, "files": changes }))
}

fn describe_question(question: &Question) -> Value {
    json!({ "call": question.call, "answers": question.answers, "text": question.sentence() })
}

fn tests(view: &View, files: &Files) -> Vec<Value> {
    let failures: BTreeMap<&TestId, &Failure> =
        view.annotations.failures.iter().map(|failure| (&failure.id, failure)).collect();
    let ids: BTreeSet<&TestId> = view.overview.tests.keys().chain(failures.keys().copied()).collect();
    let load_failures = view.annotations.load_failures();
    let is_edited = view.is_edited();
    let mut tests = Vec::new();
    for id in ids {
        let known = view.overview.tests.get(id);
        let error = view.why_not_run(id, &load_failures);
        let failure = failures.get(id);
        let status = if error.is_some() {
            "errored"
        } else if failure.is_some() {
            "failed"
        } else if known.is_some_and(|test| test.status == Status::Skipped) {
            "skipped"
        } else {
            "passed"
        };
        tests.push(json!({
            "id": id,
            "file": id.file(),
            "name": id.name(),
            "uri": files.uri(&id.file()),
            "line": known.and_then(|test| test.line),
            "seconds": known.map(|test| test.seconds),
            "status": status,
            "stale": is_edited || !known.is_some_and(|test| test.is_current),
            "error": error,
            "muted": view.choices.muted.contains(id),
            "failure": failure.map(|failure| describe_failure(failure, files)),
        }));
    }
    tests
}

fn describe_failure(failure: &Failure, files: &Files) -> Value {
    json!({
        "uri": files.uri(&failure.file),
        "line": failure.line,
        "message": failure.message,
        "expected": failure.expected,
        "actual": failure.actual,
    })
}
