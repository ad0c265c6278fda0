name: Assay
description: Review a pull request, including a stranger's, behind a gate that fails closed.

# Each input but `plan` is the host setting of that name in docs/settings-reference.md, and its description
# is written from there. An empty one is not given, so the job's own variables and Assay's defaults still apply.
inputs:
  model:
    description: "The model's name, as its server knows it. Without one, only the rules run."
  model_url:
    description: "The base address of the model's server, such as `http://localhost:11434/v1`."
  model_key:
    description: "The key for the model's server."
  model_api:
    description: "`openai`, `openai-responses`, `azure` or `anthropic`, when the address does not show which."
  mode:
    description: "`deep`, or `quick` for one pass with no tools."
  prices:
    description: "US dollars per million tokens, as `name=input/output,...`."
  rules_only:
    description: "Call no model, even if one is set."
  fail_on:
    description: "The least serious finding that gives exit status 1: `blocker`, `concern` or `never`. dorian's `revoked` and `degraded` mean the first two."
  check_name:
    description: "The name of the check that holds the verdict. No job may have it."
  github_token:
    description: "A workflow's or a user's token for GitHub. Also `GH_TOKEN`, then `GITHUB_TOKEN`. With none of them, the workflow's token is used."
  gitea_token:
    description: "An access token for the forge. Also `GITEA_TOKEN`, then `FORGEJO_TOKEN`. On Gitea or Forgejo, give a bot's: the job's own cannot look up permissions."
  app_id:
    description: "A GitHub App's id or client id."
  app_key:
    description: "The App's private key, in PEM. With `app_id`, Assay mints a token for the one repository."
  state_key:
    description: "Signs what one run leaves for the next. Unset, it is derived from `app_key`, or else from the model's key."
  enforce_gate:
    description: "Only the word `false` turns the gate off, and so lets anyone cause a review."
  allowed_associations:
    description: "GitHub's associations that are trusted without write permission."
  allowed_authors:
    description: "Logins that are trusted, such as `dependabot[bot]`. `gitlab:name` is trusted on that forge alone."
  untrusted_action:
    description: "What an untrusted change gets: `skip` or `comment-only`."
  fork_action:
    description: "The most that a fork gets: `skip`, `comment-only` or `full`."
  approve_labels:
    description: "Labels that vouch for a head commit."
  override_labels:
    description: "Labels that pass the check for a head commit."
  max_runs_per_hour:
    description: "A cap on the repository's runs that call a model."
  max_runs_per_author_per_hour:
    description: "A cap on the runs that call a model for one author's pull requests."
  max_tokens_per_run:
    description: "The ceiling on one run's input and output tokens."
  max_cost_per_run:
    description: "The ceiling on one run in US dollars. It needs a price for every model."
  max_tokens_per_pr:
    description: "A cap on all the tokens that one pull request spends."
  max_cost_per_pr:
    description: "A cap on all that one pull request spends, in US dollars. It needs a price for every model."
  artifact_path:
    description: "A file that CI made, such as a test log, to show to the model."
  artifact_instructions:
    description: "What the model should do with the file at `artifact_path`."
  patches:
    description: "Let a review propose edits. A write to code waits for a person's `/apply`."
  save_plan:
    description: "A file that receives the plan in place of the forge, for `assay publish`."
  plan:
    description: A saved plan's file. The step then publishes it, and calls no model.
  warrants_only:
    description: "Make a CI job check warrants and nothing else. Any input of dorian's implies it in a job with no model."
  checker_trust:
    description: "Which side supplies the claims: `head` or `base`. A fork or a stranger always gets `base`. Also `DORIAN_CHECKER_SOURCE`."
  checker_source:
    description: "Another name for `checker_trust`."
  deny_exec:
    description: "Run no test or shell checker, in any command. A fork or a stranger never runs one. Also `DORIAN_DENY_EXEC`; either name can deny."
  deny_shell:
    description: "Run no shell checker. Also `DORIAN_DENY_SHELL`."
  sandbox:
    description: "What confines an executing checker: `auto`, `bubblewrap`, `landlock` or `off`."
  base:
    description: "The commit or branch that a job under `warrants_only` compares with. Unset, it is the pull request's target."
  install:
    description: "dorian's input. It has no effect, and says so: the commit in `uses` is the version that runs."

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
