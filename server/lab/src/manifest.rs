//! The list of targets. Users keep these files, so a later release reads every version.

use std::collections::BTreeSet;
use std::path::Path;

use redgreen_core::TestId;
use serde::Deserialize;

use crate::corpus::Corpus;
use crate::files::text_of;
use crate::target::{Bug, Defect, Fault, Origin, Target};

const VERSION: u32 = 1;
const MIN_SEEDS: usize = 3;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    version: u32,
    #[serde(default)]
    targets: Vec<Entry>,
    #[serde(default)]
    corpora: Vec<Corpus>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    id: String,
    #[serde(default)]
    tags: Vec<String>,
    affected: Option<Origin>,
    fixed: Origin,
    #[serde(default)]
    setup: Vec<Vec<String>>,
    plant: Option<Planting>,
    #[serde(default)]
    failing: Vec<TestId>,
    #[serde(default)]
    fault: Vec<Fault>,
    report: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Planting {
    defects: BTreeSet<Defect>,
    seeds: BTreeSet<u64>,
}

pub fn read(file: &Path) -> Result<Vec<Target>, String> {
    let text = text_of(file)?;
    let bad = |why: String| format!("{}: {why}", file.display());
    let invalid = |error: toml::de::Error| {
        bad(format!("{}; correct line {}", error.message(), error.span().map_or(1, |span| text.line_of(span.start))))
    };
    let manifest: Manifest = toml::from_str(text.as_str()).map_err(invalid)?;
    if manifest.version != VERSION {
        return Err(bad(format!("this release reads version {VERSION}; correct `version`, or upgrade redgreen-lab")));
    }
    let home = file.canonicalize().ok().and_then(|file| Some(file.parent()?.to_owned())).unwrap_or_default();
    let mut targets = Vec::new();
    for corpus in manifest.corpora {
        targets.extend(corpus.targets(&home)?);
    }
    for entry in manifest.targets {
        let id = entry.id.clone();
        targets.extend(expand(entry, &home).map_err(|why| bad(format!("target `{id}` {why}")))?);
    }
    check_ids(&targets).map_err(bad)?;
    Ok(targets)
}

fn check_ids(targets: &[Target]) -> Result<(), String> {
    let mut ids = BTreeSet::new();
    for Target { id, project, .. } in targets {
        // It names a folder, and a dot parts it from a defect's name.
        if project.is_empty() || !project.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter))
        {
            return Err(format!("`{project}` is no id; use letters, digits, - and _"));
        }
        let is_shared = targets.iter().any(|other| other.id == *project && other.id != *id);
        if !ids.insert(id) || is_shared {
            return Err(format!("two targets are called `{project}`; rename one"));
        }
    }
    Ok(())
}

/// The one target of a real bug, or a target for each defect and seed.
fn expand(entry: Entry, home: &Path) -> Result<Vec<Target>, String> {
    let Entry { id, tags, affected, fixed, setup, plant, failing, fault, report } = entry;
    if let Some(affected) = &affected {
        check_origin(affected, home)?;
    }
    check_origin(&fixed, home)?;
    if setup.iter().any(Vec::is_empty) {
        return Err("has an empty command in `setup`; remove it".to_owned());
    }
    let target = |name: String, bug: Bug| Target {
        id: name,
        project: id.clone(),
        tags: tags.clone(),
        home: home.to_owned(),
        bug,
        fixed: fixed.clone(),
        setup: setup.clone(),
        failing: failing.clone(),
        fault: fault.clone(),
        report: report.clone(),
    };
    match (affected, plant) {
        (Some(origin), None) => Ok(vec![target(id.clone(), Bug::Real(origin))]),
        (None, Some(Planting { defects, seeds })) if seeds.len() >= MIN_SEEDS && !defects.is_empty() => {
            let mut targets = Vec::new();
            for defect in defects {
                for &seed in &seeds {
                    targets.push(target(format!("{id}.{}.{seed}", defect.name()), Bug::Planted(defect, seed)));
                }
            }
            Ok(targets)
        }
        (None, Some(_)) => Err(format!("must plant a defect, from {MIN_SEEDS} different seeds or more")),
        _ => Err("must have either `affected`, for a real bug, or `plant`".to_owned()),
    }
}

fn check_origin(origin: &Origin, home: &Path) -> Result<(), String> {
    let is_pinned = |commit: &str| [40, 64].contains(&commit.len()) && commit.chars().all(|it| it.is_ascii_hexdigit());
    match origin {
        Origin::Git { commit, .. } if !is_pinned(commit) => Err(format!("is not pinned by `{commit}`; give a full id")),
        Origin::Folder { folder } if !home.join(folder).is_dir() => {
            Err(format!("names {}, which is no folder; give its path from the manifest", folder.display()))
        }
        Origin::Command { command } if !command.iter().any(|word| word.contains("{tree}")) => {
            Err("has a command without `{tree}`; put that where the folder to fill belongs".to_owned())
        }
        _ => Ok(()),
    }
}
