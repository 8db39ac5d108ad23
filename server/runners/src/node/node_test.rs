//! node:test, started by `node --test`, by tsx, by borp, or by running a test file.

use std::path::Path;

use super::framework::{Framework, exactly, linking_flags, probe};
use super::script::{Step, split_options};
use super::shell::Word;
use crate::runner::Mode;

pub(super) const NODE_TEST: Framework =
    Framework { name: "node:test", default_command: &["node", "--test"], recognise, arguments, select };

/// Flags that start with these decide how tests are reported, repeated or spread over processes.
const OVERRIDDEN: [&str; 10] = [
    "--watch",
    "--inspect",
    "--test-reporter",
    "--test-coverage",
    "--experimental-test-coverage",
    "--test-update-snapshots",
    "--test-rerun-failures",
    "--test-shard",
    "--test-isolation",
    "--experimental-test-isolation",
];
const THRESHOLDS: [&str; 3] = ["--test-coverage-lines", "--test-coverage-branches", "--test-coverage-functions"];
const BORP_OPTIONS: [&str; 10] =
    ["-p", "--pattern", "-c", "--concurrency", "-t", "--timeout", "-r", "--reporter", "-i", "--ignore"];

fn recognise(step: &Step) -> Option<Step> {
    let mut step = step.clone();
    if step.program == "borp" {
        let (options, files) = split_options(&step.args, &BORP_OPTIONS);
        let pattern =
            options.iter().find_map(|option| option.strip_prefix("--pattern=").or(option.strip_prefix("-p=")));
        step.flags.extend(options.iter().filter(|option| *option == "--expose-gc").cloned());
        step.args = if files.is_empty() {
            vec![Word::new(pattern.unwrap_or("**/*.test.{js,cjs,mjs}"))]
        } else {
            files.to_vec()
        };
    } else if step.program != "node" || !step.flags.iter().any(|flag| flag == "--test") {
        return None;
    }
    if step.flags.iter().any(|flag| THRESHOLDS.iter().any(|start| flag.starts_with(start))) {
        step.coverage = step.flags.iter().filter(|flag| flag.contains("test-coverage")).cloned().collect();
    }
    step.flags.retain(|flag| flag != "--test" && !OVERRIDDEN.iter().any(|start| flag.starts_with(start)));
    step.args.retain(|word| !word.text.starts_with('-'));
    Some(Step { program: "node".to_owned(), ..step })
}

fn arguments(probes: &Path, _: &[String], mode: Mode) -> Vec<String> {
    let mut words = linking_flags(mode);
    words.push(probe(probes, "node-test/main.cjs"));
    words
}

/// Only the outermost title selects a subtest's parent in every version.
fn select(file: &str, titles: &[&str]) -> Vec<String> {
    let pattern = titles.first().map(|title| format!("--test-name-pattern={}", exactly(title)));
    ["--test".to_owned()].into_iter().chain(pattern).chain([file.to_owned()]).collect()
}
