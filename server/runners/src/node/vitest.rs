//! Vitest. Its probe parses the arguments with Vitest's own parser, and overrides options there.

use std::path::Path;

use super::framework::{Framework, exactly, probe};
use super::script::{Step, take_options};
use crate::runner::Mode;

pub(super) const VITEST: Framework =
    Framework { name: "Vitest", default_command: &["vitest"], recognise, arguments, select };

fn recognise(step: &Step) -> Option<Step> {
    let verb = step.args.first().map_or("", |word| &word.text);
    if step.program != "vitest" || ["bench", "typecheck", "list", "init"].contains(&verb) {
        return None;
    }
    let args = if ["run", "watch", "dev"].contains(&verb) { &step.args[1..] } else { &step.args[..] };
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
    let mut words = vec!["--run".to_owned(), file.to_owned()];
    if !titles.is_empty() {
        words.extend(["-t".to_owned(), exactly(&titles.join("\0")).replace('\0', "( >)? ")]);
    }
    words
}
