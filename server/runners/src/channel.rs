//! The messages of a cold run, read as they are written.
//!
//! A killed process leaves half a line and project code can write anything, so what cannot be read is passed over.
//! That loses a result, and a lost result is never a pass.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use redgreen_core::{Coverage, RelPath, Status, TestId, TestResult};
use serde::Deserialize;

use crate::tally::Tally;

/// A longer line is no probe's, and is dropped rather than held in memory.
pub(crate) const MAX_LINE: usize = 16 << 20;

#[derive(Debug, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Message {
    Hello,
    Version {
        name: String,
        version: String,
    },
    Collected {
        ids: Vec<TestId>,
    },
    Start {
        id: TestId,
    },
    Leave {
        id: TestId,
    },
    Result(Box<TestResult>),
    /// A test has ended that the runner counts, and that gets no result.
    Aside {
        status: Status,
    },
    /// The runner's own count, or one process's share of it.
    Tally(Tally),
    LoadCoverage {
        coverage: Coverage,
    },
    Loaded {
        #[serde(default)]
        files: Vec<RelPath>,
        #[serde(default)]
        foreign: Vec<String>,
    },
    Tampered {
        text: String,
    },
    Leftovers {
        names: Vec<String>,
    },
    Problem {
        text: String,
    },
    End,
}

/// Collects bytes and gives back whole lines.
#[derive(Default)]
pub(crate) struct Lines(Vec<u8>);

impl Lines {
    pub fn push(&mut self, bytes: &[u8]) -> Vec<String> {
        let complete = bytes.iter().rposition(|&byte| byte == b'\n').map(|last| self.0.len() + last + 1);
        self.0.extend_from_slice(bytes);
        let lines = complete.map(|end| self.0.drain(..end).collect::<Vec<u8>>()).unwrap_or_default();
        if self.0.len() > MAX_LINE {
            self.0.clear();
        }
        String::from_utf8_lossy(&lines).lines().map(str::to_owned).collect()
    }
}

/// Follows every `.jsonl` file in a folder.
pub(crate) struct ChannelReader {
    dir: PathBuf,
    files: BTreeMap<PathBuf, (File, Lines)>,
}

impl ChannelReader {
    pub fn new(dir: &Path) -> ChannelReader {
        ChannelReader { dir: dir.to_owned(), files: BTreeMap::new() }
    }

    /// Hands over the messages written since the last call.
    pub fn poll(&mut self, handle: &mut dyn FnMut(Message)) {
        for item in fs::read_dir(&self.dir).into_iter().flatten().flatten() {
            let path = item.path();
            let is_log = path.extension().is_some_and(|extension| extension == "jsonl")
                && item.file_type().is_ok_and(|kind| kind.is_file());
            if is_log
                && !self.files.contains_key(&path)
                && let Ok(file) = File::open(&path)
            {
                self.files.insert(path, (file, Lines::default()));
            }
        }
        let mut chunk = vec![0; 256 << 10];
        for (file, lines) in self.files.values_mut() {
            while let Ok(length @ 1..) = file.read(&mut chunk) {
                for message in lines.push(&chunk[..length]).iter().filter_map(|line| parse(line)) {
                    handle(message);
                }
            }
        }
    }
}

fn parse(line: &str) -> Option<Message> {
    let mut message = serde_json::from_str(line).ok()?;
    if let Message::Result(result) = &mut message {
        // Probes may list lines in any order.
        let reported = std::mem::take(&mut result.coverage);
        result.coverage.merge(reported);
        result.seconds = result.seconds.clamp(0.0, 1e6);
    }
    Some(message)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_result_is_read_with_its_lines_sorted() {
        let line = r#"{"type":"result","id":"t.py::a","status":"failed","error":{"message":"password='x'"},"coverage":{"m.py":[3,1]}}"#;
        let Some(Message::Result(result)) = parse(line) else { panic!("not a result") };
        assert_eq!(result.error.unwrap().message, "password='x'");
        assert_eq!(result.coverage.lines(&RelPath::new("m.py").unwrap()), [1, 3]);
        assert!(parse(&line[..40]).is_none());
    }

    const SAMPLES: &[&str] = &[
        r#"{"type":"result","id":"t.py::a[1]","status":"failed","line":3,"seconds":1e9,"coverage":{"a/m.py":[3,1]},"error":{"kind":"E","message":"token='x'","frames":[{"file":"m.py","line":2}]}}"#,
        r#"{"type":"loaded","files":["a/m.py"],"foreign":["/x/m.py"]}"#,
        r#"{"type":"load_coverage","coverage":{"a/m.py":[1,2]}}"#,
    ];

    proptest! {
        #![proptest_config(redgreen_fuzz::seeded(256))]

        #[test]
        fn a_mangled_message_names_no_file_outside_the_tree(line in redgreen_fuzz::mangled(SAMPLES)) {
            let files: Vec<RelPath> = match parse(&line) {
                Some(Message::Result(result)) => {
                    prop_assert!(result.id.as_str().starts_with(result.id.family()) && result.seconds <= 1e6);
                    let frames = result.frames().iter().map(|frame| &frame.file);
                    result.coverage.files().map(|(file, _)| file).chain(frames).cloned().chain([result.id.file()]).collect()
                }
                Some(Message::Loaded { files, .. }) => files,
                Some(Message::LoadCoverage { coverage }) => coverage.files().map(|(file, _)| file.clone()).collect(),
                _ => Vec::new(),
            };
            prop_assert!(files.iter().all(|file| !file.as_str().starts_with('/') && file.parts().all(|part| part != "..")));
        }

        #[test]
        fn lines_do_not_depend_on_how_the_bytes_arrive(text in "[a\u{e9}\n]{0,40}", size in 1..8usize) {
            let mut lines = Lines::default();
            let pieces: Vec<String> = text.as_bytes().chunks(size).flat_map(|chunk| lines.push(chunk)).collect();
            let whole = text.rsplit_once('\n').map(|(whole, _)| whole.split('\n').collect::<Vec<_>>());
            prop_assert_eq!(pieces, whole.unwrap_or_default());
        }
    }
}
