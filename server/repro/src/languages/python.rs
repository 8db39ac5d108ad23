//! Python.

use redgreen_core::RelPath;
use serde_json::json;

use super::{Dialect, SCRATCH_NAME, Scratch, Table, imported_by_tests, snake, standard};
use crate::observation::{PART_LENGTH, PARTS, STEP_SECONDS};
use crate::project::{File, Placement, Project};
use crate::script::{Import, Imported};
use crate::styles::{PYTEST, Style, UNITTEST};

pub(super) struct Python;

static TABLE: Table = Table {
    name: "Python",
    extensions: &["py"],
    fences: &["python", "py", "python3", "pycon", "ipython", "py3", "pytb"],
    signs: &[">>> ", "Traceback (most", ".py", "print(", "None", "True", "False", "def ", "pip "],
    braces: false,
    typed: false,
    comment: "#",
    terminator: "",
    declare: "",
    indent: "    ",
    keywords: &["True", "False", "None"],
    printers: &["print", "pprint", "pprint.pprint", "display", "pp"],
    builtins: "abs all any ascii bin bool bytearray bytes callable chr classmethod complex delattr dict dir divmod \
        enumerate filter float format frozenset getattr hasattr hash hex id int isinstance issubclass iter len list map \
        max memoryview min next object oct open ord pow print property range repr reversed round set setattr slice \
        sorted staticmethod str sum super tuple type vars zip NotImplemented Ellipsis __name__ __file__ Exception \
        BaseException ArithmeticError AssertionError AttributeError EOFError FileNotFoundError ImportError IndexError \
        KeyError LookupError MemoryError NameError NotImplementedError OSError OverflowError RecursionError \
        RuntimeError StopIteration SyntaxError TimeoutError TypeError UnicodeError UnicodeDecodeError \
        UnicodeEncodeError ValueError ZeroDivisionError",
    commands: &["os.system", "subprocess.", "os.popen", "os.exec", "os.spawn", "pty.spawn", "pip.main"],
    slips: &["NameError", "SyntaxError", "IndentationError", "ImportError", "ModuleNotFoundError"],
    any_error: "Exception",
    file_name: ("test_", ".py"),
    file_words: snake,
    test_name: Some(|words| format!("test_{}", snake(words))),
    repr: "repr({0})",
    text: "str({0})",
    present: "{0} is not None",
    items: "list({0})",
    lines: Some("[line.rstrip() for line in str({0}).rstrip().splitlines()]"),
};

const MODULES: &str = "abc asyncio base64 collections contextlib copy csv dataclasses datetime decimal enum fractions \
    functools io itertools json logging math operator os pathlib pickle pytest random re string sys tempfile textwrap \
    threading time types typing unittest uuid warnings";
const NAMES: &[&str] = &[
    "collections Counter OrderedDict defaultdict deque namedtuple ChainMap",
    "copy deepcopy",
    "dataclasses dataclass field",
    "datetime date datetime timedelta timezone",
    "decimal Decimal",
    "enum Enum IntEnum",
    "fractions Fraction",
    "functools partial reduce wraps",
    "io BytesIO StringIO",
    "itertools chain count islice",
    "math inf nan",
    "pathlib Path",
    "types SimpleNamespace",
    "typing Any Dict List Optional Tuple Union",
    "uuid UUID",
];

/// The name that imports a file: from the outermost package around it, or from the folder of sources.
fn module_of(project: &Project, path: &RelPath) -> String {
    let is_root = |dir: &RelPath| {
        dir.is_root()
            || ["src", "lib"].contains(&dir.name()) && !project.has(&format!("{dir}/__init__.py"))
            || ["pyproject.toml", "setup.py"].iter().any(|name| project.has(&format!("{dir}/{name}")))
    };
    let root = path.folders().find(is_root).unwrap_or_default();
    let inside = path.strip(&root).unwrap_or_default();
    inside.trim_end_matches(".py").trim_end_matches("/__init__").replace('/', ".")
}

fn is_own(project: &Project, module: &str) -> bool {
    let top = module.split('.').next();
    project.sources.iter().any(|file| module_of(project, &file.path).split('.').next() == top)
}

