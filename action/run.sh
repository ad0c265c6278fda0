#!/usr/bin/env bash
# Turns the Action's inputs into settings, then becomes the program, so that signals reach it.
set -euo pipefail

# A blank input leaves the job's own variable alone.
for input in "${!ASSAY_INPUT_@}"; do
  if [[ ${!input} == *[![:space:]]* ]]; then
    export "ASSAY_${input#ASSAY_INPUT_}=${!input}"
  fi
  unset "$input"
done

# Of the token's three names, this one ranks last.
export GITHUB_TOKEN=${GITHUB_TOKEN:-${WORKFLOW_TOKEN-}}
unset WORKFLOW_TOKEN

# Bash hands on names that it cannot use itself, such as PR-Agent's config.model. Dash would drop them.
if [[ ${SAVED_PLAN-} == *[![:space:]]* ]]; then
  exec "$1" publish -- "$SAVED_PLAN"
fi
exec "$1" action
