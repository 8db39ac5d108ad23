//! What the tables share: how values and patches become rows, and how a table is kept within its size.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use redgreen_core::{FileChange, Patch, RelPath};
use rusqlite::types::Type;
use rusqlite::{Connection, Row, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Drops the oldest rows of a table until its `bytes` add up to `limit` at most. The newest row always stays.
pub(super) fn trim(db: &Connection, table: &str, limit: i64) -> rusqlite::Result<()> {
    let sums = format!("SELECT id, bytes, sum(bytes) OVER (ORDER BY id DESC) AS total FROM {table}");
    let excess = format!("SELECT id FROM ({sums}) WHERE total > ?1 AND total > bytes");
    db.execute(&format!("DELETE FROM {table} WHERE id IN ({excess})"), [limit])?;
    Ok(())
}

/// Keeps `patch` as that of row `owner` of `table`.
pub(super) fn put_patch(db: &Connection, table: &str, owner: i64, patch: &Patch) -> rusqlite::Result<()> {
    for (path, change) in patch.files() {
        let row = params![owner, path.as_str(), change.before.as_deref(), change.after.as_deref(), change.executable];
        db.execute(&format!("INSERT INTO {table}_file VALUES (?1, ?2, ?3, ?4, ?5)"), row)?;
    }
    Ok(())
}

pub(super) fn patch_of(db: &Connection, table: &str, owner: i64) -> rusqlite::Result<Patch> {
    let mut files =
        db.prepare(&format!("SELECT path, before, after, executable FROM {table}_file WHERE owner = ?1"))?;
    let rows = files.query_map([owner], |row| {
        let content = |column| row.get::<_, Option<Vec<u8>>>(column).map(|bytes| bytes.map(Into::into));
        let path = RelPath::new(&row.get::<_, String>(0)?).map_err(|_| rusqlite::Error::InvalidQuery)?;
        Ok((path, FileChange { before: content(1)?, after: content(2)?, executable: row.get(3)? }))
    })?;
    rows.collect()
}

pub(super) fn patch_bytes(patch: &Patch) -> i64 {
    patch.files().flat_map(|(_, change)| change.before.iter().chain(&change.after)).map(|it| it.len() as i64).sum()
}

/// Names a workspace in every table.
pub(super) fn key(root: &Path) -> Vec<u8> {
    root.canonicalize().as_deref().unwrap_or(root).as_os_str().as_bytes().to_vec()
}

pub(super) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

pub(super) fn from_json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(&row.get::<_, String>(column)?)
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into()))
}
