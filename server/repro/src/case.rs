//! A report, read and resolved against a project.

use std::collections::{BTreeMap, BTreeSet};

use redgreen_core::{Cancel, Note, NoteKind, RelPath, TestId};
use redgreen_syntax::Kind;

use crate::claim::{Claim, Quote, Stance, What};
use crate::languages::{self, Dialect, SCRATCH_NAME, Scratch, words};
use crate::project::{Placement, Project};
use crate::read::trace::{Trace, TraceFrame};
use crate::read::{Reading, document, lexer, read};
use crate::script::{Imported, Origin, Script, Shown, free_names, sole};
use crate::setting::Settings;
use crate::{ReportText, TestFile, Tree, Verdict, note};

/// A quoted value that is longer is a log, not a literal.
const MAX_VALUE: usize = 3000;
const MAX_COMPARED: usize = 16;

pub struct Case {
    pub(crate) dialect: &'static dyn Dialect,
    pub(crate) report: String,
    pub(crate) script: Script,
    pub(crate) claims: Vec<Claim>,
    /// The value or error type of a claim as code, where it is an expression whose names are all known.
    pub(crate) codes: BTreeMap<usize, String>,
    /// The names that neither the report nor the project defines.
    pub(crate) unknown: BTreeSet<String>,
    /// The names that the report imports from the project and that it lacks, each with the closest one that it has.
    pub(crate) gone: BTreeMap<String, Option<String>>,
    pub(crate) traced: Option<Traced>,
    /// The first of the project's functions that a report without code speaks of.
    pub(crate) topic: Option<String>,
    pub(crate) placement: Placement,
    pub(crate) settings: Settings,
    pub(crate) notes: Vec<Note>,
}

/// Where a trace enters the project.
pub(crate) struct Traced {
    pub file: RelPath,
    pub function: String,
    /// Where that function is now; `None` if it is gone.
    pub line: Option<u32>,
    pub quote: Quote,
}

impl Case {
    /// Once `cancel` is set, it ends early with a part of the report read, so the caller checks that next.
    pub fn read(report: &ReportText, tree: &dyn Tree, cancel: &Cancel) -> Result<Case, Verdict> {
        let report = report.as_str();
        let dialect = languages::of_report(report, tree).ok_or_else(Verdict::no_language)?;
        let Reading { mut script, claims, traces, mut notes } = read(dialect, &document::blocks(report), cancel);
        let project = Project::new(tree, dialect);
        let placement = place(dialect, &project, &script, &claims, &mut notes);
        let known = placement.host.as_deref().map(|text| top_level_names(dialect, text)).unwrap_or_default();
        script.imports.retain(|import| !known.contains(&import.local));
        script.imports.iter_mut().for_each(|import| *import = dialect.localise(import, &project, &placement));
        let traced = traces.iter().find_map(|(trace, quote)| locate(trace, quote, &project));
        let named =
            pattern!(r"`@?(?:\w+\.)*([A-Za-z]\w+)[`(]|\b([a-z]+(?:_[a-z]|[A-Z])\w*)").captures_iter(report).take(50);
        let mut named =
            named.filter(|_| script.steps.is_empty()).filter_map(|it| it.get(1).or(it.get(2))).map(|it| it.as_str());
        let topic = named
            .find(|name| project.sources.iter().any(|file| file.text.contains(&format!(" {name}("))))
            .map(str::to_owned);
        let settings = Settings::stated(report, &script, placement.style, &mut notes);
        let (codes, unknown, gone) = Default::default();
        let mut case = Case {
            dialect,
            report: report.to_owned(),
            script,
            claims,
            codes,
            unknown,
            gone,
            traced,
            topic,
            placement,
            settings,
            notes,
        };
        case.find_gone(&project);
        case.resolve(&project, &known);
        case.note_facts();
        Ok(case)
    }

