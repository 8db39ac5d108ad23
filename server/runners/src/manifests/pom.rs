//! The dependencies of a `pom.xml`, named `group:artifact`.

use std::ops::Range;

use redgreen_core::{Edit, SourceText};
use roxmltree::{Document, Node};

use super::{Declaration, NewDependency};

/// A plugin and a parent are named as a dependency is, and count too.
pub(super) fn find(text: &str, name: &str) -> Option<Declaration> {
    let (group, artifact) = name.split_once(':')?;
    let pom = Document::parse(text).ok()?;
    for element in pom.descendants() {
        let Some(group_at) = field(element, "groupId") else { continue };
        let Some(artifact_at) = field(element, "artifactId") else { continue };
        if text[group_at.clone()] == *group && text[artifact_at.clone()] == *artifact {
            return Some(Declaration { name: vec![group_at, artifact_at], version: version_of(element) });
        }
    }
    None
}

/// A version that is a property is changed where that is set.
fn version_of(dependency: Node) -> Option<Range<usize>> {
    let pom = dependency.document();
    let version = field(dependency, "version")?;
    match pom.input_text()[version.clone()].strip_prefix("${").and_then(|rest| rest.strip_suffix('}')) {
        Some(property) => pom.descendants().filter(|node| node.has_tag_name(property)).find_map(text_range),
        None => Some(version),
    }
}

/// Where the text of a child stands.
fn field(element: Node, tag: &str) -> Option<Range<usize>> {
    text_range(element.children().find(|child| child.has_tag_name(tag))?)
}

/// Where an element's text stands, without the blanks and comments around it.
fn text_range(element: Node) -> Option<Range<usize>> {
    for range in element.children().filter(Node::is_text).map(|child| child.range()) {
        let text = &element.document().input_text()[range.clone()];
        if !text.trim().is_empty() {
            return Some(range.end - text.trim_start().len()..range.start + text.trim_end().len());
        }
    }
    None
}

/// Puts it before the first of the project's own dependencies, and indents it as that one is.
pub(super) fn add(source: &SourceText, new: NewDependency) -> Option<Edit> {
    let (group, artifact) = new.name.split_once(':')?;
    let mut fields = vec![("groupId", group), ("artifactId", artifact), ("version", new.version?)];
    if new.for_tests {
        fields.push(("scope", "test"));
    }

    let pom = Document::parse(source.as_str()).ok()?;
    let is_managed = |node: &Node| node.ancestors().any(|outer| outer.has_tag_name("dependencyManagement"));
    let dependencies = pom.descendants().filter(|node| node.has_tag_name("dependency") && !is_managed(node));
    // Those of a plugin or a profile lie deeper.
    let at = dependencies.min_by_key(|node| node.ancestors().count())?.range().start;

    let indent = &source.as_str()[source.line_range(source.line_of(at)).start..at];
    let mut outer_break = String::new();
    let mut inner_break = String::new();
    if indent.trim().is_empty() {
        outer_break = format!("{}{indent}", source.newline());
        // A dependency stands two levels deep.
        inner_break = format!("{outer_break}{}", indent.get(..indent.len() / 2)?);
    }
    let fields: String = fields.iter().map(|(tag, value)| format!("{inner_break}<{tag}>{value}</{tag}>")).collect();
    Some(Edit::new(at..at, format!("<dependency>{fields}{outer_break}</dependency>{outer_break}")))
}
