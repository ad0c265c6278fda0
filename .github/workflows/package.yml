name: Package
on:
  workflow_call:
    inputs:
      runners:
        description: A JSON list with one runner for each system.
        type: string
        required: true
      commit:
        description: The commit to build.
        type: string
        required: true
      version:
        description: The release's tag.
        type: string
        required: true
      name:
        description: What each archive's name starts with.
        type: string
        required: true
      action_address:
        description: The address that `assay init` writes.
        type: string
        default: ""
permissions: {}

jobs:
  package:
    name: On ${{ matrix.runner }}
    strategy:
      matrix:
        runner: ${{ fromJSON(inputs.runners) }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    permissions:
      contents: read
    defaults:
      run:
        shell: bash
    steps:
      - name: Keep the committed line endings, since prompts are embedded
        run: git config --global core.autocrlf false
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ inputs.commit }}
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version-file: go.mod
          # Other workflows can write to the cache.
          cache: false
      - uses: goreleaser/goreleaser-action@f06c13b6b1a9625abc9e6e439d9c05a8f2190e94 # v7.2.3
        with:
          version: v2.11.2
          install-only: true
      - name: Install go-licenses and syft
        run: |
          go install github.com/google/go-licenses/v2@v2.0.1
          go install github.com/anchore/syft/cmd/syft@v1.44.0
      - name: Build and pack
        run: |
          git tag --force "$GORELEASER_CURRENT_TAG"
          goreleaser release --clean --timeout 45m
        env:
          GORELEASER_CURRENT_TAG: ${{ inputs.version }}
          ARCHIVE_NAME: ${{ inputs.name }}
          ACTION_ADDRESS: ${{ inputs.action_address }}
      - name: Review a commit with the result
        run: |
          program=$(echo dist/*_"$(go env GOOS)_$(go env GOARCH)"*/assay"$(go env GOEXE)")
          "$program" review --base HEAD~1 --head HEAD --rules-only --fail-on never
          if [[ $RUNNER_OS == Linux ]]; then
            file "$program" | grep 'statically linked'
          fi
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ inputs.name }}_${{ matrix.runner }}
          path: dist/${{ inputs.name }}_*
          if-no-files-found: error
          retention-days: 7
