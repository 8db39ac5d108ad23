//! The user's one SQLite database: past runs, applied patches, remembered fixes, and small values for each workspace.
//!
//! Invariants: every table is bounded in size; a write is one transaction, so several processes can share the file; and
//! a damaged file is set aside, never deleted.

mod fixes;
mod green;
mod journal;
mod rows;
mod runs;
mod values;

use std::cell::RefCell;
use std::fs::File;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use redgreen_sandbox::Host;
use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};
use tracing::{debug, warn};

pub use self::fixes::patch_id;
pub(crate) use self::fixes::{Fix, FixDetails};
pub(crate) use self::green::GreenState;
pub use self::journal::Journal;
pub(crate) use self::runs::NewRun;
pub use self::runs::{PastRun, RunSummary};
use crate::error::EngineError;
use crate::settings::state_dir;

/// Each entry takes the schema to the next version. Released entries never change.
const MIGRATIONS: [&str; 1] = [include_str!("schema.sql")];

const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Store {
    db: RefCell<Database>,
    path: PathBuf,
    /// Shared while the file is used, and exclusive while it is moved. SQLite finds a journal by its name, so a process
    /// that went on using the old file would meddle with that of the new one.
    lock: File,
}

struct Database {
    connection: Connection,
    /// Of the file that it has open.
    inode: u64,
}

impl Store {
    pub fn open(host: &Host) -> Result<Store, EngineError> {
        let dir = state_dir(host);
        let path = dir.join("redgreen.sqlite");
        std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&dir).map_err(|error| unusable(&path, &error))?;
        let lock = File::create(path.with_extension("lock")).map_err(|error| unusable(&path, &error))?;
        let db = with_lock(&lock, File::lock_shared, || connect(&path)).map_err(|error| unusable(&path, &error))?;
        let store = Store { db: RefCell::new(db), path, lock };
        if store.read(migrate)? > MIGRATIONS.len() {
            let shown = store.path.display();
            return Err(EngineError::Setup(format!("{shown} was written by a later redgreen; upgrade this one")));
        }
        Ok(store)
    }

    /// What the user should be told once, such as that a damaged file was set aside.
    pub(crate) fn take_notices(&self) -> Result<Vec<String>, EngineError> {
        let texts = |db: &Connection, query: &str| db.prepare(query)?.query_map([], |row| row.get(0))?.collect();
        let notices: Vec<String> = self.read(|db| texts(db, "SELECT text FROM notice"))?;
        // Of two processes that have seen them, one gets them.
        if notices.is_empty() { Ok(notices) } else { self.write(|db| texts(db, "DELETE FROM notice RETURNING text")) }
    }

    fn read<T>(&self, query: impl Fn(&Connection) -> rusqlite::Result<T>) -> Result<T, EngineError> {
        let attempt = || {
            with_lock(&self.lock, File::lock_shared, || {
                self.reopen_if_moved().and_then(|_| query(&self.db.borrow().connection))
            })
        };
        let mut result = attempt();
        let code = result.as_ref().err().and_then(rusqlite::Error::sqlite_error_code);
        if matches!(code, Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)) {
            with_lock(&self.lock, File::lock, || self.set_aside()).map_err(|error| unusable(&self.path, &error))?;
            result = attempt();
        }
        result.map_err(|error| unusable(&self.path, &error))
    }

    fn write<T>(&self, change: impl Fn(&Connection) -> rusqlite::Result<T>) -> Result<T, EngineError> {
        self.read(|db| in_transaction(db, &change))
    }

    /// Opens the file anew if another has taken its place, and says whether one had.
    fn reopen_if_moved(&self) -> rusqlite::Result<bool> {
        let has_moved = !self.path.metadata().is_ok_and(|meta| meta.ino() == self.db.borrow().inode);
        if has_moved {
            self.db.replace(connect(&self.path)?);
            migrate(&self.db.borrow().connection)?;
        }
        Ok(has_moved)
    }

    fn set_aside(&self) -> Result<(), Box<dyn std::error::Error>> {
        // Two processes may find the same damage, and the second must not move the first one's new file.
        if self.reopen_if_moved()? {
            return Ok(());
        }
        let aside = self.path.with_extension("sqlite.damaged");
        std::fs::rename(&self.path, &aside)?;
        warn!(aside = %aside.display(), "the database is damaged, and is set aside");
        if let Err(error) = std::fs::remove_file(self.path.with_extension("sqlite-journal")) {
            debug!(%error, "no journal of the damaged database is removed");
        }
        self.reopen_if_moved()?;
        let lost = "Past runs, remembered fixes and the record for `undo` start afresh";
        let text = format!("redgreen's database was damaged, and is now {}. {lost}.", aside.display());
        self.db.borrow().connection.execute("INSERT INTO notice VALUES (?1)", [text])?;
        Ok(())
    }
}

/// Where the file system has no locks, `work` is done without.
fn with_lock<T>(file: &File, lock: fn(&File) -> std::io::Result<()>, work: impl FnOnce() -> T) -> T {
    if let Err(error) = lock(file) {
        debug!(%error, "the database is used without its lock");
    }
    let done = work();
    if let Err(error) = file.unlock() {
        debug!(%error, "the database's lock is not released");
    }
    done
}

fn connect(path: &Path) -> rusqlite::Result<Database> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.pragma_update(None, "foreign_keys", true)?;
    Ok(Database { connection, inode: path.metadata().map_or(0, |meta| meta.ino()) })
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
    transaction.commit()?;
    Ok(result)
}

fn unusable(path: &Path, error: &dyn std::fmt::Display) -> EngineError {
    EngineError::Tool(format!(
        "cannot use {} ({error}); check its permissions and the free space, or point XDG_STATE_HOME elsewhere",
        path.display()
    ))
}

#[cfg(test)]
mod tests {
    use redgreen_core::{FileChange, Patch, RelPath};

    use super::rows::trim;
    use super::*;

    #[test]
    fn the_oldest_entries_make_room() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        let host = Host { env: [("XDG_STATE_HOME".to_owned(), root.display().to_string())].into() };
        let store = Store::open(&host).unwrap();
        let journal = Journal::open(&host).unwrap();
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
