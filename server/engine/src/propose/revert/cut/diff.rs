//! Takes a revert apart into pieces that can each be taken back alone.
//!
//! Invariant: without any piece the files stay as they are, and all pieces together do just what the revert does.

use std::collections::{BTreeSet, HashMap};

use redgreen_core::{FileChange, Patch, RelPath, SourceText};
use redgreen_syntax::Source;

use super::align::{Step, align, first_block};
use super::entries::{assignment, bracketed, entries};
use super::spans::{Span, write};
use super::units::{self, MAX_DEPTH, Sort, Unit, similarity, spelled, words};
use crate::project::tree::MAX_SOURCE_BYTES;

/// What taking a piece back does. Those that lose least come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Act {
    Replace,
    Restore,
    Move,
    Remove,
    RemoveBlock,
    /// It changes only comments, blanks or separators.
    Layout,
    WholeFile,
}

pub(super) struct Piece {
    pub id: usize,
    /// The same for the pieces of one function, and of one statement.
    pub scope: usize,
    pub statement: usize,
    pub act: Act,
    pub file: RelPath,
    pub function: Option<String>,
}

pub(super) struct Diff<'a> {
    pub pieces: Vec<Piece>,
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
        let (now, then) = (self.change.text_before(), self.change.text_after());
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
            executable: self.change.executable.filter(|_| is_taken(self.storage)),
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
struct Lone<'a> {
    step: &'a Step,
    unit: &'a Unit,
    before: &'a str,
    after: &'a str,
}

/// For the new and the old place of each moved unit, the piece that moves it and its text.
type Moves = HashMap<(bool, usize), (usize, Vec<Span>)>;

struct Splitter<'a> {
    file: &'a RelPath,
    pieces: &'a mut Vec<Piece>,
    groups: &'a mut usize,
}

