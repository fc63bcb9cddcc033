package route

import (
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

// Blame notes a failure of the driver's, to be named if no relay ever answers.
func (n *Node) Blame(text string) { n.blame = text }

// failToJoin ends a node that no relay admitted, with the most telling cause.
func (n *Node) failToJoin() {
	why := drive.Goodbye{Reason: drive.NoAnswer, Text: "no relay answered; check its address and the firewall"}
	if n.blame != "" {
		why.Text += " (" + n.blame + ")"
	}
	if n.cfg.Dial {
		why = drive.Goodbye{
			Reason: drive.NoPath,
			Text:   "the listening peer did not answer; check its address, forward its UDP port, or use a relay",
		}
	}
	for _, r := range n.up.relays {
		if known, ok := refusals[r.cause]; ok {
			why = known
		} else if r.cause != 0 {
			why = drive.Goodbye{Reason: drive.Refused, Text: "the relay gave a cause that this release does not know"}
		}
		if r.hopeless() {
			break
		}
	}
	n.fail(why.Reason, why.Text)
}

// failToMeet ends a node that found the room, but nobody in it.
func (n *Node) failToMeet() {
	if n.mismatch {
		n.fail(drive.VersionMismatch, "one side takes this code for a rollback match, and the other for a hosted room")
		return
	}
	n.fail(drive.NoAnswer, "the room exists, but no peer in it answered")
}
