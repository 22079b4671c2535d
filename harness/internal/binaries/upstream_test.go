package binaries

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestUpstreamFetchesEachComponent(t *testing.T) {
	m := newMirror(t)
	arch := foreignArch
	pack := func(dir string, c Component) []byte {
		entries := []entry{regular(dir+"README", []byte("not wanted"))}
		for _, name := range c.Programs() {
			entries = append(entries, regular(dir+name, program(arch, name)))
		}
		return tarGz(entries...)
	}
	publish := func(base, file string, data []byte, sums, format string) {
		m.put(base+file, data)
		m.put(base+sums, fmt.Appendf(nil, format, sum(data), file))
	}
	other := sum(nil) + "  another-file\n"
	file := "containerd-1.7.3-linux-" + arch + ".tar.gz"
	publish("github.com/containerd/containerd/releases/download/v1.7.3/", file, pack("bin/", Containerd), file+".sha256sum", "%s  %s\n")
	file = "etcd-v3.5.30-linux-" + arch
	publish("github.com/etcd-io/etcd/releases/download/v3.5.30/", file+".tar.gz", pack(file+"/", Etcd), "SHA256SUMS", other+"%s  %s\n")
	publish("github.com/opencontainers/runc/releases/download/v1.4.3/", "runc."+arch, program(arch, "runc"), "runc.sha256sum",
		"-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n"+other+"%s  %s\n-----BEGIN PGP SIGNATURE-----\n")
	file = "cni-plugins-linux-" + arch + "-v1.1.1.tgz"
	publish("github.com/containernetworking/plugins/releases/download/v1.1.1/", file, pack("./", CNI), file+".sha256", "%s *%s\r\n")

	s := openStore(t, arch)
	for _, want := range []struct {
		c              Component
		asked, release string
	}{{Containerd, "v1.7.3", "1.7.3"}, {Etcd, "", "3.5.30"}, {Runc, "", "1.4.3"}, {CNI, "", "1.1.1"}} {
		set := get(t, s, want.c, want.asked)
		if files := filesBelow(t, set.Dir); len(files) != len(want.c.Programs())+1 {
			t.Errorf("%s holds %v, want only its programs and their record", want.c, files)
		}
		for _, name := range want.c.Programs() {
			b, err := set.Binary(name)
			if err != nil || b.Version != want.release || b.SHA256 != sum(program(arch, name)) || !strings.HasPrefix(b.Source, m.URL) {
				t.Errorf("%s is %+v, %v", name, b, err)
			}
			if info, err := os.Stat(set.Path(name)); err != nil || info.Mode().Perm() != 0o755 {
				t.Errorf("%s is not executable: %v", name, err)
			}
		}
	}
}

func cut(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", "1000")
	_, _ = io.WriteString(w, "the first bytes")
}

func reset(w http.ResponseWriter, _ *http.Request) {
	if connection, _, err := http.NewResponseController(w).Hijack(); err == nil {
		_ = errors.Join(connection.(*net.TCPConn).SetLinger(0), connection.Close())
	}
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func body(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }
}

func TestUpstreamFaults(t *testing.T) {
	kubelet := kubernetesAddress("1.21.2", "kubelet")
	for name, test := range map[string]struct {
		address string
		faults  []http.HandlerFunc
		// failure is empty if the fetch should get over the faults.
		failure string
	}{
		"cut twice":        {kubelet, []http.HandlerFunc{cut, cut}, ""},
		"reset":            {kubelet + ".sha256", []http.HandlerFunc{reset, reset}, ""},
		"overloaded":       {kubelet, []http.HandlerFunc{status(429), status(500)}, ""},
		"always cut":       {kubelet, []http.HandlerFunc{cut, cut, cut}, "the download was interrupted"},
		"wrong checksum":   {kubelet, []http.HandlerFunc{body(string(program(foreignArch, "other")))}, "wrong checksum"},
		"forbidden":        {kubelet, []http.HandlerFunc{status(403)}, "403 Forbidden"},
		"no checksum":      {kubernetesAddress("1.21.2", "kubeadm.sha256"), []http.HandlerFunc{status(404)}, "kubeadm.sha256: not found"},
		"a sign-in page":   {kubernetesAddress("1.21.2", "kubeadm.sha256"), []http.HandlerFunc{body("<html>Sign in</html>")}, "has no SHA-256 for kubeadm"},
		"a downgraded hop": {kubelet, []http.HandlerFunc{http.RedirectHandler("ftp://127.0.0.1/kubelet", http.StatusFound).ServeHTTP}, "not https"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMirror(t)
			m.publishKubernetes("1.21.2")
			m.fail(test.address, test.faults...)
			s := openStore(t, foreignArch)
			if test.failure != "" {
				_, err := s.Get(t.Context(), Kubernetes, "1.21.2")
				wantError(t, err, false, test.failure)
				if left := filesBelow(t, s.setDir(Kubernetes, "")); !slices.Equal(left, []string{"1.21.2+upstream.lock"}) {
					t.Errorf("the failed fetch left %v", left)
				}
			}
			got, err := os.ReadFile(get(t, s, Kubernetes, "1.21.2").Path("kubelet"))
			if err != nil || sum(got) != sum(program(foreignArch, "kubelet 1.21.2")) {
				t.Errorf("the kubelet is %q, %v", got, err)
			}
		})
	}
}

