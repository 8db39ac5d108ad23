//! The user's one SQLite database: past runs, applied patches, remembered fixes, and small values for each workspace.
//!
//! Invariants: every table is bounded in size; a write is one transaction, so several processes can share the file; and
//! a damaged file is set aside, never deleted.

mod fixes;
mod green;
mod journal;
mod runs;

use std::cell::RefCell;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use redgreen_core::{FileChange, Patch, RelPath};
use redgreen_sandbox::Host;
use rusqlite::{Connection, ErrorCode, OptionalExtension, Row, Transaction, TransactionBehavior, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::fixes::patch_id;
pub(crate) use self::fixes::{About, Fix};
pub(crate) use self::green::GreenState;
pub use self::journal::Journal;
pub(crate) use self::runs::NewRun;
pub use self::runs::{PastRun, RunSummary};
use crate::error::EngineError;
use crate::settings::state_dir;

/// Each entry takes the schema to the next version. Released entries never change.
const MIGRATIONS: [&str; 1] = [include_str!("schema.sql")];

const MAX_VALUE_BYTES: usize = 16 << 20;
/// Past this, the values that were written longest ago go.
const ALL_VALUES_BYTES: i64 = 128 << 20;

pub struct Store {
    /// With the inode of the file that it has open.
    db: RefCell<(Connection, u64)>,
    path: PathBuf,
    /// Shared while the file is used, and exclusive while it is moved. SQLite finds a journal by its name, so a process
    /// that went on using the old file would meddle with that of the new one.
    turn: File,
}

impl Store {
    pub fn open(host: &Host) -> Result<Store, EngineError> {
        let dir = state_dir(host);
        let path = dir.join("redgreen.sqlite");
        std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&dir).map_err(|error| unusable(&path, &error))?;
        let turn = File::create(path.with_extension("lock")).map_err(|error| unusable(&path, &error))?;
        let db = holding(&turn, File::lock_shared, || connect(&path)).map_err(|error| unusable(&path, &error))?;
        let store = Store { db: RefCell::new(db), path, turn };
        if store.read(migrate)? > MIGRATIONS.len() {
            let shown = store.path.display();
            return Err(EngineError::Setup(format!("{shown} was written by a later redgreen; upgrade this one")));
        }
        Ok(store)
    }

    /// What was last set under `name` for this workspace. A value of another shape counts as none.
    pub fn get<T: DeserializeOwned>(&self, root: &Path, name: &str) -> Result<Option<T>, EngineError> {
        let query = "SELECT json FROM value WHERE root = ?1 AND name = ?2";
        let json: Option<String> =
            self.read(|db| db.query_row(query, params![key(root), name], |row| row.get(0)).optional())?;
        Ok(json.and_then(|json| serde_json::from_str(&json).ok()))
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

    /// What the user should be told once, such as that a damaged file was set aside.
    pub(crate) fn take_notices(&self) -> Result<Vec<String>, EngineError> {
        let texts = |db: &Connection, query: &str| db.prepare(query)?.query_map([], |row| row.get(0))?.collect();
        let notices: Vec<String> = self.read(|db| texts(db, "SELECT text FROM notice"))?;
        // Of two processes that have seen them, one gets them.
        if notices.is_empty() { Ok(notices) } else { self.write(|db| texts(db, "DELETE FROM notice RETURNING text")) }
    }

    fn read<T>(&self, query: impl Fn(&Connection) -> rusqlite::Result<T>) -> Result<T, EngineError> {
        let attempt =
            || holding(&self.turn, File::lock_shared, || self.follow().and_then(|_| query(&self.db.borrow().0)));
        let mut result = attempt();
        let code = result.as_ref().err().and_then(rusqlite::Error::sqlite_error_code);
        if matches!(code, Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)) {
            holding(&self.turn, File::lock, || self.set_aside()).map_err(|error| unusable(&self.path, &error))?;
            result = attempt();
        }
        result.map_err(|error| unusable(&self.path, &error))
    }

    fn write<T>(&self, change: impl Fn(&Connection) -> rusqlite::Result<T>) -> Result<T, EngineError> {
        self.read(|db| in_transaction(db, &change))
    }

    /// Opens the file anew if another has taken its place, and says whether one had.
    fn follow(&self) -> rusqlite::Result<bool> {
        let has_moved = !self.path.metadata().is_ok_and(|meta| meta.ino() == self.db.borrow().1);
        if has_moved {
            self.db.replace(connect(&self.path)?);
            migrate(&self.db.borrow().0)?;
        }
        Ok(has_moved)
    }

    fn set_aside(&self) -> Result<(), Box<dyn std::error::Error>> {
        // Two processes may find the same damage, and the second must not move the first one's new file.
        if self.follow()? {
            return Ok(());
        }
        let aside = self.path.with_extension("sqlite.damaged");
        std::fs::rename(&self.path, &aside)?;
        let _ = std::fs::remove_file(self.path.with_extension("sqlite-journal"));
        self.follow()?;
        let lost = "Past runs, remembered fixes and the record for `undo` start afresh";
        let text = format!("redgreen's database was damaged, and is now {}. {lost}.", aside.display());
        self.db.borrow().0.execute("INSERT INTO notice VALUES (?1)", [text])?;
        Ok(())
    }
}

