//! Finds where a model's fix belongs, and gives the files' new text.
//!
//! Invariants: every change fits in exactly one place inside the workspace, or none is made. A line that the model
//! leaves as it saw it stays as it is in the file, so a mask is never written over the secret that it hid.

mod function;
mod indent;
mod lines;

use std::collections::BTreeMap;
use std::path::Path;

use lazy_regex::regex;
use redgreen_core::{Edit, Location, MASK, Mask, RelPath, SourceText, apply_edits};
use redgreen_syntax::Source;

use crate::reply::{Change, Fix};

const MAX_GAP: usize = 2;

/// The project, as far as a model may see it.
pub struct Workspace<'a> {
    pub root: &'a Path,
    pub files: &'a [RelPath],
    /// The files of the prompt, where an edit that names none is looked for.
    pub shown: &'a [RelPath],
    /// A line of the one function that the model was asked to rewrite.
    pub focus: Option<Location>,
    pub read: &'a dyn Fn(&RelPath) -> Option<SourceText>,
    pub mask: &'a Mask,
}

/// A file, and what a model sees of it.
struct Document {
    path: RelPath,
    text: SourceText,
    seen: Vec<String>,
}

impl Document {
    fn rewritten(&self, seen: &str) -> Placed {
        (self.path.clone(), lines::splice(self, 0..self.seen.len(), &lines_of(seen)))
    }
}

impl Workspace<'_> {
    /// The file that a model means. An error is a clause for the model.
    pub fn file(&self, name: &str) -> Result<RelPath, String> {
        let path = self.path(name)?;
        let exact = self.files.iter().find(|file| **file == path);
        let tail = format!("/{path}");
        let similar: Vec<&RelPath> = self.files.iter().filter(|file| file.as_str().ends_with(&tail)).collect();
        match (exact, &similar[..]) {
            (Some(file), _) | (None, &[file]) => Ok(file.clone()),
            (None, []) => Err(format!("the project has no file {path}")),
            (None, _) => Err(format!("several files are called {path}; give the whole path")),
        }
    }

    fn path(&self, name: &str) -> Result<RelPath, String> {
        let name = name.trim().replace('\\', "/");
        let path = RelPath::below(self.root, Path::new(&name)).or_else(|| RelPath::new(&name).ok());
        match path {
            Some(path) if !name.starts_with('~') && !path.is_root() => Ok(path),
            _ => Err(format!("{name} is outside the project")),
        }
    }

    fn open(&self, path: &RelPath) -> Option<Document> {
        let text = (self.read)(path)?;
        let masked = SourceText::from(self.mask.apply(text.as_str()).as_str());
        let lines = (1..=text.line_count()).filter(|&line| !text.line_range(line).is_empty());
        let seen = lines.map(|line| masked.line(line).to_owned()).collect();
        Some(Document { path: path.clone(), text, seen })
    }

    fn documents(&self, name: Option<&str>) -> Result<Vec<Document>, String> {
        let named = name.map(|name| self.file(name)).transpose()?;
        let paths = named.as_ref().map_or(self.shown, std::slice::from_ref);
        Ok(paths.iter().filter_map(|path| self.open(path)).collect())
    }
}

/// The new text of each file that `fix` changes. An error is a clause for the model.
pub fn place(fix: &Fix, workspace: &Workspace) -> Result<BTreeMap<RelPath, String>, String> {
    let mut edits: BTreeMap<RelPath, Vec<Edit>> = BTreeMap::new();
    for change in &fix.changes {
        let placed = match change {
            Change::Replace { file, old, new } => vec![replace_lines(file.as_deref(), old, new, workspace)?],
            Change::Text { file, old, new } => vec![replace_text(file, old, new, workspace)?],
            Change::Whole { file, text } => vec![rewrite(file, text, workspace)?],
            Change::Code { file, lines } => {
                function::replace(&workspace.documents(file.as_deref())?, lines, workspace.focus.as_ref())?
            }
        };
        for (path, more) in placed {
            let known = edits.entry(path).or_default();
            let more: Vec<Edit> = more.into_iter().filter(|edit| !known.contains(edit)).collect();
            // Two insertions at one place do not overlap, but have no right order.
            if more.iter().any(|edit| known.iter().any(|other| other.range.start == edit.range.start)) {
                return Err(OVERLAP.to_owned());
            }
            known.extend(more);
        }
    }
    let mut texts = BTreeMap::new();
    for (path, edits) in edits.into_iter().filter(|(_, edits)| !edits.is_empty()) {
        let before = (workspace.read)(&path).unwrap_or_else(|| "".into());
        let after = apply_edits(before.as_str(), &edits).ok_or(OVERLAP)?;
        check(&path, &before, &edits, &after, workspace.mask)?;
        texts.insert(path, after);
    }
    if texts.is_empty() { Err("it holds no edit that changes anything".to_owned()) } else { Ok(texts) }
}

const OVERLAP: &str = "two of its edits change the same lines; join them, or give alternatives as fixes of their own";

