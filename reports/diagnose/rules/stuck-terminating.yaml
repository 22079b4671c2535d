when: A deleted pod stays Terminating, or its containers or volumes cannot be removed.
component: kubelet
stage: termination
# A container that is told to stop fails its readiness probe.
outranks: [probe-failing]
messages:
  - match:
      - UnmountVolume.TearDown failed
      - UnmountVolume.NewUnmounter failed
      - UnmountDevice failed
      - 'UnmapVolume.{step} failed'
      - desc = Could not unmount
      - 'umount: ... target is busy'
      - NodeUnpublishVolume failed
      - NodeUnstageVolume failed
      - error cleaning subPath mounts
      - Pod is terminated, but some
  # Every pod's end has one or two.
  - match: [Delaying pod deletion]
    minCount: 4
summary: The deletion of {pods} does not finish.
check: kubectl get pod {pod} -o jsonpath='{.metadata.deletionTimestamp} {.metadata.finalizers} {.spec.nodeName}'
variants:
  - match: [consistent content of /proc]
    says: The kubelet cannot read a steady mount table while other pods mount and unmount.
    remedies:
      - {do: "Upgrade the kubelet, or use fewer subPath mounts.", limit: Each subPath is a mount of its own.}
  - match: [UnmountVolume, UnmountDevice, subPath mounts, volumes have not been cleaned up]
    says: A volume cannot be unmounted, and the pod stays until it is.
    remedies:
      - do: Check that the volume's driver still runs on the node and its server answers, and find what holds the mount with fuser -m.
        limit: Never remove the pod's folder while the volume is mounted in it, as that deletes the volume's data.
  - match: [KillContainer, StopContainer, exit event, termination failed]
    component: container runtime
    says: The runtime cannot stop a container.
    remedies:
      - {do: "Look on the node for its process in state D, which a dead mount or device causes. If there is none, restart the runtime.", limit: No signal ends a process in that state.}
  - match: [KillPodSandbox, destroy network, teardown pod]
    component: network plugin
    says: The sandbox cannot be removed, most often because the network plugin fails to release it.
    remedies:
      - {do: "Repair or restart the network plugin's pod on that node.", limit: A plugin that was uninstalled before its pods leaves them all Terminating.}
remedies:
  - do: Look at the pod's finalizers, and at the controller that should remove each. If it has none, check that its node is Ready, and find the pod's UID in that kubelet's log.
    limit: Removing a finalizer by hand skips the clean-up that it protects.
  - do: Only when its containers are known to be gone, delete it with --force --grace-period=0.
    limit: That removes the record and stops nothing, so a StatefulSet may then run two pods of one identity.
sentences:
  deletion: |
    {{template "waits"}} {{template "statuses"}}
    {{with facts.FailingMount pod}}{{evidence}} A mount of its volumes fails too. Some releases do not delete a pod until it
      works. {{quote .}}{{end}}
    {{if (facts.NodeNamed pod.Node).Unwell}}{{evidence}} The node of {{name pod.Name}} is not healthy, and only its kubelet can
      finish the deletion.{{end}}
    {{with pod.Finalizers}}
      {{component}} operator
      {{summary}} {{count (len pods) "pod"}} did not finish terminating: a controller has not removed its finalizer.
      {{evidence}} {{name pod.Name}} still has the finalizers {{names .}}.
      {{if or pod.Progress facts.Operator.Logged}}{{template "handlers"}}{{end}}
    {{end}}
  stuck-terminating: |
    {{template "deletion"}}
bugs:
  - link: https://github.com/kubernetes/kubernetes/issues/105642
    match: [consistent content of /proc]
  - link: https://github.com/kubernetes/kubernetes/issues/123968
    match: &absent ['for volume ... secret ... not found', 'for volume ... configmap ... not found']
  - link: https://github.com/kubernetes/kubernetes/issues/115459
    match: *absent
examples:
  - text: |
      NAME    READY   STATUS        RESTARTS   AGE
      web-0   1/1     Terminating   0          3d
    says: [finalizers]
  - text: 'UnmountVolume.TearDown failed for volume "data" : unmount failed: exit status 32: target is busy'
    says: [cannot be unmounted]
  - text: 'UnmapVolume.UnmapBlockVolume failed for volume "pv-1" : mapPath is empty'
