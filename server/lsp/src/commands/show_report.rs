//! `redgreen.showReport`: opens the last result or a past run, as Markdown with a list of the others, or as its page.

use redgreen_core::words::brief;
use redgreen_core::{Report, TimedEvent};
use redgreen_engine::{PastRun, RunSummary, Store};
use redgreen_report::{Record, markdown, outcome_name, utc};

use super::{Arguments, Command, Offer, Place};
use crate::folder::Folder;
use crate::protocol::uri;
use crate::show_document::{show_in_browser, show_markdown, write_file};

pub const COMMAND: Command = Command { name: "redgreen.showReport", run, offer };

const LISTED: usize = 20;
const REASON_WIDTH: usize = 100;

fn run(folder: &mut Folder, arguments: &Arguments) -> Result<(), String> {
    let mut number = arguments.get::<i64>("run")?;
    let mut as_page = arguments.get("page")?.unwrap_or(false);
    for word in &arguments.words {
        match word.parse() {
            Ok(given) => number = Some(given),
            Err(_) if word == "page" => as_page = true,
            Err(_) => {
                return Err(format!("`{word}` is no argument of showReport; give a run's number, `page`, or both"));
            }
        }
    }
    let host = folder.workspace.host();
    let past = PastRuns::of(folder);
    let mask = folder.workspace.mask().keeping_literals();
    let (report, events) = past.pick(number, folder.workspace.view().last_report)?;
    let record = Record::new(&report, &events, &mask);
    let page = write_file(host, "redgreen", "html", &record.html())?;
    if as_page {
        return show_in_browser(folder.client(), &page);
    }
    let mut text = record.markdown();
    if let Some(page) = uri::of_path(&page) {
        text += &format!("\n`showReport page` opens [this run's page](<{}>).\n", page.as_str());
    }
    text += &past.listing();
    show_markdown(folder.client(), host, "redgreen", &text, &mask)
}

/// The last result is at hand without the store, so a broken one only costs the past.
struct PastRuns {
    store: Option<Store>,
    /// The latest first.
    runs: Vec<RunSummary>,
}

impl PastRuns {
    fn of(folder: &Folder) -> PastRuns {
        let store = Store::open(folder.workspace.host()).ok();
        let runs = store.as_ref().and_then(|store| store.runs(Some(folder.files.root())).ok()).unwrap_or_default();
        PastRuns { store, runs }
    }

    fn get(&self, id: i64) -> Option<PastRun> {
        self.store.as_ref()?.run(id).ok()?
    }

    /// The run with this number, or else the last result.
    fn pick(&self, number: Option<i64>, last: Option<&Report>) -> Result<(Report, Vec<TimedEvent>), String> {
        let run = match (number, last) {
            (Some(id), _) => {
                self.get(id).ok_or_else(|| format!("There is no run {id} on record; `showReport` lists them"))?
            }
            (None, Some(report)) => return Ok((report.clone(), self.events_of(report))),
            (None, None) => {
                let latest = self.runs.first().and_then(|run| self.get(run.id));
                latest.ok_or("There is no result yet; start a run with “Run All Tests” (`runTests`)")?
            }
        };
        Ok((run.report, run.events))
    }

    fn events_of(&self, report: &Report) -> Vec<TimedEvent> {
        for summary in self.runs.iter().take(LISTED) {
            if summary.reason == report.reason
                && let Some(run) = self.get(summary.id)
                && run.report.origin == report.origin
            {
                return run.events;
            }
        }
        Vec::new()
    }

    fn listing(&self) -> String {
        if self.runs.is_empty() {
            return String::new();
        }
        let mut text = "\n### Past runs\n\n`showReport NUMBER` opens one.\n\n".to_owned();
        for run in self.runs.iter().take(LISTED) {
            let at = utc(run.at.unsigned_abs());
            let outcome = outcome_name(run.outcome).replace('_', " ");
            let reason = markdown::text(&brief(&run.reason, REASON_WIDTH));
            text += &format!("- **{}**, {at}, {}, {outcome}: {reason}\n", run.id, run.command);
        }
        text
    }
}

fn offer(place: &Place) -> Option<Offer> {
    let report = place.view.last_report?;
    let has_diff = place.has_fix() && report.patch.is_some();
    place.offer(if has_diff { "Show the diff and its proof" } else { "Show the report" })
}
