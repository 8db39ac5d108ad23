//! Turns the calls that a failing test made of one function into a report on that function alone.

use redgreen_core::Visit;
use redgreen_syntax::{Kind, Role, Source};

use crate::input::ReportText;
use crate::languages;
use crate::observation::Observation;
use crate::script::free_names;

/// A function that can be called with nothing but its arguments.
pub struct Callee {
    /// The file's stem, which tells the function from others of its name.
    module: String,
    /// With its class, if it is a static method.
    name: String,
    parameters: Vec<Parameter>,
    /// Its first statement, where the parameters still hold the arguments.
    pub line: u32,
    dialect: &'static dyn languages::Dialect,
}

struct Parameter {
    name: String,
    is_keyword_only: bool,
}

impl Callee {
    /// The function around a line. An error says why it cannot be called on its own.
    pub fn at(source: &Source, line: u32) -> Result<Callee, String> {
        let outside = || format!("{}:{line} is not in a function", source.path());
        let (function, node) = source.function_node_at(line).ok_or_else(outside)?;
        let dialect = *languages::ALL.iter().find(|it| it.owns(source.path())).ok_or_else(outside)?;
        let first = function.body_lines.clone().find(|&line| source.statement_node(line).is_some_and(|it| it != node));
        let is_static = node.token("static").is_some() || node.decorators().any(|it| it.text() == "@staticmethod");
        if (node.is_class_member() && !is_static) || node.enclosing(Kind::Function).is_some() {
            return Err(format!("`{}` depends on the object or the function around it", function.name));
        }
        let star = node.child(Role::Parameters).and_then(|list| list.token("*"));
        let mut parameters = Vec::new();
        for parameter in node.parameters() {
            let name = parameter.child(Role::Name).unwrap_or(parameter);
            if !name.is(Kind::Name) {
                return Err(format!("`{}` has parameters without a name of their own", function.name));
            }
            let is_keyword_only = star.is_some_and(|star| star.start() < parameter.start());
            parameters.push(Parameter { name: name.text().to_owned(), is_keyword_only });
        }
        let module = source.path().name().split('.').next().unwrap_or_default().to_owned();
        Ok(Callee { module, name: function.name.clone(), parameters, line: first.unwrap_or(line), dialect })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn parameters(&self) -> Vec<String> {
        self.parameters.iter().map(|parameter| parameter.name.clone()).collect()
    }

    /// The distinct calls whose arguments can all be written as literals.
    pub fn calls(&self, visits: &[Visit]) -> Vec<String> {
        let mut calls = Vec::new();
        for call in visits.iter().filter_map(|visit| self.call(visit)) {
            if !calls.contains(&call) {
                calls.push(call);
            }
        }
        calls
    }

    fn call(&self, visit: &Visit) -> Option<String> {
        let mut arguments = Vec::new();
        for Parameter { name, is_keyword_only } in &self.parameters {
            let text = &visit.values.iter().find(|value| value.name == *name)?.text;
            if !self.is_whole_literal(text) {
                return None;
            }
            arguments.push(if *is_keyword_only { format!("{name}={text}") } else { text.clone() });
        }
        Some(format!("{}({})", self.name, arguments.join(", ")))
    }

    fn is_whole_literal(&self, text: &str) -> bool {
        if text.contains("...") || text.contains('…') {
            return false;
        }
        let Some(source) = self.dialect.expression(text) else { return false };
        free_names(source.root()).iter().all(|name| self.dialect.is_builtin(name))
    }

    /// A report that only makes these calls, one step each.
    pub fn making(&self, calls: &[String]) -> ReportText {
        let code: String = calls.iter().map(|call| format!(">>> {call}\n")).collect();
        ReportText::of(format!("In {}:\n\n````{}\n{code}````\n", self.module, self.dialect.table().fences[0]))
    }

    /// A report on the first call that a fix changes. Without a fix only an error of the `raised` kind tells the
    /// faulty call, since nothing says what the right value is.
    pub fn report(
        &self,
        calls: &[String],
        today: &Observation,
        fixed: Option<&Observation>,
        raised: &str,
    ) -> Option<ReportText> {
        let at = (0..calls.len()).find(|&at| match fixed {
            Some(fixed) => result_of(fixed, at) != result_of(today, at),
            None => today.steps.get(at).and_then(|seen| seen.error_kind()).is_some_and(|kind| raised.ends_with(kind)),
        })?;
        let mut text = self.making(&calls[at..=at]).as_str().to_owned();
        text += &section("Actual", &result_of(today, at)?);
        if let Some(expected) = fixed.and_then(|fixed| result_of(fixed, at)) {
            text += &section("Expected", &expected);
        }
        Some(ReportText::of(text))
    }
}

/// What a step gave, as a prompt shows it.
fn result_of(observation: &Observation, step: usize) -> Option<String> {
    let seen = observation.steps.get(step)?;
    Some(match &seen.error {
        Some(raised) => format!("{}: {}", raised.kind(), raised.message),
        None => seen.repr.clone(),
    })
}

fn section(title: &str, text: &str) -> String {
    format!("\n## {title}\n\n````\n{text}\n````\n")
}
