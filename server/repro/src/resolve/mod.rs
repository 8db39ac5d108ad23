//! Reads a report, looks its names up in a project, and writes the scratch test that runs its code.

mod names;
mod place;
mod trace;

use std::collections::{BTreeMap, BTreeSet};

use lazy_regex::regex;
use redgreen_core::{Cancel, Note, NoteKind, TestId};

use self::names::{NameResolver, missing_names};
use self::trace::TraceLocation;
use crate::casing::words;
use crate::claim::ExpectedOrActual::{self, Actual, Expected, Unknown};
use crate::claim::{Claim, Phrase};
use crate::input::ReportText;
use crate::languages::{self, Dialect, SCRATCH_NAME, Scratch};
use crate::no_test::NoTest;
use crate::placement::Placement;
use crate::project::{Project, Tree};
use crate::read::{Reading, document, read};
use crate::script::Script;
use crate::setting::Settings;
use crate::test_file::TestFile;

const MAX_COMPARED: usize = 16;
const MAX_TOPICS: usize = 50;

/// A report whose names have been looked up in a project. Steps and claims are referred to by their index.
pub struct ResolvedReport {
    pub(crate) dialect: &'static dyn Dialect,
    pub(crate) text: String,
    pub(crate) script: Script,
    pub(crate) claims: Vec<Claim>,
    /// The value or error type of a claim as code, where it is an expression whose names are all known.
    pub(crate) codes: BTreeMap<usize, String>,
    /// The names that neither the report nor the project defines.
    pub(crate) unknown: BTreeSet<String>,
    /// The names that the report imports from the project and that it lacks, each with the closest one that it has.
    pub(crate) missing: BTreeMap<String, Option<String>>,
    pub(crate) trace: Option<TraceLocation>,
    /// The first of the project's functions that a report without code speaks of.
    pub(crate) topic: Option<String>,
    pub(crate) placement: Placement,
    pub(crate) settings: Settings,
    pub(crate) notes: Vec<Note>,
}

impl ResolvedReport {
    /// Once `cancel` is set, it ends early with a part of the report read, so the caller checks that next.
    pub fn read(report: &ReportText, tree: &dyn Tree, cancel: &Cancel) -> Result<ResolvedReport, NoTest> {
        let text = report.as_str();
        let dialect = languages::of_report(text, tree).ok_or_else(NoTest::no_language)?;
        let Reading { mut script, claims, traces, mut notes } = read(dialect, &document::blocks(text), cancel);
        let project = Project::new(tree, |path| dialect.owns(path));
        let placement = place::place(dialect, &project, &script, &claims, &mut notes);
        let declared = placement.host().map(|host| top_level_names(dialect, host)).unwrap_or_default();
        script.imports.retain(|import| !declared.contains(&import.local));
        for import in &mut script.imports {
            *import = dialect.localise(import, &project, &placement);
        }
        let trace = traces.iter().find_map(|(trace, quote)| trace::locate(trace, quote, &project));
        let topic = if script.steps.is_empty() { topic(text, &project) } else { None };
        let settings = Settings::stated(text, &script, placement.style, &mut notes);
        let missing = missing_names(&script, &project);

        let mut resolver = NameResolver {
            dialect,
            project: &project,
            placement: &placement,
            report: text,
            declared,
            unresolved: BTreeSet::new(),
            script: &mut script,
            notes: &mut notes,
        };
        let unknown = resolver.bind_steps();
        let mut codes = BTreeMap::new();
        for (index, claim) in claims.iter().enumerate() {
            if let Some(code) = resolver.code_of(claim) {
                codes.insert(index, code);
            }
        }
        resolver.remove_needless_stars();

        let mut resolved = ResolvedReport {
            dialect,
            text: text.to_owned(),
            script,
            claims,
            codes,
            unknown,
            missing,
            trace,
            topic,
            placement,
            settings,
            notes,
        };
        resolved.note_facts();
        Ok(resolved)
    }

