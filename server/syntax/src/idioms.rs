//! The shape of the part of a language's table that edits are written from.
//!
//! A *form* is an expression of the language in which each single capital letter is a hole:
//!
//! | Hole | Stands for | Hole | Stands for |
//! |---|---|---|---|
//! | `A`, `B` | anything | `L`, `R` | a list, an array |
//! | `N`, `M` | a number | `D`, `E` | a map, a set |
//! | `I`, `J` | an integer | `C` | any of those four |
//! | `F` | a fraction | `Z` | a list or a string |
//! | `S`, `T` | a string | `O`, `P` | anything that is held by reference |
//! | `Q` | a Boolean | | |
//!
//! Lists of names are separated by spaces.

/// A rate, a form to look for, and the forms that may have been meant. A hole that only the latter have is filled
/// from the scope. A rate of 1 is that of the commonest slips, such as a wrong variable, at one place.
pub type Rewrite = (f64, &'static str, &'static [&'static str]);

pub struct Idioms {
    pub and: &'static str,
    pub or: &'static str,
    /// A form.
    pub not: &'static str,
    pub equal: &'static str,
    pub unequal: &'static str,
    /// False, then true.
    pub booleans: [&'static str; 2],
    pub null: &'static str,
    /// The binary operators, loosest first, and among them a negation that binds more loosely than a sign.
    pub precedence: &'static [&'static [&'static str]],
    /// Operators and keywords that are mistaken for others, beyond those that all languages share, with the rate.
    pub tokens: &'static [(&'static str, &'static str, f64)],

    /// The names of types, as they are declared and as they are recorded.
    pub sorts: &'static [(Sort, &'static str)],
    /// What standard functions, methods and attributes yield.
    pub results: &'static [(Sort, &'static str)],
    /// The names that need no declaration.
    pub globals: &'static str,
    /// Groups of standard names that can stand in each other's place.
    pub counterparts: &'static [&'static str],
    /// Standard functions, and the optional arguments that are often forgotten.
    pub options: &'static [(&'static str, &'static [&'static str])],
    /// The functions whose first argument is a regular expression.
    pub regex_functions: &'static str,
    /// The value of each sort that stands for nothing.
    pub empties: &'static [(Sort, &'static str)],

    /// The forms that give a length.
    pub lengths: &'static [&'static str],
    /// Forgotten conversions and method calls.
    pub conversions: &'static [Rewrite],
    /// Ways to cope with a missing value.
    pub fallbacks: &'static [Rewrite],
    /// The language's own slips.
    pub slips: &'static [Rewrite],
    /// Slips in an expression whose truth is tested.
    pub truth_slips: &'static [Rewrite],
    /// The form that asks each question, and the form that asks its opposite.
    pub questions: &'static [(Question, &'static str, &'static str)],
    /// As `questions`, for what only recorded values can suggest asking.
    pub traits: &'static [(Trait, &'static str, &'static str)],
    /// The recorded name of a type, the form that asks for it, and the forms that turn it into what is expected.
    pub coercions: &'static [(&'static str, &'static str, &'static [&'static str])],
    /// Calls that are made for their effect, with the rate at which they are left out.
    pub effects: &'static [(f64, &'static str)],

    /// Phrases in an error's type or message, and what they point to.
    pub symptoms: &'static [(Symptom, &'static [&'static str])],
    /// Standard error types; the first is the one for a bad argument.
    pub errors: &'static str,
    /// Throws the error `{type}` with the string `{message}`.
    pub raise: &'static str,
    /// The header of a handler for `{type}`; `None` where handlers do not go by type.
    pub catch: Option<&'static str>,
    /// The types of a handler for `{old}` and `{new}`.
    pub catch_both: &'static str,
    /// The keyword or keywords of a further branch.
    pub else_if: &'static str,
    /// Throws the string `{message}`, and lets the code after it compile.
    pub canary: &'static str,
    /// The statement that does nothing.
    pub nothing: &'static str,
}

/// A family of types that the same operations apply to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Sort {
    #[default]
    Unknown,
    Null,
    Boolean,
    Integer,
    Fraction,
    /// An integer or a fraction.
    Number,
    Text,
    List,
    /// Where it differs from a list.
    Array,
    Map,
    Set,
    Function,
    /// The result of a function that has none.
    Void,
    Object,
}

/// What a guard asks of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    Null,
    Empty,
    Falsy,
    Zero,
    Negative,
    NotPositive,
    /// The second hole is no index or key of the first.
    Absent,
}

/// What may set the values of a failing run apart from those of passing ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trait {
    NotANumber,
    Infinite,
    /// It has one element or character.
    Single,
    /// It holds nothing but white space.
    Blank,
    /// These four compare the string `S` with the literal `T`.
    Equals,
    StartsWith,
    EndsWith,
    Contains,
    /// `A` is of the class `B`.
    Instance,
}

/// What kind of mistake an error points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symptom {
    Null,
    Index,
    Key,
    Type,
    Name,
    Arity,
    Zero,
    Endless,
    /// A test expected an error.
    NotRaised,
    /// A promise was taken for its value.
    Pending,
}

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
}
