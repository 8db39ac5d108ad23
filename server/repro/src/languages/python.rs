//! Python.

use lazy_regex::regex;
use redgreen_core::RelPath;
use redgreen_syntax::Ecosystem;
use serde_json::json;

use super::{Dialect, SCRATCH_NAME, Scratch, Table, imported_by_tests, standard};
use crate::casing::snake;
use crate::observation::{PART_LENGTH, PARTS, STEP_SECONDS};
use crate::placement::Placement;
use crate::project::{File, Project};
use crate::script::{Import, Imported};
use crate::styles::{DJANGO, PYTEST, Style, UNITTEST};

pub(super) struct Python;

static TABLE: Table = Table {
    name: "Python",
    ecosystem: Ecosystem::Python,
    snippet_extension: "py",
    script_extensions: &["pyw"],
    fences: &["python", "py", "python3", "pycon", "ipython", "py3", "pytb"],
    signs: &[">>> ", "Traceback (most", ".py", "print(", "None", "True", "False", "def ", "pip "],
    declare: "",
    indent: "    ",
    undefined: None,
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
    snippet_errors: &["NameError", "SyntaxError", "IndentationError", "ImportError", "ModuleNotFoundError"],
    any_error: "Exception",
    raise_verb: "raise",
    objects_print_as_literals: false,
    drains_iterators: true,
    asserts_expected_first: false,
    finds_tests_by_folder: false,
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
            || (["src", "lib"].contains(&dir.name()) && !project.has(&format!("{dir}/__init__.py")))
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

/// Each source file, with the name that imports it.
fn modules<'a>(project: &'a Project) -> impl Iterator<Item = (String, &'a File)> {
    project.sources.iter().map(|file| (module_of(project, &file.path), file))
}

fn is_used_as_module(name: &str, report: &str) -> bool {
    if name == "datetime" {
        return regex!(r"(?-u:\b)datetime\.(date|time)").is_match(report);
    }
    let is_called = report.contains(&format!(" {name}(")) || report.contains(&format!("`{name}("));
    report.contains(&format!("{name}.")) && !is_called
}

fn defines(file: &File, name: &str) -> bool {
    if !file.text.contains(name) {
        return false;
    }
    let starts = ["def ", "async def ", "class ", ""].map(|keyword| format!("{keyword}{name}"));
    file.text.lines().any(|line| {
        let mut rests = starts.iter().filter_map(|start| line.strip_prefix(start));
        rests.any(|rest| rest.trim_start().starts_with(['(', ':', '=', '[']))
    })
}

/// The import of a name that the project defines, from the outermost package that passes it on.
fn own_definition(name: &str, report: &str, project: &Project) -> Option<Import> {
    let is_in_report = |module: &str| report.contains(module.rsplit('.').next().unwrap_or(module));
    let defining = modules(project).filter(|(_, file)| defines(file, name));
    let (module, file) = defining.min_by_key(|(module, _)| (!is_in_report(module), module.len()))?;
    let star = format!("{} import *", file.stem());
    let exporting = modules(project).filter(|(package, file)| {
        module.starts_with(&format!("{package}."))
            && (file.text.contains(&star) || file.imports().iter().any(|import| import.local == name))
    });
    let public = exporting.map(|(package, _)| package).min_by_key(String::len);
    Some(Import::named(&public.unwrap_or(module), name))
}

/// The import of one of the project's modules, by any part of its dotted name.
fn own_module(name: &str, project: &Project) -> Option<Import> {
    let names = modules(project).map(|(module, _)| module);
    let module = names.filter(|module| module.split('.').any(|part| part == name)).min_by_key(String::len)?;
    match module.split_once(&format!(".{name}")) {
        Some((package, _)) if module.split('.').next() != Some(name) => Some(Import::named(package, name)),
        _ => Some(Import::new(name, Imported::Module, name)),
    }
}

fn standard_module(name: &str) -> Option<Import> {
    let module = MODULES.split(' ').find(|module| *module == name)?;
    Some(Import::new(module, Imported::Module, name))
}

fn find_import(name: &str, report: &str, project: &Project) -> Option<Import> {
    let is_module = is_used_as_module(name, report);
    // A module may hold a function of its own name, which is what the tests import.
    if report.contains(&format!("{name}.{name}("))
        && let Some(import) = own_module(name, project)
    {
        return Some(import);
    }
    if name != "datetime"
        && let Some((import, _)) = imported_by_tests(name, project)
        && !import.module.starts_with('.')
        && (is_module || import.what != Imported::Module)
    {
        return Some(import.clone());
    }
    if is_module && let Some(import) = standard_module(name).or_else(|| own_module(name, project)) {
        return Some(import);
    }
    own_definition(name, report, project)
        .or_else(|| standard(NAMES, name).map(|module| Import::named(module, name)))
        .or_else(|| standard_module(name))
}

