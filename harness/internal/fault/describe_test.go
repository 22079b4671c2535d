package fault

import (
	"io"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestDescribeRequest(t *testing.T) {
	for request, want := range map[string]string{
		"GET /api/v1/namespaces/a/secrets?fieldSelector=metadata.name%3Ds":        "list secrets",
		"GET /api/v1/namespaces/a/secrets/s":                                      "get secrets",
		"GET /api/v1/namespaces/a/secrets?watch=true&sendInitialEvents=true":      "watch secrets",
		"GET /api/v1/pods?watch=1":                                                "watch pods",
		"GET /api/v1/pods?watch=false":                                            "list pods",
		"GET /api/v1/watch/namespaces/a/pods/p":                                   "watch pods",
		"PATCH /api/v1/namespaces/a/pods/p/status":                                "patch pods/status",
		"POST /api/v1/namespaces/a/serviceaccounts/default/token":                 "create serviceaccounts/token",
		"PUT /apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/node": "update leases",
		"DELETE /api/v1/namespaces/a":                                             "delete namespaces",
		"PUT /api/v1/namespaces/a/finalize":                                       "update namespaces/finalize",
		"GET /apis/example.com/v1/widgets":                                        "list widgets",
		"GET /apis/example.com/v1":                                                "get ",
		"GET /healthz":                                                            "get ",
		"GET /":                                                                   "get ",
	} {
		method, target, _ := strings.Cut(request, " ")
		if m := describeRequest(httptest.NewRequest(method, target, nil)).Match; m.Verb+" "+m.Resource != want {
			t.Errorf("%s: got %s %s, want %s", request, m.Verb, m.Resource, want)
		}
	}
}

func TestDescribeRPC(t *testing.T) {
	for rpc, want := range map[string]string{
		"Range \x0a\x15/registry/secrets/a/s":                                "get secrets",
		"Range \x0a\x12/registry/secrets/\x12\x12/registry/secrets0":         "list secrets",
		"Watch \x0a\x30\x0a\x12/registry/minions/\x12\x12/registry/minions0": "watch nodes",
		"Txn \x1a\x20/registry/services/endpoints/a/e\x12":                   "update endpoints",
		"Range \x0a\x20/registry/services/specs/a/s":                         "get services",
		"Range \x0a\x20/registry/example.com/widgets/a/w":                    "get widgets",
		"RangeStream \x0a\x12/registry/secrets/\x12\x12/registry/secrets0":   "list secrets",
		"Status ": " ",
	} {
		method, message, _ := strings.Cut(rpc, " ")
		if m := describeRPC(method, []byte(message)).Match; m.Verb+" "+m.Resource != want {
			t.Errorf("%q: got %s %s, want %s", rpc, m.Verb, m.Resource, want)
		}
	}
}

func TestAWatchHasItsKeyAfterARequestForProgress(t *testing.T) {
	const watch = "\x0a\x11\x0a\x0f/registry/pods/"
	const stream = "\x00\x00\x00\x00\x02" + progressRequest + "\x00\x00\x00\x00\x13" + watch + "more"
	r := httptest.NewRequest("POST", "/", strings.NewReader(stream))
	if message, err := peekMessage(r); err != nil || string(message) != watch {
		t.Errorf("got %q, %v", message, err)
	}
	if body, err := io.ReadAll(r.Body); err != nil || string(body) != stream {
		t.Errorf("the request became %q, %v", body, err)
	}
}

func TestWhatARequestIsAbout(t *testing.T) {
	for target, want := range map[string]string{
		"/api/v1/namespaces/a/secrets?fieldSelector=metadata.name%3Ds&watch=1": "s",
		"/api/v1/namespaces/a/pods/p/status":                                   "p",
		"/api/v1/persistentvolumes/a.claim":                                    "a.claim",
		"/api/v1/pods?fieldSelector=spec.nodeName%3Dnode-1":                    "",
		"/api/v1/nodes/node-1":                                                 "",
	} {
		if got := describeRequest(httptest.NewRequest("GET", target, nil)).About; got != want {
			t.Errorf("%s is about %q, want %q", target, got, want)
		}
	}
}
