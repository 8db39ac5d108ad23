//! Functions, tests, scopes and edit sites, behind one table per language.
