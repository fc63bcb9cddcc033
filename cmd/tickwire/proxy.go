package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/tickwire/tickwire/netsim"
)

func init() {
	register(&command{
		name:    "proxy",
		summary: "put a bad network in front of any UDP program",
		example: "tickwire proxy --listen localhost:7000 --to localhost:7777 --net rtt=200ms,loss=10%",
		run:     runProxy,
	})
}

func runProxy(ctx context.Context, in *invocation) error {
	listen := in.flags.String("listen", "localhost:7000", "the `ADDR` that clients send to")
	to := in.flags.String("to", "", "the `ADDR` of the UDP program")
	network := in.flags.String("net", netsim.Reference, "the network `SPEC`; each client gets a link of its own")
	seed := in.flags.Uint64("seed", 1, "`N` picks the random choices")
	maxClients := in.flags.Int("max-clients", 1024, "serve at most `N` clients at once")
	idle := in.flags.Duration("idle", time.Minute, "forget a client after this `TIME` with no packet either way")
	asJSON := in.jsonFlag()
	if _, err := in.parse(0, 0); err != nil {
		return err
	}
	spec, err := netsim.Parse(*network)
	switch {
	case err != nil:
		return usagef("--net: %w", err)
	case *to == "":
		return usagef("missing --to, the address of the UDP program")
	case *maxClients < 1 || *idle <= 0:
		return usagef("--max-clients and --idle must be above 0")
	}
	target, err := resolveProxyAddr(*to)
	if err == nil && target.Port == 0 {
		err = errors.New("want a port above 0")
	}
	if err != nil {
		return usagef("--to: %w", err)
	}
	local, err := resolveProxyAddr(*listen)
	if err != nil {
		return usagef("--listen: %w", err)
	}
	if local.Port == target.Port && (local.IP.Equal(target.IP) || target.IP.IsUnspecified() || local.IP.IsUnspecified() && target.IP.IsLoopback()) {
		return usagef("--listen and --to are the same address, so packets would go round for ever")
	}
	front, err := net.ListenUDP("udp", local)
	if err != nil {
		return fmt.Errorf("%w; choose another with --listen", err)
	}
	in.log.Info("listening", "addr", front.LocalAddr(), "to", target, "net", spec)
	p := &proxy{
		front: front, target: target, spec: spec, seed: *seed, maxClients: *maxClients, idle: *idle,
		log: in.log, epoch: time.Now(), flows: map[netip.AddrPort]*proxyFlow{},
	}
	return in.report(p.serve(ctx), *asJSON)
}

// resolveProxyAddr takes a missing host to mean loopback.
func resolveProxyAddr(addr string) (*net.UDPAddr, error) {
	resolved, err := net.ResolveUDPAddr("udp", addr)
	if err == nil && resolved.IP == nil {
		resolved.IP = net.IPv4(127, 0, 0, 1)
	}
	return resolved, err
}
