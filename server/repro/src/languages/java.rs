//! Java. The module of an import is what stands between `import` and the last name, with any `static`.

use redgreen_core::RelPath;
use redgreen_syntax::{Kind, Role};

use super::{Dialect, Scratch, Table, camel, imported_by_tests, pascal, standard};
use crate::observation::{PART_LENGTH, PARTS, STEP_SECONDS};
use crate::project::{File, Placement, Project};
use crate::script::{Import, Imported, Shown};
use crate::styles::{JUNIT4, JUNIT5, Style};

pub(super) struct Java;

static TABLE: Table = Table {
    name: "Java",
    extensions: &["java"],
    fences: &["java", "jshell"],
    signs: &[".java", "java.lang", "System.out", "public ", "Exception", "@Test", "jshell>", "String "],
    braces: true,
    typed: true,
    comment: "//",
    terminator: ";",
    declare: "var ",
    indent: "    ",
    keywords: &["true", "false", "null"],
    printers: &["System.out.println", "System.out.print", "System.err.println", "println"],
    builtins: "java javax org com Boolean Byte CharSequence Character Class Comparable Double Enum Float Integer \
        Iterable Long Math Number Object Override Runnable Short String StringBuilder System Thread Void Throwable \
        Error Exception RuntimeException ArithmeticException ArrayIndexOutOfBoundsException ClassCastException \
        IllegalArgumentException IllegalStateException IndexOutOfBoundsException NullPointerException \
        NumberFormatException StringIndexOutOfBoundsException UnsupportedOperationException SuppressWarnings",
    commands: &["getRuntime()", "ProcessBuilder", "System.exit"],
    slips: &["NoClassDefFoundError", "ClassNotFoundException"],
    any_error: "Exception",
    file_name: ("", "Test.java"),
    file_words: pascal,
    test_name: Some(camel),
    repr: "String.valueOf({0})",
    text: "String.valueOf({0})",
    present: "{0} != null",
    items: "Arrays.toString({0})",
    lines: None,
};

const NAMES: &[&str] = &[
    "java.util ArrayDeque ArrayList Arrays Collection Collections Comparator Date HashMap HashSet Iterator \
     LinkedHashMap LinkedHashSet LinkedList List Locale Map NoSuchElementException Objects Optional Set TreeMap TreeSet UUID",
    "java.util.function Function Predicate Supplier",
    "java.util.stream Collectors IntStream Stream",
    "java.math BigDecimal BigInteger RoundingMode",
    "java.time Duration Instant LocalDate LocalDateTime LocalTime ZoneId ZoneOffset ZonedDateTime",
    "java.io IOException Reader StringReader StringWriter",
    "java.nio.charset StandardCharsets",
];

fn package_of(text: &str) -> &str {
    pattern!(r"(?m)^package +([\w.]+)").captures(text).and_then(|found| found.get(1)).map_or("", |it| it.as_str())
}

/// The package of the new test, which its folder gives.
fn own_package(placement: &Placement) -> String {
    let folder = placement.path.parent();
    folder.parts().skip_while(|part| *part != "java").skip(1).collect::<Vec<_>>().join(".")
}

