# The adapters against the services' SDKs, the loop in Java, and two real servers.
cargo test --locked --test e2e models::full:: -- --skip models::full::servers
scripts/real-models
