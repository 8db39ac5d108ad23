//! What earlier releases have stored opens whole.

use std::fs;
use std::os::unix::ffi::OsStrExt;

use serde_json::Value;

use super::*;

/// A copy of the release's project, with its database and settings.
fn restored(release: &Path) -> Project {
    let name = release.file_name().unwrap().to_str().unwrap();
    let project = node::equip(Project::fixture(&format!("releases/{name}/shop")), "node");
    let project = project.configured(&read(release.join("config.toml")));
    let state = Path::new(&project.env["XDG_STATE_HOME"]).join("redgreen");
    fs::create_dir_all(&state).unwrap();
    fs::copy(release.join("redgreen.sqlite"), state.join("redgreen.sqlite")).unwrap();
    let db = rusqlite::Connection::open(state.join("redgreen.sqlite")).unwrap();
    for table in ["applied", "run", "value", "fix", "green"] {
        db.execute(&format!("UPDATE {table} SET root = ?1"), [project.root.as_os_str().as_bytes()]).unwrap();
    }
    project
}

fn releases() -> Vec<PathBuf> {
    let mut folders = entries(repository().join("fixtures/releases"));
    folders.retain(|path| path.is_dir());
    assert!(!folders.is_empty());
    folders
}

/// A later release may add fields, and changes none.
#[track_caller]
fn holds_all_of(new: &Value, old: &Value, place: &str) {
    match (new, old) {
        (_, Value::Object(fields)) => {
            for (key, value) in fields {
                holds_all_of(&new[key], value, &format!("{place}.{key}"));
            }
        }
        (Value::Array(new), Value::Array(old)) if new.len() == old.len() => {
            for (new, old) in new.iter().zip(old) {
                holds_all_of(new, old, place);
            }
        }
        (Value::Number(new), Value::Number(old)) => {
            assert!((new.as_f64().unwrap() - old.as_f64().unwrap()).abs() < 1e-9, "{place}");
        }
        _ => assert_eq!(new, old, "{place}"),
    }
}

#[test]
fn the_runs_fixes_and_applied_patches_of_every_release_open_whole() {
    for release in releases() {
        let project = restored(&release);
        let saved: Value = serde_json::from_str(&read(release.join("report.json"))).unwrap();
        fit_the_schema(&project, &[], &[&saved]);
        assert_eq!(project.run(&["show"]).json["runs"].as_array().unwrap().len(), 3);

        let out = beside(&project, "out");
        holds_all_of(&project.run(&["show", "last", "--out", &out]).is("verified").json, &saved, "result");
        assert_eq!(read(format!("{out}/candidate.patch")), read(release.join("candidate.patch")));
        has_all(&read(format!("{out}/report.html")), &["\"event\":\"observed\"", "\"event\":\"checked\""]);

        assert_eq!(project.run(&["memory"]).json["memory"][0]["state"], "accepted");
        project.run(&["undo"]).is("undone");
        assert_eq!(project.read("cart.js"), CODE);
        let again = project.run(&["verify", "--patch", release.join("candidate.patch").to_str().unwrap()]);
        again.is("verified");
    }
}

#[test]
fn the_editor_keeps_the_choices_of_every_release() {
    for release in releases() {
        let project = restored(&release);
        let store = redgreen_engine::Store::open(&project.host()).unwrap();
        let choices: Value = store.get(&project.root, "editor.choices").unwrap().unwrap();
        assert_eq!(choices["muted"][0], "cart.test.js::adds tax");
        assert_eq!(choices["paused"], true);
    }
}
