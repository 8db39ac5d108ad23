//! Jest, started by itself or by react-scripts.

use std::path::Path;

use super::framework::{Framework, exactly, probe};
use super::script::{Step, take_options};
use crate::runner::Mode;

pub(super) const JEST: Framework = Framework { name: "Jest", default_command: &["jest"], recognise, arguments, select };

#[rustfmt::skip]
const SWITCHES: [&str; 18] = [
    "--watch", "--watchAll", "--watchman", "--bail", "-b", "--ci", "-u",
    "--updateSnapshot", "--json", "--onlyChanged", "-o", "--onlyFailures", "-f", "--lastCommit",
    "--detectOpenHandles", "--passWithNoTests", "--notify", "--colors",
];
const COVERAGE: [&str; 2] = ["--coverage", "--collectCoverage"];
const VALUED: [&str; 8] = [
    "--reporters",
    "--outputFile",
    "--cacheDirectory",
    "--changedSince",
    "--shard",
    "--testRunner",
    "--filter",
    "--testResultsProcessor",
];
const FORCED: [&str; 4] = ["--watchAll=false", "--watchman=false", "--bail=0", "--passWithNoTests"];

fn recognise(step: &Step) -> Option<Step> {
    let starts_jest = step.program == "jest" || (step.program == "react-scripts" && step.has("test"));
    if !starts_jest {
        return None;
    }
    let (args, _) = take_options(&step.args, &SWITCHES, &VALUED);
    let (args, coverage) = take_options(&args, &COVERAGE, &[]);
    Some(Step { args, coverage, ..step.clone() })
}

fn arguments(probes: &Path, args: &[String], _: Mode) -> Vec<String> {
    let start = [probe(probes, "jest/main.cjs")];
    let parts = [
        ("testRunner", "runner"),
        ("filter", "filter"),
        ("reporters", "reporter"),
        ("testResultsProcessor", "results"),
    ];
    let parts = parts.map(|(option, file)| format!("--{option}={}", probe(probes, &format!("jest/{file}.cjs"))));
    start.into_iter().chain(args.iter().cloned()).chain(FORCED.map(str::to_owned)).chain(parts).collect()
}

fn select(file: &str, titles: &[&str]) -> Vec<String> {
    let mut words = vec!["--runTestsByPath".to_owned(), file.to_owned()];
    if !titles.is_empty() {
        words.extend(["-t".to_owned(), exactly(&titles.join(" "))]);
    }
    words
}