/// Where the file system has no locks, `work` is done without.
fn holding<T>(turn: &File, lock: fn(&File) -> std::io::Result<()>, work: impl FnOnce() -> T) -> T {
    let _ = lock(turn);
    let done = work();
    let _ = turn.unlock();
    done
}

fn connect(path: &Path) -> rusqlite::Result<(Connection, u64)> {
    let db = Connection::open(path)?;
    db.busy_timeout(Duration::from_secs(10))?;
    db.pragma_update(None, "foreign_keys", true)?;
    Ok((db, path.metadata().map_or(0, |meta| meta.ino())))
}

/// Returns the version that the file had.
fn migrate(db: &Connection) -> rusqlite::Result<usize> {
    let version = |db: &Connection| db.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0));
    db.pragma_update(None, "synchronous", "NORMAL")?;
    let found = version(db)? as usize;
    if found < MIGRATIONS.len() {
        db.pragma_update(None, "auto_vacuum", "FULL")?;
        in_transaction(db, |db| {
            for (index, migration) in MIGRATIONS.iter().enumerate().skip(version(db)? as usize) {
                db.execute_batch(migration)?;
                db.pragma_update(None, "user_version", index as u32 + 1)?;
            }
            Ok(())
        })?;
    }
    Ok(found)
}

/// Takes the write lock at once: a reader that asks for it later is refused without waiting.
fn in_transaction<T>(db: &Connection, change: impl Fn(&Connection) -> rusqlite::Result<T>) -> rusqlite::Result<T> {
    let transaction = Transaction::new_unchecked(db, TransactionBehavior::Immediate)?;
    let result = change(db)?;
    transaction.commit().map(|()| result)
}

/// Drops the oldest rows of a table until its `bytes` add up to `limit` at most. The newest row always stays.
fn trim(db: &Connection, table: &str, limit: i64) -> rusqlite::Result<()> {
    let sums = format!("SELECT id, bytes, sum(bytes) OVER (ORDER BY id DESC) AS total FROM {table}");
    let excess = format!("SELECT id FROM ({sums}) WHERE total > ?1 AND total > bytes");
    db.execute(&format!("DELETE FROM {table} WHERE id IN ({excess})"), [limit]).map(drop)
}

/// Keeps `patch` as that of row `owner` of `table`.
fn put_patch(db: &Connection, table: &str, owner: i64, patch: &Patch) -> rusqlite::Result<()> {
    patch.files().try_for_each(|(path, change)| {
        let row = params![owner, path.as_str(), change.before.as_deref(), change.after.as_deref(), change.executable];
        db.execute(&format!("INSERT INTO {table}_file VALUES (?1, ?2, ?3, ?4, ?5)"), row).map(drop)
    })
}

fn patch_of(db: &Connection, table: &str, owner: i64) -> rusqlite::Result<Patch> {
    let mut files =
        db.prepare(&format!("SELECT path, before, after, executable FROM {table}_file WHERE owner = ?1"))?;
    let rows = files.query_map([owner], |row| {
        let content = |column| row.get::<_, Option<Vec<u8>>>(column).map(|bytes| bytes.map(Into::into));
        let path = RelPath::new(&row.get::<_, String>(0)?).map_err(|_| rusqlite::Error::InvalidQuery)?;
        Ok((path, FileChange { before: content(1)?, after: content(2)?, executable: row.get(3)? }))
    })?;
    rows.collect()
}

fn size_of(patch: &Patch) -> i64 {
    patch.files().flat_map(|(_, change)| change.before.iter().chain(&change.after)).map(|it| it.len() as i64).sum()
}

fn key(root: &Path) -> Vec<u8> {
    root.canonicalize().as_deref().unwrap_or(root).as_os_str().as_bytes().to_vec()
}

fn text(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

fn json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(&row.get::<_, String>(column)?)
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(column, rusqlite::types::Type::Text, error.into()))
}

fn unusable(path: &Path, error: &dyn std::fmt::Display) -> EngineError {
    EngineError::Tool(format!(
        "cannot use {} ({error}); check its permissions and the free space, or point XDG_STATE_HOME elsewhere",
        path.display()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Journal;

    #[test]
    fn the_oldest_entries_make_room() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        let host = Host { env: [("XDG_STATE_HOME".to_owned(), root.display().to_string())].into() };
        let (store, journal) = (Store::open(&host).unwrap(), Journal::open(&host).unwrap());
        let patch = Patch::from_iter([(RelPath::new("a").unwrap(), FileChange::new(None, Some([0; 10].into())))]);
        let last = (0..55).map(|_| journal.record(root, &patch).unwrap()).last();
        let files =
            || store.read(|db| db.query_row("SELECT count(*) FROM applied_file", [], |row| row.get::<_, i64>(0)));
        assert_eq!(files().unwrap(), 50);
        for (bytes, kept) in [(35, 3), (1, 1)] {
            store.write(|db| trim(db, "applied", bytes)).unwrap();
            assert_eq!((files().unwrap(), journal.last(root).unwrap().map(|(id, _)| id)), (kept, last));
        }
    }
}
