//! Takes a revert apart into pieces that can each be taken back alone.
//!
//! Invariant: without any piece the files stay as they are, and all pieces together do just what the revert does.

use std::collections::{BTreeSet, HashMap};

use redgreen_core::{FileChange, Patch, RelPath, SourceText};
use redgreen_syntax::Source;

use super::align::{AlignStep, align, first_block};
use super::entries::{assignment, bracketed, entries};
use super::spans::{Span, write};
use super::units::{self, MAX_DEPTH, Unit, UnitKind, joined, similarity, words};
use crate::project::tree::MAX_SOURCE_BYTES;

/// What taking a piece back does. Those that lose least come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Action {
    Replace,
    Restore,
    Move,
    Remove,
    RemoveBlock,
    /// It changes only comments, blanks or separators.
    Layout,
    WholeFile,
}

pub(super) struct DiffPiece {
    pub id: usize,
    /// The same for the pieces of one function, and of one statement.
    pub scope: usize,
    pub statement: usize,
    pub action: Action,
    pub file: RelPath,
    pub function: Option<String>,
}

pub(super) struct Diff<'a> {
    pub pieces: Vec<DiffPiece>,
    files: Vec<FileDiff<'a>>,
}

struct FileDiff<'a> {
    file: &'a RelPath,
    change: &'a FileChange,
    ids: std::ops::Range<usize>,
    /// The text, with a line end after its last line.
    spans: Vec<Span>,
    /// The pieces for the file as a whole, for its encoding and mode, and for the end of its last line.
    whole: Option<usize>,
    storage: Option<usize>,
    ending: Option<usize>,
}

impl<'a> Diff<'a> {
    pub fn of(revert: &'a Patch) -> Diff<'a> {
        let mut pieces = Vec::new();
        let mut groups = 0;
        let mut files = Vec::new();
        for (file, change) in revert.files() {
            files.push(Splitter { file, pieces: &mut pieces, groups: &mut groups }.file(file, change));
        }
        Diff { pieces, files }
    }

    /// The patch that takes these pieces back.
    pub fn patch(&self, pieces: &BTreeSet<usize>) -> Patch {
        let touched = self.files.iter().filter(|diff| diff.ids.clone().any(|id| pieces.contains(&id)));
        touched.filter_map(|diff| Some((diff.file.clone(), diff.change(pieces)?))).collect()
    }
}

impl FileDiff<'_> {
    fn change(&self, pieces: &BTreeSet<usize>) -> Option<FileChange> {
        let is_taken = |piece: Option<usize>| piece.is_some_and(|piece| pieces.contains(&piece));
        if is_taken(self.whole) {
            return Some(self.change.clone());
        }
        let now = self.change.text_before();
        let then = self.change.text_after();
        let mut text = String::new();
        write(&self.spans, pieces, &mut text);
        let ending = if is_taken(self.ending) { &then } else { &now };
        if is_unended(ending) {
            let last_line_end = ["\r\n", "\n", "\r"].into_iter().find(|end| text.ends_with(end));
            text.truncate(text.len() - last_line_end.map_or(0, str::len));
        }
        let stored = if is_taken(self.storage) { &then } else { &now };
        Some(FileChange {
            before: self.change.before.clone(),
            after: Some(stored.encode(&text)?.into()),
            executable: if is_taken(self.storage) { self.change.executable } else { None },
        })
    }
}

fn is_unended(text: &SourceText) -> bool {
    !text.as_str().is_empty() && !text.as_str().ends_with(['\n', '\r'])
}

/// So that a line can be put after the last one.
fn ended(text: &SourceText) -> SourceText {
    let end = if is_unended(text) { text.newline() } else { "" };
    SourceText::from(format!("{}{end}", text.as_str()).as_str())
}

/// Where in a file some units stand.
#[derive(Clone, Default)]
struct Place {
    scope: Option<usize>,
    /// Set within a line.
    statement: Option<usize>,
    function: Option<String>,
    /// How many brackets of the line are open.
    depth: usize,
    /// The entries here are known by what they say, as imported names are, and not by their position.
    is_set: bool,
}

