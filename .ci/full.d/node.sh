# The newest Node.js LTS with the current Jest and Vitest, and the previous Jest.
REDGREEN_TEST_NODE=26 REDGREEN_TEST_VITEST=5 e2e node::
REDGREEN_TEST_JEST=29 e2e node::jest
