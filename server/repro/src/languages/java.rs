//! Java. The module of an import is what stands between `import` and the last name, with any `static`.

use lazy_regex::regex;
use redgreen_core::RelPath;
use redgreen_syntax::{Ecosystem, Kind, Node, Role};

use super::{Dialect, Scratch, Table, imported_by_tests, standard};
use crate::casing::{camel, pascal};
use crate::observation::{PART_LENGTH, PARTS, STEP_SECONDS};
use crate::placement::Placement;
use crate::project::{File, Project};
use crate::script::{Import, Origin, Script, Step};
use crate::styles::{JUNIT4, JUNIT5, Style};

pub(super) struct Java;

static TABLE: Table = Table {
    name: "Java",
    ecosystem: Ecosystem::Java,
    snippet_extension: "java",
    script_extensions: &[],
    fences: &["java", "jshell"],
    signs: &[".java", "java.lang", "System.out", "public ", "Exception", "@Test", "jshell>", "String "],
    declare: "var ",
    indent: "    ",
    undefined: None,
    printers: &["System.out.println", "System.out.print", "System.err.println", "println"],
    builtins: "java javax org com Boolean Byte CharSequence Character Class Comparable Double Enum Float Integer \
        Iterable Long Math Number Object Override Runnable Short String StringBuilder System Thread Void Throwable \
        Error Exception RuntimeException ArithmeticException ArrayIndexOutOfBoundsException ClassCastException \
        IllegalArgumentException IllegalStateException IndexOutOfBoundsException NullPointerException \
        NumberFormatException StringIndexOutOfBoundsException UnsupportedOperationException SuppressWarnings",
    commands: &["getRuntime()", "ProcessBuilder", "System.exit"],
    snippet_errors: &["NoClassDefFoundError", "ClassNotFoundException"],
    any_error: "Exception",
    raise_verb: "throw",
    objects_print_as_literals: false,
    drains_iterators: false,
    asserts_expected_first: true,
    finds_tests_by_folder: true,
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
    regex!(r"(?m)^package +([[:word:].]+)").captures(text).and_then(|found| found.get(1)).map_or("", |it| it.as_str())
}

/// The package of the new test, which its folder gives.
fn own_package(placement: &Placement) -> String {
    let folder = placement.path.parent();
    folder.parts().skip_while(|part| *part != "java").skip(1).collect::<Vec<_>>().join(".")
}

/// A class or a method of a snippet, as a member of the test class.
pub(crate) fn as_member(code: &str) -> String {
    let modifiers = regex!(r"^((?:@[[:word:]]+(?:\([^)]*\))?\s+)*)(?:(?:public|private|protected|static) )*");
    modifiers.replace(code, "${1}static ").into_owned()
}

/// Whether a line of the file has `keyword`, and then `name` with the character `after` it.
fn declares(file: &File, keyword: &str, name: &str, after: char) -> bool {
    let declared = format!(" {name}{after}");
    let mut heads = file.text.lines().filter_map(|line| line.split_once(&declared));
    heads.any(|(head, _)| head.contains(keyword) && !head.contains('='))
}

fn class_of(file: &File) -> String {
    format!("{}.{}", package_of(&file.text), file.stem())
}

impl Java {
    fn is_reassigned(&self, script: &Script, name: &str) -> bool {
        let writes = |node: Node| node.text() == name && (node.role() == Role::Left || node.is_in(Kind::Update));
        let mut statements = script.steps.iter().filter_map(|step| self.statement(step.text()));
        statements.any(|statement| statement.root().walk().any(writes))
    }

    /// The code that runs a step and hands its result to the observer.
    fn observed(&self, script: &Script, step: &Step) -> String {
        let code = if step.is_definition { "" } else { &step.code };
        let surely_has_value = (step.is_shown() && step.origin == Origin::Snippet) || !code.is_empty();
        let see = match &step.value {
            None => String::new(),
            Some(value) if surely_has_value => format!("redgreen.see({value});"),
            // A lambda finds out whether a call returns anything, but cannot use a variable that changes.
            Some(value) if step.uses.iter().any(|name| self.is_reassigned(script, name)) => format!("{value};"),
            Some(value) => format!("redgreen.call(() -> {value});"),
        };
        if !step.defines.is_empty() {
            return format!("{code}\n{see}");
        }
        format!("try {{ {code}\n{see} }} catch (Throwable redgreenError) {{ redgreen.failed(redgreenError); }}")
    }
}

impl Dialect for Java {
    fn table(&self) -> &'static Table {
        &TABLE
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
        let mut packages = project.sources.iter().map(|file| package_of(&file.text));
        Import { own: packages.any(|package| !package.is_empty() && module.starts_with(package)), ..import.clone() }
    }

    fn resolve(&self, name: &str, _: &str, project: &Project, placement: &Placement) -> Option<Import> {
        let own = |module: &str| Import { own: true, ..Import::named(module.trim_start_matches('.'), name) };
        if let Some(file) = project.source_named(name) {
            return Some(own(package_of(&file.text)));
        }
        if let Some(package) = standard(NAMES, name) {
            return Some(Import::named(package, name));
        }
        if let Some((import, _)) = imported_by_tests(name, project) {
            return Some(self.localise(import, project, placement));
        }
        let declares_type =
            |file: &&File| ["class", "enum", "interface"].iter().any(|it| declares(file, it, name, ' '));
        if let Some(file) = project.sources.iter().find(declares_type) {
            return Some(own(&class_of(file)));
        }
        let file = project.sources.iter().find(|file| declares(file, "static", name, '('))?;
        Some(own(&format!("static {}", class_of(file))))
    }

    fn style(&self, _: &Project, example: &str) -> &'static Style {
        if example.contains("org.junit.Test") { &JUNIT4 } else { &JUNIT5 }
    }

    /// The package of the class under test, so that the test sees what the class's own tests see.
    fn folder(&self, project: &Project, example: Option<&File>, names: &[&str]) -> RelPath {
        if let Some(class) = names.iter().find_map(|name| project.source_named(name)) {
            let folder = format!("/{}/", class.path.parent());
            if folder.contains("/src/main/java/")
                && let Ok(for_tests) = RelPath::new(&folder.replace("/src/main/java/", "/src/test/java/")[1..])
            {
                return for_tests;
            }
        }
        example.map_or_else(|| RelPath::new("src/test/java").unwrap_or_default(), |file| file.path.parent())
    }

    fn preamble(&self, placement: &Placement) -> String {
        let package = own_package(placement);
        if package.is_empty() { String::new() } else { format!("package {package};\n\n") }
    }

    fn scratch(&self, Scratch { script, placement, settings, values }: &Scratch) -> String {
        let mut members = String::new();
        let mut body = String::new();
        if let Some(zone) = &settings.zone {
            body += &format!("java.util.TimeZone.setDefault(java.util.TimeZone.getTimeZone(\"{zone}\"));\n");
        }
        if let Some(locale) = &settings.locale {
            body += &format!("java.util.Locale.setDefault(java.util.Locale.forLanguageTag(\"{locale}\"));\n");
        }
        for (at, step) in script.steps.iter().enumerate() {
            let Some(values) = &values[at] else { continue };
            if step.is_definition {
                members += &format!("{}\n", as_member(&step.code));
            }
            let compares: String =
                values.iter().map(|(claim, code)| format!("redgreen.compare({claim}, {code});")).collect();
            body += &format!("redgreen.begin({at});\n{}\n{compares}\n", self.observed(script, step));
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