    /// The facts and assumptions so far.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// The test that learns what the report's code gives today; `None` if the report has no code to run.
    pub fn scratch(&self) -> Option<TestFile> {
        let steps = &self.script.steps;
        // In a compiled language one unknown name would take every other statement down with it.
        let lacks_name =
            |at: usize| steps[at].uses.iter().any(|name| self.unknown.contains(name) || self.gone.contains_key(name));
        let is_blocked =
            |at: usize| self.dialect.table().typed && self.script.sources_of(at).into_iter().any(lacks_name);
        let compared = |at: usize| {
            let is_for = |claim: &Claim| {
                claim.value().is_some() && claim.step.is_none_or(|step| step == at) && steps[at].value.is_some()
            };
            let codes = self.codes.iter().filter(|(claim, _)| is_for(&self.claims[**claim]));
            codes.map(|(claim, code)| (*claim, code.as_str())).take(MAX_COMPARED).collect()
        };
        let values: Vec<Option<Vec<_>>> = (0..steps.len()).map(|at| (!is_blocked(at)).then(|| compared(at))).collect();
        values.iter().any(Option::is_some).then_some(())?;
        let text = self.dialect.scratch(&Scratch {
            script: &self.script,
            placement: &self.placement,
            settings: &self.settings,
            values,
        });
        let prefix = if self.dialect.table().braces { "" } else { "test_" };
        let name = self.placement.host.as_ref().map(|_| format!("::{prefix}{SCRATCH_NAME}")).unwrap_or_default();
        let unchecked =
            if self.placement.path.extension().is_some_and(|it| it.contains("ts")) { "// @ts-nocheck\n" } else { "" };
        Some(TestFile {
            path: self.placement.path.clone(),
            text: format!("{unchecked}{}\n{text}", self.placement.host.as_deref().unwrap_or_default()),
            select: vec![TestId::new(&format!("{}{name}", self.placement.path))],
            names: Vec::new(),
        })
    }

    fn find_gone(&mut self, project: &Project) {
        for import in self.script.imports.iter().filter(|import| import.own) {
            let name = match &import.what {
                Imported::Named(name) => name.as_str(),
                _ => continue,
            };
            if !project
                .sources
                .iter()
                .any(|file| file.stem() == name || file.mentions(name) || file.path.parts().any(|it| it == name))
            {
                self.gone.insert(import.local.clone(), closest(name, project));
            }
        }
        let calls = self.script.steps.iter().filter(|step| step.origin == Origin::Snippet || step.shown != Shown::No);
        for (step, name) in calls.flat_map(|step| step.calls.iter().map(move |name| (step, name))) {
            let on_project =
                self.script.imports.iter().any(|it| it.own && step.text().contains(&format!("{}.{name}(", it.local)));
            if on_project && !project.sources.iter().any(|file| file.mentions(name)) {
                self.gone.insert(name.clone(), closest(name, project));
            }
        }
    }

