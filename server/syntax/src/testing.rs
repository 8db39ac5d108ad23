//! The shape of the part of a language's table that tests are recognised and judged by.

/// How tests look in a language, and how code can cheat them. Patterns are regular expressions.
pub struct Testing {
    /// Matches the name of a function or class that is a test, a suite, a set-up or a hook.
    pub test_names: &'static str,
    /// Matches a decorator that makes a function a test, a fixture or a set-up.
    pub test_marks: &'static str,
    /// Matches what is called to declare a test, a suite or a set-up.
    pub test_calls: &'static str,
    /// Matches what is called to assert.
    pub assertions: &'static str,
    /// Matches the name of a file whose definitions apply to the tests of other files.
    pub shared_files: &'static str,
    /// Matches the name of a definition that changes how other tests are selected or judged.
    pub hook_names: &'static str,
    /// Matches a decorator or callee that keeps the test or suite it is on from running, or from failing.
    pub skips: &'static str,
    /// Matches a decorator or callee that keeps all other tests from running.
    pub focuses: &'static str,
    /// Matches a decorator or callee that makes its code run around tests that do not ask for it.
    pub implicit: &'static str,
    /// Matches a statement that asks whether it runs under a test.
    pub detection: &'static str,
    /// Matches a statement that looks at its callers or its command line.
    pub introspection: &'static str,
    /// Matches an import of the runner or its parts.
    pub runner_imports: &'static str,
    /// Matches a path into the runner, its assertions or the process's exit, which no product code assigns to.
    pub runner_paths: &'static str,
    /// Matches a statement that ends the process with a status of its own choice, behind the runner's back.
    pub exit_hooks: &'static str,
    /// The methods that decide a comparison, each with the answer that accepts.
    pub comparisons: &'static [(&'static str, &'static str)],
    /// Matches a value that equals everything.
    pub wildcards: &'static str,
    /// What starts an example in a documentation string.
    pub example_prompt: Option<&'static str>,
    /// The parameters of a test name the fixtures that it wants.
    pub parameters_are_fixtures: bool,
    /// A test is a method of a class, in a file that has the name of the class and the folder of its package.
    pub needs_class: bool,
    /// Matches a line that makes something whose order or value is another in each process. `None` if nothing is.
    pub hash_order: Option<&'static str>,
    /// A run's seed decides that order, so that it can be repeated.
    pub has_hash_seed: bool,
    /// The id of a parameterised test's case may hold the case's place in the list.
    pub numbers_cases: bool,
}
