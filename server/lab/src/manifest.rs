//! The list of targets. Users keep these files, so a later release reads every version.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use redgreen_core::{RelPath, SourceText, TestId};
use serde::{Deserialize, Serialize};

use crate::corpus::Corpus;
use crate::plant::Defect;

const VERSION: u32 = 1;
const MIN_SEEDS: usize = 3;
const MAX_BYTES: u64 = 16 << 20;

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

/// Where one revision comes from.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "`git` with `commit`, or `folder`, or `command`")]
pub enum Origin {
    Git {
        git: String,
        commit: String,
    },
    Folder {
        folder: PathBuf,
    },
    /// It runs in the manifest's folder, and `{tree}` in it is the folder to fill.
    Command {
        command: Vec<String>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault {
    pub file: RelPath,
    /// `None` for code outside any function.
    pub function: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub enum Bug {
    Real(Origin),
    Planted(Defect, u64),
}

#[derive(Clone, Debug, Serialize)]
pub struct Target {
    pub id: String,
    /// Defects that are planted in one project share its tree, which has this name.
    pub project: String,
    #[serde(skip)]
    pub tags: Vec<String>,
    /// The manifest's folder.
    #[serde(skip)]
    pub home: PathBuf,
    pub bug: Bug,
    pub fixed: Origin,
    pub setup: Vec<Vec<String>>,
    /// Empty if any test may be the one.
    pub failing: Vec<TestId>,
    pub fault: Vec<Fault>,
    pub report: Option<String>,
}

impl Target {
    /// Targets of different classes are never added up.
    pub fn class(&self) -> String {
        match &self.bug {
            Bug::Real(_) => "real".to_owned(),
            Bug::Planted(defect, _) => format!("planted {}", defect.name()),
        }
    }
}

pub fn read(file: &Path) -> Result<Vec<Target>, String> {
    let (text, bad) = (text_of(file)?, |why: String| format!("{}: {why}", file.display()));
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
    let mut ids = BTreeSet::new();
    for Target { id, project, .. } in &targets {
        // It names a folder, and a dot parts it from a defect's name.
        if project.is_empty() || !project.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter))
        {
            return Err(bad(format!("`{project}` is no id; use letters, digits, - and _")));
        }
        let is_shared = targets.iter().any(|other| other.id == *project && other.id != *id);
        if !ids.insert(id) || is_shared {
            return Err(bad(format!("two targets are called `{project}`; rename one")));
        }
    }
    Ok(targets)
}

pub fn text_of(file: &Path) -> Result<SourceText, String> {
    let shown = file.display();
    if file.metadata().is_ok_and(|meta| !meta.is_file() || meta.len() > MAX_BYTES) {
        return Err(format!("{shown} is no plain file of up to {} MB; name another", MAX_BYTES >> 20));
    }
    let bytes = std::fs::read(file).map_err(|error| format!("cannot read {shown} ({error}); check its name"))?;
    Ok(SourceText::decode(&bytes))
}

fn expand(entry: Entry, home: &Path) -> Result<Vec<Target>, String> {
    let Entry { id, tags, affected, fixed, setup, plant, failing, fault, report } = entry;
    affected.iter().chain([&fixed]).try_for_each(|origin| check(origin, home))?;
    if setup.iter().any(Vec::is_empty) {
        return Err("has an empty command in `setup`; remove it".to_owned());
    }
    let bugs: Vec<(String, Bug)> = match (affected, plant) {
        (Some(origin), None) => vec![(id.clone(), Bug::Real(origin))],
        (None, Some(Planting { defects, seeds })) if seeds.len() >= MIN_SEEDS && !defects.is_empty() => {
            let pairs = defects.iter().flat_map(|&defect| seeds.iter().map(move |&seed| (defect, seed)));
            pairs.map(|(defect, seed)| (format!("{id}.{}.{seed}", defect.name()), Bug::Planted(defect, seed))).collect()
        }
        (None, Some(_)) => return Err(format!("must plant a defect, from {MIN_SEEDS} different seeds or more")),
        _ => return Err("must have either `affected`, for a real bug, or `plant`".to_owned()),
    };
    let target = |(name, bug)| Target {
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
    Ok(bugs.into_iter().map(target).collect())
}

fn check(origin: &Origin, home: &Path) -> Result<(), String> {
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
