name: Assay
description: Review a pull request, including a stranger's, behind a gate that fails closed.

# Each input but `plan` is the host setting of that name in docs/settings.md. An empty one is
# not given, so the job's own variables and Assay's defaults still apply.
inputs:
  model:
    description: The model's name, as its server knows it.
  model_url:
    description: The base address of the model's server.
  model_key:
    description: The key for that server.
  model_api:
    description: openai, openai-responses, azure or anthropic, when the address does not show which.
  mode:
    description: deep, or quick for one pass with no tools.
  prices:
    description: US dollars per million tokens, as name=input/output.
  rules_only:
    description: Set to true to call no model.
  fail_on:
    description: The least serious finding that fails the step, of blocker, concern and never. dorian's revoked and degraded mean the first two.
  check_name:
    description: The name of the check that holds the verdict. No job may have it.
  github_token:
    description: By default the job's GH_TOKEN or GITHUB_TOKEN, and else the workflow's token.
  gitea_token:
    description: On Gitea or Forgejo, a bot's access token. The job's own cannot look up permissions.
  app_id:
    description: A GitHub App's id or client id.
  app_key:
    description: That App's private key, in PEM.
  state_key:
    description: Signs what one run leaves for the next. By default, derived from app_key or the model's key.
  enforce_gate:
    description: Set to false to let anyone cause a review.
  allowed_associations:
    description: Associations that are trusted without write permission.
  allowed_authors:
    description: Logins that are trusted.
  untrusted_action:
    description: What an untrusted change gets, of skip and comment-only.
  fork_action:
    description: The most that a fork gets, of skip, comment-only and full.
  approve_labels:
    description: Labels that vouch for a head commit.
  override_labels:
    description: Labels that pass the check for a head commit.
  max_runs_per_hour:
    description: A cap on the repository's runs that call a model.
  max_runs_per_author_per_hour:
    description: The same cap, for one author's pull requests.
  max_tokens_per_run:
    description: The ceiling on one run's tokens.
  max_cost_per_run:
    description: The ceiling on one run in US dollars. It needs prices.
  max_tokens_per_pr:
    description: A cap on all the tokens that one pull request spends.
  max_cost_per_pr:
    description: The same cap in US dollars. It needs prices.
  artifact_path:
    description: A file that an earlier step made, such as a test log, for the model to read.
  artifact_instructions:
    description: What the model should do with that file.
  patches:
    description: Set to true to let a review propose patches, each of which waits for a person's /apply.
  save_plan:
    description: A file to save the plan in, so that another job can publish it.
  plan:
    description: A saved plan's file. The step then publishes it, and calls no model.
  warrants_only:
    description: Set to true to check sealed claims and nothing else. Implied by any input of dorian's in a job with no model.
  checker_trust:
    description: Whose claims are checked on a trusted author's branch, of head and base. A fork or a stranger always gets base.
  checker_source:
    description: Another name for checker_trust.
  deny_exec:
    description: Set to true to run no test or shell checker. A fork or a stranger never runs one.
  deny_shell:
    description: Set to true to run no shell checker.
  sandbox:
    description: What confines an executing checker, of auto, bubblewrap, landlock and off.
  base:
    description: The commit or branch that a warrants-only job compares with. By default, the pull request's target.
  install:
    description: Has no effect. The commit in `uses` is the version that runs.

outputs:
  verdict:
    description: pass, minor, changes, incomplete or denied; none if nothing was reviewed.
    value: ${{ steps.review.outputs.verdict }}
  conclusion:
    description: The conclusion of the check, if the run published its result.
    value: ${{ steps.review.outputs.conclusion }}
  report:
    description: The path of report.json, if there is a report. report.md and report.sarif lie beside it.
    value: ${{ steps.review.outputs.report }}
  review:
    description: The review as one line of JSON in PR-Agent's form, if there was one. Its strings are untrusted.
    value: ${{ steps.review.outputs.review }}

