//! Results that leave the terminal: files, pages, clones, GitHub, the Action and the library.
//!
//! Every server here is the test's own, on loopback, and every remote is a bare repository that it has made.

mod action;
mod clones;
mod files;
mod full;
mod github;
mod hub;
mod library;
mod live;
mod questions;
mod releases;
mod secrets;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use crate::support::{Project, node, repository, tool};

const CODE: &str = "exports.total = (price, tax) => {\n  return price - tax;\n};\n";
const FIXED: &str = "exports.total = (price, tax) => {\n  return price + tax;\n};\n";
const MANIFEST: &str = r#"{"name": "shop", "scripts": {"test": "node --test"}}"#;
/// Markup of HTML, of Markdown and of workflow commands.
const MARKUP: &str = "<img src=x onerror=alert(1)></script> ![a](http://a.invalid) @ann ``` | ::error::x, 100%0A";

/// A project with one slip, on the runner that starts soonest. `prelude` runs before its test.
fn shop_with(prelude: &str) -> Project {
    let test = format!(
        "const assert = require('node:assert');\nconst {{ test }} = require('node:test');\n\
         const {{ total }} = require('./cart.js');\n\ntest('adds tax', async () => {{\n  {prelude}\n  \
         assert.equal(total(100, 10), 110);\n  assert.equal(total(3, 4), 7);\n}});\n"
    );
    let mut project =
        node::equip(Project::new(&[("package.json", MANIFEST), ("cart.js", CODE), ("cart.test.js", &test)]), "node");
    project.env.retain(|name, _| !name.starts_with("GITHUB_") && name != "BROWSER");
    // So that no test can reach the real one, whatever it forgets.
    project.with("GIT_CONFIG_GLOBAL", "/dev/null").with("GITHUB_API_URL", "http://127.0.0.1:1")
}

fn shop() -> Project {
    shop_with("")
}

/// A project that no edit fixes, with markup in its test's name, its message and its code.
fn full_of_markup() -> Project {
    let project = shop();
    project.write("cart.js", format!("exports.label = (name) => {{\n  return name + ' {MARKUP}';\n}};\n"));
    project.write(
        "cart.test.js",
        format!(
            "require('node:test').test('{MARKUP}', () => {{\n  const label = require('./cart.js').label('a');\n  \
             if (label.length !== 1234) throw new Error(label + '\\n::warning::own line\\n# Title');\n}});\n"
        ),
    );
    project
}

/// A path beside the project.
fn beside(project: &Project, name: &str) -> String {
    project.root.with_file_name(name).display().to_string()
}

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()))
}

fn entries(dir: impl AsRef<Path>) -> Vec<PathBuf> {
    std::fs::read_dir(dir).into_iter().flatten().map(|item| item.unwrap().path()).collect()
}

/// One of the scripts in this folder.
fn script(project: &Project, name: &str) -> Command {
    tool("js-github/node_modules/@octokit/openapi");
    let mut command = project.command(tool("node26/bin/node"));
    command.arg(repository().join("tests/e2e/sharing").join(name));
    command
}

#[track_caller]
fn succeeds(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let (stdout, stderr) = (String::from_utf8_lossy(&stdout), String::from_utf8_lossy(&stderr));
    assert!(status.success(), "{:?}: {stdout}{stderr}", command.get_args());
    stdout.into_owned()
}

#[track_caller]
fn has_all(text: &str, wanted: &[&str]) {
    for want in wanted {
        assert!(text.contains(want), "no `{want}` in {text}");
    }
}

/// Holds results to the published schema.
#[track_caller]
fn fit_the_schema(project: &Project, flags: &[&str], results: &[&serde_json::Value]) {
    let files: Vec<String> = (0..results.len()).map(|at| beside(project, &format!("result-{at}.json"))).collect();
    files.iter().zip(results).for_each(|(file, result)| std::fs::write(file, result.to_string()).unwrap());
    succeeds(script(project, "schema.mjs").args(flags).args(files));
}

/// Waits for something that must come, however loaded the machine is.
#[track_caller]
fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let found = (0..6000).find_map(|_| {
        look().or_else(|| {
            std::thread::sleep(std::time::Duration::from_millis(20));
            None
        })
    });
    found.expect("it never happened")
}
