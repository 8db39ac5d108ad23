//! The page: markup, style, script and data in one file.
//!
//! Invariants: its policy lets it load nothing and run no script but its own; a project's text is in it only as JSON,
//! which the script shows as text; and it stays below 5 MB, whatever the run.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use redgreen_core::TimedEvent;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::record::Record;
use crate::timeline::{PER_KIND, thinned};
use crate::wording::{facts, headline, next_step, not_checked};
use crate::{question, review};

const MARKUP: &str = include_str!("../page/page.html");
const STYLE: [&str; 5] = [
    include_str!("../page/frame.css"),
    include_str!("../page/timeline.css"),
    include_str!("../page/graph.css"),
    include_str!("../page/code.css"),
    include_str!("../page/parts.css"),
];
/// Each module comes after those that it imports.
const MODULES: [&str; 9] = [
    include_str!("../page/dom.js"),
    include_str!("../page/state.js"),
    include_str!("../page/code.js"),
    include_str!("../page/diff.js"),
    include_str!("../page/graph.js"),
    include_str!("../page/chart.js"),
    include_str!("../page/panels.js"),
    include_str!("../page/timeline.js"),
    include_str!("../page/main.js"),
];
const MAX_DATA_BYTES: usize = 4_000_000;
const MAX_ITEMS: usize = 512;
const MIN_ITEMS: usize = 2;
const MIN_TEXT_BYTES: usize = 80;
const MAX_TEXT_BYTES: usize = 1 << 19;
/// More than any object has fields, so that only maps are cut.
const MIN_ENTRIES: usize = 64;

impl Record {
    /// One file, which loads nothing.
    pub fn html(&self) -> String {
        render(&ended(self), false)
    }
}

/// What the page shows of a run that has ended.
pub(crate) fn ended(record: &Record) -> String {
    let report = record.report();
    let mut result = json!(report);
    result["patch"] = Value::Null;
    // The page shows these as experiments, or not at all.
    result["candidates"] = json!([]);
    result["survivors"] = json!([]);
    result["diff"] = Value::Null;
    let data = json!({
        "project": report.origin.project,
        "seconds": report.stats.seconds,
        "end": {
            "headline": headline(report),
            "exitCode": report.outcome.exit_code(),
            "report": result,
            "diff": report.diff.clone().or_else(|| record.readable_diff()),
            "isJudged": report.diff.is_some(),
            "review": review::sections(report),
            // A patch that is cut would not apply, and is not offered.
            "patch": record.diff_to_download().filter(|patch| patch.len() <= MAX_TEXT_BYTES),
            "reach": report.impact.as_ref().map(|impact| impact.summary()),
            "experiments": question::experiments(report),
            "experimentsNote": question::NO_FIX,
            "asking": question::asking(report),
            "nextStep": next_step(report),
            "notChecked": not_checked(report),
            "facts": facts(report),
        },
    });
    bounded(&data, record.events())
}

pub(crate) fn running(project: &str, seconds: f64, events: &[TimedEvent]) -> String {
    bounded(&json!({ "project": project, "seconds": seconds, "end": null }), events)
}

/// Shortens every list and text, more and more, until the whole fits.
fn bounded(data: &Value, events: &[TimedEvent]) -> String {
    let mut shrink = 1;
    loop {
        let items = (MAX_ITEMS / shrink).max(MIN_ITEMS);
        let bytes = (MAX_TEXT_BYTES / shrink / shrink).max(MIN_TEXT_BYTES);
        let mut shown = clipped(data, items, bytes);
        if shown["end"]["patch"] != data["end"]["patch"] {
            shown["end"]["patch"] = Value::Null;
        }
        let kept = thinned(events, (PER_KIND / shrink).max(MIN_ITEMS));
        shown["moments"] = kept.iter().map(|event| clipped(&json!(event), items, bytes)).collect();
        // No tag or comment can start in a script element without this character.
        let text = shown.to_string().replace('<', "\\u003c");
        if text.len() <= MAX_DATA_BYTES || items == MIN_ITEMS {
            return text;
        }
        shrink *= 2;
    }
}

fn clipped(value: &Value, items: usize, bytes: usize) -> Value {
    let inner = |value| clipped(value, items, bytes);
    match value {
        Value::String(text) if text.len() > bytes => {
            let end = (0..=bytes).rfind(|&end| text.is_char_boundary(end)).unwrap_or(0);
            format!("{}…", &text[..end]).into()
        }
        Value::Array(list) => list.iter().take(items).map(inner).collect(),
        Value::Object(map) => {
            map.iter().take(items.max(MIN_ENTRIES)).map(|(key, it)| (key.clone(), inner(it))).collect()
        }
        other => other.clone(),
    }
}

/// A `live` page may ask the server that it came from for news.
pub(crate) fn render(data: &str, live: bool) -> String {
    let style = STYLE.concat();
    let script = script();
    let hash = |text: &str| STANDARD.encode(Sha256::digest(text));
    let policy = format!(
        "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src 'sha256-{}'; \
         script-src 'sha256-{}'{}",
        hash(&style),
        hash(&script),
        if live { "; connect-src 'self'" } else { "" }
    );
    // The data comes last, so that nothing in it is taken for a place to fill.
    let page = MARKUP.replace("{policy}", &policy).replace("<!--style-->", &format!("<style>{style}</style>"));
    let scripts = format!(
        "<script type=\"application/json\" id=\"data\">{data}</script>\n<script type=\"module\">{script}</script>"
    );
    page.replace("<!--scripts-->", &scripts)
}

/// The modules as one, in which their names share a scope. An import has to fit on one line.
fn script() -> String {
    let mut script = String::new();
    for line in MODULES.iter().flat_map(|module| module.lines()) {
        if !line.starts_with("import ") {
            script += line.strip_prefix("export ").unwrap_or(line);
            script.push('\n');
        }
    }
    script
}
