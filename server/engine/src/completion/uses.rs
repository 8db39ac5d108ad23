//! Finds where a name is used, by scopes and imports.
//!
//! Invariant: this module runs nothing.

use redgreen_core::RelPath;
use redgreen_runners::Run;
use redgreen_syntax::{Import, ImportForm, Imported, Kind, Modules, Node, Role, Source};

use super::modules::{Code, module_of};
use super::places::Certainty;
use super::receivers;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Symbol {
    pub name: String,
    pub home: Home,
}

/// What a name belongs to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Home {
    Module(RelPath),
    /// A module that is installed, by the name under which it is imported.
    Package(String),
    /// The class has no name if it is a plain object.
    Class {
        file: RelPath,
        class: String,
    },
    Function {
        file: RelPath,
        function: String,
    },
    /// It is a key, and the data can go anywhere.
    Data,
}

pub(super) struct Use<'a> {
    pub node: Node<'a>,
    pub certainty: Certainty,
    pub spelling: Spelling,
}

pub(super) enum Spelling {
    Plain,
    /// It is the value of `{ name }`, whose key stays.
    ValueOfShorthand,
    /// It is the key of `{ name }`, whose variable stays.
    KeyOfShorthand,
    /// It ends a dotted path in a string.
    Path,
}

impl<'a> Use<'a> {
    pub fn new(node: Node<'a>, certainty: Certainty) -> Use<'a> {
        Use { node, certainty, spelling: Spelling::Plain }
    }

    pub fn renamed(&self, new: &str) -> String {
        let old = self.node.text();
        match self.spelling {
            Spelling::Plain => new.to_owned(),
            Spelling::ValueOfShorthand => format!("{old}: {new}"),
            Spelling::KeyOfShorthand => format!("{new}: {old}"),
            Spelling::Path => format!("{}.{new}", old.rsplit_once('.').unwrap_or_default().0),
        }
    }
}

/// `gone_in` is a run in which the symbol no longer has this name.
pub(super) fn find<'a>(code: &'a Code, symbol: &Symbol, gone_in: Option<&Run>) -> Vec<Use<'a>> {
    let name = &*symbol.name;
    match &symbol.home {
        Home::Module(_) | Home::Package(_) => of_module(code, symbol, gone_in.is_some()),
        Home::Class { file, class } => receivers::uses_of_member(code, file, class, name, gone_in),
        Home::Function { file, function } => {
            let functions = code.sources.iter().filter(|it| it.path() == file).flat_map(|it| it.function_nodes());
            let bodies = functions.filter(|(it, _)| it.name == *function).filter_map(|(_, node)| node.body());
            let is_free = |node: &Node| node.text() == name && is_variable(*node) && declaration(*node).is_none();
            bodies.flat_map(leaves).filter(is_free).map(of_variable).collect()
        }
        Home::Data => {
            let is_key = |node: &Node| node.text() == name && matches!(node.kind(), Kind::Characters | Kind::Property);
            let keys = code.sources.iter().flat_map(|source| leaves(source.root())).filter(is_key);
            keys.map(|node| Use::new(node, Certainty::Doubtful)).collect()
        }
    }
}

pub(super) fn leaves(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.walk().filter(|node| node.is_leaf() && !node.is(Kind::Comment))
}

/// Whether it reads a variable, a function or a type.
fn is_variable(node: Node) -> bool {
    let is_tag = node.is(Kind::Property) && node.role() == Role::Key && node.is_in(Kind::Other);
    let is_import = node.enclosing(Kind::Import).is_some() || node.parent().is_some_and(|up| up.role() == Role::Alias);
    let is_name = matches!(node.kind(), Kind::Name | Kind::Shorthand | Kind::Type) && node.role() != Role::Alias;
    (is_name || is_tag) && !is_import && (!node.is_written() || node.scope().is_none())
}

