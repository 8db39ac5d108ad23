//! What a language is: the part of its table that says how code is laid out, scoped, typed, called and imported.
//!
//! Each field states one fact. Code asks for the fact that it depends on, never for another that happens to go with it.

pub struct Rules {
    pub ecosystem: Ecosystem,
    pub modules: Modules,
    pub blocks: Blocks,
    pub terminator: Terminator,
    /// What starts a comment that ends with its line.
    pub line_comment: &'static str,
    pub variables: Variables,
    pub typing: Typing,
    /// All files are compiled before any of them runs, so a mistake in one stops tests that never load it.
    pub is_compiled: bool,
    pub truth: Truth,
    /// The name of the object that a method was called on.
    pub receiver: &'static str,
    pub member_access: MemberAccess,
    pub arguments: Arguments,
    pub keys: Keys,
    /// Single quotes hold one character, and cannot be used for a string.
    pub has_char_literals: bool,
    /// The name of a constructor. `None` if it has that of its class.
    pub constructor: Option<&'static str>,
    pub privacy: Privacy,
}

/// The runtime and the package managers of a language. Files of one ecosystem can import each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ecosystem {
    Python,
    Node,
    Java,
}

/// How an import names what it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modules {
    /// `import a.b` and `from a.b import c`. A module is a file, and a value with members.
    DottedNames,
    /// `import { c } from "./a/b"` and `require("./a/b")`.
    QuotedPaths,
    /// `import a.b.C;` takes one name. The classes of a file's own package need no import.
    Packages,
}

/// What marks the statements that belong to a header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blocks {
    /// `if a:` and deeper lines. A block cannot be empty, and a line end outside brackets ends a statement.
    Indented,
    /// `if (a) { ... }`.
    Braces,
}

/// Whether a simple statement ends with a semicolon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Terminator {
    None,
    /// A matter of style. Without it, a line that starts with a bracket continues the one before.
    Optional,
    Required,
}

impl Terminator {
    /// What ends a statement, unless the file's style leaves it out.
    pub fn text(self) -> &'static str {
        match self {
            Terminator::None => "",
            Terminator::Optional | Terminator::Required => ";",
        }
    }
}

/// How a variable comes to exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variables {
    /// By an assignment, for the whole function. A definition is an assignment too.
    Assigned,
    /// By one declaration, for its block. A function can be called above its definition.
    Declared,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Typing {
    /// Any value can stand anywhere. Annotations are hints, as the tests run without a check of them.
    Dynamic,
    /// Code with a value of the wrong type does not compile. Integers and arrays are types of their own.
    Static,
}

/// What a condition accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Truth {
    /// Only a Boolean.
    BooleanOnly,
    /// Any value. Null, zero and the empty string are false.
    EmptyScalarsAreFalse,
    /// Any value. Empty collections are false too.
    EmptyValuesAreFalse,
}

/// How a method reaches the other members of its object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemberAccess {
    /// Through the receiver, which is its first parameter.
    ThroughParameter,
    /// Through the receiver, which is a keyword.
    ThroughKeyword,
    /// By their names alone, or through a keyword.
    Direct,
}

/// How the arguments of a call meet the parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arguments {
    /// By position or as `name=value`. Only a parameter with a default can be left out.
    Keywords,
    /// By position. Any of them can be left out.
    Lenient,
    /// By position. Their number and types choose among functions of one name.
    Overloaded,
}

/// What the `a` of `{a: 1}` is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keys {
    /// An expression: the literal makes a map.
    Values,
    /// A name: the literal makes an object.
    Names,
}

/// What keeps a function from code outside its module or class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Privacy {
    /// An underscore in front of its name, or of that of its class.
    Underscore,
    /// Not being exported. For a member, an underscore, a hash sign or `private`.
    Exports,
    /// The lack of `public`.
    Modifiers,
}
