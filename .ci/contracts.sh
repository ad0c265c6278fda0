#!/usr/bin/env bash
# Installs GitHub's API description and example events into a folder. Tests check
# themselves against them when CI_OCTOKIT_DIR names that folder by its full path.
set -euo pipefail

dir=${1:?usage: .ci/contracts.sh DIR}
packages=(@octokit/openapi@24.0.0 @octokit/webhooks-examples@7.6.1)

if [ "$(cat "$dir/installed" 2>/dev/null)" != "${packages[*]}" ]; then
  mkdir -p "$dir"
  npm install --prefix "$dir" --no-save --no-package-lock --ignore-scripts --no-audit --no-fund "${packages[@]}"
  # The other editions take almost 400 MB.
  find "$dir/node_modules/@octokit/openapi/generated" -name '*.json' ! -name api.github.com.json -delete
  echo "${packages[*]}" >"$dir/installed"
fi
