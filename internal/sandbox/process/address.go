package process

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
)

// From 32768 up, the kernel may give a port to any socket before the child binds it, or while the child restarts.
const firstPort, portCount = 10000, 22768

// FreeAddresses returns loopback addresses that nothing listens on, and that no other call returns while ctx lasts.
func FreeAddresses(ctx context.Context, count int) ([]string, error) {
	var addresses []string
	for failures := 0; len(addresses) < count; {
		address := fmt.Sprint("127.0.0.1:", firstPort+rand.IntN(portCount)) //nolint:gosec // no secret
		if err := claim(ctx, address); err == nil {
			addresses = append(addresses, address)
		} else if failures++; failures == 100 {
			return nil, fmt.Errorf("find a free port: %w", err)
		}
	}
	return addresses, nil
}

// claim holds the UDP port of the same number as a lock, which leaves the TCP port to the child.
func claim(ctx context.Context, address string) error {
	var config net.ListenConfig
	lock, err := config.ListenPacket(ctx, "udp", address)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = lock.Close() })
	listener, err := config.Listen(ctx, "tcp", address)
	if err != nil {
		return err
	}
	return listener.Close()
}

// Port is the port of an address from FreeAddresses.
func Port(address string) string { return address[strings.LastIndexByte(address, ':')+1:] }

// Listening returns a check for Await that passes once the address accepts connections.
func Listening(address string) func(context.Context) error {
	return func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
}
