//! Takes a piece of code as the new version of the functions that it defines.

use redgreen_core::{Edit, Location, RelPath};
use redgreen_syntax::{Function, Kind, Node, Source};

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
    let parse = |(_, source): &(&Document, Source)| {
        let forms = [format!("{code}\n"), format!("class {WRAPPER} {{\n{code}\n}}\n")];
        let mut parsed = forms.into_iter().filter_map(|text| source.language().parse(&text));
        parsed.find(|snippet| snippet.syntax_error().is_none() && !snippet.functions().is_empty())
    };
    let Some(snippet) = sources.iter().find_map(parse) else { return Ok(Vec::new()) };
    let (mut placed, mut covered) = (Vec::new(), Vec::new());
    for (function, node) in snippet.function_nodes().filter(|(_, node)| node.enclosing(Kind::Function).is_none()) {
        let name = function.name.strip_prefix(&format!("{WRAPPER}.")).unwrap_or(&function.name);
        let is_it = |it: &Function| it.name == name || it.name.ends_with(&format!(".{name}"));
        let mut targets: Vec<(&Document, &Function, Node)> = sources
            .iter()
            .flat_map(|(document, source)| source.function_nodes().map(move |(it, node)| (*document, it, node)))
            .filter(|(_, it, _)| is_it(it))
            .collect();
        let count = targets.len();
        let is_focus =
            |file: &RelPath, it: &Function| focus.is_some_and(|at| at.file == *file && it.lines.contains(&at.line));
        targets.retain(|(document, it, _)| count == 1 || is_focus(&document.path, it));
        match targets[..] {
            [(document, _, old)] => placed.push((document, rewrite(document, old, node)?)),
            _ if count > 0 => return Err(format!("{count} functions are called `{name}`; use a SEARCH/REPLACE block")),
            _ => continue,
        }
        covered.push(function.lines.clone());
    }
    // Whatever else it holds must be in the file already, or the functions alone would be half of the change.
    let is_known = |line: &str| {
        line.is_empty()
            || line == "}"
            || line.starts_with(&format!("class {WRAPPER} "))
            || line.starts_with('#')
            || line.starts_with("//")
            || placed.iter().any(|(document, _)| document.seen.iter().any(|it| it.trim() == line))
    };
    let mut rest = (1..=snippet.text().line_count()).filter(|line| !covered.iter().any(|lines| lines.contains(line)));
    match rest.find(|&line| !is_known(snippet.text().line(line).trim())).filter(|_| !placed.is_empty()) {
        Some(line) => {
            let line = snippet.text().line(line).trim();
            Err(format!("it is not clear where `{line}` belongs; use SEARCH/REPLACE blocks"))
        }
        None => Ok(placed.into_iter().map(|(document, edits)| (document.path.clone(), edits)).collect()),
    }
}

fn rewrite(document: &Document, old: Node, new: Node) -> Result<Vec<Edit>, String> {
    // Decorators that the model does not repeat stay.
    let first = |node: Node| if new.whole().line() < new.line() { node.whole().line() } else { node.line() };
    let at = first(old) as usize - 1..*old.lines().end() as usize;
    let mut lines: Vec<String> =
        (first(new)..=*new.lines().end()).map(|line| new.source().text().line(line).to_owned()).collect();
    // What shares its first and last line, such as `export` or `const total =`, is replaced with it.
    let around = |node: Node| {
        let text = node.source().text();
        let head = &text.as_str()[text.line_range(node.line()).start..node.start()];
        let tail = &text.as_str()[node.end()..text.line_range(*node.lines().end()).end];
        (head.trim_start().to_owned(), tail.trim().to_owned())
    };
    let ((head, tail), (new_head, new_tail)) = (around(old), around(new));
    let lost = head
        .strip_suffix(&new_head)
        .filter(|lost| lost.is_empty() || pattern!(r"^export (?:default )?$").is_match(lost));
    let ends_alike = tail == new_tail || ["", ";", ","].contains(&tail.as_str()) && new_tail.len() <= 1;
    let lost =
        lost.filter(|_| ends_alike).ok_or("the function is not declared as in the file; use a SEARCH/REPLACE block")?;
    let header = (new.line() - first(new)) as usize;
    let column = lines[header].len() - lines[header].trim_start().len();
    lines[header].insert_str(column, lost);
    if let Some(last) = lines.last_mut() {
        *last = format!("{}{tail}", last.trim_end().strip_suffix(&new_tail).unwrap_or(last));
    }
    let lines = reindent(&lines[..1], &document.seen[at.start..=at.start], &lines, &document.seen)?;
    Ok(splice(document, at, &lines))
}
