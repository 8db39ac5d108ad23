//! The crate's tests, as tables of code.

mod experiments;
mod judge;
mod properties;
mod reach;
mod recorded;
mod variations;

use std::sync::Arc;

use redgreen_core::{Frame, RelPath, TestError, Visit};
use redgreen_syntax::Source;

use crate::{Facts, Proposals, Vocabulary};

fn parse(name: &str, text: &str) -> Arc<Source> {
    let source = Source::parse(RelPath::new(name).unwrap(), text.into()).unwrap();
    assert_eq!(source.syntax_error(), None, "{name}:\n{text}");
    Arc::new(source)
}

/// `error` is `Kind: message`, raised at `line`, or nothing.
fn propose(source: &Arc<Source>, line: u32, error: &str, visits: &[Visit]) -> Proposals {
    let frames = vec![Frame { file: source.path().clone(), line, function: String::new() }];
    let errors = Vec::from_iter(
        error.split_once(": ").map(|(kind, message)| TestError { frames, ..TestError::new(kind, message) }),
    );
    crate::propose(source, line, &Facts::new(&errors, visits, &Vocabulary::new([source.clone()])))
}
