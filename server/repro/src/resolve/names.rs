//! Looks up the names in a report's code and in its quoted values, and adds the imports that they need.

use std::collections::{BTreeMap, BTreeSet};

use redgreen_core::{Note, NoteKind};
use redgreen_syntax::{Kind, Modules, Source};

use crate::claim::ExpectedOrActual::Expected;
use crate::claim::{Claim, Claimed, Quote};
use crate::languages::Dialect;
use crate::placement::Placement;
use crate::project::Project;
use crate::read::lexer::is_literal;
use crate::script::{Imported, Origin, Script, free_names, sole};

/// A quoted value that is longer is a log, not a literal.
const MAX_VALUE: usize = 3000;

pub(super) struct NameResolver<'a> {
    pub dialect: &'a dyn Dialect,
    pub project: &'a Project<'a>,
    pub placement: &'a Placement,
    pub report: &'a str,
    /// The names that the file which takes the test has already.
    pub declared: BTreeSet<String>,
    /// The names for which no import was found.
    pub unresolved: BTreeSet<String>,
    pub script: &'a mut Script,
    pub notes: &'a mut Vec<Note>,
}

impl NameResolver<'_> {
    /// Binds the names that the steps use, and returns those that nothing defines.
    pub fn bind_steps(&mut self) -> BTreeSet<String> {
        let has_star = self.script.imports.iter().any(|import| import.what == Imported::All);
        let star_gives_classes = self.dialect.rules().modules == Modules::Packages;
        let mut unknown = BTreeSet::new();
        for step in self.script.steps.clone() {
            for name in step.uses {
                let may_come_by_star = has_star && !(star_gives_classes && name.starts_with(char::is_lowercase));
                if !self.bind(&name, step.line) && !may_come_by_star {
                    unknown.insert(name);
                }
            }
        }
        unknown
    }

    /// The claim's value or error type as code, if it is an expression whose names can all be bound.
    pub fn code_of(&mut self, claim: &Claim) -> Option<String> {
        let spellings = match &claim.what {
            Claimed::Value(text) | Claimed::Contains(text) | Claimed::Lacks(text) => vec![self.dialect.as_code(text)],
            Claimed::Error(thrown) if claim.side == Expected => vec![thrown.name()?.to_owned(), thrown.kind.clone()?],
            _ => return None,
        };
        spellings.into_iter().find(|code| self.is_usable(code, claim))
    }

    /// Imports with a `*` are of no use once every name has its own.
    pub fn remove_needless_stars(self) {
        if self.unresolved.is_empty() {
            self.script.imports.retain(|import| import.what != Imported::All);
        }
    }

    fn is_usable(&mut self, code: &str, claim: &Claim) -> bool {
        if code.len() > MAX_VALUE {
            return false;
        }
        let Some(source) = self.dialect.expression(code) else { return false };
        let is_scalar = is_literal(code) && !code.starts_with(['[', '{', '(']);
        let is_sure_to_load = is_scalar || !self.dialect.rules().is_compiled || claim.error().is_some();
        let is_allowed =
            claim.asserted || (is_sure_to_load && looks_like_value(&source) && !self.dialect.starts_program(code));
        is_allowed && free_names(source.root()).iter().all(|name| self.bind(name, 0))
    }

    /// Whether the name is bound, or has been by a new import. `line` is where a step uses it, or else 0.
    fn bind(&mut self, name: &str, line: u32) -> bool {
        if self.script.binds(name) || self.dialect.is_builtin(name) || self.declared.contains(name) {
            return true;
        }
        if self.unresolved.contains(name) {
            return false;
        }
        let Some(import) = self.dialect.resolve(name, self.report, self.project, self.placement) else {
            self.unresolved.insert(name.to_owned());
            return false;
        };
        if import.own && line > 0 {
            let module = import.module.trim_start_matches("static ");
            let text = format!("`{}` is the one in `{module}`; the report does not import it.", import.local);
            let quote = Quote::new(line, self.report.lines().nth(line as usize - 1).unwrap_or_default());
            self.notes.push(quote.note(NoteKind::Assumption, &text));
        }
        self.script.imports.push(import);
        true
    }
}

/// Tells a value from unquoted text such as `a-b`, which parses too.
fn looks_like_value(source: &Source) -> bool {
    let Some(node) = sole(source) else { return false };
    !matches!(node.bare().kind(), Kind::Binary | Kind::Regex)
        && !source.root().walk().any(|it| it.is(Kind::Comment) || it.text() == "...")
}

/// The names that the report takes from the project and that it lacks, each with the closest one that it has.
pub(super) fn missing_names(script: &Script, project: &Project) -> BTreeMap<String, Option<String>> {
    let own_imports = || script.imports.iter().filter(|import| import.own);
    let mut missing = BTreeMap::new();
    for import in own_imports() {
        let Imported::Named(name) = &import.what else { continue };
        let exists = project
            .sources
            .iter()
            .any(|file| file.stem() == name || file.mentions(name) || file.path.parts().any(|part| part == name));
        if !exists {
            missing.insert(import.local.clone(), closest(name, project));
        }
    }
    for step in script.steps.iter().filter(|step| step.origin == Origin::Snippet || step.is_shown()) {
        for name in &step.calls {
            let is_on_project = own_imports().any(|it| step.text().contains(&format!("{}.{name}(", it.local)));
            if is_on_project && !project.mentions(name) {
                missing.insert(name.clone(), closest(name, project));
            }
        }
    }
    missing
}

/// The name that a misspelt one most likely stands for.
fn closest(name: &str, project: &Project) -> Option<String> {
    if name.len() <= 3 {
        return None;
    }
    let names = project.sources.iter().flat_map(|file| file.text.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let mut of_like_length = names.filter(|other| other.len().abs_diff(name.len()) <= 1);
    of_like_length.find(|other| strsim::damerau_levenshtein(other, name) == 1).map(str::to_owned)
}
