//! JavaScript and TypeScript.

mod modules;

use lazy_regex::{Captures, regex};
use redgreen_core::{Edit, RelPath, apply_edits};
use redgreen_syntax::{Ecosystem, Kind, Role};

use super::{Dialect, SCRATCH_NAME, Scratch, Table};
use crate::casing::{camel, pascal, words};
use crate::observation::{PART_LENGTH, PARTS, STEP_SECONDS};
use crate::placement::Placement;
use crate::project::{File, Project};
use crate::script::{Import, Imported, Step, imports_in, sole};
use crate::styles::{JEST, MOCHA, NODE_TEST, Style, VITEST};

pub(super) struct JavaScript;

static TABLE: Table = Table {
    name: "JavaScript",
    ecosystem: Ecosystem::Node,
    snippet_extension: "ts",
    script_extensions: &[],
    fences: &["js", "javascript", "ts", "typescript", "jsx", "tsx", "node", "mjs", "cjs"],
    signs: &["require(", "const ", "console.log", "=> {", "undefined", ".js", ".ts", "npm ", " from '"],
    declare: "let ",
    indent: "  ",
    undefined: Some("undefined"),
    printers: &[
        "console.log",
        "console.info",
        "console.dir",
        "console.error",
        "console.warn",
        "console.debug",
        "alert",
    ],
    builtins: "Array ArrayBuffer BigInt Boolean Buffer Date Error EvalError Function Infinity Intl JSON Map Math NaN \
        Number Object Promise Proxy RangeError ReferenceError Reflect RegExp Set String Symbol SyntaxError TextDecoder \
        TextEncoder TypeError URIError URL URLSearchParams Uint8Array WeakMap WeakSet AbortController Blob FormData \
        console decodeURI decodeURIComponent encodeURI encodeURIComponent globalThis isFinite isNaN parseFloat \
        parseInt process setImmediate setTimeout structuredClone arguments",
    commands: &["child_process", "execSync", "spawnSync", "execFile", "process.exit"],
    snippet_errors: &["ReferenceError"],
    any_error: "Error",
    raise_verb: "throw",
    objects_print_as_literals: true,
    drains_iterators: false,
    asserts_expected_first: false,
    finds_tests_by_folder: true,
    file_name: ("", ".test.js"),
    file_words: |words| words.join("-"),
    test_name: None,
    repr: "String({0})",
    text: "String({0})",
    present: "({0} ?? null) !== null",
    items: "[...{0}]",
    lines: Some("String({0}).trimEnd().split(/ *\\r?\\n/)"),
};

/// Whether the new test is an ES module.
fn is_module(placement: &Placement) -> bool {
    let by_name = placement.path.extension().is_some_and(|it| it == "mjs" || it.contains("ts"));
    regex!(r"(?m)^import ").is_match(&placement.example) || (by_name && !placement.example.contains("require("))
}

/// One statement for imports from one module: several names, or any one import.
fn import_line(group: &[&Import], placement: &Placement) -> String {
    let is_esm = is_module(placement);
    let first = group[0];
    let item = |import: &&Import| match &import.what {
        Imported::Named(name) if *name != import.local && is_esm => format!("{name} as {}", import.local),
        Imported::Named(name) if *name != import.local => format!("{name}: {}", import.local),
        _ => import.local.clone(),
    };
    let binding = match &first.what {
        Imported::Named(_) => format!("{{ {} }}", group.iter().map(item).collect::<Vec<_>>().join(", ")),
        Imported::Namespace if is_esm => format!("* as {}", first.local),
        _ => first.local.clone(),
    };
    let module = placement.literal(&first.module);
    if is_esm {
        return format!("import {binding} from {module}{}", placement.terminator);
    }
    let member = if first.own && first.what == Imported::Default { ".default" } else { "" };
    format!("const {binding} = require({module}){member}{}", placement.terminator)
}

/// A variable for a module, which differs from the words of `other_code`.
fn variable_for(module: &str, other_code: &str) -> String {
    let mut parts = words(module.trim_start_matches("node:").trim_end_matches(".js"));
    if !parts.first().is_some_and(|first| first.starts_with(char::is_alphabetic)) {
        parts = vec!["library".to_owned()];
    }
    let name = camel(&parts);
    let is_taken = other_code.split(|c: char| !c.is_alphanumeric()).any(|word| word == name);
    if is_taken { pascal(&parts) } else { name }
}

