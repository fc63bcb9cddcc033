package sim

import (
	"net/netip"

	"github.com/tickwire/tickwire/internal/secure"
	"github.com/tickwire/tickwire/netsim"
)

// Datagram is an encrypted packet on a client's network.
type Datagram struct {
	Direction netsim.Direction
	Path      Path
	// Addr is the client's address, which is new for each socket.
	Addr  netip.AddrPort
	Bytes []byte
}

// Flow counts what was sent in one direction, whether or not it arrived.
type Flow struct {
	Packets uint64
	// Bytes is UDP payload, with every header of Tickwire's and the handshakes.
	Bytes uint64
	// Plaintext is what payload packets held before encryption.
	Plaintext uint64
	// Largest is the size of the largest packet.
	Largest int
}

func (f *Flow) count(packet []byte) {
	f.Packets++
	f.Bytes += uint64(len(packet))
	f.Plaintext += uint64(secure.PayloadSize(packet))
	f.Largest = max(f.Largest, len(packet))
}

// Traffic counts what crossed one client's network.
type Traffic struct{ Up, Down Flow }

// Traffic returns the counts since the client joined, or since ResetTraffic.
func (c *Client) Traffic() Traffic {
	return Traffic{Up: c.flows[netsim.Up], Down: c.flows[netsim.Down]}
}

// ResetTraffic starts the counts again, as after a warm-up.
func (c *Client) ResetTraffic() { c.flows = [2]Flow{} }
