package udp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
)

// socketBuffer is asked of the system for each direction, which may grant less. A
// server's clients all send at about the same moment of a tick.
const socketBuffer = 4 << 20

// portTries bounds the search for a port that is free on every address.
const portTries = 16

// Listen opens one socket. With no host, as in ":0", it serves IPv4 and IPv6 alike.
func Listen(addr string) (*Conn, error) {
	conn, err := net.ListenPacket("udp", addr)
	if err != nil {
		return nil, err
	}
	if socket, ok := conn.(*net.UDPConn); ok {
		// A smaller buffer than we hoped for still works.
		_ = socket.SetReadBuffer(socketBuffer)
		_ = socket.SetWriteBuffer(socketBuffer)
	}
	return Wrap(conn), nil
}

// ListenAll opens a socket on each address of addr's host, all on one port, so that
// "localhost:7777" serves 127.0.0.1 and ::1. IPv4 comes first. An address that this
// machine does not have is left out, as long as one remains. With no host, the one socket
// serves every address, and on Linux answers each far end from the address that it wrote to.
func ListenAll(ctx context.Context, addr string) ([]*Conn, error) {
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, fmt.Errorf("%w: write it as HOST:PORT, such as localhost:7777", err)
	}
	hosts := []string{""}
	if host != "" {
		ips, err := Resolve(ctx, host)
		if err != nil {
			return nil, err
		}
		hosts = hosts[:0]
		for _, ip := range ips {
			hosts = append(hosts, ip.String())
		}
	}
	for try := 1; ; try++ {
		conns, err := listenOnEach(hosts, port)
		if err == nil || port != "0" || try == portTries {
			return conns, err
		}
	}
}

func listenOnEach(hosts []string, port string) (conns []*Conn, err error) {
	var absent error
	for _, host := range hosts {
		conn, err := Listen(net.JoinHostPort(host, port))
		switch {
		case err == nil:
			if conn.batch != nil && conn.LocalAddr().Addr().IsUnspecified() {
				conn.batch.keepSources()
			}
			conns, port = append(conns, conn), fmt.Sprint(conn.LocalAddr().Port())
		case !canBind(host):
			absent = errors.Join(absent, err)
		default:
			for _, conn := range conns {
				_ = conn.Close()
			}
			return nil, err
		}
	}
	if len(conns) == 0 {
		return nil, absent
	}
	return conns, nil
}

// canBind tells a busy port from an absent address, whose error differs by system.
func canBind(host string) bool {
	conn, err := net.ListenPacket("udp", net.JoinHostPort(host, "0"))
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

// Resolve returns a host's addresses, IPv4 first. "localhost" is always both loopback
// addresses, whatever the system's files say.
func Resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if strings.EqualFold(host, "localhost") {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, nil
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{ip.Unmap()}, nil
	}
	ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	for i, ip := range ips {
		ips[i] = ip.Unmap()
	}
	slices.SortFunc(ips, netip.Addr.Compare)
	return slices.Compact(ips), err
}
