# When a maintainer gives an issue the label "reproduce", redgreen opens a draft pull request with a failing test.
# This event cannot write to the cache: without keep-build.yml, redgreen is compiled each time.
name: Reproduce

on:
  issues:
    types: [labeled]

permissions:
  contents: write
  issues: read
  pull-requests: write

jobs:
  reproduce:
    if: github.event.label.name == 'reproduce'
    runs-on: ubuntu-24.04
    concurrency: reproduce-${{ github.event.issue.number }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install --editable . pytest
      - uses: OWNER/redgreen@main
        with:
          # With `fix`, the pull request also holds a fix, if one can be proven.
          command: repro
          issue: ${{ github.event.issue.html_url }}
          draft-pr: true