/// `name`, or `name as local`.
fn aliased(name: &str, local: &str) -> String {
    if name.split('.').next() == Some(local) { name.to_owned() } else { format!("{name} as {local}") }
}

impl Dialect for Python {
    fn table(&self) -> &'static Table {
        &TABLE
    }

    fn import_lines(&self, imports: &[Import], _: &Placement) -> Vec<String> {
        let mut imports: Vec<&Import> = imports.iter().collect();
        let group = |it: &Import| (it.own, it.module == "pytest");
        imports.sort_by_key(|it| (group(it), it.what != Imported::Module, *it));
        imports.dedup();
        let mut lines: Vec<String> = Vec::new();
        let mut previous: Option<&Import> = None;
        for import in imports {
            let Import { module, what, local, .. } = import;
            if previous.is_some_and(|previous| group(previous) != group(import)) {
                lines.push(String::new());
            }
            let continues = previous.is_some_and(|it| it.module == *module && matches!(it.what, Imported::Named(_)));
            match (what, lines.last_mut()) {
                (Imported::Named(name), Some(line)) if continues => line.extend([", ", &aliased(name, local)]),
                (Imported::Named(name), _) => lines.push(format!("from {module} import {}", aliased(name, local))),
                (Imported::All, _) => lines.push(format!("from {module} import *")),
                _ => lines.push(format!("import {}", aliased(module, local))),
            }
            previous = Some(import);
        }
        lines
    }

    fn localise(&self, import: &Import, project: &Project, _: &Placement) -> Import {
        Import { own: is_own(project, &import.module), ..import.clone() }
    }

    fn resolve(&self, name: &str, report: &str, project: &Project, placement: &Placement) -> Option<Import> {
        Some(self.localise(&find_import(name, report, project)?, project, placement))
    }

    fn style(&self, project: &Project, example: &str) -> &'static Style {
        if !regex!(r"TestCase|(?m)^class \w+\(\w").is_match(example) || example.contains("\ndef test") {
            return &PYTEST;
        }
        if project.tests.iter().any(|file| file.text.contains("django.test")) { &DJANGO } else { &UNITTEST }
    }

    fn folder(&self, _: &Project, example: Option<&File>, _: &[&str]) -> RelPath {
        example.map_or_else(|| RelPath::new("tests").unwrap_or_default(), |file| file.path.parent())
    }

    fn scratch(&self, Scratch { script, placement, settings, values }: &Scratch) -> String {
        let line = |import: &Import| self.import_lines(std::slice::from_ref(import), placement).concat();
        let mut steps = Vec::new();
        for (step, values) in script.steps.iter().zip(values) {
            steps.push(match values {
                Some(values) => json!({"code": step.code, "value": step.value, "values": values}),
                None => json!({"code": "", "value": null, "values": []}),
            });
        }
        let plan = json!({
            "imports": script.imports.iter().map(line).collect::<Vec<_>>(),
            "steps": steps,
            "variables": script.steps.iter().flat_map(|step| &step.defines).collect::<Vec<_>>(),
            "seconds": STEP_SECONDS,
            "part": PART_LENGTH,
        });
        let observer = placement.literal(include_str!("../../observers/observe.py"));
        let plan = placement.literal(&plan.to_string());
        let fixtures: String = script.fixtures.iter().map(|name| format!(", {name}")).collect();
        let pin = match &settings.zone {
            Some(zone) => format!("import os as _os, time as _time\n_os.environ['TZ'] = '{zone}'\n_time.tzset()\n"),
            None => String::new(),
        };
        let head = format!("{pin}_observer = {{}}\nexec({observer}, _observer)\n_plan = {plan}\n");
        let answer = "_answer = _observer['answer'](_part, _plan, {**globals(), **locals()})";
        if std::ptr::eq(placement.style, &PYTEST) || !fixtures.is_empty() {
            return format!(
                "{head}import pytest as _pytest\n@_pytest.mark.parametrize('_part', range({PARTS}))\n\
                 def test_{SCRATCH_NAME}(_part{fixtures}):\n    {answer}\n    \
                 if _answer:\n        _pytest.fail(_answer, pytrace=False)\n"
            );
        }
        let cases = if std::ptr::eq(placement.style, &DJANGO) { "django.test" } else { "unittest" };
        let mut scratch = format!(
            "{head}import {cases} as _cases\ndef _observe(_part):\n    {answer}\n    \
             if _answer:\n        raise AssertionError(_answer)\nclass test_{SCRATCH_NAME}(_cases.TestCase):\n"
        );
        for part in 0..PARTS {
            scratch += &format!("    def test_{part:02}(self): _observe({part})\n");
        }
        scratch
    }
}