runs:
  using: composite
  steps:
    - id: build
      name: Fetch or build Assay
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/action/build.sh"

    - id: review
      name: Run Assay
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/action/run.sh" "$PROGRAM"
      env:
        PROGRAM: ${{ steps.build.outputs.program }}
        SAVED_PLAN: ${{ inputs.plan }}
        WORKFLOW_TOKEN: ${{ github.token }}
        ASSAY_INPUT_MODEL: ${{ inputs.model }}
        ASSAY_INPUT_MODEL_URL: ${{ inputs.model_url }}
        ASSAY_INPUT_MODEL_KEY: ${{ inputs.model_key }}
        ASSAY_INPUT_MODEL_API: ${{ inputs.model_api }}
        ASSAY_INPUT_MODE: ${{ inputs.mode }}
        ASSAY_INPUT_PRICES: ${{ inputs.prices }}
        ASSAY_INPUT_RULES_ONLY: ${{ inputs.rules_only }}
        ASSAY_INPUT_FAIL_ON: ${{ inputs.fail_on }}
        ASSAY_INPUT_CHECK_NAME: ${{ inputs.check_name }}
        ASSAY_INPUT_GITHUB_TOKEN: ${{ inputs.github_token }}
        ASSAY_INPUT_GITEA_TOKEN: ${{ inputs.gitea_token }}
        ASSAY_INPUT_APP_ID: ${{ inputs.app_id }}
        ASSAY_INPUT_APP_KEY: ${{ inputs.app_key }}
        ASSAY_INPUT_STATE_KEY: ${{ inputs.state_key }}
        ASSAY_INPUT_ENFORCE_GATE: ${{ inputs.enforce_gate }}
        ASSAY_INPUT_ALLOWED_ASSOCIATIONS: ${{ inputs.allowed_associations }}
        ASSAY_INPUT_ALLOWED_AUTHORS: ${{ inputs.allowed_authors }}
        ASSAY_INPUT_UNTRUSTED_ACTION: ${{ inputs.untrusted_action }}
        ASSAY_INPUT_FORK_ACTION: ${{ inputs.fork_action }}
        ASSAY_INPUT_APPROVE_LABELS: ${{ inputs.approve_labels }}
        ASSAY_INPUT_OVERRIDE_LABELS: ${{ inputs.override_labels }}
        ASSAY_INPUT_MAX_RUNS_PER_HOUR: ${{ inputs.max_runs_per_hour }}
        ASSAY_INPUT_MAX_RUNS_PER_AUTHOR_PER_HOUR: ${{ inputs.max_runs_per_author_per_hour }}
        ASSAY_INPUT_MAX_TOKENS_PER_RUN: ${{ inputs.max_tokens_per_run }}
        ASSAY_INPUT_MAX_COST_PER_RUN: ${{ inputs.max_cost_per_run }}
        ASSAY_INPUT_MAX_TOKENS_PER_PR: ${{ inputs.max_tokens_per_pr }}
        ASSAY_INPUT_MAX_COST_PER_PR: ${{ inputs.max_cost_per_pr }}
        ASSAY_INPUT_ARTIFACT_PATH: ${{ inputs.artifact_path }}
        ASSAY_INPUT_ARTIFACT_INSTRUCTIONS: ${{ inputs.artifact_instructions }}
        ASSAY_INPUT_PATCHES: ${{ inputs.patches }}
        ASSAY_INPUT_SAVE_PLAN: ${{ inputs.save_plan }}
        ASSAY_INPUT_WARRANTS_ONLY: ${{ inputs.warrants_only }}
        ASSAY_INPUT_CHECKER_TRUST: ${{ inputs.checker_trust }}
        ASSAY_INPUT_CHECKER_SOURCE: ${{ inputs.checker_source }}
        ASSAY_INPUT_DENY_EXEC: ${{ inputs.deny_exec }}
        ASSAY_INPUT_DENY_SHELL: ${{ inputs.deny_shell }}
        ASSAY_INPUT_SANDBOX: ${{ inputs.sandbox }}
        ASSAY_INPUT_BASE: ${{ inputs.base }}
        ASSAY_INPUT_INSTALL: ${{ inputs.install }}
