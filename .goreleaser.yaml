# Tree-sitter needs a C compiler for each system, so a run packs only the system that it is on.
# .github/workflows/release.yml joins the runs and publishes them.
version: 2
project_name: assay

before:
  hooks:
    - bash .ci/licences.sh

builds:
  - &build
    id: linux-amd64
    targets: [linux_amd64]
    skip: '{{ or (ne .Runtime.Goos "linux") (ne .Runtime.Goarch "amd64") }}'
    main: ./cmd/assay
    env: [CGO_ENABLED=1]
    flags: [-trimpath]
    mod_timestamp: "{{ .CommitTimestamp }}"
    # Go's own look-up of hosts and users, since glibc's would load shared libraries.
    tags: [netgo, osusergo]
    ldflags:
      - -s -w -X assay/internal/cli.version=v{{ .Version }}
      - -X assay/internal/cli.ActionAddress={{ envOrDefault "ACTION_ADDRESS" "" }}
      - '{{ if ne .Os "darwin" }}-linkmode=external -extldflags=-static{{ end }}'
  - <<: *build
    id: linux-arm64
    targets: [linux_arm64]
    skip: '{{ or (ne .Runtime.Goos "linux") (ne .Runtime.Goarch "arm64") }}'
  - <<: *build
    id: darwin
    targets: [darwin_amd64, darwin_arm64]
    skip: '{{ ne .Runtime.Goos "darwin" }}'
    # These systems' own resolvers know of VPNs and split DNS.
    tags: []
  - <<: *build
    id: windows
    targets: [windows_amd64]
    skip: '{{ ne .Runtime.Goos "windows" }}'
    tags: []

archives:
  - name_template: '{{ envOrDefault "ARCHIVE_NAME" "assay" }}_{{ .Os }}_{{ .Arch }}'
    files: [LICENSE, THIRD_PARTY_LICENCES.txt, README.md, SECURITY.md, docs/*.md]
    format_overrides:
      - goos: windows
        formats: [zip]

sboms:
  - artifacts: archive
    documents: ["{{ .ArtifactName }}.spdx.json"]
    args: ["$artifact", --output, "spdx-json=$document"]
    env: [SYFT_CHECK_FOR_APP_UPDATE=false]

checksum:
  name_template: checksums.txt

changelog:
  disable: true

release:
  disable: true
