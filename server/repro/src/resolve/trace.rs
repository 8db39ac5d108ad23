//! Finds where a reported stack trace enters the project.
//!
//! Frames come from another machine and version, so they are matched by the end of their path and by function, never by
//! line.

use lazy_regex::regex;
use redgreen_core::RelPath;

use crate::claim::Quote;
use crate::project::{File, Project};
use crate::read::trace::{Trace, TraceFrame};

const MAX_FRAMES: usize = 60;
/// Folders that differ between a project's sources and what it publishes.
const LAYOUT_FOLDERS: &[&str] = &["src", "dist", "lib", "build", "main", "java"];

/// The innermost frame of a trace that is in the project.
pub(crate) struct TraceLocation {
    pub file: RelPath,
    pub function: String,
    /// Where that function is now; `None` if it is gone.
    pub line: Option<u32>,
    pub quote: Quote,
}

pub(super) fn locate(trace: &Trace, quote: &Quote, project: &Project) -> Option<TraceLocation> {
    trace.frames.iter().rev().take(MAX_FRAMES).find_map(|frame| locate_frame(frame, quote, project))
}

fn locate_frame(frame: &TraceFrame, quote: &Quote, project: &Project) -> Option<TraceLocation> {
    // One or two letters are a minifier's name, and angle brackets are no name.
    if frame.function.len() <= 2 || frame.function.starts_with('<') {
        return None;
    }
    let file = file_of(frame, project)?;
    let source = file.parse()?;
    let function = source.functions().iter().find(|it| it.name.rsplit('.').next() == Some(&frame.function));
    Some(TraceLocation {
        file: file.path.clone(),
        function: frame.function.clone(),
        line: function.map(|function| *function.lines.start()),
        quote: quote.clone(),
    })
}

/// The source file whose path ends most like the frame's.
fn file_of<'a>(frame: &TraceFrame, project: &'a Project) -> Option<&'a File> {
    let theirs = parts_from_end(&frame.path);
    let is_installed = regex!(r"site-packages|dist-packages|node_modules").is_match(&frame.path);
    let mut matches = Vec::new();
    for file in &project.sources {
        let ours = parts_from_end(file.path.as_str());
        let shared = ours.iter().zip(&theirs).take_while(|(a, b)| a == b).count();
        let is_match = shared > 1
            || (shared == ours.len() && (file.mentions(&frame.function) || (!is_installed && ours[0] != "index")));
        if is_match {
            matches.push((shared, file));
        }
    }
    matches.into_iter().max_by_key(|(shared, _)| *shared).map(|(_, file)| file)
}

fn parts_from_end(path: &str) -> Vec<&str> {
    let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
    stem.rsplit('/').filter(|part| !LAYOUT_FOLDERS.contains(part)).collect()
}
