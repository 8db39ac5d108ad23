//! The code of a report, as one list of statements.

use std::collections::BTreeSet;

use redgreen_syntax::{ImportForm, Kind, Node, Role, Source, Typing};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Imported {
    /// What `import a.b` or `require("a")` gives.
    Module,
    Default,
    Namespace,
    Named(String),
    /// Every name of the module.
    All,
}

/// One name that is taken from a module.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Import {
    /// Whether the module is the project's own.
    pub own: bool,
    pub module: String,
    pub what: Imported,
    /// The name that it binds; empty if it binds none that is known.
    pub local: String,
}

impl Import {
    pub fn new(module: &str, what: Imported, local: &str) -> Import {
        Import { own: false, module: module.to_owned(), what, local: local.to_owned() }
    }

    pub fn named(module: &str, name: &str) -> Import {
        Import::new(module, Imported::Named(name.to_owned()), name)
    }
}

/// The imports that give the code of `source` a value to use.
pub(crate) fn imports_in(source: &Source) -> Vec<Import> {
    use redgreen_syntax::Imported as Taken;

    let mut imports = Vec::new();
    for import in source.imports() {
        let module = match import.form {
            ImportForm::TypesOnly | ImportForm::Reexport => continue,
            // Its name holds a promise, and not the module.
            ImportForm::Dynamic if !import.node.is_in(Kind::Await) && !contains_await(import.node) => continue,
            ImportForm::Static => format!("static {}", import.module),
            _ => import.module.to_owned(),
        };
        for binding in import.bindings.iter().filter(|binding| !binding.is_type) {
            let what = match binding.what {
                Taken::Module => Imported::Module,
                Taken::Default => Imported::Default,
                Taken::Namespace => Imported::Namespace,
                Taken::Named(name) => Imported::Named(name.to_owned()),
                Taken::All => Imported::All,
            };
            imports.push(Import::new(&module, what, binding.local));
        }
    }
    imports
}

fn contains_await(node: Node) -> bool {
    node.walk().any(|inner| inner.is(Kind::Await))
}

/// Whether, and how, the report shows the value of a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Shown {
    #[default]
    No,
    /// As a prompt shows a value.
    Echoed,
    Printed,
}

/// Ordered by how far the code is trusted to be what the reporter ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Origin {
    Title,
    Prose,
    #[default]
    Snippet,
}

/// One statement of a report, or one value that it prints.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Step {
    /// The statement; empty if the step is just its `value`.
    pub code: String,
    /// The expression whose value is the step's result.
    pub value: Option<String>,
    pub shown: Shown,
    /// The fixed text that is printed before the value.
    pub label: String,
    pub defines: Vec<String>,
    pub uses: BTreeSet<String>,
    /// The last name of each call, outermost first.
    pub calls: Vec<String>,
    /// It defines a class or a function.
    pub is_definition: bool,
    pub origin: Origin,
    pub line: u32,
}

impl Step {
    /// The code that does its work.
    pub fn text(&self) -> &str {
        if self.code.is_empty() { self.value.as_deref().unwrap_or_default() } else { &self.code }
    }

    pub fn is_shown(&self) -> bool {
        self.shown != Shown::No
    }

    pub fn brief(&self) -> String {
        format!("`{}`", redgreen_core::words::brief(self.text(), 70))
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Script {
    pub imports: Vec<Import>,
    pub steps: Vec<Step>,
    /// The parameters of a ready-made test.
    pub fixtures: Vec<String>,
}

impl Script {
    pub fn defines(&self, name: &str) -> bool {
        self.steps.iter().any(|step| step.defines.iter().any(|defined| defined == name))
    }

    pub fn binds(&self, name: &str) -> bool {
        self.defines(name)
            || self.imports.iter().any(|import| import.local == name)
            || self.fixtures.iter().any(|fixture| fixture == name)
    }

    pub fn has_calls(&self) -> bool {
        self.steps.iter().any(|step| !step.calls.is_empty())
    }

    pub fn calls(&self, name: &str) -> bool {
        self.steps.iter().any(|step| step.calls.iter().any(|called| called == name))
    }

    /// The step and the earlier ones that define what it needs, directly or not.
    pub fn sources_of(&self, index: usize) -> BTreeSet<usize> {
        let mut kept = BTreeSet::from([index]);
        let mut needed = self.steps[index].uses.clone();
        for (at, step) in self.steps[..index].iter().enumerate().rev() {
            let mut is_needed = false;
            for name in &step.defines {
                is_needed |= needed.remove(name);
            }
            if is_needed {
                kept.insert(at);
                needed.extend(step.uses.iter().cloned());
            }
        }
        kept
    }
}

/// The names that a piece of code takes from around it.
pub(crate) fn free_names(node: Node) -> BTreeSet<String> {
    let typed = node.source().language().rules.typing == Typing::Static;
    let is_free = |name: &Node| match name.kind() {
        Kind::Name if name.is_in(Kind::Assign) && name.role() == Role::Left => {
            name.scope().is_none() && name.declaration().is_none()
        }
        Kind::Name => (!name.is_written() || name.is_read()) && name.declaration().is_none(),
        Kind::Shorthand => !name.visible().iter().any(|known| known.text() == name.text()),
        Kind::Type if name.source().text().as_str()[..name.start()].ends_with('.') => false,
        Kind::Type => typed && name.is_leaf() && name.text().starts_with(char::is_uppercase),
        Kind::Property => typed && name.is_in(Kind::Decorator),
        _ => false,
    };
    node.walk().filter(is_free).map(|name| name.text().to_owned()).collect()
}

/// The one statement of a parsed piece of code, without the wrapping of an expression.
pub(crate) fn sole(source: &Source) -> Option<Node<'_>> {
    if source.root().parts().count() != 1 {
        return None;
    }
    let statement = source.root().first_part()?;
    let is_wrapped = statement.is(Kind::ExpressionStatement) && statement.parts().count() == 1;
    if is_wrapped { statement.first_part() } else { Some(statement) }
}

/// Changes the margin of every line but the first, except inside strings, where blanks are content.
pub(crate) fn shift(node: Node, change: impl Fn(&str) -> String) -> String {
    let strings: Vec<Node> =
        node.walk().filter(|it| it.is(Kind::String) && !it.parts().any(|part| part.is(Kind::String))).collect();
    let mut result = String::new();
    let mut at = node.start();
    for line in node.text().split_inclusive('\n') {
        let fixed = at == node.start() || strings.iter().any(|string| string.start() < at && at < string.end());
        result.push_str(&if fixed { line.to_owned() } else { change(line) });
        at += line.len();
    }
    result
}

/// The text of a node as it would stand at the left edge.
pub(crate) fn outdented(node: Node) -> String {
    let margin = node.source().indent(node.line());
    shift(node, |line| line.strip_prefix(margin).unwrap_or(line).to_owned())
}

/// Removes the margin that all lines share.
pub(crate) fn dedent(text: &str) -> String {
    let margin = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let width = text.lines().filter(|line| !line.trim().is_empty()).map(margin).min().unwrap_or(0);
    text.lines().map(|line| line.get(width..).unwrap_or_default()).collect::<Vec<_>>().join("\n")
}

/// Code without its layout and its choice of quotes, for telling whether two pieces are the same.
pub(crate) fn normalized(code: &str) -> String {
    code.trim_end_matches(';').chars().filter(|c| !c.is_whitespace()).map(|c| if c == '"' { '\'' } else { c }).collect()
}
