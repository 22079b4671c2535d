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
    # Imports point one way: scenarios <- results <- harness, reports <- cmd.
    depguard:
      rules:
        scenarios:
          files: ["**/scenarios/**", "!$test"]
          deny:
            - {pkg: github.com/podstall/podstall/harness, desc: scenarios come first and import no later stage}
            - {pkg: github.com/podstall/podstall/reports, desc: scenarios come first and import no later stage}
        results:
          files: ["**/harness/results/**", "!$test"]
          list-mode: lax
          allow: [github.com/podstall/podstall/scenarios$]
          deny:
            - {pkg: github.com/podstall/podstall, desc: results imports only scenarios}
        harness:
          files: ["**/harness/**", "!$test"]
          deny:
            - {pkg: github.com/podstall/podstall/reports, desc: verdicts and findings are derived on reading}
        search:
          files: ["**/harness/search/**", "!$test"]
          deny:
            - {pkg: github.com/podstall/podstall/harness$, desc: a search is handed a function that runs a trial}
            - {pkg: github.com/podstall/podstall/harness/internal, desc: a search is handed a function that runs a trial}
        reports:
          files: ["**/reports/**", "!$test"]
          list-mode: lax
          allow: [github.com/podstall/podstall/harness/results, github.com/podstall/podstall/harness/release]
          deny:
            - {pkg: github.com/podstall/podstall/harness, desc: reports are a pure function of files}
            - {pkg: k8s.io/client-go, desc: reports never touch a cluster}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/podstall/podstall]
