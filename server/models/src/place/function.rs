//! Takes a piece of code as the new version of the functions that it defines.

use redgreen_core::{Edit, Location, RelPath};
use redgreen_syntax::{Kind, Language, Node, Source};

use super::Document;
use super::indent::{dedent, reindent};
use super::lines::{splice, without_numbers};

/// Stands around a method that is no valid code on its own.
const WRAPPER: &str = "Redgreen";

/// Nothing, if the code defines none of the documents' functions, or defines them as they are.
pub(super) fn replace(
    documents: &[Document],
    code: &[String],
    focus: Option<&Location>,
) -> Result<Vec<(RelPath, Vec<Edit>)>, String> {
    let code = dedent(&without_numbers(code).0).join("\n");
    let sources: Vec<(&Document, Source)> =
        documents.iter().filter_map(|it| Some((it, Source::parse(it.path.clone(), it.text.clone())?))).collect();
    let Some(snippet) = sources.iter().find_map(|(_, source)| parse_functions(&code, source.language())) else {
        return Ok(Vec::new());
    };
    let mut placed = Vec::new();
    let mut covered = Vec::new();
    for (function, node) in snippet.function_nodes().filter(|(_, node)| node.enclosing(Kind::Function).is_none()) {
        let name = function.name.strip_prefix(&format!("{WRAPPER}.")).unwrap_or(&function.name);
        if let Some((document, old)) = find_function(&sources, name, focus)? {
            placed.push((document, rewrite(document, old, node)?));
            covered.push(function.lines.clone());
        }
    }
    if placed.is_empty() {
        return Ok(Vec::new());
    }
    // Whatever else it holds must be in the file already, or the functions alone would be half of the change.
    for number in 1..=snippet.text().line_count() {
        let line = snippet.text().line(number).trim();
        let is_known = covered.iter().any(|lines| lines.contains(&number))
            || is_filler(line)
            || placed.iter().any(|(document, _)| document.seen.iter().any(|it| it.trim() == line));
        if !is_known {
            return Err(format!("it is not clear where `{line}` belongs; use SEARCH/REPLACE blocks"));
        }
    }
    Ok(placed.into_iter().map(|(document, edits)| (document.path.clone(), edits)).collect())
}

/// `None` unless the code is valid, on its own or in a class, and defines a function.
fn parse_functions(code: &str, language: &'static Language) -> Option<Source> {
    let forms = [format!("{code}\n"), format!("class {WRAPPER} {{\n{code}\n}}\n")];
    let mut parsed = forms.into_iter().filter_map(|text| language.parse(&text));
    parsed.find(|snippet| snippet.syntax_error().is_none() && !snippet.functions().is_empty())
}

/// The only function of this name, or of several the one at `focus`.
fn find_function<'a>(
    sources: &'a [(&'a Document, Source)],
    name: &str,
    focus: Option<&Location>,
) -> Result<Option<(&'a Document, Node<'a>)>, String> {
    let mut named = Vec::new();
    let mut in_focus = Vec::new();
    for (document, source) in sources {
        for (function, node) in source.function_nodes() {
            if function.name != name && !function.name.ends_with(&format!(".{name}")) {
                continue;
            }
            named.push((*document, node));
            if focus.is_some_and(|at| at.file == document.path && function.lines.contains(&at.line)) {
                in_focus.push((*document, node));
            }
        }
    }
    match (&named[..], &in_focus[..]) {
        ([], _) => Ok(None),
        (&[only], _) | (_, &[only]) => Ok(Some(only)),
        _ => Err(format!("{} functions are called `{name}`; use a SEARCH/REPLACE block", named.len())),
    }
}

fn is_filler(line: &str) -> bool {
    line.is_empty()
        || line == "}"
        || line.starts_with(&format!("class {WRAPPER} "))
        || line.starts_with('#')
        || line.starts_with("//")
}

/// What shares the first and the last line of a function, such as `export` or `const total =`.
fn head_and_tail(node: Node<'_>) -> (&str, &str) {
    let text = node.source().text();
    let head = &text.as_str()[text.line_range(node.line()).start..node.start()];
    let tail = &text.as_str()[node.end()..text.line_range(*node.lines().end()).end];
    (head.trim_start(), tail.trim())
}

fn rewrite(document: &Document, old: Node, new: Node) -> Result<Vec<Edit>, String> {
    // Decorators that the model does not repeat stay.
    let first = |node: Node| if new.whole().line() < new.line() { node.whole().line() } else { node.line() };
    let at = first(old) as usize - 1..*old.lines().end() as usize;
    let mut lines: Vec<String> =
        (first(new)..=*new.lines().end()).map(|line| new.source().text().line(line).to_owned()).collect();
    // What shares its first and last line is replaced with it.
    let (head, tail) = head_and_tail(old);
    let (new_head, new_tail) = head_and_tail(new);
    let ends_alike = tail == new_tail || (["", ";", ","].contains(&tail) && new_tail.len() <= 1);
    let lost = match head.strip_suffix(new_head) {
        Some(lost @ ("" | "export " | "export default ")) if ends_alike => lost,
        _ => return Err("the function is not declared as in the file; use a SEARCH/REPLACE block".to_owned()),
    };
    let header = (new.line() - first(new)) as usize;
    let column = lines[header].len() - lines[header].trim_start().len();
    lines[header].insert_str(column, lost);
    if let Some(last) = lines.last_mut() {
        *last = format!("{}{tail}", last.trim_end().strip_suffix(new_tail).unwrap_or(last));
    }
    let lines = reindent(&lines[..1], &document.seen[at.start..=at.start], &lines, &document.seen)?;
    Ok(splice(document, at, &lines))
}