    fn resolve(&mut self, project: &Project, known: &BTreeSet<String>) {
        let (dialect, mut failed) = (self.dialect, BTreeSet::new());
        let mut assumed = Vec::new();
        let mut bind = |script: &mut Script, name: &str, line: u32| {
            if script.binds(name) || dialect.is_builtin(name) || known.contains(name) {
                return true;
            }
            let import = (!failed.contains(name))
                .then(|| dialect.resolve(name, &self.report, project, &self.placement))
                .flatten();
            assumed.extend(import.iter().filter(|it| it.own && line > 0).map(|it| (it.clone(), line)));
            failed.extend(import.is_none().then(|| name.to_owned()));
            import.map(|import| script.imports.push(import)).is_some()
        };
        let has_star = self.script.imports.iter().any(|import| import.what == Imported::All);
        for step in self.script.steps.clone() {
            let lacking = step.uses.iter().filter(|name| !bind(&mut self.script, name, step.line));
            self.unknown.extend(
                lacking
                    .filter(|name| !has_star || dialect.table().typed && name.starts_with(char::is_lowercase))
                    .cloned(),
            );
        }
        for (index, claim) in self.claims.iter().enumerate() {
            let codes = match &claim.what {
                What::Value(text) | What::Contains(text) | What::Lacks(text) => vec![dialect.as_code(text)],
                What::Error(thrown) if claim.stance == Stance::Expected => {
                    thrown.kind.iter().cloned().chain(thrown.name().map(str::to_owned)).rev().collect()
                }
                _ => Vec::new(),
            };
            let mut is_usable = |code: &String| {
                if code.len() > MAX_VALUE {
                    return false;
                }
                let Some(source) = dialect.expression(code) else { return false };
                let is_literal = lexer::is_literal(code) && !code.starts_with(['[', '{', '(']);
                // Unquoted text such as `a-b` parses too.
                let is_plain = sole(&source)
                    .is_some_and(|node| !node.bare().is(Kind::Binary) && !node.bare().is(Kind::Regex))
                    && !source.root().walk().any(|it| it.is(Kind::Comment) || it.text() == "...")
                    && !dialect.table().commands.iter().any(|command| code.contains(command));
                let is_allowed =
                    claim.asserted || is_plain && (is_literal || !dialect.table().typed || claim.error().is_some());
                is_allowed && free_names(source.root()).iter().all(|name| bind(&mut self.script, name, 0))
            };
            self.codes.extend(codes.into_iter().find(|code| is_usable(code)).map(|code| (index, code)));
        }
        for (import, line) in assumed {
            let text = format!(
                "`{}` is the one in `{}`; the report does not import it.",
                import.local,
                import.module.trim_start_matches("static ")
            );
            self.notes.push(note(
                NoteKind::Assumption,
                &text,
                &Quote::new(line, self.report.lines().nth(line as usize - 1).unwrap_or_default()),
            ));
        }
        if failed.is_empty() {
            self.script.imports.retain(|import| import.what != Imported::All);
        }
    }

    fn note_facts(&mut self) {
        for claim in &self.claims {
            let subject = claim.step.map_or("The code".to_owned(), |step| self.script.steps[step].brief());
            let text = match (claim.stance, crate::naming::outcome(&claim.what)) {
                (Stance::Expected, Some((verb, _, rest))) => format!("{subject} should {verb} {rest}."),
                (Stance::Actual, Some((_, verb, rest))) => format!("{subject} {verb} {rest} for the reporter."),
                _ => continue,
            };
            if !self.notes.iter().any(|note| note.text == text) {
                self.notes.push(note(NoteKind::Fact, &text, &claim.quote));
            }
        }
        if let Some(Traced { file, function, line: Some(line), quote }) = &self.traced {
            self.notes.push(note(
                NoteKind::Fact,
                &format!("The trace ends in `{function}`, now at {file}:{line}."),
                quote,
            ));
        }
    }
}

