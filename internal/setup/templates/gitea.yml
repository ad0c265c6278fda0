name: Assay

on:
  pull_request_target: # safe only because nothing of the change's is checked out or run
    types: [opened, synchronize, reopened, labeled, edited]
  issue_comment:
    types: [created]
  workflow_dispatch:
    inputs:
      pr:
        description: The pull request's number
        required: true
      sha:
        description: The head commit that you vouch for

permissions:
  contents: read

jobs:
  review:
    if: github.event_name != 'issue_comment' || (github.event.is_pull && startsWith(github.event.comment.body, '/'))
    # Each person has their own queue on a pull request. Gitea 1.25 has no queues, and ignores this.
    concurrency:
      group: assay-${{ github.event.pull_request.number || github.event.issue.number || github.event.inputs.pr }}-${{ github.actor }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: https://YOUR-GITEA/OWNER/assay@COMMIT # fill in
        with:
          gitea_token: ${{ secrets.BOT_TOKEN }}
          model: ${{ vars.MODEL }}
          model_url: ${{ vars.MODEL_URL }}
          model_key: ${{ secrets.MODEL_KEY }}
          max_runs_per_hour: 30
          max_runs_per_author_per_hour: 6
          max_tokens_per_pr: 5000000
          fail_on: never # report-only: a finding does not fail the job
