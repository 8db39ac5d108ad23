//! `redgreen show`: lists past runs, or opens one.

use std::path::{Path, PathBuf};

use clap::Args;
use redgreen_core::words::{brief, count};
use redgreen_core::{ListedRun, Outcome, Report, out_files};
use redgreen_engine::{EngineError, Host, Job, PastRun, RunSummary, Store, cache_dir};
use redgreen_report::terminal::plain;
use redgreen_report::{Record, files, outcome_name, utc};

use crate::browser;
use crate::errors::unwritable;
use crate::output::{print_report, write};

const RUNS_SHOWN: usize = 20;
const REASON_WIDTH: usize = 72;
const LAST: &str = "last";

#[derive(Args)]
pub struct Show {
    /// A run's number or `last`, to open it; the project's folder [default: .]
    #[arg(value_name = "RUN|PATH", num_args = 0..=2)]
    words: Vec<PathBuf>,
    /// The runs of every project, and of clones
    #[arg(long)]
    all: bool,
    /// Write the run's files to this folder; without a number, the last run's
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print one result object on standard output
    #[arg(long)]
    json: bool,
}

impl Show {
    pub fn run(&self) -> Result<(), EngineError> {
        let host = Host::current();
        let mut runs = Vec::new();
        let mut folders = Vec::new();
        for word in &self.words {
            match word.to_str() {
                Some(run) if run == LAST || run.parse::<i64>().is_ok() => runs.push(run),
                _ => folders.push(word.as_path()),
            }
        }
        let folder = folders.first().copied().unwrap_or(Path::new("."));
        if runs.len() > 1 || folders.len() > 1 || !folder.is_dir() {
            let remedy =
                "`show` takes a run's number or `last`, and a project's folder; `redgreen show` lists the numbers";
            return Err(EngineError::BadInput(remedy.to_owned()));
        }
        let store = Store::open(&host)?;
        let known = if self.all { store.runs(None)? } else { runs_around(&store, folder)? };
        let wanted = match runs.first() {
            Some(run) => run,
            None if self.out.is_some() => LAST,
            None => return self.list(&store, &known),
        };
        let id = if wanted == LAST { known.first().map(|run| run.id) } else { wanted.parse().ok() };
        if let Some(id) = id
            && let Some(past) = store.run(id)?
        {
            return self.open(&host, &past);
        }
        let missing = "there is no such run on record; `redgreen show --all` lists those that are";
        Err(EngineError::BadInput(missing.to_owned()))
    }

    fn open(&self, host: &Host, past: &PastRun) -> Result<(), EngineError> {
        // The run was masked when it was kept, but for its patch, and for secrets that were not known then.
        let mask = redgreen_engine::mask(&Job::new(&past.summary.root));
        let record = Record::new(&past.report, &past.events, &mask.keeping_literals());
        let page = match &self.out {
            Some(out) => {
                files::write(&Record::new(&past.report, &past.events, &mask), out, None)
                    .map_err(|error| unwritable(out, &error))?;
                Some(out.join(out_files::HTML))
            }
            None if self.json => None,
            None => {
                let cache = cache_dir(host);
                let page = files::keep(&cache, "redgreen", "html", &record.html())
                    .map_err(|error| unwritable(&cache, &error))?;
                browser::open(host, page.as_os_str());
                Some(page)
            }
        };
        let steps: Vec<String> = page.iter().map(|page| format!("The report is in {}", page.display())).collect();
        print_report(record.report(), self.json, &steps);
        Ok(())
    }

    fn list(&self, store: &Store, runs: &[RunSummary]) -> Result<(), EngineError> {
        let reason = match (runs.len(), self.all) {
            (0, true) => "No run is on record.".to_owned(),
            (0, false) => "No run of this folder is on record; --all lists those of others.".to_owned(),
            (runs, _) => format!("{} on record; `redgreen show NUMBER` opens one.", count(runs, "run")),
        };
        if self.json {
            let mut report = Report::new(Outcome::Listed, reason);
            report.runs = Some(runs.iter().map(|run| listed(store, run)).collect::<Result<_, _>>()?);
            write(&format!("{:#}\n", serde_json::json!(report)));
            return Ok(());
        }
        for run in runs.iter().take(RUNS_SHOWN).rev() {
            let about = if self.all { project_name(store, run)? } else { brief(&run.reason, REASON_WIDTH) };
            let at = utc(run.at.unsigned_abs());
            let outcome = outcome_name(run.outcome);
            write(&format!("{:>5}  {at}  {:<7}  {outcome:<14}  {}\n", run.id, run.command, plain(&about)));
        }
        write(&format!("{reason}\n"));
        Ok(())
    }
}

fn listed(store: &Store, run: &RunSummary) -> Result<ListedRun, EngineError> {
    Ok(ListedRun {
        id: run.id,
        at: run.at,
        command: run.command.clone(),
        project: project_name(store, run)?,
        background: run.background,
        outcome: run.outcome,
        reason: run.reason.clone(),
    })
}

fn project_name(store: &Store, run: &RunSummary) -> Result<String, EngineError> {
    if run.root.exists() {
        return Ok(run.root.display().to_string());
    }
    // A clone's folder is gone, and said nothing to the user.
    Ok(store.run(run.id)?.map(|past| past.report.origin.project).unwrap_or_default())
}

/// Those of the nearest project that holds this folder.
fn runs_around(store: &Store, folder: &Path) -> Result<Vec<RunSummary>, EngineError> {
    for dir in folder.canonicalize().unwrap_or_else(|_| folder.to_owned()).ancestors() {
        let runs = store.runs(Some(dir))?;
        if !runs.is_empty() || dir.join(".git").exists() {
            return Ok(runs);
        }
    }
    Ok(Vec::new())
}
