//! The requirements that a `pyproject.toml` declares.
//!
//! Invariant: none that comes out could be taken for an option of pip's.

use toml::{Table, Value};

/// Groups may include each other in a circle.
const MAX_DEPTH: usize = 3;
const MAX_IN_GROUP: usize = 200;

#[derive(Default)]
pub(crate) struct Pyproject(Table);

impl Pyproject {
    pub fn parse(text: &str) -> Option<Pyproject> {
        text.parse().ok().map(Pyproject)
    }

    pub fn at(&self, path: &[&str]) -> Option<&Value> {
        let (first, rest) = path.split_first()?;
        rest.iter().try_fold(self.0.get(*first)?, |value, key| value.get(key))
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

    fn listed(&self, path: &[&str], depth: usize) -> Vec<String> {
        let expand = |item: &Value| match (item.as_str(), item.get("include-group").and_then(Value::as_str)) {
            (Some(requirement), _) if is_name(requirement) => vec![requirement.to_owned()],
            (_, Some(other)) if depth < MAX_DEPTH => self.listed(&["dependency-groups", other], depth + 1),
            _ => Vec::new(),
        };
        let most = if path[0] == "project" { usize::MAX } else { MAX_IN_GROUP };
        self.at(path).and_then(Value::as_array).into_iter().flatten().take(most).flat_map(expand).take(most).collect()
    }
}

fn is_name(requirement: &str) -> bool {
    requirement.trim_start().starts_with(char::is_alphanumeric)
}
