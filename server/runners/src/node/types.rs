//! Has a proof check that a patch adds no type error.
//!
//! The baseline is the tree of the job's first run. That run leaves its patch in the cache, and starts no compiler.

use std::collections::BTreeMap;
use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use lazy_regex::{Lazy, Regex, lazy_regex};
use redgreen_core::{Bytes, Patch, RelPath, TestId};
use redgreen_sandbox::{clear_way, read_plain};

use super::packages::Package;
use crate::runner::{Context, Launch, Mode};

/// What the probe calls its result for each tsconfig.
const NAME: &str = "no new type errors";
const MAX_RECORD_BYTES: usize = 256 << 20;

static REFERENCE: Lazy<Regex> = lazy_regex!(r#"\{\s*"path"\s*:\s*"([^"]+)""#);

pub(super) struct TypeCheck {
    configs: Vec<RelPath>,
    /// Tells this job's record from that of a job on other files.
    snapshot: String,
}

impl TypeCheck {
    pub fn new(context: &Context, packages: &[&Package]) -> TypeCheck {
        let of_package = |package: &&Package| {
            let config = package.dir.join("tsconfig.json").ok()?;
            let text = context.text(&config)?;
            // A config that only refers to others checks nothing itself.
            if !text.split_whitespace().collect::<String>().contains(r#""files":[]"#) {
                return Some(vec![config]);
            }
            let paths = REFERENCE.captures_iter(&text).filter_map(|path| package.dir.join(&path[1]).ok());
            Some(paths.filter(|path| context.mirror.has(path)).collect())
        };
        let configs: Vec<RelPath> = packages.iter().filter_map(of_package).flatten().collect();
        TypeCheck { snapshot: if configs.is_empty() { String::new() } else { context.mirror.snapshot() }, configs }
    }

    /// The configs to check: all in a proof's run of the whole suite, else those that are asked for by their id.
    pub fn due(&self, launch: &Launch) -> Vec<&RelPath> {
        if launch.mode != Mode::Cold {
            return Vec::new();
        }
        let is_due = |config: &&RelPath| match launch.tests {
            None => launch.proof,
            Some(tests) => tests.contains(&TestId::new(&format!("{config}::{NAME}"))),
        };
        self.configs.iter().filter(is_due).collect()
    }

    pub fn is_result(test: &TestId) -> bool {
        test.name() == Some(NAME) && test.file().extension() == Some("json")
    }

    fn record(launch: &Launch) -> PathBuf {
        launch.paths.cache.join("first-patch.json")
    }

    pub fn remember_baseline(&self, launch: &Launch) -> std::io::Result<()> {
        if self.configs.is_empty() || !launch.paths.cache_is_writable {
            return Ok(());
        }
        clear_way(&launch.paths.cache, &Self::record(launch))?;
        std::fs::write(Self::record(launch), serde_json::to_vec(&(&self.snapshot, launch.patch))?)
    }

    /// Writes the texts of the files that differ from the baseline, for the probe, and returns where.
    pub fn differences(&self, launch: &Launch) -> std::io::Result<PathBuf> {
        let record = serde_json::from_slice::<(String, Patch)>(
            &read_plain(&Self::record(launch), MAX_RECORD_BYTES).unwrap_or_default(),
        );
        let first = record.ok().filter(|(snapshot, _)| *snapshot == self.snapshot).map(|(_, patch)| patch);
        let change = first.unwrap_or_default().reversed().then(launch.patch);
        let encode = |bytes: &Option<Bytes>| bytes.as_ref().map(|bytes| STANDARD.encode(bytes));
        let before: BTreeMap<_, _> = change.files().map(|(file, it)| (file, encode(&it.before))).collect();
        let after: BTreeMap<_, _> = change.files().map(|(file, it)| (file, encode(&it.after))).collect();
        let path = launch.channel.join("differences.json");
        std::fs::write(&path, serde_json::json!({ "before": before, "after": after }).to_string())?;
        Ok(path)
    }
}