pub(super) fn declaration(node: Node<'_>) -> Option<Node<'_>> {
    if node.is(Kind::Name) {
        node.declaration()
    } else {
        node.visible().into_iter().find(|it| it.text() == node.text())
    }
}

fn of_variable(node: Node<'_>) -> Use<'_> {
    let keeps_key = node.is(Kind::Shorthand) && !is_exported(node);
    Use {
        node,
        certainty: Certainty::Sure,
        spelling: if keeps_key { Spelling::ValueOfShorthand } else { Spelling::Plain },
    }
}

/// Whether it is a key of the object that its module exports, or a name in a list of exports.
pub(super) fn is_exported(name: Node) -> bool {
    let mut above = name.ancestors().skip(1).skip_while(|up| up.is(Kind::Dict) || up.is(Kind::Other));
    let holder = if name.is_in(Kind::Dict) { name.parent().and_then(Node::parent) } else { above.next() };
    let is_listed = name.parent().is_some_and(|up| up.is(Kind::Alias)) || name.enclosing(Kind::Dict).is_some();
    is_listed
        && holder.is_some_and(|holder| {
            holder.token("export").is_some() || holder.child(Role::Left).is_some_and(|it| it.text() == "module.exports")
        })
}

/// The modules from which a top-level name can be imported: its own, and those that pass it on.
struct Providers<'a> {
    code: &'a Code<'a>,
    symbol: &'a Symbol,
    files: Vec<&'a RelPath>,
}

impl Providers<'_> {
    fn include(&self, source: &Source, module: &str) -> bool {
        let modules = source.language().rules.modules;
        let class = format!("{module}.{}", self.symbol.name);
        matches!(&self.symbol.home, Home::Package(package) if package == module)
            || self.files.iter().any(|file| match modules {
                // The file may have been renamed along with its class.
                Modules::Packages => {
                    let beside = file.parent().join(&format!("{}.java", self.symbol.name)).unwrap_or_default();
                    self.code.names(source.path(), modules, &class, &beside)
                }
                _ => self.code.names(source.path(), modules, module, file),
            })
    }

    /// The imports of a file that take the name, on its own or with all others.
    fn imports<'s>(&self, source: &'s Source) -> Vec<Import<'s>> {
        let takes_it = |import: &Import| {
            let mut bindings = import.bindings.iter();
            let passes_all_on = import.form == ImportForm::Require && import.bindings.is_empty();
            passes_all_on
                || bindings.any(|it| it.what == Imported::All || it.what == Imported::Named(&self.symbol.name))
        };
        source.imports().into_iter().filter(|import| takes_it(import) && self.include(source, import.module)).collect()
    }

    /// Whether the file has the symbol under its own name.
    fn is_bound_in(&self, source: &Source) -> bool {
        let name = &*self.symbol.name;
        let keeps_name = |import: &Import| {
            import.bindings.is_empty() || import.bindings.iter().any(|it| it.local == name || it.what == Imported::All)
        };
        let Home::Module(home) = &self.symbol.home else { return self.imports(source).iter().any(keeps_name) };
        let shares_package = source.language().rules.modules == Modules::Packages
            && package_of(source).is_some_and(|package| self.include(source, package))
            && !source.imports().iter().any(|import| import.bindings.iter().any(|it| it.local == name));
        source.path() == home || shares_package || self.imports(source).iter().any(keeps_name)
    }

    /// Whether the file goes on exporting something under the old name, as with `exports.old = old`.
    fn keeps_exporting(&self, source: &Source) -> bool {
        leaves(source.root()).filter(|node| node.text() == self.symbol.name).any(|node| {
            let object = node.parent().filter(|up| up.is_written()).and_then(|up| up.child(Role::Object));
            let is_key = (node.is(Kind::Property) || node.role() == Role::Alias) && is_exported(node);
            is_key || object.is_some_and(|object| object.text().ends_with("exports"))
        })
    }
}

