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
            - &internal { pkg: github.com/embsim/embsim/internal, desc: the features of a run lie above this package }
            - &event { pkg: github.com/embsim/embsim/event, desc: events lie above this package }
            - &scenario { pkg: github.com/embsim/embsim/scenario, desc: scenarios lie above this package }
        emulator:
          files: ["${base-path}/emulator/**", "!$test"]
          list-mode: lax
          allow: [github.com/embsim/embsim/internal/platform, github.com/embsim/embsim/internal/stm32data, github.com/embsim/embsim/internal/text/suggest]
          deny:
            - *root
            - *executor
            - *budget
            - *internal
            - *event
            - *scenario
            - { pkg: github.com/embsim/embsim/firmware, desc: the machine knows nothing of ELF files or Embassy }
        engine:
          # The machine uses its engine through an interface, and one file chooses it.
          files: ["${base-path}/emulator/**", "!${base-path}/emulator/engine_cgo.go"]
          deny:
            - { pkg: github.com/embsim/embsim/emulator/internal/engine/unicorn, desc: use the interface engine.Engine }
        platform:
          files: ["${base-path}/internal/platform/**"]
          deny:
            - { pkg: github.com/embsim/embsim, desc: every layer may import this package so it imports none }
        system-calls:
          files:
            - "$all"
            - "!$test"
            - "!${base-path}/internal/platform/**"
            - "!${base-path}/internal/format/semihost/errno.go" # makes no call: it maps the host's error numbers to newlib's
            - "!${base-path}/tests/**"
            - "!${base-path}/cmd/playground/**" # syscall/js is how it talks to its page
          deny:
            - { pkg: syscall, desc: &platform calls to the operating system belong in internal/platform }
            - { pkg: os/signal, desc: *platform }
            - { pkg: golang.org/x/sys/unix, desc: *platform }
            - { pkg: golang.org/x/sys/windows, desc: *platform }
            - { pkg: golang.org/x/term, desc: *platform }
        finding:
          files: ["${base-path}/finding/**", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/embsim/embsim/internal/text/suggest]
        executor:
          files: ["${base-path}/executor/**", "!$test"]
          deny: [*root, *emulator, *budget, *internal, *scenario]
        budget:
          files: ["${base-path}/memmap/budget/**", "!$test"]
          list-mode: lax
          allow: &plumbing
            - github.com/embsim/embsim/simtime
            - github.com/embsim/embsim/internal/text/suggest
            - github.com/embsim/embsim/internal/text/tomlfile
          deny: [*root, *emulator, *executor, *internal, *event, *scenario]
        vocabulary:
          files: ["${base-path}/event/**", "${base-path}/scenario/**", "!$test"]
          list-mode: lax
          allow: *plumbing
          deny:
            - *root
            - *internal
            - { pkg: github.com/embsim/embsim/emulator$, desc: this package describes a run and takes no part in it }
        outcome:
          # Plain data, which any feature may fill in.
          files: ["${base-path}/{outcome,simtime}/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/embsim/embsim/emulator/cpu
            - github.com/embsim/embsim/finding
            - github.com/embsim/embsim/firmware$
            - github.com/embsim/embsim/internal/platform
            - github.com/embsim/embsim/internal/text/tomlfile
        joining:
          # Features know nothing of the package that joins them, and commands go through the public API.
          files: ["${base-path}/{cmd,embsimtest,internal,parts}/**", "!$test"]
          deny:
            - { pkg: github.com/embsim/embsim/internal/sim$, desc: only the root package imports it }
        api:
          # The root passes settings on. It joins no feature to a machine itself.
          files: ["${base-path}/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/embsim/embsim/internal/debug/probe$ # for its settings
          deny:
            - { pkg: github.com/embsim/embsim/internal/debug, desc: &join features are joined in internal/sim }
            - { pkg: github.com/embsim/embsim/internal/view, desc: *join }
            - { pkg: github.com/embsim/embsim/emulator/expert, desc: *join }
        formats:
          # Text, files and protocols, which are tested with no machine.
          files:
            - "${base-path}/internal/{format,text}/**"
            - "${base-path}/internal/{sim/identify,view/ramview}/**"
            - "!$test"
          deny: [*emulator, *executor, *event, *scenario]
        embassy:
          # Only the observer knows who runs the loop; internal/embassy/doc.go has the order.
          files: ["${base-path}/internal/embassy/{timers,tracking,rehearsal,idleness,awaits,health}/**", "!$test"]
          deny:
            - { pkg: github.com/embsim/embsim/internal/embassy/hosting, desc: results must not depend on the scheduler }
            - { pkg: github.com/embsim/embsim/internal/embassy/observing, desc: results must not depend on an observer }
        internal:
          # The lessons run firmware as any client does.
          files: ["${base-path}/internal/**", "!${base-path}/internal/view/demo/**", "!$test"]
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
