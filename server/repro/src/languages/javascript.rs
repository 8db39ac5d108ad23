//! JavaScript and TypeScript.

mod modules;

use redgreen_core::{Edit, RelPath, apply_edits};
use redgreen_syntax::{Kind, Role};

use super::{Dialect, SCRATCH_NAME, Scratch, Table, camel, pascal, words};
use crate::observation::{PART_LENGTH, PARTS, STEP_SECONDS};
use crate::project::{File, Placement, Project};
use crate::script::{Import, Imported, Shown, Step, sole};
use crate::styles::{JEST, NODE_TEST, Style, VITEST};

pub(super) struct JavaScript;

static TABLE: Table = Table {
    name: "JavaScript",
    extensions: &["ts", "js", "mjs", "cjs", "jsx", "mts", "cts", "tsx"],
    fences: &["js", "javascript", "ts", "typescript", "jsx", "tsx", "node", "mjs", "cjs"],
    signs: &["require(", "const ", "console.log", "=> {", "undefined", ".js", ".ts", "npm ", " from '"],
    braces: true,
    typed: false,
    comment: "//",
    terminator: ";",
    declare: "let ",
    indent: "  ",
    keywords: &["true", "false", "null", "undefined"],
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
    slips: &["ReferenceError"],
    any_error: "Error",
    file_name: ("", ".test.js"),
    file_words: |words| words.join("-"),
    test_name: None,
    repr: "String({0})",
    text: "String({0})",
    present: "({0} ?? null) !== null",
    items: "[...{0}]",
    lines: Some("String({0}).trimEnd().split(/ *\\r?\\n/)"),
};

/// `require("name")` or `await import("name")`.
const LOAD: &str = r#"(?:require|await import)\(\s*['"`]([^'"`\n]+)['"`]\s*\)"#;

fn is_module(placement: &Placement) -> bool {
    let by_name = placement.path.extension().is_some_and(|it| it == "mjs" || it.contains("ts"));
    pattern!(r"(?m)^import ").is_match(&placement.model) || (by_name && !placement.model.contains("require("))
}

fn named_list(module: &str, list: &str) -> Vec<Import> {
    let items = pattern!(r"(type +)?([\w$]+)(?:\s*(?::| as )\s*([\w$]+))?")
        .captures_iter(list)
        .filter(|it| it.get(1).is_none());
    let import = |item: regex::Captures| {
        let what = if &item[2] == "default" { Imported::Default } else { Imported::Named(item[2].to_owned()) };
        Import::new(module, what, item.get(3).map_or(&item[2], |it| it.as_str()))
    };
    items.map(import).collect()
}

impl JavaScript {
    /// A statement as an assignment to names that are declared around it, so that it can fail on its own.
    fn hoisted(&self, step: &Step) -> String {
        let Some(source) = self.statement(&step.code) else { return step.code.clone() };
        match (sole(&source), step.defines.first()) {
            (Some(node), _) if node.is(Kind::Declaration) => {
                let assign = |it: redgreen_syntax::Node| {
                    Some(format!("({} = {});", it.child(Role::Name)?.text(), it.child(Role::Value)?.text()))
                };
                node.parts().filter_map(assign).collect()
            }
            (_, Some(name)) if step.is_definition => format!("{name} = {};", step.code.trim_start_matches("export ")),
            _ => {
                let keywords = source
                    .root()
                    .walk()
                    .filter(|it| it.is(Kind::Token) && it.text() == "var" && it.enclosing(Kind::Function).is_none());
                apply_edits(&step.code, &keywords.map(|it| Edit::new(it.range(), "")).collect::<Vec<_>>())
                    .unwrap_or_default()
            }
        }
    }
}