impl Dialect for Python {
    fn table(&self) -> &'static Table {
        &TABLE
    }

    fn imports(&self, text: &str) -> Vec<Import> {
        let mut imports = Vec::new();
        let statement = pattern!(r"(?m)^[ \t]*(?:from +([\w.]+) +)?import +(\([^)]*\)|(?:[^\n#;\\]|\\\r?\n)+)");
        for found in statement.captures_iter(text) {
            let list = pattern!(r"#.*").replace_all(&found[2], "");
            for item in pattern!(r"([\w.]+|\*)(?: +as +(\w+))?").captures_iter(&list) {
                let (name, alias) = (&item[1], item.get(2).map(|it| it.as_str()));
                imports.push(match found.get(1).map(|it| it.as_str()) {
                    Some(module) if name == "*" => Import::new(module, Imported::All, ""),
                    Some(module) => Import::new(module, Imported::Named(name.to_owned()), alias.unwrap_or(name)),
                    None => Import::new(name, Imported::Module, alias.or(name.split('.').next()).unwrap_or(name)),
                });
            }
        }
        imports
    }

    fn import_lines(&self, imports: &[Import], _: &Placement) -> Vec<String> {
        let mut imports: Vec<&Import> = imports.iter().collect();
        let group = |it: &Import| (it.own, it.module == "pytest");
        imports.sort_by_key(|it| (group(it), it.what != Imported::Module, *it));
        imports.dedup();
        let renamed = |name: &str, local: &str| {
            if name.split('.').next() == Some(local) { name.to_owned() } else { format!("{name} as {local}") }
        };
        let mut lines: Vec<String> = Vec::new();
        for (at, import) in imports.iter().enumerate() {
            let previous = at.checked_sub(1).map(|at| imports[at]);
            lines.extend(previous.filter(|it| group(it) != group(import)).map(|_| String::new()));
            let continues =
                previous.is_some_and(|it| it.module == import.module && matches!(it.what, Imported::Named(_)));
            match (&import.what, lines.last_mut()) {
                (Imported::Named(name), Some(line)) if continues => line.extend([", ", &renamed(name, &import.local)]),
                (Imported::Named(name), _) => {
                    lines.push(format!("from {} import {}", import.module, renamed(name, &import.local)))
                }
                (Imported::All, _) => lines.push(format!("from {} import *", import.module)),
                _ => lines.push(format!("import {}", renamed(&import.module, &import.local))),
            }
        }
        lines
    }

    fn localise(&self, import: &Import, project: &Project, _: &Placement) -> Import {
        Import { own: is_own(project, &import.module), ..import.clone() }
    }

    fn resolve(&self, name: &str, report: &str, project: &Project, placement: &Placement) -> Option<Import> {
        let modules = || project.sources.iter().map(|file| (module_of(project, &file.path), file));
        let is_module = match name {
            "datetime" => pattern!(r"\bdatetime\.(date|time)").is_match(report),
            _ => {
                report.contains(&format!("{name}."))
                    && !report.contains(&format!(" {name}("))
                    && !report.contains(&format!("`{name}("))
            }
        };
        let defined = || {
            let defines = |file: &File| {
                let starts = ["def ", "async def ", "class ", ""].map(|keyword| format!("{keyword}{name}"));
                let is_definition = |line: &str| {
                    starts.iter().any(|it| {
                        line.strip_prefix(it).is_some_and(|rest| rest.trim_start().starts_with(['(', ':', '=', '[']))
                    })
                };
                file.text.contains(name) && file.text.lines().any(is_definition)
            };
            let named = |module: &str| report.contains(module.rsplit('.').next().unwrap_or(module));
            let (module, file) =
                modules().filter(|(_, file)| defines(file)).min_by_key(|(module, _)| (!named(module), module.len()))?;
            let star = format!("{} import *", file.stem());
            let exports = |(package, file): &(String, &File)| {
                module.starts_with(&format!("{package}."))
                    && (file.text.contains(&star) || self.imports(&file.text).iter().any(|it| it.local == name))
            };
            let public = modules().filter(exports).map(|(package, _)| package).min_by_key(String::len);
            Some(Import::named(&public.unwrap_or(module), name))
        };
        let own_module = || {
            let (module, _) = modules()
                .filter(|(module, _)| module.split('.').any(|part| part == name))
                .min_by_key(|it| it.0.len())?;
            let package = module.split_once(&format!(".{name}")).filter(|_| module.split('.').next() != Some(name));
            Some(package.map_or(Import::new(name, Imported::Module, name), |(package, _)| Import::named(package, name)))
        };
        let standard_module =
            MODULES.split(' ').any(|it| it == name).then(|| Import::new(name, Imported::Module, name));
        let from_tests = imported_by_tests(self, name, project).map(|(import, _)| import).filter(|it| {
            !it.module.starts_with('.') && (it.what == Imported::Module) <= is_module && name != "datetime"
        });
        let found = from_tests
            .or_else(|| standard_module.clone().or_else(own_module).filter(|_| is_module))
            .or_else(defined)
            .or_else(|| standard(NAMES, name).map(|module| Import::named(module, name)))
            .or(standard_module)?;
        Some(self.localise(&found, project, placement))
    }

    fn style(&self, _: &Project, model: &str) -> &'static Style {
        if model.contains("TestCase") && !model.contains("\ndef test") { &UNITTEST } else { &PYTEST }
    }

    fn folder(&self, _: &Project, model: Option<&File>, _: &[&str]) -> RelPath {
        model.map_or_else(|| RelPath::new("tests").unwrap_or_default(), |file| file.path.parent())
    }

    fn scratch(&self, Scratch { script, placement, settings, values }: &Scratch) -> String {
        let line = |import: &Import| self.import_lines(std::slice::from_ref(import), placement).concat();
        let step = |(step, values): (&crate::script::Step, &Option<Vec<(usize, &str)>>)| match values {
            Some(values) => json!({"code": step.code, "value": step.value, "values": values}),
            None => json!({"code": "", "value": null, "values": []}),
        };
        let plan = json!({
            "imports": script.imports.iter().map(line).collect::<Vec<_>>(),
            "steps": script.steps.iter().zip(values).map(step).collect::<Vec<_>>(),
            "variables": script.steps.iter().flat_map(|step| &step.defines).collect::<Vec<_>>(),
            "seconds": STEP_SECONDS,
            "part": PART_LENGTH,
        });
        let (observer, plan) =
            (placement.literal(include_str!("../../observers/observe.py")), placement.literal(&plan.to_string()));
        let fixtures: String = script.fixtures.iter().map(|name| format!(", {name}")).collect();
        let pin = |zone| format!("import os as _os, time as _time\n_os.environ['TZ'] = '{zone}'\n_time.tzset()\n");
        let pin = settings.zone.as_ref().map(pin).unwrap_or_default();
        format!(
            "{pin}import pytest as _pytest\n_observer = {{}}\nexec({observer}, _observer)\n_plan = {plan}\n\
             @_pytest.mark.parametrize('_part', range({PARTS}))\n\
             def test_{SCRATCH_NAME}(_part{fixtures}):\n    \
             _answer = _observer['answer'](_part, _plan, {{**globals(), **locals()}})\n    \
             if _answer:\n        _pytest.fail(_answer, pytrace=False)\n"
        )
    }
}
