package binaries

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// A web reads addresses, written as host/path, from their hosts or a mirror.
type web struct {
	// mirror, if set, serves each address below its own path.
	mirror    *url.URL
	transport *http.Transport
	// idleTimeout is how long a server may send nothing.
	idleTimeout time.Duration
	// retryDelay is the wait before the second attempt. It doubles after that.
	retryDelay time.Duration
}

const (
	attempts = 3
	// The largest programs are about 150 MiB.
	maxFileBytes = 1 << 30
	maxTextBytes = 8 << 20
)

var errNotFound = errors.New("not found")

// newWeb takes the setting of PODSTALL_MIRROR.
func newWeb(mirror string) (web, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	w := web{transport: transport, idleTimeout: 30 * time.Second, retryDelay: time.Second}
	if mirror == "" {
		return w, nil
	}
	u, err := url.Parse(mirror)
	if err != nil || u.Host == "" || !isSecure(u) {
		return web{}, errors.New("PODSTALL_MIRROR must be an https address, or an http one on loopback: " +
			"the programs that it serves are run as root")
	}
	w.mirror = u
	return w, nil
}

// isSecure reports whether the connection is safe from an attacker who could replace a program and its checksum.
func isSecure(u *url.URL) bool {
	loopback := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
	return u.Scheme == "https" || u.Scheme == "http" && loopback
}

func (w web) locate(address string) *url.URL {
	if w.mirror != nil {
		return w.mirror.JoinPath(address)
	}
	host, rest, _ := strings.Cut(address, "/")
	return &url.URL{Scheme: "https", Host: host, Path: "/" + rest}
}

// displayURL is an address's URL without the mirror's credentials.
func (w web) displayURL(address string) string {
	u := w.locate(address)
	u.User, u.RawQuery = nil, ""
	return u.String()
}

// read returns a small file.
func (w web) read(ctx context.Context, address string) (data []byte, err error) {
	err = w.get(ctx, address, maxTextBytes, func(body io.Reader) error {
		data, err = io.ReadAll(body)
		return err
	})
	return data, err
}

// download saves an asset, and fails unless it has the published checksum.
func (w web) download(ctx context.Context, a asset, to string) error {
	list, err := w.read(ctx, a.checksums)
	if err != nil {
		return err
	}
	want, ok := checksumFor(list, path.Base(a.address))
	if !ok {
		return fmt.Errorf("%s has no SHA-256 for %s", w.displayURL(a.checksums), path.Base(a.address))
	}
	hash := sha256.New()
	err = w.get(ctx, a.address, maxFileBytes, func(body io.Reader) error {
		hash.Reset()
		f, err := os.Create(to)
		if err != nil {
			return err
		}
		_, err = io.Copy(io.MultiWriter(f, hash), body)
		return errors.Join(err, f.Close())
	})
	if got := hex.EncodeToString(hash.Sum(nil)); err == nil && got != want {
		return fmt.Errorf("%s has the wrong checksum, and was discarded: its SHA-256 is %s, and %s was published",
			w.displayURL(a.address), got, want)
	}
	return err
}

// checksumFor finds a file's SHA-256 in sha256sum's output, which may be
// signed, or in a file that holds the bare sum.
func checksumFor(list []byte, name string) (string, bool) {
	list = bytes.TrimSpace(list)
	for line := range strings.Lines(string(list)) {
		fields := strings.Fields(line)
		bare := len(fields) == 1 && len(fields[0]) == len(list)
		if !bare && (len(fields) != 2 || path.Base(strings.TrimPrefix(fields[1], "*")) != name) {
			continue
		}
		if sum, err := hex.DecodeString(fields[0]); err == nil && len(sum) == sha256.Size {
			return hex.EncodeToString(sum), true
		}
	}
	return "", false
}

// get passes an address's body to consume. If the download is interrupted, it starts again from the beginning.
func (w web) get(ctx context.Context, address string, limit int64, consume func(io.Reader) error) error {
	pauses := &backoff.ExponentialBackOff{InitialInterval: w.retryDelay, Multiplier: 2, MaxInterval: time.Minute}
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		again, err := w.try(ctx, address, limit, consume)
		if !again {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(attempts), backoff.WithMaxElapsedTime(0))
	if err != nil {
		return fmt.Errorf("%s: %w", w.displayURL(address), err)
	}
	return nil
}

// wasDropped reports whether a connection was made and then lost, or stalled in
// its handshake. Not reaching the server at all mostly means being offline.
func wasDropped(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return errors.Is(err, syscall.ECONNRESET)
	}
	return errors.Is(err, syscall.ECONNRESET) || errors.Is(err, io.EOF) ||
		errors.Is(err, io.ErrUnexpectedEOF) || os.IsTimeout(err)
}

func (w web) try(ctx context.Context, address string, limit int64, use func(io.Reader) error) (again bool, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	idle := time.AfterFunc(w.idleTimeout, func() { cancel(fmt.Errorf("no data came for %v", w.idleTimeout)) })
	defer idle.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, w.locate(address).String(), nil)
	if err != nil {
		return false, err
	}
	// The checksum is of the bytes as stored, so they must not be unzipped on the way.
	request.Header.Set("Accept-Encoding", "identity")
	client := http.Client{Transport: w.transport, CheckRedirect: checkRedirect}
	response, err := client.Do(request)
	if err != nil {
		return wasDropped(err), errors.Unwrap(err)
	}
	defer response.Body.Close()
	switch code := response.StatusCode; {
	case code == http.StatusNotFound:
		return false, errNotFound
	case code != http.StatusOK:
		return code == http.StatusTooManyRequests || code >= 500, errors.New(response.Status)
	}

	body := http.MaxBytesReader(nil, response.Body, limit)
	err = use(readerFunc(func(p []byte) (int, error) {
		idle.Reset(w.idleTimeout)
		return body.Read(p)
	}))
	if _, disk := errors.AsType[*fs.PathError](err); disk || err == nil {
		return false, err
	}
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return false, fmt.Errorf("larger than %d MiB", limit>>20)
	}
	return true, fmt.Errorf("the download was interrupted: %w", err)
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) >= 10 {
		return errors.New("too many redirects")
	}
	if !isSecure(next.URL) {
		return errors.New("redirected to an address that is not https")
	}
	return nil
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
