//! Holds the source to its layers: the engine imports one way, and only one crate knows the protocol.

mod imports;

use std::path::PathBuf;

use self::imports::imports_of;

/// From the lowest up. Each may import only those before it.
const ENGINE: [&str; 15] = [
    "error",
    "settings",
    "request",
    "store",
    "project",
    "trial",
    "observe",
    "locate",
    "verify",
    "challenge",
    "propose",
    "reproduce",
    "track",
    "publish",
    "commands",
];

/// What each module in `propose` may import of the others.
const PROPOSE: [(&str, &[&str]); 8] = [
    ("remembered", &[]),
    ("revert", &[]),
    ("coordinator", &["remembered", "revert"]),
    ("memory", &["coordinator", "remembered", "revert"]),
    ("build", &["coordinator"]),
    ("search", &["coordinator"]),
    ("history", &["coordinator", "revert", "search"]),
    ("model", &["coordinator", "search"]),
];

fn server() -> PathBuf {
    redgreen_harness::repository().join("server")
}

#[track_caller]
fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "see docs/dev/architecture.md:\n{}", faults.join("\n"));
}

#[test]
fn the_engine_imports_one_way() {
    let rank = |module: &str| ENGINE.iter().position(|layer| *layer == module);
    let imports = imports_of(&server().join("engine/src"));
    assert!(imports.len() > ENGINE.len());
    let mut faults = Vec::new();
    for import in imports {
        match (rank(&import.from[0]), rank(&import.to[0])) {
            (Some(from), Some(to)) if to <= from => {}
            (Some(_), Some(_)) => faults.push(format!("{import}, which is a higher layer")),
            _ => faults.push(format!("{import}, and one of them is no layer")),
        }
    }
    assert_none(&faults);
}

#[test]
fn proposers_do_not_import_each_other() {
    let mut faults = Vec::new();
    for import in imports_of(&server().join("engine/src")) {
        let ([layer, from, ..], [other_layer, to, ..]) = (&import.from[..], &import.to[..]) else { continue };
        if layer != "propose" || other_layer != "propose" || from == to {
            continue;
        }
        if !PROPOSE.iter().any(|(name, allowed)| name == from && allowed.contains(&to.as_str())) {
            faults.push(import.to_string());
        }
    }
    assert_none(&faults);
}

#[test]
fn only_the_language_server_knows_the_protocol() {
    let mut users = Vec::new();
    for entry in std::fs::read_dir(server()).unwrap().flatten() {
        if std::fs::read_to_string(entry.path().join("Cargo.toml")).unwrap().contains("tower-lsp") {
            users.push(entry.file_name());
        }
    }
    assert_eq!(users, ["lsp"]);
}

#[test]
fn an_import_is_found_however_it_is_written() {
    for (text, want) in [
        ("use crate::b::B;", "b"),
        ("use crate::{b::{B, C}, c};", "b b c"),
        ("fn f() { assert!(super::c::g()) }", "c"),
        ("use crate::B as Other;", "b"),
        ("pub(crate) struct A;", ""),
        ("// crate::b::B\nconst S: &str = \"crate::b::B\";", ""),
        ("#[cfg(test)]\nmod tests { use crate::b::B; }", ""),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let root = "mod a; mod b; mod c; pub use self::b::{B, C};";
        for (name, text) in [("lib.rs", root), ("a.rs", text), ("b.rs", ""), ("c.rs", "")] {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let found: Vec<String> = imports_of(folder.path()).into_iter().map(|import| import.to[0].clone()).collect();
        assert_eq!(found.join(" "), want, "{text}");
    }
}