impl Dialect for Java {
    fn table(&self) -> &'static Table {
        &TABLE
    }

    fn imports(&self, text: &str) -> Vec<Import> {
        let import = |found: regex::Captures| match &found[2] {
            "*" => Import::new(&found[1], Imported::All, ""),
            name => Import::named(&found[1], name),
        };
        pattern!(r"(?m)^\s*import +((?:static )?[\w.]+)\.(\w+|\*)").captures_iter(text).map(import).collect()
    }

    fn import_lines(&self, imports: &[Import], placement: &Placement) -> Vec<String> {
        let package = own_package(placement);
        let line = |it: &Import| format!("import {}.{};", it.module, if it.local.is_empty() { "*" } else { &it.local });
        let mut lines: Vec<String> =
            imports.iter().filter(|it| it.module != package && !it.module.is_empty()).map(line).collect();
        lines.sort_by_key(|line| (!line.starts_with("import static"), line.clone()));
        lines.dedup();
        let statics = lines.iter().filter(|line| line.starts_with("import static")).count();
        if (1..lines.len()).contains(&statics) {
            lines.insert(statics, String::new());
        }
        lines
    }

    fn localise(&self, import: &Import, project: &Project, _: &Placement) -> Import {
        let module = import.module.trim_start_matches("static ");
        let is_inside =
            |file: &File| Some(package_of(&file.text)).is_some_and(|it| !it.is_empty() && module.starts_with(it));
        Import { own: project.sources.iter().any(is_inside), ..import.clone() }
    }

    fn resolve(&self, name: &str, _: &str, project: &Project, placement: &Placement) -> Option<Import> {
        let own = |module: String| Import { own: true, ..Import::named(module.trim_start_matches('.'), name) };
        let class = |file: &File| format!("{}.{}", package_of(&file.text), file.stem());
        let declares = |file: &&File, keyword: &str, after: char| {
            let declared = |line: &str| {
                line.split_once(&format!(" {name}{after}"))
                    .is_some_and(|(head, _)| head.contains(keyword) && !head.contains('='))
            };
            file.text.lines().any(declared)
        };
        let top =
            project.sources.iter().find(|file| file.stem() == name).map(|file| own(package_of(&file.text).to_owned()));
        top.or_else(|| standard(NAMES, name).map(|package| Import::named(package, name)))
            .or_else(|| {
                imported_by_tests(self, name, project).map(|(import, _)| self.localise(&import, project, placement))
            })
            .or_else(|| {
                project
                    .sources
                    .iter()
                    .find(|it| ["class", "enum", "interface"].iter().any(|word| declares(it, word, ' ')))
                    .map(|it| own(class(it)))
            })
            .or_else(|| {
                project
                    .sources
                    .iter()
                    .find(|it| declares(it, "static", '('))
                    .map(|it| own(format!("static {}", class(it))))
            })
    }

    fn style(&self, _: &Project, model: &str) -> &'static Style {
        if model.contains("org.junit.Test") { &JUNIT4 } else { &JUNIT5 }
    }

    /// The package of the class under test, so that the test sees what the class's own tests see.
    fn folder(&self, project: &Project, model: Option<&File>, names: &[&str]) -> RelPath {
        let class = names.iter().find_map(|name| project.sources.iter().find(|file| file.stem() == *name));
        let mirrored =
            class.map(|file| format!("/{}/", file.path.parent())).filter(|it| it.contains("/src/main/java/"));
        let mirrored =
            mirrored.and_then(|it| RelPath::new(&it.replace("/src/main/java/", "/src/test/java/")[1..]).ok());
        mirrored.or(model.map(|file| file.path.parent())).or(RelPath::new("src/test/java").ok()).unwrap_or_default()
    }

    fn preamble(&self, placement: &Placement) -> String {
        Some(own_package(placement))
            .filter(|it| !it.is_empty())
            .map(|it| format!("package {it};\n\n"))
            .unwrap_or_default()
    }

    fn scratch(&self, Scratch { script, placement, settings, values }: &Scratch) -> String {
        let (mut members, mut body) = (String::new(), String::new());
        if let Some(zone) = &settings.zone {
            body += &format!("java.util.TimeZone.setDefault(java.util.TimeZone.getTimeZone(\"{zone}\"));\n");
        }
        if let Some(locale) = &settings.locale {
            body += &format!("java.util.Locale.setDefault(java.util.Locale.forLanguageTag(\"{locale}\"));\n");
        }
        let reassigned = |name: &String| {
            let writes =
                |it: redgreen_syntax::Node| it.text() == name && (it.role() == Role::Left || it.is_in(Kind::Update));
            script.steps.iter().filter_map(|step| self.statement(step.text())).any(|it| it.root().walk().any(writes))
        };
        for (at, (step, values)) in script.steps.iter().zip(values).enumerate() {
            let Some(values) = values else { continue };
            if step.is_definition {
                members += &format!("{}\n", crate::render::as_member(&step.code));
            }
            let code = if step.is_definition { "" } else { &step.code };
            let see = match &step.value {
                None => String::new(),
                Some(value)
                    if step.shown != Shown::No && step.origin == crate::script::Origin::Snippet || !code.is_empty() =>
                {
                    format!("redgreen.see({value});")
                }
                // A lambda finds out whether a call returns anything, but cannot use a variable that changes.
                Some(value) if step.uses.iter().any(reassigned) => format!("{value};"),
                Some(value) => format!("redgreen.call(() -> {value});"),
            };
            let compares: String =
                values.iter().map(|(claim, code)| format!("redgreen.compare({claim}, {code});")).collect();
            let work = if step.defines.is_empty() {
                format!("try {{ {code}\n{see} }} catch (Throwable redgreenError) {{ redgreen.failed(redgreenError); }}")
            } else {
                format!("{code}\n{see}")
            };
            body += &format!("redgreen.begin({at});\n{work}\n{compares}\n");
        }
        let is_used = |it: &&Import| it.local.is_empty() || format!("{members}{body}").contains(&it.local);
        let imports: Vec<Import> =
            script.imports.iter().filter(is_used).cloned().chain(self.imports(placement.style.imports[0])).collect();
        let tests: String = (0..PARTS)
            .map(|part| format!("@Test public void part{part}() throws Exception {{ answer({part}); }}\n"))
            .collect();
        format!(
            "{preamble}{imports}\npublic class {name} {{\n{members}\nprivate static String answer;\n\
             private static synchronized void answer(int part) throws Exception {{\n\
             RedgreenObserver redgreen = new RedgreenObserver({count});\n\
             if (answer == null) answer = redgreen.observe({seconds}, () -> {{\n{body}}});\n\
             String text = answer.substring(Math.min(answer.length(), part * {PART_LENGTH}), Math.min(answer.length(), (part + 1) * {PART_LENGTH}));\n\
             if (!text.isEmpty()) throw new AssertionError(\"<<\" + part + \":\" + text + \">>\");\n}}\n{tests}}}\n{observer}",
            preamble = self.preamble(placement),
            imports = self.import_lines(&imports, placement).join("\n"),
            name = placement.path.name().trim_end_matches(".java"),
            count = script.steps.len(),
            seconds = 2 * STEP_SECONDS,
            observer = include_str!("../../observers/RedgreenObserver.java"),
        )
    }
}