impl Splitter<'_> {
    fn file<'f>(&mut self, file: &'f RelPath, change: &'f FileChange) -> FileDiff<'f> {
        let first = self.pieces.len();
        let mut diff =
            FileDiff { file, change, ids: first..first, spans: Vec::new(), whole: None, storage: None, ending: None };
        let (now, then) = (change.text_before(), change.text_after());
        let is_text = |text: &SourceText| !text.as_str().contains('\0') && text.as_str().len() <= MAX_SOURCE_BYTES;
        let can_split =
            change.before.is_some() && is_text(&now) && is_text(&then) && now.encode(then.as_str()).is_some();
        // A new file is one suspect.
        let place = Place { scope: change.after.is_none().then(|| self.group()), ..Place::default() };
        if can_split {
            let (new, old) = self.units(ended(&now), ended(&then));
            diff.spans = self.list(&new, &old, &place);
        }
        if !can_split || change.after.is_none() {
            diff.whole = Some(self.piece(&place, Act::WholeFile));
        } else {
            if is_unended(&now) != is_unended(&then) {
                diff.ending = Some(self.piece(&place, Act::Layout));
            }
            if change.executable.is_some() || now.encode(then.as_str()).as_deref() != change.after.as_deref() {
                diff.storage = Some(self.piece(&place, Act::Layout));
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

    fn piece(&mut self, place: &Place, act: Act) -> usize {
        let id = self.pieces.len();
        // A comment or a comma does not go with the statement that it stands by.
        let statement = place.statement.filter(|_| act != Act::Layout).unwrap_or_else(|| self.group());
        let scope = place.scope.unwrap_or(statement);
        self.pieces.push(Piece {
            id,
            scope,
            statement,
            act,
            file: self.file.clone(),
            function: place.function.clone(),
        });
        id
    }

    fn either(&mut self, now: &str, then: &str, place: &Place, act: Act) -> Span {
        if now == then { Span::text(now) } else { Span::choice(self.piece(place, act), now, then) }
    }

    fn list(&mut self, now: &[Unit], then: &[Unit], place: &Place) -> Vec<Span> {
        let alignment = align(now, then, place.statement.is_some() && !place.is_set);
        let mut moves = Moves::new();
        for &(i, j) in &alignment.moves {
            let moved = (self.piece(place, Act::Move), self.pair(&now[i], &then[j], place));
            moves.insert((true, i), moved.clone());
            moves.insert((false, j), moved);
        }
        let mut spans = Vec::new();
        let mut lone = Vec::new();
        for step in &alignment.steps {
            let (i, j, paired) = match step {
                Step::New(index) | Step::Gone(index) => {
                    let unit = if matches!(step, Step::New(_)) { &now[*index] } else { &then[*index] };
                    lone.push(Lone { step, unit, before: &unit.lead, after: "" });
                    continue;
                }
                Step::Pair(i, j) => (*i, *j, self.pair(&now[*i], &then[*j], place)),
                Step::Wrapped(i, old) => (*i, old.start, self.wrap(&now[*i], &then[old.clone()], true, place)),
                Step::Unwrapped(new, j) => (new.start, *j, self.wrap(&then[*j], &now[new.clone()], false, place)),
            };
            if let Some(shared) = shift_leads(&mut lone, &now[i], &then[j]) {
                spans.push(Span::text(shared));
                spans.extend(lone.drain(..).map(|lone| self.lone(&lone, &moves, place)));
            } else {
                spans.extend(lone.drain(..).map(|lone| self.lone(&lone, &moves, place)));
                spans.push(self.either(&now[i].lead, &then[j].lead, place, Act::Layout));
            }
            spans.extend(paired);
        }
        spans.extend(lone.iter().map(|lone| self.lone(lone, &moves, place)));
        spans
    }

    fn lone(&mut self, lone: &Lone, moves: &Moves, place: &Place) -> Span {
        let (is_new, index) = match *lone.step {
            Step::New(index) => (true, index),
            Step::Gone(index) => (false, index),
            _ => unreachable!("only these steps have one side"),
        };
        let unit = lone.unit;
        let place = &Place { function: place.function.clone().or(unit.function.clone()), ..place.clone() };
        let padded = |spans: Vec<Span>| [vec![Span::text(lone.before)], spans, vec![Span::text(lone.after)]].concat();
        let (piece, spans) = match moves.get(&(is_new, index)) {
            Some(moved) => moved.clone(),
            None if is_new
                && unit.sort == Sort::Compound
                && unit.parts.iter().filter(|it| it.is_statement()).count() > 1 =>
            {
                let place = Place { statement: Some(self.group()), ..place.clone() };
                let (statements, spans) = self.removable_statements(unit, &place);
                return Span::Block { piece: self.piece(&place, Act::RemoveBlock), statements, spans: padded(spans) };
            }
            None if unit.sort == Sort::Comment => (self.piece(place, Act::Layout), vec![Span::text(&unit.text)]),
            None => (self.piece(place, if is_new { Act::Remove } else { Act::Restore }), vec![Span::text(&unit.text)]),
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
            let text = spelled(std::slice::from_ref(part));
            if part.is_statement() {
                let piece = self.piece(place, Act::Remove);
                statements.push(piece);
                spans.push(Span::choice(piece, &text, ""));
            } else {
                spans.push(Span::Text(text));
            }
        }
        (statements, spans)
    }

    /// Two versions of one unit, without their leads.
    fn pair(&mut self, now: &Unit, then: &Unit, around: &Place) -> Vec<Span> {
        if now.text == then.text {
            return vec![Span::text(&now.text)];
        }
        if now.sort == Sort::Comment && then.sort == Sort::Comment {
            return vec![self.either(&now.text, &then.text, around, Act::Layout)];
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
        place.is_set = now.sort == Sort::Import;
        self.list(&entries(self.file, &now.text), &entries(self.file, &then.text), &place)
    }

    /// Two versions of a part of a line. A variable keeps its new type when it gets its old value back.
    fn entry(&mut self, now: &str, then: &str, place: &Place) -> Vec<Span> {
        match (assignment(self.file, now), assignment(self.file, then)) {
            (Some(new), Some(old)) if similarity(new[0], old[0]) > 0.0 => {
                let mut spans = self.expression(new[0], old[0], place);
                spans.push(self.either(new[1], old[1], place, Act::Layout));
                spans.extend(self.expression(new[2], old[2], place));
                spans
            }
            _ => self.expression(now, then, place),
        }
    }

    /// Two versions of an expression are taken apart only if their brackets are the same.
    fn expression(&mut self, now: &str, then: &str, around: &Place) -> Vec<Span> {
        let (new, old) = (bracketed(self.file, now), bracketed(self.file, then));
        // The arguments of one function mean nothing to another.
        let calls_another = |index: usize| {
            let (now, then) = (&new.around[index], &old.around[index]);
            now.ends_with('(') && words(now).last() != words(then).last() && new.lists[index] != old.lists[index]
        };
        if new.brackets != old.brackets || (0..new.lists.len()).any(calls_another) || around.depth == MAX_DEPTH {
            return vec![self.either(now, then, around, Act::Replace)];
        }
        let mut spans = Vec::new();
        for (index, bracket) in new.brackets.chars().enumerate() {
            spans.push(self.either(&new.around[index], &old.around[index], around, Act::Replace));
            let is_set = bracket == '{' || (around.is_set && around.depth == 0);
            let place = Place { depth: around.depth + 1, is_set, ..around.clone() };
            spans.extend(self.list(
                &entries(self.file, &new.lists[index]),
                &entries(self.file, &old.lists[index]),
                &place,
            ));
        }
        let last = new.lists.len();
        spans.push(self.either(&new.around[last], &old.around[last], around, Act::Replace));
        spans
    }

    /// A block that only one side has, around units that both have. It is one piece, and they are others.
    fn wrap(&mut self, wrapper: &Unit, free: &[Unit], is_new: bool, place: &Place) -> Vec<Span> {
        let range = first_block(wrapper);
        let mut inside = wrapper.parts[range.clone()].to_vec();
        let head = spelled(&wrapper.parts[..range.start]) + &std::mem::take(&mut inside[0].lead);
        let tail = spelled(&wrapper.parts[range.end..]);
        let mut free = free.to_vec();
        free[0].lead.clear();

        let (new, old) = if is_new { (inside, free) } else { (free, inside) };
        let (now, then) = (new[0].indent().to_owned(), old[0].indent().to_owned());
        let old: Vec<Unit> = old.iter().map(|unit| unit.reindented(&then, &now)).collect();
        let spans = self.list(&new, &old, place);
        let piece = self.piece(place, if is_new { Act::Remove } else { Act::Restore });
        let frame = |text: &str| if is_new { Span::choice(piece, text, "") } else { Span::choice(piece, "", text) };
        vec![frame(&head), Span::Indented { piece, now, then, spans }, frame(&tail)]
    }
}

/// At the start of a list, what parts two units belongs to the first of them. If both sides start alike, this hands
/// each lone unit the lead of the next, and returns that start. `now` and `then` follow the lone units.
fn shift_leads<'a>(lone: &mut [Lone<'a>], now: &'a Unit, then: &'a Unit) -> Option<&'a str> {
    let first = |is_new: bool| lone.iter().find(|it| matches!(it.step, Step::New(_)) == is_new).map(|it| it.before);
    let start = first(true).unwrap_or(&now.lead);
    let must_be_parted = now.lead.contains([',', ';']) || lone.iter().all(|it| it.unit.sort == Sort::Definition);
    let is_needless = now.lead == then.lead && !must_be_parted;
    if is_needless || start != first(false).unwrap_or(&then.lead) || start.contains([',', ';']) {
        return None;
    }
    let mut next = [then.lead.as_str(), now.lead.as_str()];
    for it in lone.iter_mut().rev() {
        let side = usize::from(matches!(it.step, Step::New(_)));
        it.after = next[side];
        next[side] = it.before;
        it.before = "";
    }
    Some(start)
}