fn package_of(source: &Source) -> Option<&str> {
    let statement = source.root().parts().find(|part| part.token("package").is_some())?;
    statement.parts().last().map(Node::text)
}

fn of_module<'a>(code: &'a Code, symbol: &Symbol, is_rename: bool) -> Vec<Use<'a>> {
    let mut providers = Providers { code, symbol, files: Vec::new() };
    let is_renamed =
        |source: &Source| is_rename && !source.root().declared().any(|it| it.text() == symbol.name && is_own(it));
    loop {
        let passes_it_on = |source: &&Source| {
            let is_home = symbol.home == Home::Module(source.path().clone());
            let can = is_home || source.language().rules.modules != Modules::Packages;
            // A new signature keeps its name, however it is exported.
            let is_exported = !is_renamed(source) || !providers.keeps_exporting(source);
            can && !providers.files.contains(&source.path()) && providers.is_bound_in(source) && is_exported
        };
        let Some(source) = code.sources.iter().map(|it| &**it).find(passes_it_on) else { break };
        providers.files.push(source.path());
    }
    let mentions_it = |source: &&std::sync::Arc<Source>| source.text().as_str().contains(&symbol.name);
    code.sources.iter().filter(mentions_it).flat_map(|source| in_file(&providers, source)).collect()
}

/// Whether a declaration is no import.
fn is_own(declared: Node) -> bool {
    !declared.source().imports().iter().any(|import| import.node.holds(declared))
}

fn in_file<'a>(providers: &Providers, source: &'a Source) -> Vec<Use<'a>> {
    let name = &*providers.symbol.name;
    let imports = providers.imports(source);
    let is_home = providers.symbol.home == Home::Module(source.path().clone());
    let is_bound = providers.is_bound_in(source);
    let is_provider = |expression: Node| {
        let is_own_export = is_home && expression.text().ends_with("exports") && !providers.keeps_exporting(source);
        is_own_export || module_of(expression).is_some_and(|module| providers.include(source, &module))
    };
    let mut uses = Vec::new();
    for node in leaves(source.root()) {
        if node.is(Kind::Characters)
            && node
                .text()
                .strip_suffix(name)
                .and_then(|it| it.strip_suffix('.'))
                .is_some_and(|it| providers.include(source, it))
        {
            uses.push(Use { node, certainty: Certainty::Sure, spelling: Spelling::Path });
        }
        if node.text() != name {
            continue;
        }
        let is_meant =
            |declared: Node| (is_home && !declared.is_local()) || imports.iter().any(|it| it.node.holds(declared));
        if let Some(import) = imports.iter().find(|import| import.node.holds(node)) {
            if !import.module_range.contains(&node.start()) && node.role() != Role::Alias {
                uses.push(Use::new(node, Certainty::Sure));
            }
        } else if let Some(owner) = receivers::owner_of(node) {
            if is_provider(owner) {
                uses.push(receivers::of_member(node, Certainty::Sure));
            }
        } else if is_bound && is_variable(node) && declaration(node).is_none_or(is_meant) {
            uses.push(of_variable(node));
        } else if (is_bound && node.is(Kind::Characters) && is_quoted_name(node))
            || (is_home && node.role() == Role::Name && node.parent().is_some_and(names_its_class))
        {
            uses.push(Use::new(node, Certainty::Sure));
        }
    }
    uses
}

/// Whether a string holds a type's name, or one that its module exports.
fn is_quoted_name(text: Node) -> bool {
    let target = text.enclosing(Kind::Assign).and_then(|assignment| assignment.child(Role::Left));
    let is_annotation =
        text.enclosing(Kind::Type).is_some() && text.source().language().rules.modules == Modules::DottedNames;
    is_annotation || target.is_some_and(|target| target.text() == "__all__")
}

/// Whether it is a constructor that goes by the name of its class.
fn names_its_class(function: Node) -> bool {
    function.is(Kind::Function)
        && function.source().language().rules.constructor.is_none()
        && function.child(Role::Type).is_none()
}
