# The newest Node.js LTS with the current Jest and Vitest, the previous Jest, and all 200 candidates for each runner.
REDGREEN_TEST_NODE=26 REDGREEN_TEST_VITEST=5 cargo test --locked --test e2e node::
REDGREEN_TEST_JEST=29 cargo test --locked --test e2e node::jest
REDGREEN_TEST_CANDIDATES=200 cargo test --locked --test e2e warm_and_cold_node
