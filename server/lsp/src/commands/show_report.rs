//! `redgreen.showReport`: opens the last result or a past run, as Markdown with a list of the others, or as its page.

use redgreen_core::words::brief;
use redgreen_engine::{RunSummary, Store};
use redgreen_report::{Record, markdown, outcome_name, utc};

use super::{Arguments, Command, Offer, Place};
use crate::uri;
use crate::workspace::Workspace;

pub const COMMAND: Command = Command { name: "redgreen.showReport", run, offer };

const LISTED: usize = 20;

fn run(workspace: &mut Workspace, arguments: &Arguments) -> Result<(), String> {
    let (mut number, mut as_page) = (arguments.get::<i64>("run")?, arguments.get("page")?.unwrap_or(false));
    for word in &arguments.words {
        match word.parse() {
            Ok(given) => number = Some(given),
            Err(_) if word == "page" => as_page = true,
            Err(_) => {
                return Err(format!("`{word}` is no argument of showReport; give a run's number, `page`, or both"));
            }
        }
    }
    // The last result is at hand without the store, so a broken one only costs the past.
    let store = Store::open(&workspace.host).ok();
    let runs = store.as_ref().and_then(|store| store.runs(Some(&workspace.job().root)).ok()).unwrap_or_default();
    let past = |id| store.as_ref()?.run(id).ok()?.map(|past| (past.report, past.events));
    let latest = || past(runs.first()?.id);
    let (report, events) = match (number, workspace.last_report.clone()) {
        (Some(id), _) => past(id).ok_or_else(|| format!("There is no run {id} on record; `showReport` lists them"))?,
        (None, None) => latest().ok_or("There is no result yet; start a run with `runTests`")?,
        (None, Some(report)) => {
            let mut alike =
                runs.iter().take(LISTED).filter(|run| run.reason == report.reason).filter_map(|run| past(run.id));
            let same = alike.find(|(past, _)| past.origin == report.origin);
            let events = same.map(|(_, events)| events).unwrap_or_default();
            (report, events)
        }
    };
    let record =
        Record::new(&report, &events, &redgreen_engine::mask(&workspace.job_with_buffers()).keeping_literals());
    let page = workspace.keep_file("redgreen", "html", &record.html())?;
    if as_page {
        return workspace.show_file(page, true);
    }
    let link =
        uri::of_path(&page).map(|page| format!("\n`showReport page` opens [this run's page](<{}>).\n", page.as_str()));
    workspace.show("redgreen", &(record.markdown() + &link.unwrap_or_default() + &listing(&runs)))
}

fn listing(runs: &[RunSummary]) -> String {
    let line = |run: &RunSummary| {
        let (at, outcome) = (utc(run.at.unsigned_abs()), outcome_name(run.outcome).replace('_', " "));
        format!("- **{}**, {at}, {}, {outcome}: {}\n", run.id, run.command, markdown::text(&brief(&run.reason, 100)))
    };
    match runs.iter().take(LISTED).map(line).collect::<String>() {
        lines if lines.is_empty() => lines,
        lines => format!("\n### Past runs\n\n`showReport NUMBER` opens one.\n\n{lines}"),
    }
}

fn offer(place: &Place) -> Option<Offer> {
    let report = place.workspace.last_report.as_ref()?;
    place.offer(if place.has_fix() && report.patch.is_some() {
        "Show the diff and its proof"
    } else {
        "Show the report"
    })
}
