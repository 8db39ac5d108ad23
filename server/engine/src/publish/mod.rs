//! Takes a result out of the sandbox: into the user's files, or to a remote repository.

pub(crate) mod apply;
mod files;
pub(crate) mod remote;
pub(crate) mod writer;
