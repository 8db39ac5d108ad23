# Whole campaigns on small projects. Naming no test binary has cargo build both programs.
cargo test --locked --quiet -- full::a_campaign
