# See docs/setup.md. Assay reads the index itself, so it takes no file names,
# and it runs on a commit that only deletes.
- id: assay
  name: Assay
  description: Check what is about to be committed against Assay's rules. Builds Assay, which needs a C compiler.
  entry: assay review --staged --rules-only
  language: golang
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0

- id: assay-system
  name: Assay
  description: The same, with the assay that is on PATH.
  entry: assay review --staged --rules-only
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
