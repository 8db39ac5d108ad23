//! Tells an editor what diagnostics cannot: that its lenses or hints are out of date and, if it has asked for them, the
//! state for a status bar and the tests for a tree.
//!
//! Invariant: nothing is sent that has not changed, and no client gets a message of redgreen's own unless it has said
//! that it understands them.

use std::collections::{BTreeMap, BTreeSet};

use redgreen_core::{Failure, Status, TestId};
use serde_json::{Value, json};
use tower_lsp_server::ls_types::notification::Notification;
use tower_lsp_server::ls_types::request::{CodeLensRefresh, InlayHintRefreshRequest};

use crate::hints::Hint;
use crate::workspace::Workspace;

enum StatusChanged {}

impl Notification for StatusChanged {
    type Params = Value;
    const METHOD: &'static str = "redgreen/status";
}

enum TestsChanged {}

impl Notification for TestsChanged {
    type Params = Value;
    const METHOD: &'static str = "redgreen/tests";
}

/// What the editor has been told.
#[derive(Default)]
pub struct Beacon {
    pub tests_are_stale: bool,
    /// The `ticket` of the latest command that had one, by which a client knows that the status is from after it.
    pub ticket: Option<u64>,
    /// The workspace was idle when the events last settled. Between two jobs it only looks so.
    pub has_settled: bool,
    was_edited: bool,
    fixed: BTreeSet<TestId>,
    hints: Vec<Hint>,
    status: Value,
}

impl Workspace {
    pub fn signal(&mut self) {
        let (can, tests_changed) = (self.editor.can, std::mem::take(&mut self.beacon.tests_are_stale));
        let is_edited = self.is_edited();
        let tests_changed = std::mem::replace(&mut self.beacon.was_edited, is_edited) != is_edited || tests_changed;
        if (tests_changed || self.beacon.fixed != self.view.fixed) && can.refresh_lenses {
            self.editor.request::<CodeLensRefresh>((), |_, _| {});
        }
        if self.beacon.hints != self.view.hints && can.refresh_hints {
            self.editor.request::<InlayHintRefreshRequest>((), |_, _| {});
        }
        (self.beacon.fixed, self.beacon.hints) = (self.view.fixed.clone(), self.view.hints.clone());
        if tests_changed && can.hear_tests {
            self.editor.notify::<TestsChanged>(json!({ "folder": self.folder(), "tests": self.tests() }));
        }
        if let Some(status) = can.hear_status.then(|| self.status()).filter(|status| *status != self.beacon.status) {
            self.editor.notify::<StatusChanged>(status.clone());
            self.beacon.status = status;
        }
    }

    fn folder(&self) -> Value {
        json!(self.files.root.uri(&Default::default()))
    }

    fn status(&self) -> Value {
        let failing: BTreeSet<&TestId> = self.findings.failing().collect();
        let muted = failing.iter().filter(|id| self.choices.muted.contains(**id)).count();
        let unloaded = self.unloaded();
        let passed = self.overview.tests.iter().filter(|(id, test)| {
            test.status == Status::Passed && !failing.contains(id) && self.why_not_run(id, &unloaded).is_none()
        });
        let fix = self.findings.fix.as_ref().filter(|_| !self.view.fixed.is_empty()).map(|fix| {
            let files = fix.verified.patch().files().map(|(file, change)| {
                json!({ "uri": self.files.uri(file), "before": change.text_before().as_str(), "after": change.text_after().as_str() })
            });
            json!({ "title": self.view.fix_title, "revert": fix.is_revert, "files": files.collect::<Vec<_>>() })
        });
        let (state, reason) = self.standing();
        json!({
            "folder": self.folder(),
            "state": state,
            "reason": reason,
            "passed": passed.count(),
            "failed": failing.len() - muted,
            "muted": muted,
            "dismissed": self.choices.dismissed.len(),
            "activity": self.jobs.activity().map(|stage| stage.title()),
            "asked": self.jobs.is_asked(),
            "idle": self.beacon.has_settled && self.is_idle(),
            "ticket": self.beacon.ticket,
            "paused": self.choices.paused,
            "note": self.view.state,
            "fix": fix,
        })
    }

    /// The failures of whole files and projects.
    pub fn unloaded(&self) -> Vec<&Failure> {
        self.view.failures.iter().filter(|failure| failure.id.name().is_none()).collect()
    }

    /// What has kept a test from running on the present files.
    pub fn why_not_run<'a>(&'a self, id: &TestId, unloaded: &[&'a Failure]) -> Option<&'a str> {
        let has_run = self.overview.tests.get(id).is_none_or(|test| test.is_current);
        let holder = || unloaded.iter().find(|failure| failure.id != *id && failure.id.includes(id));
        self.why_no_test_can_run().or_else(|| if has_run { None } else { holder().map(|it| it.message.as_str()) })
    }

    fn tests(&self) -> Vec<Value> {
        let failures: BTreeMap<&TestId, _> = self.view.failures.iter().map(|failure| (&failure.id, failure)).collect();
        let ids: BTreeSet<&TestId> = self.overview.tests.keys().chain(failures.keys().copied()).collect();
        let unloaded = self.unloaded();
        let is_edited = self.is_edited();
        let describe = |id: &TestId| {
            let known = self.overview.tests.get(id);
            let error = self.why_not_run(id, &unloaded);
            let failure = failures.get(id).map(|it| {
                let uri = self.files.uri(&it.file);
                json!({ "uri": uri, "line": it.line, "message": it.message, "expected": it.expected, "actual": it.actual })
            });
            let status = if error.is_some() {
                "errored"
            } else if failure.is_some() {
                "failed"
            } else if known.is_some_and(|test| test.status == Status::Skipped) {
                "skipped"
            } else {
                "passed"
            };
            json!({
                "id": id,
                "file": id.file(),
                "name": id.name(),
                "uri": self.files.uri(&id.file()),
                "line": known.and_then(|test| test.line),
                "seconds": known.map(|test| test.seconds),
                "status": status,
                "stale": is_edited || !known.is_some_and(|test| test.is_current),
                "error": error,
                "muted": self.choices.muted.contains(id),
                "failure": failure,
            })
        };
        ids.into_iter().map(describe).collect()
    }
}
