version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gochecknoinits
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
  settings:
    errcheck:
      # A failed write to a terminal has nowhere to be reported, and reports
      # write through a buffer whose Flush is checked.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, (io.ReadCloser).Close]
    nolintlint:
      require-explanation: true
      require-specific: true
    # Each rule is a row of the order in docs/architecture.md, and lists the rows below it.
    depguard:
      rules:
        search:
          files: ["${base-path}/search/**", "!$test"]
          deny:
            - {pkg: github.com/podstall/podstall/cmd, desc: nothing imports the command}
            - {pkg: github.com/spf13, desc: flags belong to the command}
        reports:
          files: ["${base-path}/reports/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/podstall/podstall/reports
            - github.com/podstall/podstall/harness/results
            - github.com/podstall/podstall/harness/measure
            - github.com/podstall/podstall/harness/podstate
            - github.com/podstall/podstall/harness/release
            - github.com/podstall/podstall/harness/invariant
            - github.com/podstall/podstall/kind-configs
            - github.com/podstall/podstall/scenarios
            - github.com/podstall/podstall/internal
          deny:
            - {pkg: github.com/podstall/podstall, desc: reports run no trial or search}
            - {pkg: k8s.io/client-go, desc: reports never touch a cluster}
        harness:
          files: ["${base-path}/harness/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/podstall/podstall/harness
            - github.com/podstall/podstall/kind-configs
            - github.com/podstall/podstall/scenarios
            - github.com/podstall/podstall/internal
          deny:
            - {pkg: github.com/podstall/podstall, desc: verdicts and findings are derived on reading}
        records:
          files: ["${base-path}/harness/{results,measure,podstate,release,invariant}/**", "!$test"]
          deny:
            - {pkg: github.com/podstall/podstall/harness$, desc: "reports use this, so it starts no cluster"}
            - {pkg: github.com/podstall/podstall/harness/internal, desc: "reports use this, so it starts no cluster"}
            - {pkg: k8s.io/client-go, desc: "reports use this, so it touches no cluster"}
        scenarios:
          files: ["${base-path}/{scenarios,kind-configs}/**", "!$test"]
          list-mode: lax
          allow: [github.com/podstall/podstall/scenarios, github.com/podstall/podstall/internal]
          deny:
            - {pkg: github.com/podstall/podstall, desc: scenarios import no later stage}
        leaves:
          files: ["${base-path}/internal/**", "!$test"]
          list-mode: lax
          allow: [github.com/podstall/podstall/internal]
          deny:
            - {pkg: github.com/podstall/podstall, desc: the top internal folder holds only leaves}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/podstall/podstall]