type Placed = (RelPath, Vec<Edit>);

fn replace_lines(name: Option<&str>, old: &[String], new: &[String], workspace: &Workspace) -> Result<Placed, String> {
    if old.iter().all(|line| line.trim().is_empty()) {
        return add(name, new, workspace);
    }
    lines::replace(&workspace.documents(name)?, old, new)
}

/// A text that does not stand in its file exactly once is looked for as lines, whatever their spacing.
fn replace_text(name: &str, old: &str, new: &str, workspace: &Workspace) -> Result<Placed, String> {
    let (old, new) = (old.replace("\r\n", "\n"), new.replace("\r\n", "\n"));
    if !old.trim().is_empty()
        && let [document] = &workspace.documents(Some(name))?[..]
    {
        let seen = document.seen.join("\n") + "\n";
        if let Some(start) = seen.find(&old).filter(|&start| seen.rfind(&old) == Some(start)) {
            let text = [&seen[..start], &new, &seen[start + old.len()..]].concat();
            return Ok(document.rewritten(&text));
        }
    }
    replace_lines(Some(name), &lines_of(&old), &lines_of(&new), workspace)
}

fn lines_of(text: &str) -> Vec<String> {
    text.lines().map(str::to_owned).collect()
}

fn rewrite(name: &str, text: &str, workspace: &Workspace) -> Result<Placed, String> {
    let known = workspace.files.iter().find(|file| file.as_str() == name);
    match known.and_then(|file| workspace.open(file)) {
        Some(document) => Ok(document.rewritten(text)),
        None => create(name, &lines_of(text), workspace),
    }
}

/// Lines that replace nothing go to the end of their file, which may be new.
fn add(name: Option<&str>, lines: &[String], workspace: &Workspace) -> Result<Placed, String> {
    let name = name.ok_or("an edit names neither its file nor the lines that it replaces")?;
    let path = workspace.path(name)?;
    let Some(document) = workspace.files.iter().find(|file| **file == path).and_then(|it| workspace.open(it)) else {
        return create(name, lines, workspace);
    };
    if lines.iter().find(|line| !line.trim().is_empty()).is_some_and(|line| line.starts_with([' ', '\t'])) {
        return Err("an indented edit that replaces nothing has no place; repeat the lines next to it".to_owned());
    }
    let end = document.seen.len();
    let has_gap = [document.seen.last(), lines.first()].into_iter().any(|line| line.is_none_or(String::is_empty));
    let gap = if has_gap { Vec::new() } else { vec![String::new(); widest_gap(&document.seen)] };
    Ok((path, lines::splice(&document, end..end, &[&gap, lines].concat())))
}

/// How many empty lines the file puts between its definitions.
fn widest_gap(lines: &[String]) -> usize {
    let gaps = lines.split(|line| !line.trim().is_empty()).map(<[String]>::len);
    gaps.max().unwrap_or(0).min(MAX_GAP)
}

fn create(name: &str, lines: &[String], workspace: &Workspace) -> Result<Placed, String> {
    let path = workspace.path(name)?;
    // What a model may not see, it may not write either.
    if (workspace.read)(&path).is_some() || path.parts().any(|part| part.starts_with('.')) {
        return Err(format!("{path} may not be written"));
    }
    Ok((path, vec![Edit::new(0..0, lines.iter().map(|line| format!("{line}\n")).collect::<String>())]))
}

fn check(path: &RelPath, before: &SourceText, edits: &[Edit], after: &str, mask: &Mask) -> Result<(), String> {
    let elision = regex!(
        r"^(?:\.\.\.|(?:#|//|/\*) *(?:\.\.\.|\[\.\.\.|\(?(?:[Tt]he )?(?:[Rr]est|[Rr]emainder) of (?:the )?(?:code|function|method|file|class)|\(?(?:[Ee]xisting|[Rr]emaining) code|\(?(?:[Uu]nchanged|[Ss]ame as before)).*|\[lines .* left out\])$"
    );
    for edit in edits {
        let old = &before.as_str()[edit.range.clone()];
        if edit.text.matches(MASK).count() > old.matches(MASK).count() {
            return Err(format!("it would write `{MASK}` into {path}; leave lines with hidden secrets as they are"));
        }
        let is_new = |line: &&str| !old.lines().any(|kept| kept.trim() == *line);
        if let Some(line) = edit.text.lines().map(str::trim).filter(is_new).find(|line| elision.is_match(line)) {
            return Err(format!("it leaves code out with `{line}`; write every line in full"));
        }
    }
    let broken_at = |text: SourceText| Source::parse(path.clone(), text)?.syntax_error();
    if let Some(line) = broken_at(after.into())
        && broken_at(before.clone()).is_none()
    {
        return Err(format!(
            "with it, {path} has a syntax error at `{}`",
            SourceText::from(mask.apply(after).as_str()).line(line).trim()
        ));
    }
    Ok(())
}
