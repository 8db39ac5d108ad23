-- `root` is a workspace's canonical path, `at` is in Unix seconds, and `bytes` is what a row counts for in its bound.

CREATE TABLE applied (
    id INTEGER PRIMARY KEY AUTOINCREMENT, root BLOB NOT NULL, at INTEGER NOT NULL, bytes INTEGER NOT NULL
);
CREATE TABLE applied_file (
    owner INTEGER NOT NULL REFERENCES applied ON DELETE CASCADE,
    path TEXT NOT NULL, before BLOB, after BLOB, executable INTEGER,
    PRIMARY KEY (owner, path)
);

CREATE TABLE run (
    id INTEGER PRIMARY KEY AUTOINCREMENT, root BLOB NOT NULL, at INTEGER NOT NULL, bytes INTEGER NOT NULL,
    command TEXT NOT NULL, unasked INTEGER NOT NULL, outcome TEXT NOT NULL, reason TEXT NOT NULL,
    report TEXT NOT NULL, events TEXT NOT NULL
);
CREATE TABLE run_file (
    owner INTEGER NOT NULL REFERENCES run ON DELETE CASCADE,
    path TEXT NOT NULL, before BLOB, after BLOB, executable INTEGER,
    PRIMARY KEY (owner, path)
);

CREATE TABLE value (
    id INTEGER PRIMARY KEY AUTOINCREMENT, root BLOB NOT NULL, name TEXT NOT NULL, bytes INTEGER NOT NULL,
    json TEXT NOT NULL,
    UNIQUE (root, name)
);

CREATE TABLE notice (text TEXT NOT NULL);

CREATE TABLE fix (
    id INTEGER PRIMARY KEY AUTOINCREMENT, root BLOB NOT NULL, at INTEGER NOT NULL, bytes INTEGER NOT NULL,
    state TEXT NOT NULL, hunks TEXT NOT NULL, about TEXT NOT NULL
);
CREATE TABLE fix_file (
    owner INTEGER NOT NULL REFERENCES fix ON DELETE CASCADE,
    path TEXT NOT NULL, before BLOB, after BLOB, executable INTEGER,
    PRIMARY KEY (owner, path)
);

-- The files that the tests used, as they were in the last run in which nothing new failed.
CREATE TABLE green (
    id INTEGER PRIMARY KEY AUTOINCREMENT, root BLOB NOT NULL UNIQUE, bytes INTEGER NOT NULL, about TEXT NOT NULL
);
CREATE TABLE green_file (
    owner INTEGER NOT NULL REFERENCES green ON DELETE CASCADE ON UPDATE CASCADE,
    path TEXT NOT NULL, content BLOB NOT NULL,
    PRIMARY KEY (owner, path)
);
