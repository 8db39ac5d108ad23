//! Narrows the changes between a green and a red state to the few that break the test.
//!
//! Invariant: what comes out has been seen to turn the tests green when it is taken back.

use std::collections::BTreeMap;
use std::time::Duration;

use redgreen_core::{Bytes, Edit, Patch, RelPath, SourceText, TestId};
use redgreen_runners::Role;
use redgreen_syntax::Source;

use super::inquiry::{HANG_LIMIT, Inquiry};
use super::statements;
use crate::EngineError;
use crate::pieces::{Piece, assemble, hunks, lines_of, reduce};
use crate::tree::parse;

/// A change in which more statements than this have no look-alike on the other side is a rewrite. A mix of its old and new
/// statements may pass the tests, but it takes a run for each to find, and is code that nobody wrote.
const REWRITE: usize = 6;

/// Patches of the red state that take a part of the change back.
pub(super) struct Culprit {
    /// The statements that are needed.
    pub undo: Patch,
    /// The whole hunks that they lie in.
    pub hunks: Patch,
    /// How many hunks there were to choose from.
    pub among: usize,
    /// There was time to show that each of those hunks is needed.
    pub is_minimal: bool,
}

/// `red` and `green` lead to their states. `guards` are passing tests that must pass too.
pub(super) fn narrow(
    inquiry: &Inquiry,
    (red, green): (&Patch, &Patch),
    tests: &[TestId],
    guards: &[TestId],
) -> Result<Culprit, EngineError> {
    let narrowing = Narrowing { inquiry, red, all: red.reversed().then(green), tests, guards };
    let (all, pieces) = (&narrowing.all, hunks(&narrowing.all));
    let among = pieces.len();
    let coarse = reduce(likeliest_first(inquiry, all, pieces, tests), |pieces| narrowing.works(pieces, None))?;
    let hunks = assemble(all, &coarse.pieces);
    let undo = if coarse.is_minimal { narrowing.statements(&coarse.pieces)? } else { hunks.clone() };
    Ok(Culprit { undo, hunks, among, is_minimal: coarse.is_minimal })
}

struct Narrowing<'a> {
    inquiry: &'a Inquiry<'a>,
    red: &'a Patch,
    /// Leads from the red state to the green one.
    all: Patch,
    tests: &'a [TestId],
    guards: &'a [TestId],
}

impl Narrowing<'_> {
    /// Whether these pieces turn the red state green; `None` if there is no time to find out.
    fn works(&self, pieces: &[Piece], limit: Option<Duration>) -> Result<Option<bool>, EngineError> {
        let Narrowing { inquiry, red, all, tests, guards } = self;
        let is_sound = |file: &RelPath, bytes: Option<&Bytes>| {
            parse(file, bytes).is_none_or(|source| source.syntax_error().is_none())
        };
        let part = assemble(all, pieces);
        // Half of a block is no state, and need not be run to be known as red.
        let is_torn = part.files().any(|(file, change)| {
            let whole = all.get(file).and_then(|whole| whole.after.as_ref());
            change.after.as_ref() != whole && !is_sound(file, change.after.as_ref()) && is_sound(file, whole)
        });
        if is_torn || inquiry.is_spent() {
            return Ok(is_torn.then_some(false));
        }
        let run = inquiry.run_within(&red.then(&part), guards, limit)?;
        Ok(Some(tests.iter().chain(*guards).all(|id| run.is_green(id))))
    }

    /// The statements of the `coarse` hunks that are needed.
    fn statements(&self, coarse: &[Piece]) -> Result<Patch, EngineError> {
        let Narrowing { inquiry, all, tests, .. } = self;
        let finer = |piece: &Piece, is_rewrite| {
            let (Some(hunk), Some(change)) = (&piece.edit, all.get(&piece.file)) else { return vec![piece.clone()] };
            let edits = statements::split(&piece.file, &change.text_before(), hunk, is_rewrite).into_iter().enumerate();
            edits.map(|(order, edit)| Piece { file: piece.file.clone(), edit: Some(edit), order }).collect()
        };
        let split = |is_rewrite| coarse.iter().flat_map(|piece| finer(piece, is_rewrite)).collect::<Vec<_>>();
        let (hunks, statements) = (assemble(all, coarse), split(false));
        if statements.len() <= coarse.len() {
            return Ok(hunks);
        }
        let sources: BTreeMap<&RelPath, Option<Source>> =
            hunks.files().map(|(file, change)| (file, parse(file, change.before.as_ref()))).collect();
        let is_aside = |piece: &Piece| {
            let source = sources.get(&piece.file).and_then(Option::as_ref);
            source.zip(piece.edit.as_ref()).is_some_and(|(source, edit)| statements::removes_an_aside(source, edit))
        };
        let strictly = split(true);
        let has_partner =
            |piece: &Piece| piece.edit.as_ref().is_some_and(|it| !it.text.is_empty() && !it.range.is_empty());
        let is_rewrite = strictly.iter().filter(|piece| !is_aside(piece) && !has_partner(piece)).count() > REWRITE;
        let ranked = likeliest_first(inquiry, all, if is_rewrite { strictly } else { statements }, tests);
        let (apart, together): (Vec<Piece>, _) = ranked.into_iter().partition(|piece| !is_rewrite || is_aside(piece));
        let parts = is_rewrite.then_some(together).into_iter().chain(apart.into_iter().map(|piece| vec![piece]));
        // Half of a loop seldom ends.
        let limit = HANG_LIMIT + Duration::from_secs_f64(2.0 * inquiry.slowest_green());
        let mut needed = reduce(parts.collect(), |parts| self.works(&parts.concat(), Some(limit)))?.pieces;
        // An aside may have had to go only for the sake of another, such as the use of a variable, which has since come back.
        for at in (0..needed.len()).rev() {
            let rest = [&needed[..at], &needed[at + 1..]].concat().concat();
            if !rest.is_empty() && needed[at].iter().all(is_aside) && self.works(&rest, Some(limit))? == Some(true) {
                needed.remove(at);
            }
        }
        Ok(assemble(all, &needed.concat()))
    }
}

