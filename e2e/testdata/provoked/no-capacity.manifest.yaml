apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: no-capacity}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 0
    borrowingLimitPercent: 0
    limitResponse: {type: Reject}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: no-capacity}
spec:
  matchingPrecedence: 100
  priorityLevelConfiguration: {name: no-capacity}
  rules:
    - subjects: [{kind: Group, group: {name: "system:nodes"}}]
      resourceRules: [{verbs: ["*"], apiGroups: [""], resources: [secrets], namespaces: ["*"]}]
