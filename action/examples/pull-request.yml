# Judges each pull request: what it breaks, how it alters behaviour, and which of its lines no test runs.
name: Verify

on: pull_request

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
          # The checkout is a merge, and its first parent is the base.
          fetch-depth: 2
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install --editable . pytest
      - uses: OWNER/redgreen@main
        with:
          command: verify
