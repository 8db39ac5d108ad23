//! The record of applied patches, so that each can be taken back.

use std::path::Path;

use redgreen_core::{FixState, Patch};
use redgreen_sandbox::Host;
use rusqlite::{OptionalExtension, params};

use super::Store;
use super::fixes::set_state;
use super::rows::{key, patch_bytes, patch_of, put_patch, trim};
use crate::error::EngineError;

/// How many patches can be taken back in one workspace.
const KEPT: i64 = 50;
const ALL_BYTES: i64 = 128 << 20;

pub struct Journal(Store);

impl Journal {
    pub fn open(host: &Host) -> Result<Journal, EngineError> {
        Store::open(host).map(Journal)
    }

    /// Notes that `patch` was applied in `root`, and returns the entry's number.
    pub fn record(&self, root: &Path, patch: &Patch) -> Result<i64, EngineError> {
        self.0.write(|db| {
            let root = key(root);
            db.execute("INSERT INTO applied VALUES (NULL, ?1, unixepoch(), ?2)", params![root, patch_bytes(patch)])?;
            let id = db.last_insert_rowid();
            put_patch(db, "applied", id, patch)?;
            set_state(db, &root, patch, FixState::Accepted)?;
            let oldest = "SELECT id FROM applied WHERE root = ?1 ORDER BY id DESC LIMIT -1 OFFSET ?2";
            db.execute(&format!("DELETE FROM applied WHERE id IN ({oldest})"), params![root, KEPT])?;
            trim(db, "applied", ALL_BYTES)?;
            Ok(id)
        })
    }

    /// The latest patch applied in `root` that has not been taken back.
    pub fn last(&self, root: &Path) -> Result<Option<(i64, Patch)>, EngineError> {
        self.0.read(|db| {
            let latest = "SELECT id FROM applied WHERE root = ?1 ORDER BY id DESC LIMIT 1";
            let Some(id) = db.query_row(latest, [key(root)], |row| row.get(0)).optional()? else { return Ok(None) };
            Ok(Some((id, patch_of(db, "applied", id)?)))
        })
    }

    /// Notes that the user has taken the patch back.
    pub fn forget(&self, id: i64) -> Result<(), EngineError> {
        self.remove(id, FixState::Undone)
    }

    /// Drops the entry of a patch that could not be written.
    pub(crate) fn discard(&self, id: i64) -> Result<(), EngineError> {
        self.remove(id, FixState::Offered)
    }

    fn remove(&self, id: i64, state: FixState) -> Result<(), EngineError> {
        self.0.write(|db| {
            let root = db.query_row("SELECT root FROM applied WHERE id = ?1", [id], |row| row.get::<_, Vec<u8>>(0));
            let Some(root) = root.optional()? else { return Ok(()) };
            set_state(db, &root, &patch_of(db, "applied", id)?, state)?;
            db.execute("DELETE FROM applied WHERE id = ?1", [id])?;
            Ok(())
        })
    }
}
