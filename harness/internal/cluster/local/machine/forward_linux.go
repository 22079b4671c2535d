package machine

import (
	"errors"
	"io"
	"net"
	"os"
	"time"
)

// forward relays connections from a listener in the host's network to an
// address in the machine's. TLS passes through untouched.
func forward(file *os.File, address string) error {
	listener, err := net.FileListener(file)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	go func() {
		for {
			outside, err := listener.Accept()
			if err != nil {
				// Out of descriptors, most likely; that passes.
				time.Sleep(100 * time.Millisecond)
				continue
			}
			go relay(outside, address)
		}
	}()
	return nil
}

// relay drops its errors: the client sees each as a closed connection.
func relay(outside net.Conn, address string) {
	inside, err := net.Dial("tcp", address)
	if err != nil {
		_ = outside.Close()
		return
	}
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go pipe(inside, outside)
	pipe(outside, inside)
}
