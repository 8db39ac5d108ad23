//! Vitest. Its probe parses the arguments with Vitest's own parser, and overrides options there.

use std::path::Path;

use super::framework::{Framework, exactly, probe};
use super::script::{Step, take_options};
use crate::Mode;

pub(super) const VITEST: Framework =
    Framework { name: "Vitest", default_command: &["vitest"], recognise, arguments, select };

fn recognise(step: &Step) -> Option<Step> {
    let verb = step.args.first().map_or("", |word| &word.text);
    if step.program != "vitest" || ["bench", "typecheck", "list", "init"].contains(&verb) {
        return None;
    }
    let args = &step.args[usize::from(["run", "watch", "dev"].contains(&verb))..];
    let (args, _) =
        take_options(args, &["--run", "--watch", "-w", "--ui", "-u", "--update", "--bail"], &["--shard", "--reporter"]);
    let (args, coverage) = take_options(&args, &[], &["--coverage"]);
    Some(Step { args, coverage, ..step.clone() })
}

fn arguments(probes: &Path, _: &[String], _: Mode) -> Vec<String> {
    vec![probe(probes, "vitest/main.cjs")]
}

/// Versions differ in what they put between titles.
fn select(file: &str, titles: &[&str]) -> Vec<String> {
    let name = (!titles.is_empty()).then(|| ["-t".to_owned(), exactly(&titles.join("\0")).replace('\0', "( >)? ")]);
    ["--run".to_owned(), file.to_owned()].into_iter().chain(name.into_iter().flatten()).collect()
}
