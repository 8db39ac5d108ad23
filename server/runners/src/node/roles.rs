//! Tells a JavaScript project's tests and test settings from its code.
//!
//! Invariant: where the evidence is mixed a file is a test, as the proof then guards it.

use std::collections::BTreeSet;

use globset::{GlobBuilder, GlobSet};
use lazy_regex::{Lazy, Regex, lazy_regex};
use redgreen_core::RelPath;
use serde_json::{Map, Value};

use super::packages::Package;
use super::projects::SCRIPTS;
use super::script::{Scripts, Step};
use crate::runner::{Context, Role};

const CODE: [&str; 8] = ["js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx"];
const TEST_FOLDERS: [&str; 8] =
    ["test", "tests", "__tests__", "spec", "__mocks__", "__snapshots__", "__fixtures__", "__image_snapshots__"];

static TEST_NAME: Lazy<Regex> = lazy_regex!(r"^(tests?(-.+)?|.+[._-](test|spec))\.[cm]?[jt]sx?(\.snap(shot)?)?$");
static SETTINGS_NAME: Lazy<Regex> = lazy_regex!(
    r"^((jest|vitest)([.-].*)?[.-](config|setup|workspace|projects|preset)\b.*|(vite|babel)\.config\..*|setupTests\..*|\.(babelrc|swcrc|borp|mocharc|pnp\.).*|mocha\.opts|node\.config\.json|[tj]sconfig(\..*)?\.json)$"
);
/// A setting that names files to run before or around the tests, with its value.
static HOOKS: Lazy<Regex> = lazy_regex!(
    r#"(setupFiles\w*|globalSetup|globalTeardown|snapshotSerializers|snapshotResolver|testEnvironment|testSequencer|runner|resolver|require)["']?\s*:\s*(\[[^\]]*\]|[^,\n]*)"#
);
static QUOTED: Lazy<Regex> = lazy_regex!(r#"["'`]([^"'`]+)["'`]"#);

pub(super) fn is_code(file: &RelPath) -> bool {
    file.extension().is_some_and(|extension| CODE.contains(&extension))
}

/// Folders count only below `dir`, so that a package may itself be called `test`.
pub(super) fn is_named_like_a_test(file: &RelPath, dir: &RelPath) -> bool {
    let in_test_folder =
        file.parent().strip(dir).is_some_and(|path| path.split('/').any(|it| TEST_FOLDERS.contains(&it)));
    in_test_folder || TEST_NAME.is_match(file.name())
}

/// A package's own code files that are named like tests.
pub(super) fn test_files(package: &Package) -> impl Iterator<Item = &RelPath> {
    package.files.iter().filter(|file| is_code(file) && is_named_like_a_test(file, &package.dir))
}

pub(super) struct Roles {
    dir: RelPath,
    /// The folders of the packages below this one, nearest last.
    members: Vec<RelPath>,
    /// The files that the script or a config loads, without their extensions where those were left out.
    hooks: BTreeSet<RelPath>,
    /// The files that the script names as tests.
    named: GlobSet,
    /// Where builds write, which may be copies of tests.
    outputs: Vec<RelPath>,
}

impl Roles {
    pub fn new(context: &Context, package: &Package, all: &[Package], step: &Step, outputs: Vec<RelPath>) -> Roles {
        let in_package =
            |path: &str| package.dir.join(path.trim_start_matches("<rootDir>").trim_start_matches('/')).ok();
        let words =
            step.flags.iter().chain(step.args.iter().map(|word| &word.text)).chain(step.env.get("NODE_OPTIONS"));
        let mentioned = words.flat_map(|word| word.split(['=', ' '])).filter_map(in_package);
        let mut named = BTreeSet::new();
        if step.program == "node" || step.program == "mocha" {
            named.extend(step.args.iter().filter_map(|word| in_package(&word.text)));
        }
        let mut hooks: BTreeSet<RelPath> = mentioned.filter(|file| !named.contains(file) && !file.is_root()).collect();
        hooks.retain(|file| !TEST_NAME.is_match(file.name()));
        let is_config = |file: &&RelPath| {
            hooks.contains(file)
                || (file.parent() == package.dir
                    && SETTINGS_NAME.is_match(file.name())
                    && !file.name().starts_with(".pnp"))
        };
        let configs = package.files.iter().filter(is_config).filter_map(|file| context.text(file));
        for text in configs.chain(["jest", "mocha"].map(|key| package.manifest[key].to_string())).collect::<Vec<_>>() {
            for setting in HOOKS.captures_iter(&text) {
                hooks.extend(QUOTED.captures_iter(&setting[2]).filter_map(|path| in_package(&path[1])));
            }
        }
        let globs =
            named.iter().filter_map(|path| GlobBuilder::new(path.as_str()).literal_separator(true).build().ok());
        let named = GlobSet::new(globs).unwrap_or_default();
        let members = all.iter().map(|other| other.dir.clone()).filter(|dir| dir.is_within(&package.dir)).collect();
        Roles { dir: package.dir.clone(), members, hooks, named, outputs }
    }

    pub fn of(&self, file: &RelPath) -> Role {
        let stem = file.as_str().rsplit_once('.').and_then(|(stem, _)| RelPath::new(stem).ok());
        let is_hook =
            self.hooks.contains(file) || (is_code(file) && stem.is_some_and(|stem| self.hooks.contains(&stem)));
        let concerns_it = file.is_within(&self.dir) || self.dir.is_within(&file.parent());
        let package = self.members.iter().rfind(|dir| file.is_within(dir));
        if self.outputs.iter().any(|dir| file.is_within(dir)) || file.parts().any(|part| part == "node_modules") {
            Role::Source
        } else if is_hook || (concerns_it && SETTINGS_NAME.is_match(file.name())) {
            Role::Settings
        } else if self.named.is_match(file.as_str()) || package.is_some_and(|dir| is_named_like_a_test(file, dir)) {
            Role::Test
        } else {
            Role::Source
        }
    }
}

/// The parts of a package.json that decide how tests run: its runner's settings, and where its test scripts lead.
pub(super) fn test_settings(text: &str) -> String {
    let manifest: Value = serde_json::from_str(text).unwrap_or_default();
    let scripts = serde_json::from_value(manifest["scripts"].clone()).unwrap_or_default();
    let steps = SCRIPTS.map(|name| Scripts { scripts: &scripts, env: &Default::default() }.of(name));
    let keys = ["jest", "vitest", "mocha", "babel", "workspaces"].into_iter();
    let settings: Map<String, Value> = keys.map(|key| (key.to_owned(), manifest[key].clone())).collect();
    format!("{} {steps:?}", Value::Object(settings))
}
