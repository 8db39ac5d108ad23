//! Jest, started by itself or by react-scripts.

use std::path::Path;

use super::framework::{Framework, exactly, probe};
use super::script::{Step, without};
use crate::Mode;

pub(super) const JEST: Framework = Framework { name: "Jest", default_command: &["jest"], recognise, arguments, select };

#[rustfmt::skip]
const SWITCHES: [&str; 21] = [
    "--watch", "--watchAll", "--watchman", "--coverage", "--collectCoverage", "--bail", "-b", "--ci", "-u",
    "--updateSnapshot", "--json", "--onlyChanged", "-o", "--onlyFailures", "-f", "--lastCommit", "--forceExit",
    "--detectOpenHandles", "--passWithNoTests", "--notify", "--colors",
];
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
const FORCED: [&str; 7] = [
    "--ci",
    "--watchAll=false",
    "--watchman=false",
    "--coverage=false",
    "--bail=0",
    "--forceExit",
    "--passWithNoTests",
];

fn recognise(step: &Step) -> Option<Step> {
    let starts_jest = step.program == "jest" || (step.program == "react-scripts" && step.has("test"));
    starts_jest.then(|| Step { args: without(&step.args, &SWITCHES, &VALUED), ..step.clone() })
}

fn arguments(probes: &Path, args: &[String], _: Mode) -> Vec<String> {
    let start = [probe(probes, "jest/main.cjs")];
    let parts = [("testRunner", "runner"), ("filter", "filter"), ("reporters", "reporter")];
    let parts = parts.map(|(option, file)| format!("--{option}={}", probe(probes, &format!("jest/{file}.cjs"))));
    start.into_iter().chain(args.iter().cloned()).chain(FORCED.map(str::to_owned)).chain(parts).collect()
}

fn select(file: &str, titles: &[&str]) -> Vec<String> {
    let name = (!titles.is_empty()).then(|| ["-t".to_owned(), exactly(&titles.join(" "))]);
    ["--runTestsByPath".to_owned(), file.to_owned()].into_iter().chain(name.into_iter().flatten()).collect()
}
