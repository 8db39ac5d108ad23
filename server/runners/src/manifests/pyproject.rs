//! The requirements that a `pyproject.toml` declares.
//!
//! Invariant: none that comes out could be taken for an option of pip's.

use std::ops::Range;

use lazy_regex::regex;
use redgreen_core::Edit;
use toml::{Table, Value};
use toml_edit::{Document, Item, TableLike};

use super::layout::insert_first;
use super::{Declaration, NewDependency, requirements};

/// Groups may include each other in a circle.
const MAX_DEPTH: usize = 3;
const MAX_IN_GROUP: usize = 200;

#[derive(Default)]
pub(crate) struct Pyproject(Table);

impl Pyproject {
    pub fn parse(text: &str) -> Option<Pyproject> {
        text.parse().ok().map(Pyproject)
    }

    /// Whether it is built as a package, which pip can install.
    pub fn is_package(&self) -> bool {
        let is_application = self.at(&["tool", "poetry", "package-mode"]).and_then(Value::as_bool) == Some(false);
        self.at(&["build-system"]).is_some() && !is_application
    }

    pub fn dependencies(&self) -> Vec<String> {
        self.listed(&["project", "dependencies"], 0)
    }

    /// `None` if there is no such extra.
    pub fn extra(&self, name: &str) -> Option<Vec<String>> {
        let path = ["project", "optional-dependencies", name];
        self.at(&path).map(|_| self.listed(&path, 0))
    }

    /// A dependency group, with those that it includes.
    pub fn group(&self, name: &str) -> Vec<String> {
        self.listed(&["dependency-groups", name], 0)
    }

    /// The names in one of Poetry's groups, whose versions pip cannot read.
    pub fn poetry_group(&self, name: &str) -> Vec<String> {
        let group = self.at(&["tool", "poetry", "group", name, "dependencies"]).and_then(Value::as_table);
        group.into_iter().flat_map(Table::keys).filter(|name| is_name(name)).cloned().collect()
    }

    fn at(&self, path: &[&str]) -> Option<&Value> {
        let (first, rest) = path.split_first()?;
        rest.iter().try_fold(self.0.get(*first)?, |value, key| value.get(key))
    }

    fn listed(&self, path: &[&str], depth: usize) -> Vec<String> {
        let most = if path[0] == "project" { usize::MAX } else { MAX_IN_GROUP };
        let mut listed = Vec::new();
        for item in self.at(path).and_then(Value::as_array).into_iter().flatten().take(most) {
            match (item.as_str(), item.get("include-group").and_then(Value::as_str)) {
                (Some(requirement), _) if is_name(requirement) => listed.push(requirement.to_owned()),
                (_, Some(other)) if depth < MAX_DEPTH => {
                    listed.extend(self.listed(&["dependency-groups", other], depth + 1));
                }
                _ => {}
            }
            if listed.len() >= most {
                listed.truncate(most);
                break;
            }
        }
        listed
    }
}

fn is_name(requirement: &str) -> bool {
    requirement.trim_start().starts_with(char::is_alphanumeric)
}

pub(super) fn find(text: &str, name: &str) -> Option<Declaration> {
    let document = Document::parse(text).ok()?;
    let mut strings = Vec::new();
    collect_requirements(document.as_item(), false, &mut strings);
    strings.sort_by_key(|string| string.start);
    strings.into_iter().find_map(|string| requirements::read(text, string.start + 1..string.end - 1, name)).or_else(
        || {
            let (key, value) = poetry_tables(document.as_item()).find_map(|table| {
                let (key, _) = table.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?;
                table.get_key_value(key)
            })?;
            let version = value.get("version").unwrap_or(value);
            let version = version.span().filter(|_| version.is_str()).map(|string| string.start + 1..string.end - 1);
            Some(Declaration { name: vec![key.span()?], version })
        },
    )
}

/// The tables in which Poetry has each package as a key, the main one first.
fn poetry_tables(root: &Item) -> impl Iterator<Item = &dyn TableLike> {
    let poetry = root.get("tool").and_then(|tool| tool.get("poetry"));
    let groups = poetry.and_then(|it| it.get("group")?.as_table_like()).into_iter().flat_map(TableLike::iter);
    let owners = poetry.into_iter().chain(groups.map(|(_, group)| group));
    owners.filter_map(|owner| owner.get("dependencies")?.as_table_like())
}

/// Adds the places of the strings, with their quotes, in each list that stands below a key for dependencies. Tools have
/// keys of their own, such as `tool.uv.dev-dependencies`.
fn collect_requirements(item: &Item, is_below_key: bool, strings: &mut Vec<Range<usize>>) {
    if let Some(table) = item.as_table_like() {
        for (key, inner) in table.iter() {
            collect_requirements(inner, is_below_key || key.contains("dependenc") || key == "requires", strings);
        }
    } else if is_below_key && let Some(list) = item.as_array() {
        strings.extend(list.iter().filter(|value| value.is_str()).filter_map(toml_edit::Value::span));
    }
}

pub(super) fn add(text: &str, new: NewDependency) -> Option<Edit> {
    let document = Document::parse(text).ok()?;
    let Some(list) = document.get("project").and_then(|project| project.get("dependencies")?.as_array()) else {
        let header = regex!(r"(?m)^\[tool\.poetry\.dependencies\][^\r\n]*(\r?\n)").captures(text)?;
        let (at, version) = (header.get(0)?.end(), new.version.map_or("*".to_owned(), |it| format!("^{it}")));
        let key = toml_edit::Key::new(new.name);
        return Some(Edit::new(at..at, format!("{key} = \"{version}\"{}", &header[1])));
    };
    Some(insert_first(text, list.span()?.start + 1, &format!("\"{}\"", requirements::write(new)), ","))
}
