//go:build !tickwire_nopeers

package engine

import (
	"errors"
	"time"

	"github.com/tickwire/tickwire/host/peer"
	"github.com/tickwire/tickwire/invite"
)

// peerOptions says how a player's machine finds the others. Set Relay or Relays; or, to play
// with no relay, Listen on one machine and Peer on the rest.
type peerOptions struct {
	// Relay is a relay's "host:port", or its http or https URL. In a browser, the default is the
	// page's own server.
	Relay string
	// Relays lists more of them. A match is made on the nearest.
	Relays []string
	// Ticket is needed by a relay that has a key.
	Ticket invite.Ticket
	// RelayOnly never tries a direct path, so opponents never learn this address.
	RelayOnly bool
	// Listen is the UDP address to bind. The default is any free port.
	Listen string
	// Peer is the "host:port" of the machine that listens.
	Peer string
	// Code is the join code that a new match gets. The default is a random one.
	Code invite.Code
	// Data, of up to 256 bytes, reaches a player-hosted room as the player's own word.
	Data []byte
	// IdentityFile is where this player's identity is kept, which gets them their place back
	// after a crash. It is made if it is missing. In a browser it is a key of localStorage.
	IdentityFile string
	// Resume is the resume token of an earlier client of the same player-hosted room.
	Resume []byte
	// Timeout is the silence after which another machine is gone.
	Timeout time.Duration
	// ConnectTimeout bounds the search for the match.
	ConnectTimeout time.Duration
	// Net puts a simulated network, such as "rtt=100ms,loss=5%", before each other machine.
	Net string
}

func (o *peerOptions) config() (config peer.Config, err error) {
	config = peer.Config{
		Relay: o.Relay, Relays: o.Relays, Ticket: o.Ticket, RelayOnly: o.RelayOnly, Listen: o.Listen, Peer: o.Peer,
		Code: o.Code, Data: o.Data, Resume: o.Resume, Timeout: o.Timeout, ConnectTimeout: o.ConnectTimeout, Net: o.Net,
	}
	if o.IdentityFile != "" {
		config.Identity, err = invite.LoadIdentity(o.IdentityFile)
	}
	return config, err
}

// Guest is the part that lets a Client, which must come before it, join a player-hosted room.
func Guest() Part {
	return Part{func(l *Library) {
		switch {
		case l.game != nil:
			constructor(class{l.core.Classes[0], &l.core.Types}, "JoinRoom", clients{l.game}.JoinRoom)
		case l.err == nil:
			l.err = errors.New("a player-hosted room needs a tickwire.Game, and the package has none")
		}
	}}
}

// guestOptions sets up a client of a player-hosted room.
type guestOptions struct {
	joining
	peerOptions
}

// JoinRoom joins the room that a player hosts under a join code.
func (l clients) JoinRoom(p *struct {
	Code    string
	Options guestOptions
}) (*client, error) {
	network, err := p.Options.peerOptions.config()
	if err != nil {
		return nil, err
	}
	public, match, err := peer.JoinRoom(l.game, p.Code, p.Options.joining.config(l.game), network)
	if err != nil {
		return nil, err
	}
	return p.Options.newClient(public, match.SetNet), nil
}
