name: Assay for forks

on: # zizmor: ignore[dangerous-triggers] nothing of the fork's is checked out, downloaded or run
  workflow_run:
    workflows: [Assay]
    types: [completed]

permissions: {}

jobs:
  review:
    if: >-
      github.event.workflow_run.event == 'pull_request' && github.event.workflow_run.conclusion != 'skipped'
      && github.event.workflow_run.head_repository.full_name != github.repository
    concurrency:
      group: assay-${{ github.event.workflow_run.head_repository.id }}-${{ github.event.workflow_run.head_branch }}-${{ github.event.workflow_run.actor.login }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      pull-requests: write
      checks: write
      actions: read # optional: the logs of failing jobs
      issues: read # optional: linked issues
    steps:
      - id: assay
        uses: OWNER/assay@COMMIT # fill in
        with:
          model: ${{ vars.MODEL }}
          model_url: ${{ vars.MODEL_URL }}
          model_key: ${{ secrets.MODEL_KEY }} # zizmor: ignore[secrets-outside-env] every branch's run needs it
          max_runs_per_hour: 30
          max_runs_per_author_per_hour: 6
          max_tokens_per_pr: 5000000
          fail_on: never # report-only: a finding does not fail the job
