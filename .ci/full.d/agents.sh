# The tool server and the hook, with real clients.
e2e agents::full::
