//! Rebuilds, in the layer, the packages whose compiled output the tests load.
//!
//! Invariant: output is trusted only if it is newer than every source, has source maps, and the patch touches neither
//! its package nor one that was rebuilt before it.

use std::collections::BTreeMap;

use redgreen_core::{Patch, RelPath};
use serde_json::Value;

use super::packages::{Package, closure};
use super::roles::{is_code, test_files};
use super::script::{Scripts, Step};
use super::shell::Word;
use crate::runner::Context;

/// Compilers: the command, its package, and the flag that has it write source maps.
const COMPILERS: [(&str, &str, Option<&str>); 10] = [
    ("tsc", "typescript", Some("--sourceMap")),
    ("tsup", "tsup", Some("--sourcemap")),
    ("tsdown", "tsdown", Some("--sourcemap")),
    ("esbuild", "esbuild", Some("--sourcemap")),
    ("rollup", "rollup", Some("--sourcemap")),
    ("vite", "vite", Some("--sourcemap")),
    ("babel", "@babel/cli", Some("--source-maps")),
    ("unbuild", "unbuild", Some("--sourcemap")),
    ("swc", "@swc/cli", None),
    ("tshy", "tshy", None),
];
const OUTPUTS: [&str; 6] = ["dist", "build", "out", "lib", "esm", "cjs"];

pub(super) struct PackageBuild {
    pub dir: RelPath,
    pub steps: Vec<Step>,
    pub outputs: Vec<RelPath>,
    is_stale: bool,
}

/// The package that brings a compiler that is a script for Node.js.
pub(super) fn package_of(program: &str) -> Option<&'static str> {
    COMPILERS.iter().find(|(command, ..)| *command == program && program != "esbuild").map(|(_, package, _)| *package)
}

fn compiles(step: &Step) -> bool {
    COMPILERS.iter().any(|(command, ..)| *command == step.program) && !step.has("--noEmit")
}

fn with_source_maps(mut step: Step) -> Step {
    let flag = COMPILERS.iter().find(|(command, ..)| *command == step.program).and_then(|(.., flag)| *flag);
    if let Some(flag) = flag
        && compiles(&step)
        && !step.has(flag)
    {
        step.args.push(Word::new(flag));
    }
    step
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(table) => table.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

/// The folders of a package that hold compiled code, if it is there at all.
fn outputs(context: &Context, package: &Package) -> Vec<RelPath> {
    let has_sources = package.dir.join("src").is_ok_and(|src| package.files.iter().any(|file| file.is_within(&src)));
    let is_output = |dir: &RelPath| {
        let mut files = package.files.iter().filter(|file| file.is_within(dir));
        (has_sources && dir.name() != "lib") || files.all(|file| context.mirror.is_ignored(file))
    };
    OUTPUTS.iter().filter_map(|name| package.dir.join(name).ok()).filter(is_output).collect()
}

fn build(context: &Context, package: &Package, steps: Vec<Step>) -> PackageBuild {
    let outputs = outputs(context, package);
    let (made, sources): (Vec<&RelPath>, Vec<&RelPath>) =
        package.files.iter().partition(|file| outputs.iter().any(|dir| file.is_within(dir)));
    let modified = |file: &&RelPath| file.under(context.mirror.root()).metadata().and_then(|meta| meta.modified()).ok();
    let oldest_map = made.iter().filter(|file| file.name().ends_with("js.map")).filter_map(modified).min();
    let inputs = sources.iter().filter(|file| is_code(file) || file.name().ends_with(".json"));
    let is_stale = oldest_map <= inputs.filter_map(modified).max();
    PackageBuild {
        dir: package.dir.clone(),
        steps: steps.into_iter().map(with_source_maps).collect(),
        outputs,
        is_stale,
    }
}

/// The builds that the tests of `members` need, in order. `before` is what the project's script runs before them.
pub(super) fn plan(context: &Context, members: &[&Package], before: &[Step], all: &[Package]) -> Vec<PackageBuild> {
    let needed = closure(members, all);
    let mut builds = Vec::new();
    for package in &needed {
        if package.dir == members[0].dir && before.iter().any(compiles) {
            builds.push(build(context, package, before.iter().filter(|step| compiles(step)).cloned().collect()));
            continue;
        }
        let steps = Scripts { scripts: &package.scripts, env: &BTreeMap::new() }.of("build");
        if !steps.is_empty() && is_output_loaded(context, package, &needed) {
            builds.push(build(context, package, steps));
        }
    }
    builds
}

/// Whether one of the `needed` packages, or one of this package's own tests, loads its compiled code.
fn is_output_loaded(context: &Context, package: &Package, needed: &[&Package]) -> bool {
    let outputs = outputs(context, package);
    if outputs.is_empty() {
        return false;
    }
    let mut entries = ["main", "module", "exports"].into_iter().flat_map(|key| strings(&package.manifest[key]));
    let exports_output =
        entries.any(|entry| package.dir.join(entry).is_ok_and(|file| outputs.iter().any(|dir| file.is_within(dir))));
    let is_imported = needed.iter().any(|other| other.dependencies().any(|name| Some(name) == package.name()));
    if exports_output && is_imported {
        return true;
    }
    for file in test_files(package) {
        let mut paths: Vec<String> =
            outputs.iter().flat_map(|dir| ['/', '\''].map(|end| format!("../{}{end}", dir.name()))).collect();
        // From a folder such as `test`, `..` is the package itself.
        if exports_output && file.parent().parent() == package.dir {
            paths.extend(["('..')", " '..'", "'../'"].map(str::to_owned));
        }
        if is_test_of(&context.text(file).unwrap_or_default(), &paths) {
            return true;
        }
    }
    false
}

/// Whether a file has tests, and a line that imports one of these paths.
fn is_test_of(text: &str, paths: &[String]) -> bool {
    let text = text.replace('"', "'");
    // A script that checks the output may be named like a test, and yet be no part of the suite.
    if !["test(", "it(", "describe("].iter().any(|call| text.contains(call)) {
        return false;
    }
    let is_import = |line: &&str| ["from '", "import(", "require("].iter().any(|word| line.contains(word));
    text.lines().filter(is_import).any(|line| paths.iter().any(|path| line.contains(path)))
}

/// The builds to run in a tree with this patch.
pub(super) fn due<'a>(builds: &'a [PackageBuild], patch: &Patch) -> &'a [PackageBuild] {
    let is_due = |build: &PackageBuild| build.is_stale || patch.paths().any(|file| file.is_within(&build.dir));
    &builds[builds.iter().position(is_due).unwrap_or(builds.len())..]
}
