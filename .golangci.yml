version: "2"

run:
  # Several checkouts may lint at once.
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - dupl
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - godox
    - intrange
    - makezero
    - mirror
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - reassign
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    # Imports point one way; docs/architecture.md has the picture.
    depguard:
      rules:
        bottom:
          files: ["${base-path}/firmware/**", "${base-path}/memmap/*.go", "!$test"]
          deny:
            - &root { pkg: github.com/embsim/embsim$, desc: only commands import the root package }
            - &emulator { pkg: github.com/embsim/embsim/emulator, desc: this package must not know the machine }
            - &executor { pkg: github.com/embsim/embsim/executor, desc: this package must not know the executor }
            - &budget { pkg: github.com/embsim/embsim/memmap/budget, desc: reports lie above this package }
        emulator:
          files: ["${base-path}/emulator/**", "!$test"]
          deny:
            - *root
            - *executor
            - *budget
            - { pkg: github.com/embsim/embsim/firmware/embassy, desc: the machine knows nothing of Embassy }
        executor:
          files: ["${base-path}/executor/**", "!$test"]
          deny: [*root, *emulator, *budget]
        budget:
          files: ["${base-path}/memmap/budget/**", "!$test"]
          deny: [*root, *emulator, *executor]
        internal:
          # The lessons run firmware as any client does.
          files: ["${base-path}/internal/**", "!${base-path}/internal/demo/**", "!$test"]
          deny: [*root]
    errcheck:
      # Text for a person; a writer that must not lose it is checked when flushed or closed.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    gocognit:
      min-complexity: 35
    govet:
      enable: [nilness, unusedwrite]
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      enable-default-rules: true
      rules:
        - name: early-return
        - name: unused-parameter
          disabled: true # a name documents a parameter of an interface's method
  exclusions:
    rules:
      # Tests of "did you mean" misspell on purpose.
      - linters: [misspell]
        path: _test\.go$
      # A read-only file has nothing to lose on Close.
      - linters: [errcheck]
        source: '^\s*defer .*\.Close\(\)'

formatters:
  enable: [gofmt, goimports]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