func TestSilentServerIsGivenUp(t *testing.T) {
	m := newMirror(t)
	hang := func(w http.ResponseWriter, r *http.Request) {
		cut(w, r)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
	m.fail("host/file", hang, hang, hang)
	w := openStore(t, foreignArch).sources[0].(upstream).web
	w.idleTimeout = 50 * time.Millisecond
	_, err := w.read(t.Context(), "host/file")
	wantError(t, err, false, "no data came for 50ms")
}

func TestStalledHandshakeIsTriedAgain(t *testing.T) {
	server := httptest.NewUnstartedServer(body("here"))
	var handshakes atomic.Int32
	server.TLS = &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		if handshakes.Add(1) == 1 {
			time.Sleep(1500 * time.Millisecond)
		}
		return nil, nil
	}}
	server.StartTLS()
	defer server.Close()
	w, err := newWeb(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	w.transport, w.retryDelay = server.Client().Transport.(*http.Transport), time.Millisecond
	w.transport.TLSHandshakeTimeout = time.Second
	if got, err := w.read(t.Context(), "host/file"); string(got) != "here" || handshakes.Load() < 2 {
		t.Errorf("got %q, %v after %d handshakes", got, err, handshakes.Load())
	}
}

func TestContainerdIsTheStaticBuildWhereThereIsOne(t *testing.T) {
	m := newMirror(t)
	for _, build := range []string{"containerd", "containerd-static"} {
		var entries []entry
		for _, name := range Containerd.Programs() {
			entries = append(entries, regular("bin/"+name, program(foreignArch, build)))
		}
		file := "github.com/containerd/containerd/releases/download/v2.2.10/" + build + "-2.2.10-linux-" + foreignArch + ".tar.gz"
		m.put(file, tarGz(entries...))
		m.put(file+".sha256sum", []byte(sum(tarGz(entries...))))
	}
	if set := get(t, openStore(t, foreignArch), Containerd, "2.2.10"); set.Files["ctr"].SHA256 != sum(program(foreignArch, "containerd-static")) {
		t.Errorf("got %+v", set)
	}
}

func TestMirrorCredentialsAreNotRecorded(t *testing.T) {
	m := newMirror(t)
	m.publishKubernetes("1.21.2")
	t.Setenv("PODSTALL_MIRROR", strings.Replace(m.URL, "//", "//me:hunter2@", 1)+"/mirror")
	s := openStore(t, foreignArch)
	source := get(t, s, Kubernetes, "1.21.2").Source
	m.Close()
	_, err := s.Get(t.Context(), Kubernetes, "1.21.1")
	if text := fmt.Sprint(source, err); err == nil || strings.Contains(text, "hunter2") {
		t.Errorf("got %s", text)
	}
}

func TestMirrorMustBeTrustworthy(t *testing.T) {
	for mirror, want := range map[string]bool{
		"https://mirror.example/k8s": true, "http://127.0.0.1:8080": true, "http://[::1]": true, "http://localhost/": true,
		"http://mirror.example": false, "mirror.example": false, "file:///srv": false, "https://": false, "://": false,
	} {
		if _, err := newWeb(mirror); (err == nil) != want {
			t.Errorf("%s: %v", mirror, err)
		}
	}
}

func FuzzChecksumFor(f *testing.F) {
	f.Add([]byte(sum(nil)+"  runc.amd64\n"), "runc.amd64")
	f.Add([]byte(strings.ToUpper(sum(nil))), "kubelet")
	f.Fuzz(func(t *testing.T, list []byte, name string) {
		if got, ok := checksumFor(list, name); ok && (len(got) != 64 || !strings.Contains(strings.ToLower(string(list)), got)) {
			t.Errorf("found %q, which is not a sum in the list", got)
		}
	})
}
