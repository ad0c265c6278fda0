#!/usr/bin/env bash
# Puts this commit's release binary at the given path, or says why there is none and leaves the path empty.
# The checksum comes from action/release.txt, which is part of the pinned commit, so whoever can
# replace a release's files still cannot change what runs.
set -euo pipefail
program=$1

none() {
  echo "Assay is built from source, since $1."
  exit 0
}

pinned() {
  local key value
  while read -r key value; do
    if [[ $key == "$1" ]]; then
      echo "${value%$'\r'}"
    fi
  done <action/release.txt
}

for tool in curl cut find gzip sha256sum sort tar uname xargs; do
  command -v "$tool" >/dev/null || none "this runner has no $tool"
done
read -r want address <<<"$(pinned "$(uname -s)-$(uname -m)")"
[[ -n $address ]] || none "the release has no binary for this system"
# A fork that patches a release must get its patch.
[[ $("$BASH" action/source-digest.sh) == "$(pinned source)" ]] || none "it has been changed since the release"

staging=$program.download
mkdir -p "$staging"
trap 'rm -rf "$staging"' EXIT
# --disable comes first, and keeps out any credential in a .curlrc.
curl --disable --fail --silent --show-error --location --proto =http,https --max-filesize 200M \
  --connect-timeout 10 --max-time 120 --retry 2 --output "$staging/archive" --url "$address" ||
  none "its release binary could not be fetched"

read -r got _ <<<"$(sha256sum <"$staging/archive")"
if [[ $got != "$want" ]]; then
  echo "::error title=Assay::The file at $address has the checksum $got, but the pinned commit expects $want. It was not run. Tell Assay's maintainers."
  exit 2
fi
tar -xzf "$staging/archive" -C "$staging" assay
mv "$staging/assay" "$program"
