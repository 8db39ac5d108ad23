//! Types, and how well a value of one stands in for a value of another.
//!
//! Invariant: what is not known is `Unknown`, which prunes nothing.

use redgreen_core::Value;
use redgreen_syntax::{Language, Sort, Typing};

use crate::text::{is_capitalised, lists};

// How well a value stands where one of another type stood, where 1 is the same type.
const UNKNOWN_FIT: f64 = 0.4;
const NULL_FIT: f64 = 0.4;
const OTHER_CLASS_FIT: f64 = 0.12;
const DECLARED_INTEGER_AS_FRACTION_FIT: f64 = 0.1;
const OTHER_NUMBER_FIT: f64 = 0.7;
const SAME_SORT_FIT: f64 = 0.7;
const OTHER_COLLECTION_FIT: f64 = 0.25;
const FUNCTION_FIT: f64 = 0.02;
const UNRELATED_FIT: f64 = 0.06;

// How surely a value is of the sort that a hole asks for.
const UNKNOWN_STATIC_FILL: f64 = 0.12;
const UNKNOWN_DYNAMIC_FILL: f64 = 0.2;
const ANY_NUMBER_FILL: f64 = 0.6;

/// The names of types that say nothing of a value.
const VAGUE_NAMES: &str = "var any unknown Any Optional Union";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Type<'a> {
    pub sort: Sort,
    /// Without its package and arguments; empty if only the sort is known.
    pub name: &'a str,
    /// As it was declared, with its arguments.
    written: &'a str,
}

impl From<Sort> for Type<'_> {
    fn from(sort: Sort) -> Self {
        Type { sort, ..Type::default() }
    }
}

impl<'a> Type<'a> {
    /// The type that a declaration or a runtime calls so.
    pub fn named(language: &Language, written: &'a str) -> Type<'a> {
        let written = written.trim_start_matches([':', ' ']);
        let is_static = language.rules.typing == Typing::Static;
        if written.ends_with("[]") {
            return Type { sort: if is_static { Sort::Array } else { Sort::List }, name: written, written };
        }
        let path = written.split(|letter: char| !letter.is_alphanumeric() && !"_.$".contains(letter)).next();
        let name = path.unwrap_or_default().rsplit(['.', '$']).next().unwrap_or_default();
        if name.len() < 2 || written.contains('|') || lists(VAGUE_NAMES, name) || (is_static && name == "Object") {
            return Type::default();
        }
        Type { sort: sort_in(language.idioms.sorts, name).unwrap_or(Sort::Object), name, written }
    }

    pub(super) fn of_value(language: &Language, value: &'a Value) -> Type<'a> {
        let found = Type::named(language, &value.type_name);
        match found.sort {
            Sort::Number if value.text.contains('.') => Sort::Fraction.into(),
            Sort::Number if value.text.parse::<i64>().is_ok() => Sort::Integer.into(),
            _ => found,
        }
    }

    /// The type of its elements, or of a map's values.
    pub fn element(self, language: &Language) -> Type<'a> {
        if self.sort == Sort::Text {
            return Sort::Text.into();
        }
        match self.written_element() {
            Some(element) if self.is_collection() => Type::named(language, element),
            _ => Type::default(),
        }
    }

    fn written_element(self) -> Option<&'a str> {
        if let Some(element) = self.written.strip_suffix("[]") {
            return Some(element);
        }
        let arguments = self.written.split_once(['<', '['])?.1.strip_suffix(['>', ']'])?;
        match arguments.split_once(',') {
            Some((_, value)) if self.sort == Sort::Map => Some(value),
            None if self.sort != Sort::Map => Some(arguments),
            _ => None,
        }
    }

    pub fn is_known(self) -> bool {
        self.sort != Sort::Unknown
    }

    pub fn is_number(self) -> bool {
        matches!(self.sort, Sort::Integer | Sort::Fraction | Sort::Number)
    }

    pub fn is_collection(self) -> bool {
        matches!(self.sort, Sort::List | Sort::Array | Sort::Map | Sort::Set)
    }

    pub fn is_primitive(self) -> bool {
        (self.is_number() || self.sort == Sort::Boolean) && !is_capitalised(self.name)
    }

    /// Whether it is known, and is no class of the project or of a library.
    pub fn is_standard(self) -> bool {
        self.is_known() && self.sort != Sort::Object
    }

    /// How well a value of this type stands where one of `old` stood, from 0 (it cannot) to 1.
    pub(super) fn fits(self, old: Type, typing: Typing) -> f64 {
        let is_static = typing == Typing::Static;
        let either_is = |sort| self.sort == sort || old.sort == sort;
        if self.sort == Sort::Void && old.sort != Sort::Void && old.is_known() {
            0.0
        } else if either_is(Sort::Unknown) {
            UNKNOWN_FIT
        } else if either_is(Sort::Null) {
            if is_static && (self.is_primitive() || old.is_primitive()) { 0.0 } else { NULL_FIT }
        } else if self.sort == old.sort && (self.name == old.name || self.name.is_empty() || old.name.is_empty()) {
            1.0
        } else if self.sort == Sort::Object && old.sort == Sort::Object {
            OTHER_CLASS_FIT
        } else if is_static && self.sort == Sort::Fraction && old.sort == Sort::Integer {
            DECLARED_INTEGER_AS_FRACTION_FIT
        } else if self.is_number() && old.is_number() {
            OTHER_NUMBER_FIT
        } else if self.sort == old.sort {
            if is_static && self.sort == Sort::Array { 0.0 } else { SAME_SORT_FIT }
        } else if is_static {
            0.0
        } else if self.is_collection() && old.is_collection() {
            OTHER_COLLECTION_FIT
        } else if either_is(Sort::Function) {
            FUNCTION_FIT
        } else {
            UNRELATED_FIT
        }
    }

    /// How surely it is of the sort that a form's hole asks for, from 0 to 1.
    pub(super) fn fills(self, hole: char, typing: Typing) -> f64 {
        let sort = self.sort;
        let is_static = typing == Typing::Static;
        let fills = match hole {
            'A' | 'B' => sort != Sort::Void,
            _ if sort == Sort::Unknown => return if is_static { UNKNOWN_STATIC_FILL } else { UNKNOWN_DYNAMIC_FILL },
            'I' | 'J' | 'F' if sort == Sort::Number => return ANY_NUMBER_FILL,
            'N' | 'M' => self.is_number(),
            'I' | 'J' => sort == Sort::Integer,
            'F' => sort == Sort::Fraction,
            'S' | 'T' => sort == Sort::Text,
            'Q' => sort == Sort::Boolean,
            'L' => sort == Sort::List,
            'R' => sort == Sort::Array,
            'D' => sort == Sort::Map,
            'E' => sort == Sort::Set,
            'C' => self.is_collection(),
            'Z' => matches!(sort, Sort::List | Sort::Text),
            _ if is_static => !self.is_primitive() && !matches!(sort, Sort::Null | Sort::Void),
            _ => sort == Sort::Object,
        };
        f64::from(fills)
    }
}

/// The sort under which a table lists a name.
pub(super) fn sort_in(table: &[(Sort, &str)], name: &str) -> Option<Sort> {
    table.iter().find(|(_, names)| lists(names, name)).map(|(sort, _)| *sort)
}

/// Whether a number is written as a fraction.
pub fn is_fraction(number: &str) -> bool {
    !number.starts_with("0x") && !number.starts_with("0X") && number.contains(['.', 'e', 'E', 'f', 'F', 'd', 'D'])
}
