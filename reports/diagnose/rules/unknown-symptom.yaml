# A symptom that was reproduced never stands beside no finding.
cause: unknown
summary: The symptom showed, and the evidence fits no known cause.
check: podstall report RUN
next:
  - ask: "Compare the variant with its control in the report: start with what differs between them."
sentences:
  unknown-symptom: |
    {{with facts.Trial.Matched}}{{evidence}} A line of the {{name .Component}}'s log matched it. {{quote .Line}}{{end}}
    {{range facts.Trial.Outages}}{{evidence}} The {{name .Component}} on {{name .Machine}} was down from
      {{span .From}}{{with .To}} to {{span .}}{{end}} after the launch.{{end}}
    {{with facts.Waiting}}{{evidence}} {{name .Name}} waited longest, for {{span .Wait}}. {{template "machine" .}}
    {{else}}{{evidence}} No pod took 5 s or more to become ready.{{end}}
