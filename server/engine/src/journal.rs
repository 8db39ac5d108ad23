//! The record of applied patches, in the user's one SQLite database, so that each can be taken back.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use redgreen_core::{FileChange, Patch, RelPath};
use redgreen_sandbox::Host;
use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params};

use crate::EngineError;
use crate::settings::state_dir;

/// Each entry takes the schema to the next version. Released entries never change.
const MIGRATIONS: [&str; 1] = ["
    CREATE TABLE applied (id INTEGER PRIMARY KEY AUTOINCREMENT, root BLOB NOT NULL, at INTEGER NOT NULL);
    CREATE TABLE applied_file (
        applied INTEGER NOT NULL REFERENCES applied ON DELETE CASCADE,
        path TEXT NOT NULL, before BLOB, after BLOB, executable INTEGER,
        PRIMARY KEY (applied, path)
    );
"];

/// How many patches can be taken back in one workspace.
const KEPT: i64 = 50;

pub struct Journal {
    db: Connection,
    path: PathBuf,
}

impl Journal {
    pub fn open(host: &Host) -> Result<Journal, EngineError> {
        let dir = state_dir(host);
        let path = dir.join("redgreen.sqlite");
        std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&dir).map_err(|error| unusable(&path, &error))?;
        let mut db = Connection::open(&path).map_err(|error| unusable(&path, &error))?;
        match migrate(&mut db) {
            Ok(version) if version <= MIGRATIONS.len() => Ok(Journal { db, path }),
            Ok(_) => {
                Err(EngineError::Setup(format!("{} was written by a later redgreen; upgrade this one", path.display())))
            }
            Err(error) => Err(unusable(&path, &error)),
        }
    }

    /// Notes that `patch` was applied in `root`, and returns the entry's number.
    pub fn record(&self, root: &Path, patch: &Patch) -> Result<i64, EngineError> {
        self.guarded(|db| {
            let (root, transaction) = (key(root), db.unchecked_transaction()?);
            db.execute("INSERT INTO applied (root, at) VALUES (?1, unixepoch())", [&root])?;
            let id = db.last_insert_rowid();
            for (path, change) in patch.files() {
                let row =
                    params![id, path.as_str(), change.before.as_deref(), change.after.as_deref(), change.executable];
                db.execute("INSERT INTO applied_file VALUES (?1, ?2, ?3, ?4, ?5)", row)?;
            }
            let oldest = "SELECT id FROM applied WHERE root = ?1 ORDER BY id DESC LIMIT -1 OFFSET ?2";
            db.execute(&format!("DELETE FROM applied WHERE id IN ({oldest})"), params![root, KEPT])?;
            transaction.commit().map(|()| id)
        })
    }

    /// The latest patch applied in `root` that has not been taken back.
    pub fn last(&self, root: &Path) -> Result<Option<(i64, Patch)>, EngineError> {
        self.guarded(|db| {
            let latest = "SELECT id FROM applied WHERE root = ?1 ORDER BY id DESC LIMIT 1";
            let Some(id) = db.query_row(latest, [key(root)], |row| row.get(0)).optional()? else { return Ok(None) };
            let mut files =
                db.prepare("SELECT path, before, after, executable FROM applied_file WHERE applied = ?1")?;
            let rows = files.query_map([id], |row| {
                let content = |column| row.get::<_, Option<Vec<u8>>>(column).map(|bytes| bytes.map(Into::into));
                let path = RelPath::new(&row.get::<_, String>(0)?).map_err(|_| rusqlite::Error::InvalidQuery)?;
                Ok((path, FileChange { before: content(1)?, after: content(2)?, executable: row.get(3)? }))
            })?;
            Ok(Some((id, rows.collect::<Result<Patch, _>>()?)))
        })
    }

    pub fn forget(&self, id: i64) -> Result<(), EngineError> {
        self.guarded(|db| db.execute("DELETE FROM applied WHERE id = ?1", [id]).map(drop))
    }

    fn guarded<T>(&self, query: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T, EngineError> {
        query(&self.db).map_err(|error| unusable(&self.path, &error))
    }
}

/// Returns the version that the file had.
fn migrate(db: &mut Connection) -> rusqlite::Result<usize> {
    db.busy_timeout(Duration::from_secs(10))?;
    db.pragma_update(None, "foreign_keys", true)?;
    let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let version = transaction.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize;
    for (index, migration) in MIGRATIONS.iter().enumerate().skip(version) {
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", index as u32 + 1)?;
    }
    transaction.commit().map(|()| version)
}

fn key(root: &Path) -> Vec<u8> {
    root.canonicalize().as_deref().unwrap_or(root).as_os_str().as_bytes().to_vec()
}

fn unusable(path: &Path, error: &dyn std::fmt::Display) -> EngineError {
    EngineError::Tool(format!(
        "cannot use {} ({error}); move it aside, or point XDG_STATE_HOME elsewhere",
        path.display()
    ))
}