impl Dialect for JavaScript {
    fn table(&self) -> &'static Table {
        &TABLE
    }

    fn imports(&self, text: &str) -> Vec<Import> {
        let mut imports = Vec::new();
        let declared = pattern!(
            r#"(?m)^\s*import\s+(?:([\w$]+)\s*,?\s*)?(?:\*\s*as\s+([\w$]+)|\{([^}]*)\})?\s*(?:from\s*)?['"]([^'"\n]+)['"]"#
        );
        for found in declared.captures_iter(text).filter(|found| found.get(1).is_none_or(|it| it.as_str() != "type")) {
            let module = &found[4];
            imports.extend(found.get(1).map(|it| Import::new(module, Imported::Default, it.as_str())));
            imports.extend(found.get(2).map(|it| Import::new(module, Imported::Namespace, it.as_str())));
            imports.extend(found.get(3).into_iter().flat_map(|it| named_list(module, it.as_str())));
        }
        let required =
            pattern!(&format!(r"(?m)(?:([\w$]+)|\{{([^{{}}]*)\}})\s*=\s*{LOAD}(?:\.([\w$]+))?[;,]?[ \t\r]*(?://.*)?$"));
        for found in required.captures_iter(text) {
            let module = &found[3];
            match (found.get(1).map(|it| it.as_str()), found.get(4)) {
                (Some(local), Some(name)) => imports.extend(named_list(module, &format!("{}: {local}", name.as_str()))),
                (Some(local), None) => imports.push(Import::new(module, Imported::Module, local)),
                (None, _) => imports.extend(named_list(module, &found[2])),
            }
        }
        imports
    }

    fn split_imports(&self, statement: &str) -> (Vec<Import>, Option<String>) {
        let (mut imports, loads) = (self.imports(statement), pattern!(LOAD));
        let declarators =
            self.parse(statement).map_or(0, |it| it.root().walk().filter(|it| it.is(Kind::Declarator)).count());
        if statement.starts_with("import ")
            || (!imports.is_empty() && declarators <= loads.find_iter(statement).count())
        {
            return (imports, None);
        }
        imports.clear();
        // A module that is used in place gets a name of its own.
        let rest = loads.replace_all(statement, |found: &regex::Captures| {
            let parts = Some(words(found[1].trim_start_matches("node:").trim_end_matches(".js")))
                .filter(|it| it.first().is_some_and(|it| it.starts_with(char::is_alphabetic)));
            let parts = parts.unwrap_or_else(|| vec!["library".to_owned()]);
            let taken = loads
                .replace_all(statement, "")
                .split(|c: char| !c.is_alphanumeric())
                .any(|word| word == camel(&parts));
            let local = if taken { pascal(&parts) } else { camel(&parts) };
            imports.push(Import::new(&found[1], Imported::Module, &local));
            local
        });
        let rest = rest.into_owned();
        (imports, Some(rest))
    }

    fn import_lines(&self, imports: &[Import], placement: &Placement) -> Vec<String> {
        let is_global = |it: &&Import| {
            ["vitest", "@jest/globals"].contains(&it.module.as_str())
                && !placement.model.is_empty()
                && !placement.model.contains(&it.module)
        };
        let mut imports: Vec<&Import> = imports.iter().filter(|it| !is_global(it)).collect();
        imports.sort_by_key(|it| (it.own, !it.module.starts_with("node:"), *it));
        imports.dedup();
        let esm = is_module(placement);
        let groups = imports.chunk_by(|a, b| {
            a.module == b.module && matches!((&a.what, &b.what), (Imported::Named(_), Imported::Named(_)))
        });
        let line = |group: &[&Import]| {
            let (first, module) = (group[0], placement.literal(&group[0].module));
            let item = |it: &&Import| match &it.what {
                Imported::Named(name) if *name != it.local => {
                    format!("{name}{} {}", if esm { " as" } else { ":" }, it.local)
                }
                _ => it.local.clone(),
            };
            let binding = match &first.what {
                Imported::Named(_) => format!("{{ {} }}", group.iter().map(item).collect::<Vec<_>>().join(", ")),
                Imported::Namespace if esm => format!("* as {}", first.local),
                _ => first.local.clone(),
            };
            let member = if first.own && first.what == Imported::Default { ".default" } else { "" };
            let line = if esm {
                format!("import {binding} from {module}")
            } else {
                format!("const {binding} = require({module}){member}")
            };
            line + placement.terminator
        };
        groups.map(line).collect()
    }

    fn localise(&self, import: &Import, project: &Project, placement: &Placement) -> Import {
        modules::localise(import, project, placement)
    }

    fn resolve(&self, name: &str, report: &str, project: &Project, placement: &Placement) -> Option<Import> {
        modules::resolve(name, report, project, placement)
    }

    fn style(&self, project: &Project, model: &str) -> &'static Style {
        let manifest = RelPath::new("package.json").ok().and_then(|path| project.tree.text(&path)).unwrap_or_default();
        let rows = [("node:test", &NODE_TEST), ("vitest", &VITEST), ("jest", &JEST), ("node --test", &NODE_TEST)];
        let named = |text: &str| rows.iter().find(|(word, _)| text.contains(word)).map(|(_, style)| *style);
        named(model).or_else(|| named(&manifest)).unwrap_or(if model.contains("expect(") { &JEST } else { &NODE_TEST })
    }

    fn folder(&self, _: &Project, model: Option<&File>, _: &[&str]) -> RelPath {
        model.map_or_else(|| RelPath::new("test").unwrap_or_default(), |file| file.path.parent())
    }

    fn preamble(&self, placement: &Placement) -> String {
        let directive =
            placement.model.lines().next().filter(|line| pattern!(r#"^['"]use strict['"];?\s*$"#).is_match(line));
        directive.map(|line| format!("{}\n\n", line.trim())).unwrap_or_default()
    }

    fn as_code(&self, text: &str) -> String {
        let tags = pattern!(
            r#"("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|(?:\[Object: null prototype\]|\b[A-Z]\w*(?: <[^>]*>)?) (\{)"#
        );
        tags.replace_all(text, "$1$2").into_owned()
    }

    fn scratch(&self, Scratch { script, placement, settings, values }: &Scratch) -> String {
        let load = |module: &str| {
            let module = placement.literal(module);
            if is_module(placement) { format!("(await import({module}))") } else { format!("require({module})") }
        };
        let import = |import: &Import| {
            let member = match &import.what {
                Imported::Named(name) => name,
                Imported::Namespace => "",
                _ if is_module(placement) || (import.own && import.what == Imported::Default) => "default",
                _ => "",
            };
            let (local, module) = (&import.local, load(&import.module));
            let value = if member.is_empty() { module } else { format!("{module}.{member}") };
            format!(
                "async () => {{ {local} = {value}; if ({local} === undefined) throw new Error('it has no export {member}'); }},\n"
            )
        };
        let step = |(step, values): (&Step, &Option<Vec<(usize, &str)>>)| {
            let Some(values) = values else { return "{ run: () => [], values: [] },\n".to_owned() };
            let values: String =
                values.iter().map(|(claim, code)| format!("[{claim}, async () => [({code})]],")).collect();
            let (code, value) = (self.hoisted(step), step.value.as_deref().unwrap_or("undefined"));
            let (direct, shown) = (step.code.is_empty(), step.shown != Shown::No);
            format!(
                "{{ run: async () => {{ {code}\n; return [({value})]; }}, direct: {direct}, shown: {shown}, values: [{values}] }},\n"
            )
        };
        let mut variables: Vec<&str> = script.steps.iter().flat_map(|step| &step.defines).map(String::as_str).collect();
        variables.sort_unstable();
        variables.dedup();
        let locals = script.imports.iter().map(|it| it.local.as_str()).chain(variables.iter().copied());
        let declarations: String = locals.map(|name| format!("var {name};\n")).collect();
        let runner = placement.style.imports[0];
        let runner = self.import_lines(&self.imports(&runner.replace("test }", "test as redgreenTest }")), placement);
        let runner = runner.first().map_or("const redgreenTest = test", String::as_str);
        let pin = |zone| format!("{}.runInThisContext('process.env').TZ = '{zone}';\n", load("vm"));
        let pin = settings.zone.as_ref().map(pin).unwrap_or_default();
        format!(
            ";{runner};\n{{\n{observer}\nconst redgreenPlan = () => {{\n{declarations}\
             return {{ imports: [\n{imports}], steps: [\n{steps}], variables: () => ({{ {variables} }}), seconds: {STEP_SECONDS} }};\n}};\n\
             let answer;\nfor (let part = 0; part < {PARTS}; part++) {{\n\
             redgreenTest(`{SCRATCH_NAME} > ${{part}}`, async () => {{\n\
             {pin}answer = answer || observe(redgreenPlan(), {util}, {vm});\n\
             const text = (await answer).slice(part * {PART_LENGTH}, (part + 1) * {PART_LENGTH});\n\
             if (text) throw new Error(`<<${{part}}:${{text}}>>`);\n}}, 120000);\n}}\n}}\n",
            observer = include_str!("../../observers/observe.cjs").replace("module.exports = observe;", ""),
            imports = script.imports.iter().map(import).collect::<String>(),
            steps = script.steps.iter().zip(values).map(step).collect::<String>(),
            variables = variables.join(", "),
            util = load("util"),
            vm = load("vm"),
        )
    }
}
