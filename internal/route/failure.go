package route

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/route/frame"
)

var refusals = map[frame.Cause]drive.Goodbye{
	frame.NoRoom:        {Reason: drive.NoSuchRoom, Text: "no match has this join code; it may have ended, or be on another relay"},
	frame.BadTicket:     {Reason: drive.Refused, Text: "the relay wants a ticket minted with its key"},
	frame.ExpiredTicket: {Reason: drive.TokenExpired, Text: "the relay ticket has expired; ask for a new one"},
	frame.RoomFull:      {Reason: drive.Full, Text: "the room has as many peers as the relay allows"},
	frame.RelayFull:     {Reason: drive.Full, Text: "the relay takes no more rooms, or no more peers from this address"},
	frame.WrongVersion:  {Reason: drive.VersionMismatch, Text: "the relay speaks another version of the protocol"},
}

// refusal is a relay's answer to a Join, and when it came. The zero value is none.
type refusal struct {
	cause frame.Cause
	at    time.Duration
}

// final reports whether asking again would get the same answer.
func (r refusal) final() bool { return r.cause != 0 && r.cause != frame.NoRoom }

// explain returns what a refusal says of a failure. One that could have changed says nothing of the
// time since, so it must have come after a given one.
func (r refusal) explain(since time.Duration) drive.Goodbye {
	if !r.final() && r.at < since {
		return drive.Goodbye{Reason: drive.NoAnswer, Text: "the relay stopped answering before it had admitted this peer; check the network"}
	}
	if known, ok := refusals[r.cause]; ok {
		return known
	}
	return drive.Goodbye{Reason: drive.Refused, Text: "the relay gave a cause that this release does not know"}
}

// Blame notes a failure of the driver's, to be named if no relay ever answers.
func (n *Node) Blame(text string) { n.blame = text }

// hosts reports whether the node runs a room. Its own player needs no relay, so it never
// stops trying for one.
func (n *Node) hosts() bool { return n.cfg.Star && n.cfg.Founder }

// Trouble returns why a host cannot be found through its relay just now, or else nil.
func (n *Node) Trouble(now time.Duration) error {
	switch u := &n.up; {
	case !n.hosts() || n.closing || n.cfg.Listen:
	case len(u.relays) == 0:
		if n.blame != "" {
			return n.joinFailure()
		}
	case u.current == nil && (n.turnedAway() || now >= n.started+n.cfg.JoinTimeout):
		return n.joinFailure()
	case u.current != nil && now-u.heard > n.cfg.Timeout:
		return drive.Goodbye{Reason: drive.NoAnswer, Text: "the relay has stopped answering"}
	}
	return nil
}

func (n *Node) turnedAway() bool {
	return !slices.ContainsFunc(n.up.relays, func(r *relay) bool { return !r.hopeless() })
}

func (n *Node) failToJoin() {
	why := n.joinFailure()
	n.fail(why.Reason, why.Text)
}

// joinFailure is the most telling cause of no relay admitting the node.
func (n *Node) joinFailure() drive.Goodbye {
	why := drive.Goodbye{Reason: drive.NoAnswer, Text: "no relay answered; check its address and the firewall"}
	if n.blame != "" {
		why.Text += " (" + n.blame + ")"
	}
	if n.cfg.Dial {
		why = drive.Goodbye{
			Reason: drive.NoPath,
			Text:   "the listening peer did not answer; check its address and that it listens there, forward its UDP port, or use a relay",
		}
	}
	for _, r := range n.up.relays {
		if r.refusal.cause != 0 {
			why = r.refusal.explain(n.now - n.cfg.JoinTimeout/2)
		}
		if r.hopeless() {
			break
		}
	}
	return why
}

// failToMeet ends a node that found the room, but nobody in it.
func (n *Node) failToMeet() {
	if n.mismatch {
		n.fail(drive.VersionMismatch, "one side takes this code for a rollback match, and the other for a hosted room")
		return
	}
	if n.cfg.Listen {
		n.fail(drive.NoAnswer, "nobody dialled this machine; to join another's match, set a Relay or a Peer")
		return
	}
	n.fail(drive.NoAnswer, "the relay knows this join code, but no player answered; the match may have just ended")
}
