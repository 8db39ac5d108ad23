# When the tests fail, redgreen adds the cause and a proven patch to the job: a summary, annotations and an artifact.
name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
          # History lets redgreen name the commit that broke the test.
          fetch-depth: 50
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install --editable . pytest
      - id: tests
        run: python -m pytest
      - if: failure() && steps.tests.outcome == 'failure'
        uses: OWNER/redgreen@main
        with:
          budget: 120
