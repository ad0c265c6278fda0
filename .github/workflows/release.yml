# The tagged commit holds the checksums of the Action's binaries, and people's binaries hold the id of
# that commit. No file can do both, so there are two builds. See docs/install.md.
name: Release
on:
  workflow_dispatch:
    inputs:
      version:
        description: The new tag, such as v1.2.3.
        required: true
permissions: {}
concurrency:
  group: release

jobs:
  check:
    name: Check the request
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    steps:
      - run: |
          if [[ ! $VERSION =~ ^v[0-9]+\.[0-9]+\.[0-9]+$ || $GITHUB_REF != "refs/heads/$DEFAULT_BRANCH" ]]; then
            echo "::error::A release is made from the default branch, with a version such as v1.2.3."
            exit 1
          fi
        env:
          VERSION: ${{ inputs.version }}
          DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}

  action:
    name: The Action's binaries
    needs: check
    permissions:
      contents: read
    uses: ./.github/workflows/package.yml
    with:
      runners: '["ubuntu-24.04", "ubuntu-24.04-arm"]'
      commit: ${{ github.sha }}
      version: ${{ inputs.version }}
      name: assay-action

  tag:
    name: Commit their checksums, and tag
    needs: action
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write # To push the tag. No branch moves.
    outputs:
      commit: ${{ steps.tag.outputs.commit }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: assay-action_*
          merge-multiple: true
          path: dist
      - id: tag
        run: |
          bash .ci/pin-release.sh "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$VERSION" dist >action/release.txt
          git add action/release.txt
          git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit --message "Release $VERSION"
          git -c credential.helper='!gh auth git-credential' push origin "HEAD:refs/tags/$VERSION"
          echo "commit=$(git rev-parse HEAD)" >>"$GITHUB_OUTPUT"
        env:
          VERSION: ${{ inputs.version }}
          GH_TOKEN: ${{ github.token }}

  archives:
    name: People's archives
    needs: tag
    permissions:
      contents: read
    uses: ./.github/workflows/package.yml
    with:
      runners: '["ubuntu-24.04", "ubuntu-24.04-arm", "macos-15", "windows-2025"]'
      commit: ${{ needs.tag.outputs.commit }}
      version: ${{ inputs.version }}
      name: assay
      action_address: ${{ github.repository }}@${{ needs.tag.outputs.commit }}

  publish:
    name: Attest and publish
    needs: [tag, archives]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write # To make the release.
      id-token: write # To sign the attestation.
      attestations: write # To store it.
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          merge-multiple: true
          path: dist
      - run: sha256sum assay* >checksums.txt
        working-directory: dist
      - uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with:
          subject-checksums: dist/checksums.txt
      - run: |
          gh release create "$VERSION" dist/* --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes \
            --notes "Pin the Action as \`$GITHUB_REPOSITORY@$COMMIT\`."
        env:
          VERSION: ${{ inputs.version }}
          COMMIT: ${{ needs.tag.outputs.commit }}
          GH_TOKEN: ${{ github.token }}
