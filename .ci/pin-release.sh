#!/usr/bin/env bash
# Prints action/release.txt for the source in the current folder.
# Usage: pin-release.sh ADDRESS FOLDER, where FOLDER holds the archives that will be served under ADDRESS.
set -euo pipefail

digest=$("$BASH" action/source-digest.sh)
echo "source $digest"
for machine in amd64:x86_64 arm64:aarch64; do
  archive=assay-action_linux_${machine%:*}.tar.gz
  checksum=$(sha256sum <"$2/$archive")
  echo "Linux-${machine#*:} ${checksum%% *} $1/$archive"
done