/// Code before tests, and the functions that are suspects before others. What changes only comments goes last.
fn likeliest_first(inquiry: &Inquiry, all: &Patch, pieces: Vec<Piece>, tests: &[TestId]) -> Vec<Piece> {
    let tournament = inquiry.tournament;
    let groups = tournament.groups.iter().filter(|group| group.failures.iter().any(|id| tests.contains(id)));
    let sites: Vec<_> = groups.flat_map(|group| &group.sites).collect();
    let mut rated: Vec<(f64, Piece)> = Vec::new();
    for pieces in pieces.chunk_by(|a, b| a.file == b.file) {
        let (file, change) = (&pieces[0].file, all.get(&pieces[0].file));
        let source = change.filter(|_| inquiry.matters(file)).and_then(|change| parse(file, change.before.as_ref()));
        let base = match (inquiry.matters(file), tournament.session.suite.role(file)) {
            (false, _) => -2.0,
            (true, Role::Source) => 0.0,
            (true, _) => -1.0,
        };
        let rate = |source: &Source, edit: &Edit| {
            if tokens(file, &source.text().as_str()[edit.range.clone()]) == tokens(file, &edit.text) {
                return -1.5;
            }
            let lines = lines_of(source.text(), edit);
            let names: Vec<_> =
                [lines.start(), lines.end()].map(|&line| source.function_at(line).map(|it| it.name)).into();
            let is_near = |site: &&&crate::locate::Site| {
                site.file() == file && names.contains(&site.function.as_ref().map(|function| function.name.clone()))
            };
            sites.iter().filter(is_near).map(|site| site.score).fold(0.0, f64::max)
        };
        let own =
            |piece: &Piece| source.as_ref().zip(piece.edit.as_ref()).map_or(0.0, |(source, edit)| rate(source, edit));
        rated.extend(pieces.iter().map(|piece| (base + own(piece), piece.clone())));
    }
    rated.sort_by(|a, b| b.0.total_cmp(&a.0));
    rated.into_iter().map(|(_, piece)| piece).collect()
}

/// The tokens of a piece of a file, without comments.
pub(super) fn tokens(file: &RelPath, text: &str) -> Vec<String> {
    match Source::parse(file.clone(), SourceText::from(text)) {
        Some(source) => source.root().tokens().filter(|it| !it.trim().is_empty()).map(str::to_owned).collect(),
        None => text.split_whitespace().map(str::to_owned).collect(),
    }
}
