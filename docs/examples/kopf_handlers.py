"""The mock's handlers, for the real kopf. See docs/reference/operator.md.

Of the faults, only hung-holder is here: a read from a socket that nobody
writes to. `kill -USR1` puts every thread's stack in the log.
"""

import base64
import contextlib
import datetime
import faulthandler
import json
import os
import re
import signal
import socket
import ssl
import tempfile
import threading
import time
import urllib.request

import kopf
import yaml

CLUSTER = "mysql.oracle.com/cluster"
MEMBERSHIP = "mysql.oracle.com/membership"
INFO = "mysql.oracle.com/membership-info"
MANAGED = {CLUSTER: kopf.PRESENT}

SETTINGS = json.loads(os.environ["PODSTALL_OPERATOR"])
FAULT = SETTINGS["fault"]


def seconds(duration):
    units = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
    return sum(float(n) * units[unit] for n, unit in re.findall(r"([\d.]+)(ms|s|m|h)", duration))


RETRY, HOLD = seconds(SETTINGS["retryDelay"]), seconds(SETTINGS["holdLock"])


class API:
    """Patches pods with the client certificate of a local or kind cluster."""

    def __init__(self, kubeconfig):
        with open(kubeconfig) as file:
            config = yaml.safe_load(file)
        cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
        self.server = cluster["server"]
        self.tls = ssl.create_default_context(cadata=base64.b64decode(cluster["certificate-authority-data"]).decode())
        with tempfile.NamedTemporaryFile() as pem:
            pem.write(base64.b64decode(user["client-certificate-data"]) + base64.b64decode(user["client-key-data"]))
            pem.flush()
            self.tls.load_cert_chain(pem.name)

    def patch(self, pod, document, subresource=""):
        request = urllib.request.Request(
            f"{self.server}/api/v1/namespaces/{pod.meta.namespace}/pods/{pod.meta.name}{subresource}",
            json.dumps(document).encode(),
            {"Content-Type": "application/strategic-merge-patch+json"},
            method="PATCH",
        )
        urllib.request.urlopen(request, context=self.tls).close()


api = API(os.environ["KUBECONFIG"])
guard = threading.Lock()
owners = {}  # cluster -> (pod, since)
members = {}  # cluster -> ordinals that have joined


@kopf.on.startup()
def configure(settings, **_):
    settings.execution.max_workers = SETTINGS["workers"]
    faulthandler.register(signal.SIGUSR1)


@contextlib.contextmanager
def cluster_lock(pod):
    cluster = pod.meta.labels[CLUSTER]
    with guard:
        if cluster in owners:
            owner, since = owners[cluster]
            raise kopf.TemporaryError(
                f"{cluster} busy. lock_owner={owner} owner_context=n/a lock_created_at={since}", delay=RETRY
            )
        owners[cluster] = (pod.meta.name, datetime.datetime.utcnow().isoformat(timespec="microseconds"))
    try:
        yield members.setdefault(cluster, set())
    finally:
        del owners[cluster]


def add_instance(hang):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        if hang:
            ours.recv(1)
        time.sleep(HOLD)


@kopf.on.create("pods", labels=MANAGED)
def on_pod_create(body, name, status, **_):
    true = {c["type"] for c in status.get("conditions", []) if c["status"] == "True"}
    if "mysql.oracle.com/configured" not in true:
        raise kopf.TemporaryError(f"Sidecar of {name} is not yet configured", delay=3 * RETRY)
    ordinal = int(name.rsplit("-", 1)[1])
    with cluster_lock(body) as joined:
        if not joined and ordinal != 0:
            raise kopf.TemporaryError("Cluster is not yet ready", delay=1.5 * RETRY)
        api.patch(body, {"metadata": {"finalizers": [MEMBERSHIP]}})
        faulty = FAULT["kind"] == "hung-holder" and ordinal == FAULT.get("pod", 0)
        add_instance(hang=faulty and (ordinal in joined or not FAULT.get("recreated")))
        info = {"memberId": body.meta.uid, "status": "ONLINE", "role": "SECONDARY" if joined else "PRIMARY"}
        joined.add(ordinal)
        api.patch(body, {"metadata": {"annotations": {INFO: json.dumps(info)}}})
        api.patch(body, {"status": {"conditions": [{"type": "mysql.oracle.com/ready", "status": "True"}]}}, "/status")


@kopf.on.event("pods", labels=MANAGED)
def on_pod_event(body, meta, status, logger, **_):
    if status.get("phase") != "Running" or "deletionTimestamp" in meta or INFO not in meta.annotations:
        return
    while True:
        try:
            with cluster_lock(body):
                return
        except kopf.TemporaryError as busy:
            logger.info(f"{busy}: retrying after {busy.delay:g} seconds")
            time.sleep(busy.delay)


@kopf.on.delete("pods", labels=MANAGED)
def on_pod_delete(body, **_):
    with cluster_lock(body):
        time.sleep(HOLD)
        api.patch(body, {"metadata": {"$deleteFromPrimitiveList/finalizers": [MEMBERSHIP]}})
        # kopf writes back the whole list as it saw it.
        if MEMBERSHIP in body["metadata"]["finalizers"]:
            body["metadata"]["finalizers"].remove(MEMBERSHIP)
