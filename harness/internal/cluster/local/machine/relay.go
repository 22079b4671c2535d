package machine

import (
	"errors"
	"io"
	"net"
	"time"
)

// Relay forwards each connection to the one that dial returns, until the listener is closed. TLS
// passes through unchanged. A client sees any error as a closed connection.
func Relay(listener net.Listener, dial func(client net.Addr) (net.Conn, error)) {
	for {
		client, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			// Most likely the process is out of file descriptors, which is temporary.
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
