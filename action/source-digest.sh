#!/usr/bin/env bash
# Prints one digest of the files that the program is built from, in the current folder.
set -euo pipefail

find go.mod go.sum cmd internal -name testdata -prune -o -type f ! -name '*_test.go' -print0 |
  LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum | cut -d ' ' -f 1
