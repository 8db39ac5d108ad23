# The slow tests; the newest Node.js LTS with the current Jest and Vitest; the previous Jest; an old and the newest Mocha.
e2e node::workspaces::full node::plain::full busy::full::node
REDGREEN_TEST_NODE=26 REDGREEN_TEST_VITEST=5 e2e node:: --skip full::
REDGREEN_TEST_JEST=29 e2e node::jest
REDGREEN_TEST_MOCHA=5 e2e node::mocha --skip since_version_9
REDGREEN_TEST_MOCHA=12 e2e node::mocha
