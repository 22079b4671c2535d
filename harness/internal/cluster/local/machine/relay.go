package machine

import (
	"errors"
	"io"
	"net"
	"time"
)

// Relay joins each connection to the one that dial makes for it, until the listener is closed.
// TLS goes through untouched. It drops errors: a client sees each as a closed connection.
func Relay(listener net.Listener, dial func(client net.Addr) (net.Conn, error)) {
	for {
		client, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			// Out of descriptors, most likely; that passes.
			time.Sleep(100 * time.Millisecond)
			continue
		}
		go func() {
			server, err := dial(client.RemoteAddr())
			if err != nil {
				_ = client.Close()
				return
			}
			go pipe(server, client)
			pipe(client, server)
		}()
	}
}

func pipe(to, from net.Conn) {
	_, _ = io.Copy(to, from)
	_ = to.Close()
}
