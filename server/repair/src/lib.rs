//! Edit operators, and the static judgement of patches.