/// A unit that only one side has, with the blanks that come and go with it.
struct Unpaired<'a> {
    step: &'a AlignStep,
    unit: &'a Unit,
    before: &'a str,
    after: &'a str,
}

/// For the new and the old place of each moved unit, the piece that moves it and its text.
type Moves = HashMap<(bool, usize), (usize, Vec<Span>)>;

struct Splitter<'a> {
    file: &'a RelPath,
    pieces: &'a mut Vec<DiffPiece>,
    groups: &'a mut usize,
}

impl Splitter<'_> {
    fn file<'f>(&mut self, file: &'f RelPath, change: &'f FileChange) -> FileDiff<'f> {
        let first = self.pieces.len();
        let mut diff =
            FileDiff { file, change, ids: first..first, spans: Vec::new(), whole: None, storage: None, ending: None };
        let now = change.text_before();
        let then = change.text_after();
        let is_text = |text: &SourceText| !text.as_str().contains('\0') && text.as_str().len() <= MAX_SOURCE_BYTES;
        let can_split =
            change.before.is_some() && is_text(&now) && is_text(&then) && now.encode(then.as_str()).is_some();
        // A new file is one suspect.
        let mut place = Place::default();
        if change.after.is_none() {
            place.scope = Some(self.group());
        }
        if can_split {
            let (new, old) = self.units(ended(&now), ended(&then));
            diff.spans = self.list(&new, &old, &place);
        }
        if !can_split || change.after.is_none() {
            diff.whole = Some(self.piece(&place, Action::WholeFile));
        } else {
            if is_unended(&now) != is_unended(&then) {
                diff.ending = Some(self.piece(&place, Action::Layout));
            }
            if change.executable.is_some() || now.encode(then.as_str()).as_deref() != change.after.as_deref() {
                diff.storage = Some(self.piece(&place, Action::Layout));
            }
        }
        diff.ids.end = self.pieces.len();
        diff
    }

    fn units(&self, now: SourceText, then: SourceText) -> (Vec<Unit>, Vec<Unit>) {
        let parse = |text: &SourceText| {
            Source::parse(self.file.clone(), text.clone()).filter(|source| source.syntax_error().is_none())
        };
        match (parse(&now), parse(&then)) {
            (Some(now), Some(then)) => (units::of_code(&now), units::of_code(&then)),
            _ => (units::by_indentation(&now), units::by_indentation(&then)),
        }
    }

    fn group(&mut self) -> usize {
        *self.groups += 1;
        *self.groups
    }

    fn piece(&mut self, place: &Place, action: Action) -> usize {
        let id = self.pieces.len();
        // A comment or a comma does not go with the statement that it stands by.
        let statement = match place.statement {
            Some(statement) if action != Action::Layout => statement,
            _ => self.group(),
        };
        let scope = place.scope.unwrap_or(statement);
        self.pieces.push(DiffPiece {
            id,
            scope,
            statement,
            action,
            file: self.file.clone(),
            function: place.function.clone(),
        });
        id
    }

    fn either(&mut self, now: &str, then: &str, place: &Place, action: Action) -> Span {
        if now == then { Span::text(now) } else { Span::choice(self.piece(place, action), now, then) }
    }

    fn list(&mut self, now: &[Unit], then: &[Unit], place: &Place) -> Vec<Span> {
        let alignment = align(now, then, place.statement.is_some() && !place.is_set);
        let mut moves = Moves::new();
        for &(i, j) in &alignment.moves {
            let moved = (self.piece(place, Action::Move), self.pair(&now[i], &then[j], place));
            moves.insert((true, i), moved.clone());
            moves.insert((false, j), moved);
        }
        let mut spans = Vec::new();
        let mut unpaired = Vec::new();
        for step in &alignment.steps {
            let (i, j, paired) = match step {
                AlignStep::New(index) | AlignStep::Gone(index) => {
                    let unit = if matches!(step, AlignStep::New(_)) { &now[*index] } else { &then[*index] };
                    unpaired.push(Unpaired { step, unit, before: &unit.separator, after: "" });
                    continue;
                }
                AlignStep::Pair(i, j) => (*i, *j, self.pair(&now[*i], &then[*j], place)),
                AlignStep::Wrapped(i, old) => (*i, old.start, self.wrap(&now[*i], &then[old.clone()], true, place)),
                AlignStep::Unwrapped(new, j) => (new.start, *j, self.wrap(&then[*j], &now[new.clone()], false, place)),
            };
            if let Some(shared) = shift_separators(&mut unpaired, &now[i], &then[j]) {
                spans.push(Span::text(shared));
                spans.extend(unpaired.drain(..).map(|unpaired| self.unpaired(&unpaired, &moves, place)));
            } else {
                spans.extend(unpaired.drain(..).map(|unpaired| self.unpaired(&unpaired, &moves, place)));
                spans.push(self.either(&now[i].separator, &then[j].separator, place, Action::Layout));
            }
            spans.extend(paired);
        }
        spans.extend(unpaired.iter().map(|unpaired| self.unpaired(unpaired, &moves, place)));
        spans
    }

    fn unpaired(&mut self, unpaired: &Unpaired, moves: &Moves, place: &Place) -> Span {
        let (is_new, index) = match *unpaired.step {
            AlignStep::New(index) => (true, index),
            AlignStep::Gone(index) => (false, index),
            _ => unreachable!("only these steps have one side"),
        };
        let unit = unpaired.unit;
        let place = &Place { function: place.function.clone().or(unit.function.clone()), ..place.clone() };
        let padded =
            |spans: Vec<Span>| [vec![Span::text(unpaired.before)], spans, vec![Span::text(unpaired.after)]].concat();
        let (piece, spans) = match moves.get(&(is_new, index)) {
            Some(moved) => moved.clone(),
            None if is_new
                && unit.kind == UnitKind::Compound
                && unit.parts.iter().filter(|it| it.is_statement()).count() > 1 =>
            {
                let place = Place { statement: Some(self.group()), ..place.clone() };
                let (statements, spans) = self.removable_statements(unit, &place);
                return Span::Block {
                    piece: self.piece(&place, Action::RemoveBlock),
                    statements,
                    spans: padded(spans),
                };
            }
            None if unit.kind == UnitKind::Comment => (self.piece(place, Action::Layout), vec![Span::text(&unit.text)]),
            None => {
                (self.piece(place, if is_new { Action::Remove } else { Action::Restore }), vec![Span::text(&unit.text)])
            }
        };
        if is_new {
            Span::Choice { piece, now: padded(spans), then: Vec::new() }
        } else {
            Span::Choice { piece, now: Vec::new(), then: padded(spans) }
        }
    }

    /// A new block may do harm by just one of its statements.
    fn removable_statements(&mut self, block: &Unit, place: &Place) -> (Vec<usize>, Vec<Span>) {
        let mut statements = Vec::new();
        let mut spans = Vec::new();
        for part in &block.parts {
            let text = joined(std::slice::from_ref(part));
            if part.is_statement() {
                let piece = self.piece(place, Action::Remove);
                statements.push(piece);
                spans.push(Span::choice(piece, &text, ""));
            } else {
                spans.push(Span::Text(text));
            }
        }
        (statements, spans)
    }

    /// Two versions of one unit, without their separators.
    fn pair(&mut self, now: &Unit, then: &Unit, around: &Place) -> Vec<Span> {
        if now.text == then.text {
            return vec![Span::text(&now.text)];
        }
        if now.kind == UnitKind::Comment && then.kind == UnitKind::Comment {
            return vec![self.either(&now.text, &then.text, around, Action::Layout)];
        }
        if around.statement.is_some() {
            return self.entry(&now.text, &then.text, around);
        }
        let mut place = around.clone();
        if place.function.is_none() && now.function.is_some() {
            place.function.clone_from(&now.function);
            place.scope = Some(self.group());
        }
        if !now.parts.is_empty() && !then.parts.is_empty() {
            return self.list(&now.parts, &then.parts, &place);
        }
        place.statement = Some(self.group());
        place.is_set = now.kind == UnitKind::Import;
        self.list(&entries(self.file, &now.text), &entries(self.file, &then.text), &place)
    }

    /// Two versions of a part of a line. A variable keeps its new type when it gets its old value back.
    fn entry(&mut self, now: &str, then: &str, place: &Place) -> Vec<Span> {
        match (assignment(self.file, now), assignment(self.file, then)) {
            (Some(new), Some(old)) if similarity(new[0], old[0]) > 0.0 => {
                let mut spans = self.expression(new[0], old[0], place);
                spans.push(self.either(new[1], old[1], place, Action::Layout));
                spans.extend(self.expression(new[2], old[2], place));
                spans
            }
            _ => self.expression(now, then, place),
        }
    }

    /// Two versions of an expression are taken apart only if their brackets are the same.
    fn expression(&mut self, now: &str, then: &str, around: &Place) -> Vec<Span> {
        let new = bracketed(self.file, now);
        let old = bracketed(self.file, then);
        // The arguments of one function mean nothing to another.
        let calls_another = |index: usize| {
            let now = &new.around[index];
            let then = &old.around[index];
            now.ends_with('(') && words(now).last() != words(then).last() && new.lists[index] != old.lists[index]
        };
        if new.brackets != old.brackets || (0..new.lists.len()).any(calls_another) || around.depth == MAX_DEPTH {
            return vec![self.either(now, then, around, Action::Replace)];
        }
        let mut spans = Vec::new();
        for (index, bracket) in new.brackets.chars().enumerate() {
            spans.push(self.either(&new.around[index], &old.around[index], around, Action::Replace));
            let is_set = bracket == '{' || (around.is_set && around.depth == 0);
            let place = Place { depth: around.depth + 1, is_set, ..around.clone() };
            spans.extend(self.list(
                &entries(self.file, &new.lists[index]),
                &entries(self.file, &old.lists[index]),
                &place,
            ));
        }
        let last = new.lists.len();
        spans.push(self.either(&new.around[last], &old.around[last], around, Action::Replace));
        spans
    }

    /// A block that only one side has, around units that both have. It is one piece, and they are others.
    fn wrap(&mut self, wrapper: &Unit, free: &[Unit], is_new: bool, place: &Place) -> Vec<Span> {
        let range = first_block(wrapper);
        let mut inside = wrapper.parts[range.clone()].to_vec();
        let head = joined(&wrapper.parts[..range.start]) + &std::mem::take(&mut inside[0].separator);
        let tail = joined(&wrapper.parts[range.end..]);
        let mut free = free.to_vec();
        free[0].separator.clear();

        let (new, old) = if is_new { (inside, free) } else { (free, inside) };
        let now = new[0].indent().to_owned();
        let then = old[0].indent().to_owned();
        let old: Vec<Unit> = old.iter().map(|unit| unit.reindented(&then, &now)).collect();
        let spans = self.list(&new, &old, place);
        let piece = self.piece(place, if is_new { Action::Remove } else { Action::Restore });
        let frame = |text: &str| if is_new { Span::choice(piece, text, "") } else { Span::choice(piece, "", text) };
        vec![frame(&head), Span::Indented { piece, now, then, spans }, frame(&tail)]
    }
}

/// At the start of a list, what parts two units belongs to the first of them. If both sides start alike, this hands
/// each unpaired unit the separator of the next, and returns that start. `now` and `then` follow the unpaired units.
fn shift_separators<'a>(unpaired: &mut [Unpaired<'a>], now: &'a Unit, then: &'a Unit) -> Option<&'a str> {
    let first =
        |is_new: bool| unpaired.iter().find(|it| matches!(it.step, AlignStep::New(_)) == is_new).map(|it| it.before);
    let start = first(true).unwrap_or(&now.separator);
    let must_be_parted =
        now.separator.contains([',', ';']) || unpaired.iter().all(|it| it.unit.kind == UnitKind::Definition);
    let is_needless = now.separator == then.separator && !must_be_parted;
    if is_needless || start != first(false).unwrap_or(&then.separator) || start.contains([',', ';']) {
        return None;
    }
    let mut next = [then.separator.as_str(), now.separator.as_str()];
    for it in unpaired.iter_mut().rev() {
        let side = usize::from(matches!(it.step, AlignStep::New(_)));
        it.after = next[side];
        next[side] = it.before;
        it.before = "";
    }
    Some(start)
}
