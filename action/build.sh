#!/usr/bin/env bash
# Fetches or builds the program of the commit that the workflow pinned, once in a job, and outputs its path.
set -euo pipefail

fail() {
  echo "::error title=Assay::$1"
  exit 2
}

cd -P "$GITHUB_ACTION_PATH"
workspace=$(cd -P "$GITHUB_WORKSPACE" && pwd)
if [[ $PWD/ == "$workspace"/* ]]; then
  fail "Assay does not build from the workspace, where a pull request could alter it. Name the Action by its repository and commit."
fi

# The download and Go get only what finds tools, caches and a proxy, and so none of the job's secrets.
# A job's older Go may fetch the one that go.mod names. A job's GOFLAGS cannot switch go.sum off.
environment=(GOTOOLCHAIN=auto GOWORK=off GOFLAGS=-mod=readonly CGO_ENABLED=1)
for name in PATH HOME TMPDIR XDG_CACHE_HOME XDG_CONFIG_HOME CC GOENV GOPATH GOCACHE GOMODCACHE GOPROXY GOSUMDB \
  HTTPS_PROXY https_proxy HTTP_PROXY http_proxy NO_PROXY no_proxy SSL_CERT_FILE SSL_CERT_DIR; do
  if [[ -n ${!name-} ]]; then
    environment+=("$name=${!name}")
  fi
done

# The runner empties its temporary folder for each job, and the source's path names the version.
program=$RUNNER_TEMP/assay$PWD/assay
if [[ ! -x $program && -f action/release.txt ]]; then
  env -i "${environment[@]}" "$BASH" action/download.sh "$program"
fi
if [[ ! -x $program ]]; then
  command -v go >/dev/null ||
    fail "Assay is built from source, and this runner has no Go. Add actions/setup-go before this step."
  compiler=$(env -i "${environment[@]}" go env CC) ||
    fail "This runner's Go cannot start, or cannot fetch the version that Assay needs. Add actions/setup-go before this step."
  command -v "${compiler%% *}" >/dev/null ||
    fail "Assay is built from source, and this runner has no C compiler. Install gcc, or name another in CC."
  env -i "${environment[@]}" go build -buildvcs=false -o "$program" ./cmd/assay ||
    fail "Assay could not be built. It needs Go 1.21 or later, and a Go module proxy within reach."
fi
echo "program=$program" >>"$GITHUB_OUTPUT"
