//! Small values that are kept for each workspace, by name.

use std::cell::RefCell;
use std::path::Path;

use rusqlite::{OptionalExtension, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::rows::{key, trim};
use super::{Store, unusable};
use crate::error::EngineError;

const MAX_VALUE_BYTES: usize = 16 << 20;
/// Past this, the values that were written longest ago go.
const ALL_VALUES_BYTES: i64 = 128 << 20;

impl Store {
    /// What was last set under `name` for this workspace. A value of another shape counts as none.
    pub fn get<T: DeserializeOwned>(&self, root: &Path, name: &str) -> Result<Option<T>, EngineError> {
        let query = "SELECT json FROM value WHERE root = ?1 AND name = ?2";
        let json: Option<String> =
            self.read(|db| db.query_row(query, params![key(root), name], |row| row.get(0)).optional())?;
        Ok(json.and_then(|json| serde_json::from_str(&json).ok()))
    }

    /// Changes a small value, with no other process in between.
    pub(crate) fn update<T>(&self, root: &Path, name: &str, change: impl FnMut(T) -> T) -> Result<(), EngineError>
    where
        T: Serialize + DeserializeOwned + Default,
    {
        let change = RefCell::new(change);
        self.write(|db| {
            let taking = "DELETE FROM value WHERE root = ?1 AND name = ?2 RETURNING json";
            let old: Option<String> = db.query_row(taking, params![key(root), name], |row| row.get(0)).optional()?;
            let new = change.borrow_mut()(old.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default());
            let json = serde_json::to_string(&new).unwrap_or_default();
            let row = params![key(root), name, json.len() as i64, json];
            db.execute("INSERT INTO value (root, name, bytes, json) VALUES (?1, ?2, ?3, ?4)", row).map(drop)
        })
    }

    /// A value is a cache: it may be dropped to make room, and one of over 16 MB is not kept at all.
    pub fn set(&self, root: &Path, name: &str, value: &impl Serialize) -> Result<(), EngineError> {
        let json = serde_json::to_string(value).map_err(|error| unusable(&self.path, &error))?;
        self.write(|db| {
            db.execute("DELETE FROM value WHERE root = ?1 AND name = ?2", params![key(root), name])?;
            if json.len() <= MAX_VALUE_BYTES {
                let row = params![key(root), name, json.len() as i64, json];
                db.execute("INSERT INTO value (root, name, bytes, json) VALUES (?1, ?2, ?3, ?4)", row)?;
            }
            trim(db, "value", ALL_VALUES_BYTES)
        })
    }
}