/// The expression that gives a module in the scratch test.
fn load(module: &str, placement: &Placement) -> String {
    let module = placement.literal(module);
    if is_module(placement) { format!("(await import({module}))") } else { format!("require({module})") }
}

/// An import as an item of the observer's plan.
fn planned_import(import: &Import, placement: &Placement) -> String {
    let member = match &import.what {
        Imported::Named(name) => name,
        Imported::Namespace => "",
        _ if is_module(placement) || (import.own && import.what == Imported::Default) => "default",
        _ => "",
    };
    let local = &import.local;
    let module = load(&import.module, placement);
    let value = if member.is_empty() { module } else { format!("{module}.{member}") };
    let check = format!("if ({local} === undefined) throw new Error('it has no export {member}');");
    format!("async () => {{ {local} = {value}; {check} }},\n")
}

impl JavaScript {
    /// A statement as an assignment to names that are declared around it, so that it can fail on its own.
    fn hoisted(&self, step: &Step) -> String {
        let Some(source) = self.statement(&step.code) else { return step.code.clone() };
        if let Some(declaration) = sole(&source).filter(|node| node.is(Kind::Declaration)) {
            let mut assignments = String::new();
            for declarator in declaration.parts() {
                if let Some(name) = declarator.child(Role::Name)
                    && let Some(value) = declarator.child(Role::Value)
                {
                    assignments += &format!("({} = {});", name.text(), value.text());
                }
            }
            return assignments;
        }
        if step.is_definition
            && let Some(name) = step.defines.first()
        {
            return format!("{name} = {};", step.code.trim_start_matches("export "));
        }
        let mut removals = Vec::new();
        for node in source.root().walk() {
            if node.is(Kind::Token) && node.text() == "var" && node.enclosing(Kind::Function).is_none() {
                removals.push(Edit::new(node.range(), ""));
            }
        }
        apply_edits(&step.code, &removals).unwrap_or_default()
    }

    /// A step as an item of the observer's plan.
    fn planned_step(&self, step: &Step, values: Option<&[(usize, &str)]>) -> String {
        let Some(values) = values else { return "{ run: () => [], values: [] },\n".to_owned() };
        let values: String = values.iter().map(|(claim, code)| format!("[{claim}, async () => [({code})]],")).collect();
        let value = step.value.as_deref().unwrap_or("undefined");
        let run = format!("async () => {{ {}\n; return [({value})]; }}", self.hoisted(step));
        format!("{{ run: {run}, direct: {}, shown: {}, values: [{values}] }},\n", step.code.is_empty(), step.is_shown())
    }
}