    /// The facts and assumptions so far.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// The test that learns what the report's code gives today; `None` if the report has no code to run.
    pub fn scratch(&self) -> Option<TestFile> {
        let values: Vec<_> = (0..self.script.steps.len()).map(|step| self.values_to_compare(step)).collect();
        if values.iter().all(Option::is_none) {
            return None;
        }
        let placement = &self.placement;
        let text = self.dialect.scratch(&Scratch { script: &self.script, placement, settings: &self.settings, values });
        let mut id = placement.path.to_string();
        if placement.extends_example {
            let name = match self.dialect.table().test_name {
                Some(test_name) => test_name(&words(SCRATCH_NAME)),
                None => SCRATCH_NAME.to_owned(),
            };
            id += &format!("::{name}");
        }
        let is_typescript = placement.path.extension().is_some_and(|it| it.contains("ts"));
        let unchecked = if is_typescript { "// @ts-nocheck\n" } else { "" };
        Some(TestFile {
            path: placement.path.clone(),
            text: format!("{unchecked}{}\n{text}", placement.host().unwrap_or_default()),
            select: vec![TestId::new(&id)],
            names: Vec::new(),
        })
    }

    /// The claims that are tied to a step.
    pub(crate) fn claims_on(&self, step: usize) -> impl Iterator<Item = &Claim> {
        self.claims.iter().filter(move |claim| claim.step == Some(step))
    }

    /// The claims that give a result of one side for a step, or, with `None`, for no step in particular.
    pub(crate) fn results(&self, step: Option<usize>, side: ExpectedOrActual) -> Vec<usize> {
        self.claims_where(|claim| claim.step == step && claim.side == side && claim.is_result())
    }

    pub(crate) fn claims_where(&self, pick: impl Fn(&Claim) -> bool) -> Vec<usize> {
        (0..self.claims.len()).filter(|&index| pick(&self.claims[index])).collect()
    }

    /// The claims to compare a step's result with, each with its value as code; `None` if the step cannot be run.
    fn values_to_compare(&self, step: usize) -> Option<Vec<(usize, &str)>> {
        // In a compiled language one unknown name would take every other statement down with it.
        if self.dialect.rules().is_compiled && self.script.sources_of(step).into_iter().any(|at| self.lacks_name(at)) {
            return None;
        }
        if self.script.steps[step].value.is_none() {
            return Some(Vec::new());
        }
        let mut values = Vec::new();
        for (&index, code) in &self.codes {
            let claim = &self.claims[index];
            if claim.value().is_some() && claim.step.is_none_or(|tied| tied == step) {
                values.push((index, code.as_str()));
            }
        }
        values.truncate(MAX_COMPARED);
        Some(values)
    }

    fn lacks_name(&self, step: usize) -> bool {
        self.script.steps[step].uses.iter().any(|name| self.unknown.contains(name) || self.missing.contains_key(name))
    }

    fn note_facts(&mut self) {
        for claim in &self.claims {
            let Some(Phrase { verb, third_person, object }) = claim.what.phrase() else { continue };
            let subject = claim.step.map_or("The code".to_owned(), |step| self.script.steps[step].brief());
            let text = match claim.side {
                Expected => format!("{subject} should {verb} {object}."),
                Actual => format!("{subject} {third_person} {object} for the reporter."),
                Unknown => continue,
            };
            if !self.notes.iter().any(|note| note.text == text) {
                self.notes.push(claim.quote.note(NoteKind::Fact, &text));
            }
        }
        if let Some(TraceLocation { file, function, line: Some(line), quote }) = &self.trace {
            let text = format!("The trace ends in `{function}`, now at {file}:{line}.");
            self.notes.push(quote.note(NoteKind::Fact, &text));
        }
    }
}

fn top_level_names(dialect: &dyn Dialect, text: &str) -> BTreeSet<String> {
    let Some(source) = dialect.parse_loosely(text) else { return BTreeSet::new() };
    source.root().declared().map(|name| name.text().to_owned()).collect()
}

/// The first of the project's functions that the report names.
fn topic(report: &str, project: &Project) -> Option<String> {
    let code_name =
        regex!(r"`@?(?:[[:word:]]+\.)*([A-Za-z][[:word:]]+)[`(]|(?-u:\b)([a-z]+(?:_[a-z]|[A-Z])[[:word:]]*)");
    for found in code_name.captures_iter(report).take(MAX_TOPICS) {
        let name = found.get(1).or(found.get(2))?.as_str();
        let signature = format!(" {name}(");
        if project.sources.iter().any(|file| file.text.contains(&signature)) {
            return Some(name.to_owned());
        }
    }
    None
}
