package netsim_test

import (
	"net/netip"
	"testing"
	"time"

	"github.com/tickwire/tickwire/netsim"
)

var (
	public    = netip.MustParseAddr("203.0.113.1")
	inside    = netip.MustParseAddrPort("192.168.0.2:5000")
	neighbour = netip.MustParseAddrPort("192.168.0.3:5000")
	server    = netip.MustParseAddrPort("198.51.100.1:7777")
	otherPort = netip.MustParseAddrPort("198.51.100.1:7778")
	stranger  = netip.MustParseAddrPort("198.51.100.2:7777")
)

func TestKindsOfNAT(t *testing.T) {
	type behaviour struct{ server, otherPort, stranger, samePort bool }
	for kind, want := range map[netsim.NATKind]behaviour{
		netsim.FullCone:       {true, true, true, true},
		netsim.Restricted:     {true, true, false, true},
		netsim.PortRestricted: {true, false, false, true},
		netsim.Symmetric:      {true, false, false, false},
	} {
		nat := netsim.NewNAT(netsim.NATConfig{Kind: kind, Public: public})
		mapped, _ := nat.Outbound(0, inside, server)
		admits := func(from netip.AddrPort) bool {
			to, ok := nat.Inbound(0, from, mapped)
			return ok && to == inside
		}
		got := behaviour{admits(server), admits(otherPort), admits(stranger), false}
		second, _ := nat.Outbound(0, inside, stranger)
		if got.samePort = second == mapped; got != want {
			t.Errorf("%v: got %+v, want %+v", kind, got, want)
		}
	}
}

func TestOnlyOutboundPacketsKeepAMapping(t *testing.T) {
	nat := netsim.NewNAT(netsim.NATConfig{Public: public, Expiry: 10 * time.Second})
	mapped, _ := nat.Outbound(0, inside, server)
	nat.Outbound(9*time.Second, inside, server)
	_, before := nat.Inbound(18*time.Second, server, mapped)
	_, after := nat.Inbound(19*time.Second, server, mapped)
	if again, _ := nat.Outbound(19*time.Second, inside, server); !before || after || again == mapped {
		t.Errorf("open before expiry %v, after %v; mapped to %v, then %v", before, after, mapped, again)
	}
}

func TestHairpin(t *testing.T) {
	for _, hairpin := range []bool{false, true} {
		nat := netsim.NewNAT(netsim.NATConfig{Public: public, Hairpin: hairpin})
		mapped, _ := nat.Outbound(0, inside, server)
		source, ok := nat.Outbound(0, neighbour, mapped)
		if to, _ := nat.Inbound(0, source, mapped); ok != hairpin || ok && (to != inside || source.Addr() != public) {
			t.Errorf("hairpin %v: passed %v, from %v to %v", hairpin, ok, source, to)
		}
	}
}

func TestNATTableIsBounded(t *testing.T) {
	nat := netsim.NewNAT(netsim.NATConfig{Kind: netsim.Symmetric, Public: public})
	for port := range uint16(20_000) {
		nat.Outbound(0, inside, netip.AddrPortFrom(server.Addr(), port))
	}
	if _, ok := nat.Outbound(time.Minute, inside, stranger); nat.Dropped() != 20_000-16_384 || !ok {
		t.Errorf("%d refused; room again after expiry: %v", nat.Dropped(), ok)
	}
}
