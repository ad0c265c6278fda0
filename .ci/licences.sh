#!/usr/bin/env bash
# Writes THIRD_PARTY_LICENCES.txt for this system's build. It fails if anything that is linked has no
# licence, or one that is not allowed here. It needs go-licenses.
set -euo pipefail
cd "$(dirname "$0")/.."
GOROOT=$(go env GOROOT)
export GOROOT CGO_ENABLED=1

permissive=Apache-2.0,BSD-2-Clause,BSD-3-Clause,ISC,MIT

# Modules that go-licenses would refuse, each with words that its licence must still hold.
exceptions=(
  # The MPL binds only these modules' own files, which are used unchanged. The notice says where they are.
  'github.com/hashicorp/go-cleanhttp|Mozilla Public License'
  'github.com/hashicorp/go-retryablehttp|Mozilla Public License'
  'github.com/hashicorp/go-version|Mozilla Public License'
  'github.com/hashicorp/golang-lru/v2|Mozilla Public License'
  'github.com/hashicorp/hcl|Mozilla Public License'
  'github.com/riverqueue/river|Mozilla Public License'
  # It does not know MIT-0.
  'github.com/ncruces/go-sqlite3-wasm|MIT No Attribution'
  'github.com/segmentio/asm|MIT No Attribution'
  # It does not see that there is a choice. Assay takes the first.
  'kernel.org/pub/linux/libs/security/libcap/psx|BSD-3-Clause OR GPL-2.0-only'
)

fail() {
  echo "licences: $1" >&2
  exit 1
}

heading() { printf '\n\n======== %s\n\n' "$1"; }

# A module's own licence, its notices, and those of the code that it bundles.
licences_of() {
  (cd "$1" && find . -name testdata -prune -o -type f ! -name '*.go' \
    \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -name PATENTS \) -print | LC_ALL=C sort)
}

print_module() {
  local module=$1 version=$2 dir=$3 files file exception
  files=$(licences_of "$dir")
  [[ -n $files ]] || fail "$module has no licence"
  for exception in "${exceptions[@]}"; do
    # go-licenses ignores by bare prefix, so this must too.
    if [[ $module == "${exception%|*}"* ]] && ! grep -qF "${exception#*|}" "$dir"/[Ll][Ii][Cc][Ee][Nn]*; then
      fail "the licence of $module no longer says \"${exception#*|}\""
    fi
  done
  while read -r file; do
    heading "$module $version: ${file#./}"
    cat "$dir/$file"
  done <<<"$files"
}

print_c_library() {
  case $(go env GOOS) in
  linux)
    heading "The GNU C Library $(dpkg-query --show --showformat '${Version}' libc6-dev)"
    echo "A static build includes it, under the LGPL. Its source is the glibc source package of that version in"
    echo "$(sed -n 's/^PRETTY_NAME=//p' /etc/os-release). To link Assay with another version, build it from its source."
    cat /usr/share/doc/libc6/copyright /usr/share/common-licenses/LGPL-2.1
    ;;
  windows)
    heading "The MinGW-w64 runtime"
    echo "This build includes parts of it. Its terms are in COPYING.MinGW-w64-runtime.txt in MinGW-w64's source."
    ;;
  esac
}

ignored=("${exceptions[@]%|*}")
go-licenses check ./cmd/assay --allowed_licenses "$permissive" "${ignored[@]/#/--ignore=}" ||
  fail "a module's licence is missing, or is none of $permissive"

modules=$(go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}} {{.Dir}}{{end}}{{end}}' ./cmd/assay | LC_ALL=C sort -u)
{
  cat <<'TEXT'
Assay includes the software below, unchanged. Among it are tree-sitter and its grammars, gitleaks' rules,
and SQLite, which is in the public domain. To get a module's source, run: go mod download -json MODULE@VERSION
TEXT
  heading "The Go standard library, $(go env GOVERSION)"
  cat "$GOROOT/LICENSE"
  while read -r module version dir; do
    print_module "$module" "$version" "$dir"
  done <<<"$modules"
  print_c_library
} >THIRD_PARTY_LICENCES.txt
