version: "2"

run:
  timeout: 10m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - exhaustive
    - gocognit
    - gocritic
    - gosec
    - intrange
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 25
    gosec:
      excludes:
        - G104 # errcheck does this, and knows which errors can be dropped.
        - G602 # It cannot see that two slices have one length. Go checks each index anyway.
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
    rules:
      # Tests and their fakes are not in the program.
      - { linters: [gosec], path: '_test\.go$|test/[^/]+\.go$' }
      # These own processes and files (see e2e/imports_test.go). The host names each one; a change is read as git objects.
      - { linters: [gosec], text: G204|G702, path: '^internal/(check/data|git|sandbox)/' }
      - { linters: [gosec], text: G304|G703, path: '^internal/(action|cli|config|git|sandbox|server/store|syntax)/' }
      # What a person asks to have written follows their umask, and a runner may upload a report as another user.
      - { linters: [gosec], text: G301|G302|G306, path: '^internal/(cli/|setup/|action/codequality.go)' }
      # The names of variables and headers, and not their values.
      - { linters: [gosec], text: G101, path: '^internal/(config/ci_host|forge/github/transport).go' }
      # This client reaches one origin, which the host names.
      - { linters: [gosec], text: G704, path: ^internal/forge/gitea/requests.go }
      # 0700 on a folder, so that it can be removed.
      - { linters: [gosec], text: G302, path: ^internal/sandbox/workspace.go }
      # The kernel's structures fix these pointers and widths.
      - { linters: [gosec], text: G103|G115, path: '^internal/(sandbox/(broker|launcher|seccomp)|confine/confine_linux).go' }
      # Offsets into a text whose size is capped, and code points whose range is checked.
      - { linters: [gosec], text: G115, path: '^internal/(syntax/|check/text/ratio.go|check/source/python_string.go)' }
      # Only the bits matter.
      - { linters: [gosec], text: G115, path: '^internal/(model/cut|server/store/store).go' }
      # Jitter before a retry.
      - { linters: [gosec], text: G404, path: '^internal/(model/call|server/ledger/tab|server/queue/conclude).go' }
      # What is joined is constant SQL for the dialect. Values are parameters.
      - { linters: [gosec], text: G202, path: '^internal/server/(ledger/totals|queue/(lease|rescue|sweep)).go' }
      # The server speaks plain HTTP, and this cookie admits nobody: it only picks a queue for guesses.
      - { linters: [gosec], text: G124, path: ^internal/server/page/door.go }

formatters:
  enable:
    - gofmt
    - goimports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
