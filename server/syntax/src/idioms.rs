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
/// from the scope. A rate of 1 is that of the commonest mistakes, such as a wrong variable, at one place.
pub type Rewrite = (f64, &'static str, &'static [&'static str]);

/// The words and forms that edits are written with.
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
    /// The standard functions and constructors that read the clock.
    pub clocks: &'static str,
    /// The value of each sort that stands for nothing.
    pub empties: &'static [(Sort, &'static str)],

    /// The forms that give a length.
    pub lengths: &'static [&'static str],
    /// Forgotten conversions and method calls.
    pub conversions: &'static [Rewrite],
    /// Ways to cope with a missing value.
    pub fallbacks: &'static [Rewrite],
    /// The language's own mistakes.
    pub rewrites: &'static [Rewrite],
    /// Mistakes in an expression whose truth is tested.
    pub condition_rewrites: &'static [Rewrite],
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
    pub forced_raise: &'static str,
    /// The statement that does nothing.
    pub nothing: &'static str,
    /// What stands before the name of a new variable that can hold any value.
    pub declare_any: &'static str,
    /// A false condition for a loop, with which the loop's body still compiles.
    pub never: &'static str,
    /// The form that gives `A` if `Q` holds, and else `B`.
    pub conditional: &'static str,
    /// `None` where strings have no placeholders.
    pub interpolation: Option<Interpolation>,

    /// The operators that join two collections of a sort, each with its weight.
    pub collection_operators: &'static [(Sort, &'static [(&'static str, f64)])],
    /// The attributes that hold a length.
    pub length_attributes: &'static str,
    /// The functions whose last argument may be a tuple of alternatives.
    pub choice_functions: &'static str,
    /// The escape for the very end of a text, where a pattern's `$` should give way to it.
    pub regex_end: Option<&'static str>,
    /// A string can be written so that its backslashes mean themselves.
    pub has_raw_strings: bool,
    /// A negative index counts from the end.
    pub has_negative_indices: bool,
    /// `+` joins a string and a number.
    pub adds_numbers_to_text: bool,
    /// A `case` holds its statements directly, and runs on into the next unless it breaks.
    pub cases_fall_through: bool,
    /// A parameter's default is made once, and all calls share it.
    pub defaults_are_shared: bool,
    /// An operation needs parentheses to be spread.
    pub spread_binds_tightly: bool,
    /// An import of one of `globals` can give the very same thing.
    pub globals_are_importable: bool,
}

/// How a string fills in its placeholders.
pub struct Interpolation {
    /// What starts a placeholder.
    pub opener: &'static str,
    /// What stands before the string's first quote.
    pub prefix: &'static str,
    /// The quote that the string must have, if any.
    pub quote: Option<char>,
    /// A placeholder can hold a backslash, and the string's own quote, in every version of the language.
    pub nests_quotes: bool,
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
