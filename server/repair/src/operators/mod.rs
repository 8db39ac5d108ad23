//! The list of edit operators. Each looks at a [`Site`] and adds to the [`Candidates`].
//!
//! Each file names its rates and weights at its top. `hints` and `items` serve several operators, and `duplicates`
//! runs after all of them.

mod argument;
mod attribute;
mod branch;
mod clause;
mod control;
pub mod duplicates;
mod element;
mod exception;
mod formula;
mod function;
mod guard;
mod hints;
mod idiom;
mod insertion;
mod items;
mod keyword;
mod name;
mod null_safety;
mod number;
mod off_by_one;
mod operand;
mod operator;
mod order;
mod regex;
mod sibling;
mod signature;
mod string;
mod unary;
mod wrapping;

use crate::candidates::Candidates;
use crate::site::Site;

pub type Operator = for<'a> fn(&Site<'a>, &mut Candidates);

/// Each with its name in reports and in the store.
pub const OPERATORS: &[(&str, Operator)] = &[
    ("name", name::propose),
    ("attribute", attribute::propose),
    ("function", function::propose),
    ("argument", argument::propose),
    ("operator", operator::propose),
    ("operand", operand::propose),
    ("formula", formula::propose),
    ("unary", unary::propose),
    ("number", number::propose),
    ("off-by-one", off_by_one::propose),
    ("string", string::propose),
    ("regex", regex::propose),
    ("element", element::propose),
    ("idiom", idiom::propose),
    ("wrapping", wrapping::propose),
    ("null-safety", null_safety::propose),
    ("clause", clause::propose),
    ("sibling", sibling::propose),
    ("keyword", keyword::propose),
    ("signature", signature::propose),
    ("exception", exception::propose),
    ("control", control::propose),
    ("guard", guard::propose),
    ("insertion", insertion::propose),
    ("order", order::propose),
    ("branch", branch::propose),
];
