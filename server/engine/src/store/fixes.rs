//! Which fix met which failures, and whether the user kept it.
//!
//! A fix is known by its hunks, without their line numbers, so it is the same fix on another branch.

use std::collections::BTreeSet;
use std::path::Path;

use redgreen_core::{BreakingChange, Check, FixState, Patch, PatchKind, Remembered, TestId, digest};
use rusqlite::{Connection, Row, params};
use serde::{Deserialize, Serialize};

use super::Store;
use super::rows::{from_json, key, patch_bytes, patch_of, put_patch, to_json, trim};
use crate::error::EngineError;

/// For each workspace.
const KEPT: i64 = 200;
const ALL_FIXES_BYTES: i64 = 64 << 20;

/// What is kept of a fix beside its patch.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct FixDetails {
    pub title: String,
    pub kind: Option<PatchKind>,
    pub tests: Vec<TestId>,
    pub fingerprints: Vec<String>,
    /// The search's operators that made it.
    pub operators: Vec<String>,
    /// It has passed the challenge.
    #[serde(default)]
    pub is_pinned: bool,
    pub minimal: Option<Check>,
    /// What history had found, which holds only for the files that `snapshot` names.
    pub snapshot: Option<String>,
    pub breaking_change: Option<BreakingChange>,
}

impl FixDetails {
    /// Where no kind was stored, the title tells a revert.
    pub fn kind(&self) -> PatchKind {
        self.kind.unwrap_or(if self.title.starts_with("Revert ") { PatchKind::Revert } else { PatchKind::Repair })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Fix {
    pub id: i64,
    pub at: i64,
    pub state: FixState,
    pub hunks: BTreeSet<String>,
    pub about: FixDetails,
}

impl Fix {
    /// The same as the [id](crate::store::patch_id) of its patch.
    pub fn patch_id(&self) -> String {
        digest(to_json(&self.hunks))
    }

    pub fn listed(self) -> Remembered {
        let FixDetails { title, tests, fingerprints, .. } = self.about;
        Remembered { title, state: self.state, at: self.at, tests, fingerprints }
    }
}

/// Names a patch by what it removes and adds, so that it is recognised however the code around it has moved.
pub fn patch_id(patch: &Patch) -> String {
    digest(to_json(&hunks_of(patch)))
}

/// A digest of each hunk.
fn hunks_of(patch: &Patch) -> BTreeSet<String> {
    let mut hunks = BTreeSet::new();
    for (file, change) in patch.files() {
        let before = change.text_before();
        for edit in change.edits() {
            let hunk = format!("{file}\0{}\0{}", &before.as_str()[edit.range], edit.text);
            hunks.insert(digest(hunk.replace('\r', "")));
        }
    }
    hunks
}

impl Store {
    /// The latest first.
    pub(crate) fn fixes(&self, root: &Path) -> Result<Vec<Fix>, EngineError> {
        self.read(|db| fixes(db, &key(root)))
    }

    pub(crate) fn patch_of_fix(&self, fix: &Fix) -> Result<Patch, EngineError> {
        self.read(|db| patch_of(db, "fix", fix.id))
    }

    /// A fix that is offered again keeps what the user did with it.
    pub(crate) fn remember(&self, root: &Path, patch: &Patch, about: &FixDetails) -> Result<(), EngineError> {
        let root = key(root);
        let hunks = hunks_of(patch);
        self.write(|db| {
            let mut state = FixState::Offered;
            let mut about = about.clone();
            if let Some(known) = fixes(db, &root)?.into_iter().find(|known| known.hunks == hunks) {
                db.execute("DELETE FROM fix WHERE id = ?1", [known.id])?;
                let all: BTreeSet<String> = about.fingerprints.into_iter().chain(known.about.fingerprints).collect();
                state = known.state;
                about.fingerprints = all.into_iter().collect();
                about.operators = std::cmp::max(about.operators, known.about.operators);
            }
            insert(db, &root, patch, state, &about)
        })
    }

    /// Forgets the fixes and green states of a workspace, and returns how many fixes there were.
    pub(crate) fn clear_memory(&self, root: &Path) -> Result<usize, EngineError> {
        self.write(|db| {
            db.execute("DELETE FROM green WHERE root = ?1", [key(root)])?;
            db.execute("DELETE FROM fix WHERE root = ?1", [key(root)])
        })
    }
}

/// Notes what the user did with `patch`, for each remembered fix that is a part of it.
pub(super) fn set_state(db: &Connection, root: &[u8], patch: &Patch, state: FixState) -> rusqlite::Result<()> {
    let hunks = hunks_of(patch);
    for fix in fixes(db, root)?.iter().filter(|fix| fix.hunks.is_subset(&hunks)) {
        db.execute("UPDATE fix SET state = ?1 WHERE id = ?2", params![to_json(&state), fix.id])?;
    }
    Ok(())
}

fn fixes(db: &Connection, root: &[u8]) -> rusqlite::Result<Vec<Fix>> {
    let fix = |row: &Row| {
        Ok(Fix {
            id: row.get(0)?,
            at: row.get(1)?,
            state: from_json(row, 2)?,
            hunks: from_json(row, 3)?,
            about: from_json(row, 4)?,
        })
    };
    let mut query = db.prepare("SELECT id, at, state, hunks, about FROM fix WHERE root = ?1 ORDER BY id DESC")?;
    query.query_map([root], fix)?.collect()
}

fn insert(db: &Connection, root: &[u8], patch: &Patch, state: FixState, about: &FixDetails) -> rusqlite::Result<()> {
    let about = to_json(about);
    let row = params![root, patch_bytes(patch) + about.len() as i64, to_json(&state), to_json(&hunks_of(patch)), about];
    db.execute("INSERT INTO fix VALUES (NULL, ?1, unixepoch(), ?2, ?3, ?4, ?5)", row)?;
    put_patch(db, "fix", db.last_insert_rowid(), patch)?;
    // What the user has decided outlasts what was only offered.
    let oldest = "SELECT id FROM fix WHERE root = ?1 ORDER BY state = ?2 AND id < ?3, id DESC LIMIT -1 OFFSET ?4";
    let newest: i64 = db.query_row("SELECT max(id) FROM fix", [], |row| row.get(0))?;
    let row = params![root, to_json(&FixState::Offered), newest, KEPT];
    db.execute(&format!("DELETE FROM fix WHERE id IN ({oldest})"), row)?;
    trim(db, "fix", ALL_FIXES_BYTES)
}
