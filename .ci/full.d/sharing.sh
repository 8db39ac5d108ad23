# The page in Chromium, the Action under actionlint, and a clone whose dependencies are installed.
cargo test --locked --test e2e -- sharing::full:: sharing::github::full::
