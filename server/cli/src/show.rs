//! `redgreen show`: lists past runs, or opens one.

use std::path::{Path, PathBuf};

use clap::Args;
use redgreen_core::words::{brief, count};
use redgreen_core::{Outcome, Report};
use redgreen_engine::{EngineError, Host, Job, PastRun, RunSummary, Store, cache_dir};
use redgreen_report::terminal::plain;
use redgreen_report::{Record, files, outcome_name, utc};

use crate::run::unwritable;
use crate::{browser, print, write};

const LISTED: usize = 20;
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
        let is_run = |word: &&Path| word.to_str().is_some_and(|word| word == LAST || word.parse::<i64>().is_ok());
        let (runs, folders): (Vec<&Path>, Vec<&Path>) = self.words.iter().map(PathBuf::as_path).partition(is_run);
        let folder = folders.first().copied().unwrap_or(Path::new("."));
        if runs.len() > 1 || folders.len() > 1 || !folder.is_dir() {
            let remedy =
                "`show` takes a run's number or `last`, and a project's folder; `redgreen show` lists the numbers";
            return Err(EngineError::BadInput(remedy.to_owned()));
        }
        let store = Store::open(&host)?;
        let known = store.runs((!self.all).then_some(folder))?;
        let id = match runs.first().and_then(|word| word.to_str()).or(self.out.as_ref().map(|_| LAST)) {
            None => return self.list(&store, &known),
            Some(word) => word.parse().ok().or(known.first().map(|run| run.id)),
        };
        let past = id.map(|id| store.run(id)).transpose()?.flatten();
        let missing = "there is no such run on record; `redgreen show --all` lists those that are";
        let past = past.ok_or_else(|| EngineError::BadInput(missing.to_owned()))?;
        self.open(&host, &past)
    }

    fn open(&self, host: &Host, past: &PastRun) -> Result<(), EngineError> {
        // The run was masked when it was kept, but for its patch, and for secrets that were not known then.
        let mask = redgreen_engine::mask(&Job::new(&past.summary.root));
        let record = Record::new(&past.report, &past.events, &mask.keeping_literals());
        let page = match &self.out {
            Some(out) => {
                files::write(&Record::new(&past.report, &past.events, &mask), out, None)
                    .map_err(|error| unwritable(out, &error))?;
                Some(out.join("report.html"))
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
        print(record.report(), self.json, &steps);
        Ok(())
    }

    fn list(&self, store: &Store, runs: &[RunSummary]) -> Result<(), EngineError> {
        let reason = match (runs.len(), self.all) {
            (0, true) => "No run is on record.".to_owned(),
            (0, false) => "No run of this folder is on record; --all lists those of others.".to_owned(),
            (runs, _) => format!("{} on record; `redgreen show NUMBER` opens one.", count(runs, "run")),
        };
        // A clone's folder is gone, and said nothing to the user.
        let project = |run: &RunSummary| match run.root.exists() {
            true => Ok(run.root.display().to_string()),
            false => store.run(run.id).map(|past| past.map(|past| past.report.origin.project).unwrap_or_default()),
        };
        if self.json {
            let mut result = serde_json::json!(Report::new(Outcome::Listed, reason));
            result["runs"] = serde_json::json!(runs);
            for (at, run) in runs.iter().enumerate() {
                result["runs"][at]["project"] = project(run)?.into();
            }
            write(&format!("{result:#}\n"));
            return Ok(());
        }
        for run in runs.iter().take(LISTED).rev() {
            let about = if self.all { project(run)? } else { brief(&run.reason, 72) };
            let (at, outcome) = (utc(run.at.unsigned_abs()), outcome_name(run.outcome));
            write(&format!("{:>5}  {at}  {:<7}  {outcome:<14}  {}\n", run.id, run.command, plain(&about)));
        }
        write(&format!("{reason}\n"));
        Ok(())
    }
}
