# The page in Chromium, the Action under actionlint, a clone whose dependencies are installed, and more of GitHub.
cargo test --locked --test e2e sharing::