impl Dialect for JavaScript {
    fn table(&self) -> &'static Table {
        &TABLE
    }

    fn split_imports(&self, statement: &str) -> (Vec<Import>, Option<String>) {
        let loads = regex!(r#"(?:require|await import)\(\s*['"`]([^'"`\n]+)['"`]\s*\)"#);
        if let Some(source) = self.parse_loosely(statement) {
            let imports = imports_in(&source);
            let declarators = source.root().walk().filter(|node| node.is(Kind::Declarator)).count();
            let only_loads = !imports.is_empty() && declarators <= loads.find_iter(statement).count();
            if statement.starts_with("import ") || only_loads {
                return (imports, None);
            }
        }
        // A module that is used in place gets a name of its own.
        let other_code = loads.replace_all(statement, "");
        let mut imports = Vec::new();
        let rest = loads.replace_all(statement, |found: &Captures| {
            let local = variable_for(&found[1], &other_code);
            imports.push(Import::new(&found[1], Imported::Module, &local));
            local
        });
        (imports, Some(rest.into_owned()))
    }

    fn import_lines(&self, imports: &[Import], placement: &Placement) -> Vec<String> {
        let is_global = |it: &&Import| {
            ["vitest", "@jest/globals", "mocha"].contains(&it.module.as_str())
                && !placement.example.is_empty()
                && !placement.example.contains(&it.module)
        };
        let mut imports: Vec<&Import> = imports.iter().filter(|it| !is_global(it)).collect();
        imports.sort_by_key(|it| (it.own, !it.module.starts_with("node:"), *it));
        imports.dedup();
        let groups = imports.chunk_by(|a, b| {
            a.module == b.module && matches!((&a.what, &b.what), (Imported::Named(_), Imported::Named(_)))
        });
        groups.map(|group| import_line(group, placement)).collect()
    }

    fn localise(&self, import: &Import, project: &Project, placement: &Placement) -> Import {
        modules::localise(import, project, placement)
    }

    fn resolve(&self, name: &str, report: &str, project: &Project, placement: &Placement) -> Option<Import> {
        modules::resolve(name, report, project, placement)
    }

    fn style(&self, project: &Project, example: &str) -> &'static Style {
        let manifest = RelPath::new("package.json").ok().and_then(|path| project.tree.text(&path)).unwrap_or_default();
        let rows = [
            ("node:test", &NODE_TEST),
            ("vitest", &VITEST),
            ("jest", &JEST),
            ("mocha", &MOCHA),
            ("node --test", &NODE_TEST),
        ];
        let named = |text: &str| rows.iter().find(|(word, _)| text.contains(word)).map(|(_, style)| *style);
        named(example).or_else(|| named(&manifest)).unwrap_or(if example.contains("expect(") {
            &JEST
        } else {
            &NODE_TEST
        })
    }

    fn folder(&self, _: &Project, example: Option<&File>, _: &[&str]) -> RelPath {
        example.map_or_else(|| RelPath::new("test").unwrap_or_default(), |file| file.path.parent())
    }

    fn preamble(&self, placement: &Placement) -> String {
        let directive =
            placement.example.lines().next().filter(|line| regex!(r#"^['"]use strict['"];?\s*$"#).is_match(line));
        directive.map(|line| format!("{}\n\n", line.trim())).unwrap_or_default()
    }

    fn as_code(&self, text: &str) -> String {
        let tags = regex!(
            r#"("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|(?:\[Object: null prototype\]|(?-u:\b)[A-Z][[:word:]]*(?: <[^>]*>)?) (\{)"#
        );
        tags.replace_all(text, "$1$2").into_owned()
    }

    fn scratch(&self, Scratch { script, placement, settings, values }: &Scratch) -> String {
        let mut steps = String::new();
        for (step, values) in script.steps.iter().zip(values) {
            steps += &self.planned_step(step, values.as_deref());
        }
        let mut variables: Vec<&str> = script.steps.iter().flat_map(|step| &step.defines).map(String::as_str).collect();
        variables.sort_unstable();
        variables.dedup();
        let locals = script.imports.iter().map(|it| it.local.as_str()).chain(variables.iter().copied());
        let declarations: String = locals.map(|name| format!("var {name};\n")).collect();
        let runner = placement.style.imports[0];
        let runner = self.import_lines(&self.imports(&runner.replace("test }", "test as redgreenTest }")), placement);
        let runner =
            runner.first().map_or("const redgreenTest = typeof test === 'undefined' ? it : test", String::as_str);
        let vm = load("vm", placement);
        let pin = match &settings.zone {
            Some(zone) => format!("{vm}.runInThisContext('process.env').TZ = '{zone}';\n"),
            None => String::new(),
        };
        format!(
            ";{runner};\n{{\n{observer}\nconst redgreenPlan = () => {{\n{declarations}\
             return {{ imports: [\n{imports}], steps: [\n{steps}], variables: () => ({{ {variables} }}), seconds: {STEP_SECONDS} }};\n}};\n\
             let answer;\nfor (let part = 0; part < {PARTS}; part++) {{\n\
             redgreenTest(`{SCRATCH_NAME} > ${{part}}`, async () => {{\n\
             {pin}answer = answer || observe(redgreenPlan(), {util}, {vm});\n\
             const text = (await answer).slice(part * {PART_LENGTH}, (part + 1) * {PART_LENGTH});\n\
             if (text) throw new Error(`<<${{part}}:${{text}}>>`);\n}}, 120000)?.timeout?.(120000);\n}}\n}}\n",
            observer = include_str!("../../observers/observe.cjs").replace("module.exports = observe;", ""),
            imports = script.imports.iter().map(|import| planned_import(import, placement)).collect::<String>(),
            variables = variables.join(", "),
            util = load("util", placement),
        )
    }
}
