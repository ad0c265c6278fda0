name: Assay

on:
  pull_request:
    types: [opened, synchronize, reopened, ready_for_review, labeled, edited]
  issue_comment:
    types: [created]
  merge_group:
  pull_request_review_comment: # optional: /ask and other commands on a line of the diff
    types: [created]
  workflow_dispatch: # optional: start a review from the Actions tab
    inputs:
      pr:
        description: The pull request's number
        required: true
      sha:
        description: The head commit that you vouch for

permissions: {}

jobs:
  review: # never "Assay", which is the check's name
    # Leaves out drafts, comments that are no command, other labels, and edits that keep the target branch.
    if: >-
      github.event_name == 'merge_group' || github.event_name == 'workflow_dispatch'
      || (startsWith(github.event.comment.body, '/') && (github.event.issue.pull_request || github.event.pull_request))
      || (github.event_name == 'pull_request' && !github.event.pull_request.draft
      && (github.event.action != 'labeled' || startsWith(github.event.label.name, 'assay:'))
      && (github.event.action != 'edited' || github.event.changes.base))
    # Each person has their own queue, so nobody's comment or label displaces another's review.
    # A command that leaves the verdict alone runs by itself. Only a push cancels anything.
    concurrency:
      group: assay-${{ github.event.pull_request.number || github.event.issue.number || inputs.pr || github.sha }}-${{ github.actor }}${{ github.event.comment && !contains(github.event.comment.body, 'review') && !contains(github.event.comment.body, 'dismiss') && !contains(github.event.comment.body, 'accept-claim') && format('-{0}', github.event.comment.id) || '' }}
      cancel-in-progress: ${{ github.event.action == 'synchronize' }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read # write, only for /apply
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
