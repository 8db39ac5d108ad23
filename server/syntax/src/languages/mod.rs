//! The list of languages.

mod java;
mod javascript;
mod python;
mod typescript;

use crate::Language;

pub(crate) static ALL: &[&Language] =
    &[&python::PYTHON, &javascript::JAVASCRIPT, &typescript::TYPESCRIPT, &typescript::TSX, &java::JAVA];
