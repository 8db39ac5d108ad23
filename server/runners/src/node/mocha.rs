//! Mocha. Its own command reads its settings and finds its files, and the probe overrides options there.

use std::path::Path;

use super::framework::{Framework, exactly, linking_flags, probe};
use super::script::{Step, take_options};
use crate::runner::Mode;

pub(super) const MOCHA: Framework =
    Framework { name: "Mocha", default_command: &["mocha"], recognise, arguments, select };

const SWITCHES: [&str; 8] = ["--watch", "-w", "--bail", "-b", "--parallel", "-p", "--inspect", "--inspect-brk"];

fn recognise(step: &Step) -> Option<Step> {
    if !["mocha", "_mocha"].contains(&step.program.as_str()) {
        return None;
    }
    let (args, _) = take_options(&step.args, &SWITCHES, &[]);
    Some(Step { program: "mocha".to_owned(), args, ..step.clone() })
}

fn arguments(probes: &Path, _: &[String], mode: Mode) -> Vec<String> {
    let mut words = linking_flags(mode);
    words.push(probe(probes, "mocha/main.cjs"));
    words
}

/// To name the file would leave out the others, whose hooks the test may need.
fn select(file: &str, titles: &[&str]) -> Vec<String> {
    if titles.is_empty() { vec![file.to_owned()] } else { vec!["--grep".to_owned(), exactly(&titles.join(" "))] }
}
