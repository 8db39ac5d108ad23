//! The files that a workspace's tests used, as they were in the last run in which nothing new failed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use redgreen_core::{Bytes, RelPath, TestId, digest};
use rusqlite::{OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::Store;
use super::rows::{from_json, key, to_json, trim};
use crate::error::EngineError;

const ALL_GREEN_BYTES: i64 = 128 << 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct GreenState {
    /// The commit that was checked out.
    pub head: Option<String>,
    /// The tests that failed even then.
    pub red: BTreeSet<TestId>,
    /// The digest of each file.
    pub files: BTreeMap<RelPath, String>,
}

impl Store {
    pub(crate) fn green(&self, root: &Path) -> Result<Option<GreenState>, EngineError> {
        self.read(|db| {
            db.query_row("SELECT about FROM green WHERE root = ?1", [key(root)], |row| from_json(row, 0)).optional()
        })
    }

    /// `None` if another process has replaced that version meanwhile.
    pub(crate) fn green_file(&self, root: &Path, file: &RelPath, name: &str) -> Result<Option<Bytes>, EngineError> {
        let query = "SELECT content FROM green_file JOIN green ON owner = id WHERE root = ?1 AND path = ?2";
        let row = params![key(root), file.as_str()];
        let content: Option<Vec<u8>> = self.read(|db| db.query_row(query, row, |row| row.get(0)).optional())?;
        Ok(content.filter(|content| digest(content) == name).map(Into::into))
    }

    /// `changed` holds the files whose digest is new, and `None` for those that are no longer among them.
    pub(crate) fn keep_green(
        &self,
        root: &Path,
        green: &GreenState,
        changed: &[(RelPath, Option<Bytes>)],
    ) -> Result<(), EngineError> {
        self.write(|db| {
            // A new number makes it the last to be dropped for room.
            let upsert = "INSERT INTO green VALUES (NULL, ?1, 0, ?2) ON CONFLICT (root) \
                DO UPDATE SET about = ?2, id = (SELECT max(id) + 1 FROM green) RETURNING id";
            let id: i64 = db.query_row(upsert, params![key(root), to_json(green)], |row| row.get(0))?;
            for (file, content) in changed {
                db.execute("DELETE FROM green_file WHERE owner = ?1 AND path = ?2", params![id, file.as_str()])?;
                if let Some(content) = content {
                    db.execute("INSERT INTO green_file VALUES (?1, ?2, ?3)", params![id, file.as_str(), &**content])?;
                }
            }
            let size = "SELECT coalesce(sum(length(content)), 0) FROM green_file WHERE owner = ?1";
            db.execute(&format!("UPDATE green SET bytes = length(about) + ({size}) WHERE id = ?1"), [id])?;
            trim(db, "green", ALL_GREEN_BYTES)
        })
    }
}
