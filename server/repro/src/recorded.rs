//! Turns the calls that a failing test made of one function into a report on that function alone.

use redgreen_core::Visit;
use redgreen_syntax::{Kind, Node, Role, Source};

use crate::script::free_names;
use crate::{Observation, ReportText, languages};

/// A function that can be called with nothing but its arguments.
pub struct Callee {
    /// The file's stem, which tells the function from others of its name.
    module: String,
    /// With its class, if it is a static method.
    name: String,
    /// Each parameter's name, and whether it has to be passed by that name.
    parameters: Vec<(String, bool)>,
    /// Its first statement, where the parameters still hold the arguments.
    pub line: u32,
    dialect: &'static dyn languages::Dialect,
}

impl Callee {
    /// The function around a line. An error says why it cannot be called on its own.
    pub fn at(source: &Source, line: u32) -> Result<Callee, String> {
        let outside = || format!("{}:{line} is not in a function", source.path());
        let (function, node) = source.function_node_at(line).ok_or_else(outside)?;
        let dialect = *languages::ALL.iter().find(|it| it.owns(source.path())).ok_or_else(outside)?;
        let first = function.body_lines.clone().find(|&line| source.statement_node(line).is_some_and(|it| it != node));
        let is_static = node.token("static").is_some() || node.decorators().any(|it| it.text() == "@staticmethod");
        if node.is_class_member() && !is_static || node.enclosing(Kind::Function).is_some() {
            return Err(format!("`{}` depends on the object or the function around it", function.name));
        }
        let star = node.child(Role::Parameters).and_then(|list| list.token("*"));
        let parameter = |it: Node| {
            let name = Some(it.child(Role::Name).unwrap_or(it)).filter(|name| name.is(Kind::Name))?;
            Some((name.text().to_owned(), star.is_some_and(|star| star.start() < it.start())))
        };
        let parameters = node.parameters().into_iter().map(parameter).collect::<Option<_>>();
        let parameters =
            parameters.ok_or_else(|| format!("`{}` has parameters without a name of their own", function.name))?;
        let module = source.path().name().split('.').next().unwrap_or_default().to_owned();
        Ok(Callee { module, name: function.name.clone(), parameters, line: first.unwrap_or(line), dialect })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn parameters(&self) -> Vec<String> {
        self.parameters.iter().map(|(name, _)| name.clone()).collect()
    }

    /// The distinct calls whose arguments can all be written as literals.
    pub fn calls(&self, visits: &[Visit]) -> Vec<String> {
        let call = |visit: &Visit| {
            let argument = |(name, by_name): &(String, bool)| {
                let text = &visit.values.iter().find(|value| value.name == *name)?.text;
                let source = self.dialect.expression(text).filter(|_| !text.contains("...") && !text.contains('…'))?;
                let is_literal = free_names(source.root()).iter().all(|name| self.dialect.is_builtin(name));
                is_literal.then(|| if *by_name { format!("{name}={text}") } else { text.clone() })
            };
            let arguments = self.parameters.iter().map(argument).collect::<Option<Vec<_>>>()?;
            Some(format!("{}({})", self.name, arguments.join(", ")))
        };
        let mut seen = std::collections::BTreeSet::new();
        visits.iter().filter_map(call).filter(|call| seen.insert(call.clone())).collect()
    }

    /// A report that only makes these calls, one step each.
    pub fn making(&self, calls: &[String]) -> ReportText {
        let (table, module) = (self.dialect.table(), &self.module);
        let code: String = calls.iter().map(|call| format!(">>> {call}\n")).collect();
        ReportText::of(format!("In {module}:\n\n````{}\n{code}````\n", table.fences[0]))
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
        let shown = |observation: &Observation, at: usize| {
            let seen = observation.steps.get(at)?;
            Some(seen.error.as_ref().map_or(seen.repr.clone(), |it| format!("{}: {}", it.kind(), it.message)))
        };
        let is_faulty = |&at: &usize| match fixed {
            Some(fixed) => shown(fixed, at) != shown(today, at),
            None => {
                today.steps.get(at).and_then(|seen| seen.error.as_ref()).is_some_and(|it| raised.ends_with(it.kind()))
            }
        };
        let at = (0..calls.len()).find(is_faulty)?;
        let section = |title: &str, text: String| format!("\n## {title}\n\n````\n{text}\n````\n");
        let expected =
            fixed.and_then(|fixed| shown(fixed, at)).map(|text| section("Expected", text)).unwrap_or_default();
        let actual = section("Actual", shown(today, at)?);
        Some(ReportText::of(format!("{}{actual}{expected}", self.making(&calls[at..=at]).as_str())))
    }
}
