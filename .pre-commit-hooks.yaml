- id: redgreen-verify
  name: redgreen verify
  description: Stops a commit that breaks a test or cheats. Needs redgreen on PATH.
  entry: scripts/pre-commit-hook
  language: script
  stages: [pre-commit]
  # The first version that knows the stage by this name.
  minimum_pre_commit_version: "3.2.0"
  pass_filenames: false
  # Also for a commit that only deletes files.
  always_run: true
  # Shows the verdict on a commit that passes.
  verbose: true
