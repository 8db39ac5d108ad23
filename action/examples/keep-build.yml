# Keeps a build of redgreen in the cache for workflows that can only read it, such as those that an issue starts.
name: Keep redgreen built

on:
  workflow_dispatch:
  # GitHub drops an entry of the cache after a week without use.
  schedule:
    - cron: "17 4 * * 1,4"

permissions: {}

jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: OWNER/redgreen@main
        with:
          command: build
