//! Gathers values and experiments on the suspects that a prompt lists, before the first one is sent.

use std::time::{Duration, Instant};

use redgreen_core::EvidenceKind;
use redgreen_runners::Watch;

use super::prompt::listed_suspects;
use crate::error::EngineError;
use crate::locate::{Group, values_sentence};
use crate::tools::{Toolbox, WarmTest};

/// The first prompt waits this long for experiments.
const EXPERIMENT_TIME: Duration = Duration::from_secs(5);
const SUSPECTS_WITH_EXPERIMENTS: usize = 4;

pub(super) fn add_evidence(toolbox: &Toolbox, group: &mut Group) -> Result<(), EngineError> {
    let started = Instant::now();
    let mut suspects = listed_suspects(group);
    suspects.retain(|&index| group.sites[index].ran);
    if suspects.is_empty() {
        return Ok(());
    }
    let test = &toolbox.baseline.results[&group.failures[0]];
    let tests = toolbox.tests_for_worker(test, group.sites.iter().map(|site| site.file()));
    let mut warm = WarmTest::new(toolbox, &tests)?;
    if warm.unpatched(test)?.is_none() {
        return Ok(());
    }
    let mut watches = Vec::new();
    for &index in &suspects {
        let site = &group.sites[index];
        watches.push(Watch {
            file: site.file().clone(),
            line: site.line(),
            names: site.source.watch_names(site.line()),
        });
    }
    let visits = warm.visits(&watches)?;
    for (rank, index) in suspects.into_iter().enumerate() {
        let site = &mut group.sites[index];
        let own: Vec<_> =
            visits.iter().filter(|it| it.file == *site.file() && it.line == site.line()).cloned().collect();
        if let Some(text) = values_sentence(site, &own) {
            site.note(EvidenceKind::Values, text);
        }
        if rank >= SUSPECTS_WITH_EXPERIMENTS {
            continue;
        }
        for experiment in redgreen_repair::experiments(&site.source, site.line()) {
            if started.elapsed() > EXPERIMENT_TIME {
                break;
            }
            if warm.passes_with(&site.source, &experiment.edits)? {
                site.note(EvidenceKind::Experiment, format!("{} makes this test pass", experiment.text));
            }
        }
    }
    Ok(())
}
