when: A pod's containers are ready, but a readiness gate is not, and no operator's lock explains it.
component: the gate's controller
stage: readiness
messages:
  - match:
      - ReadinessGatesNotReady
      - condition of pod readiness gate
      - the status of pod readiness gate
      # The reasons that load balancers' controllers give.
      - Target.ResponseCodeMismatch
      - Target.FailedHealthChecks
      - Target.Timeout
      - Target.NotInUse
      - Elb.RegistrationInProgress
      - Elb.InitialHealthChecking
      - Target.NotRegistered
      - Health checks failed with these codes
      - LoadBalancerNegNotReady
summary: A readiness gate keeps {pods} from being ready.
check: kubectl get pod {pod} -o jsonpath='{.spec.readinessGates}{"\n"}{.status.conditions}'
variants:
  - match: [does not exist]
    says: No controller has set the gate's condition at all.
    remedies:
      - do: Find the controller from the gate's name. Check that it runs, watches this namespace and may patch pods/status, and that the object which the name refers to still exists.
        limit: A gate cannot be removed from a pod, so one whose owner is gone needs a new pod.
  - match: [Target., Health checks failed, LoadBalancerNeg]
    component: load balancer
    says: The load balancer's own health check of the pod does not pass.
    remedies:
      - do: Check its path, port and accepted codes, and that the firewall lets the load balancer reach the pod in this zone.
        limit: This check is separate from the pod's probes, which may still pass.
remedies:
  - do: Read the message of the gate's condition, and the log of the controller that sets it.
    limit: The kubelet only reads the condition. Setting it by hand sends traffic to a pod that its controller has not approved.
sentences:
  readiness-gate-shut: |
    {{template "waits"}}
    {{with pod.Gates}}{{evidence}} Still shut: {{names .}}.{{end}}
    {{evidence}} A readiness gate is opened by a controller, not by the kubelet.
    {{template "statuses"}} {{template "controller log"}}
examples:
  - text: 'message: corresponding condition of pod readiness gate "lb.example.invalid/web" does not exist.'
    says: [No controller has set]