fn place(
    dialect: &dyn Dialect,
    project: &Project,
    script: &Script,
    claims: &[Claim],
    notes: &mut Vec<Note>,
) -> Placement {
    let claimed = claims.iter().filter(|it| it.stance == Stance::Expected).filter_map(|it| it.step).next();
    let order =
        claimed.into_iter().chain((0..script.steps.len()).rev()).flat_map(|at| script.sources_of(at).into_iter().rev());
    let mentioned = order.flat_map(|at| script.steps[at].calls.iter().chain(&script.steps[at].uses));
    let is_own = |name: &&str| {
        !dialect.is_builtin(name) && !script.defines(name) && project.sources.iter().any(|it| it.mentions(name))
    };
    let mut seen = BTreeSet::new();
    let names: Vec<&str> =
        mentioned.map(String::as_str).filter(|name| seen.insert(*name)).filter(is_own).take(12).collect();
    // A ready-made test may lean on what one test file defines.
    let lacking =
        script.steps.iter().flat_map(|step| &step.uses).filter(|name| !script.binds(name) && !dialect.is_builtin(name));
    let helpers: Vec<&String> =
        lacking.filter(|name| !names.contains(&name.as_str())).chain(&script.fixtures).collect();
    let is_ready_made = claims.iter().any(|claim| claim.asserted);
    let host = project.tests.iter().filter(|_| is_ready_made).find(|file| {
        let defines = |name: &&String| {
            ["def", "class", "function", "const"]
                .iter()
                .any(|word| file.text.contains(&format!("\n{word} {name}")) && file.mentions(&format!("{word} {name}")))
        };
        helpers.iter().any(defines)
            && !dialect.imports(&file.text).iter().any(|it| helpers.iter().all(|name| **name == it.local))
    });
    let modules = script.imports.iter().filter_map(|import| import.module.rsplit(['.', '/']).next());
    let model = host.or_else(|| project.neighbour(&names.iter().copied().chain(modules).collect::<Vec<_>>()));
    let mut folder = dialect.folder(project, model, &names);
    if let Some((guided, guide)) =
        project.guided_folder().filter(|(guided, _)| !folder.is_within(guided) && !dialect.table().typed)
    {
        notes.push(note(
            NoteKind::Assumption,
            &format!("The test goes in `{guided}`, as {guide} asks."),
            &Quote::default(),
        ));
        folder = guided;
    }
    let class =
        names.iter().find(|name| dialect.table().typed && project.sources.iter().any(|file| file.stem() == **name));
    let subject = class.or(names.first()).map(|name| words(name)).filter(|it| !it.is_empty());
    Placement::new(
        dialect,
        project,
        model,
        folder,
        &subject.unwrap_or_else(|| vec!["reported".to_owned()]),
        host.is_some(),
    )
}

fn top_level_names(dialect: &dyn Dialect, text: &str) -> BTreeSet<String> {
    let declared =
        |source: redgreen_syntax::Source| source.root().declared().map(|name| name.text().to_owned()).collect();
    dialect.parse_loosely(text).map(declared).unwrap_or_default()
}

/// The name that a misspelt one most likely stands for.
fn closest(name: &str, project: &Project) -> Option<String> {
    let names = project.sources.iter().flat_map(|file| file.text.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let near = names.filter(|it| it.len().abs_diff(name.len()) <= 1 && name.len() > 3);
    near.into_iter().find(|it| strsim::damerau_levenshtein(it, name) == 1).map(str::to_owned)
}

/// Frames from another machine and version are matched by the end of their path and by function, never by line.
fn locate(trace: &Trace, quote: &Quote, project: &Project) -> Option<Traced> {
    let place = |frame: &TraceFrame| {
        let parts = |path: &str| -> Vec<String> {
            let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
            stem.rsplit('/')
                .filter(|it| !["src", "dist", "lib", "build", "main", "java"].contains(it))
                .map(str::to_owned)
                .collect()
        };
        let theirs = parts(&frame.path);
        let is_installed = pattern!(r"site-packages|dist-packages|node_modules").is_match(&frame.path);
        let shared = |file: &&crate::project::File| {
            let ours = parts(file.path.as_str());
            let count = ours.iter().zip(&theirs).take_while(|(a, b)| a == b).count();
            let is_whole = count == ours.len()
                && (count > 1 || file.mentions(&frame.function) || !is_installed && ours[0] != "index");
            (count > 1 || is_whole).then_some(count)
        };
        // One or two letters are a minifier's name, and angle brackets are no name.
        (frame.function.len() > 2 && !frame.function.starts_with('<')).then_some(())?;
        let file = project.sources.iter().filter(|file| shared(file).is_some()).max_by_key(shared)?;
        let source = redgreen_syntax::Source::parse(file.path.clone(), file.text.as_str().into())?;
        let found = source.functions().iter().find(|it| it.name.rsplit('.').next() == Some(&frame.function));
        Some(Traced {
            file: file.path.clone(),
            function: frame.function.clone(),
            line: found.map(|it| *it.lines.start()),
            quote: quote.clone(),
        })
    };
    trace.frames.iter().rev().take(60).find_map(place)
}
