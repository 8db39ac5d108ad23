//! Holds the source to its layers: the engine imports one way, no crate's modules form a cycle, and only one crate
//! knows the protocol.

mod cycles;
mod imports;

use std::path::PathBuf;

use self::cycles::cycles_among;
use self::imports::imports_of;

/// From the lowest up. Each may import only those before it.
const ENGINE: &[&str] = &[
    "error",
    "settings",
    "request",
    "store",
    "assistants",
    "project",
    "trial",
    "observe",
    "locate",
    "completion",
    "outdated",
    "unsteady",
    "verify",
    "challenge",
    "tools",
    "propose",
    "reproduce",
    "review",
    "track",
    "publish",
    "commands",
];

/// What each module in `propose` may import of the others.
const PROPOSE: [(&str, &[&str]); 9] = [
    ("remembered", &[]),
    ("revert", &[]),
    ("coordinator", &["remembered", "revert"]),
    ("memory", &["coordinator", "remembered", "revert"]),
    ("build", &["coordinator"]),
    ("search", &["coordinator"]),
    ("complete", &["coordinator"]),
    ("history", &["complete", "coordinator", "revert", "search"]),
    ("model", &["coordinator", "search"]),
];

/// The crates that define the types of the Language Server Protocol, or pass them on.
const PROTOCOL_CRATES: [&str; 4] = ["tower-lsp", "ls-types", "lsp-types", "lsp-server"];

fn server() -> PathBuf {
    redgreen_harness::repository().join("server")
}

/// The folder of each crate.
fn crates() -> Vec<PathBuf> {
    let entries = std::fs::read_dir(server()).unwrap().map(|entry| entry.unwrap().path());
    entries.filter(|folder| folder.join("Cargo.toml").exists()).collect()
}

/// A crate's `src` with these files.
fn source_folder(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let file = folder.path().join(name);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, text).unwrap();
    }
    folder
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
fn no_crate_has_a_cycle_between_its_top_level_modules() {
    let crates = crates();
    assert!(!crates.is_empty());
    let mut faults = Vec::new();
    for folder in crates {
        for import in cycles_among(&imports_of(&folder.join("src"))) {
            faults.push(format!("{import}, which leads back to `{}`", import.from[0]));
        }
    }
    assert_none(&faults);
}

#[test]
fn a_cycle_is_found_however_long_it_is() {
    for (b, c_inner, want) in [
        ("use crate::c::C;", "use super::C;", ""),
        ("use crate::a::A;", "", "a>b b>a"),
        ("use crate::A;", "", "a>b b>a"),
        ("use crate::c::C;", "use super::super::a::A;", "a>b b>c c>a"),
        ("use crate::c::C;", "use crate::b::B;", "b>c c>b"),
    ] {
        let folder = source_folder(&[
            ("lib.rs", "mod a; mod b; mod c; pub use a::A;"),
            ("a.rs", "use crate::b::B;"),
            ("b.rs", b),
            ("c/mod.rs", "mod inner; use crate::c::inner::Inner;"),
            ("c/inner.rs", c_inner),
        ]);
        let imports = imports_of(folder.path());
        let found: Vec<String> =
            cycles_among(&imports).iter().map(|import| format!("{}>{}", import.from[0], import.to[0])).collect();
        assert_eq!(found.join(" "), want, "{b} {c_inner}");
    }
}

#[test]
fn only_the_language_server_knows_the_protocol() {
    let mut users = Vec::new();
    for folder in crates() {
        let manifest = std::fs::read_to_string(folder.join("Cargo.toml")).unwrap();
        if PROTOCOL_CRATES.iter().any(|name| manifest.contains(name)) {
            users.push(folder.file_name().unwrap().to_owned());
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
        let root = "mod a; mod b; mod c; pub use self::b::{B, C};";
        let folder = source_folder(&[("lib.rs", root), ("a.rs", text), ("b.rs", ""), ("c.rs", "")]);
        let found: Vec<String> = imports_of(folder.path()).into_iter().map(|import| import.to[0].clone()).collect();
        assert_eq!(found.join(" "), want, "{text}");
    }
}
