package world

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/token"
)

// PeerPhase is how far a peer has got.
type PeerPhase uint8

// The phases, in order.
const (
	PeerAsking PeerPhase = iota
	PeerLoading
	PeerJoined
	PeerGone
)

// Arrival is all that the simulation learns of a newcomer.
type Arrival struct {
	Player    string
	Roles     token.Role
	Data      []byte
	SeatCount int
	Question  []byte
}

func (a *Arrival) Write(w *schema.Writer) {
	w.WriteString(a.Player)
	w.WriteUvarint(uint64(a.Roles))
	w.WriteBytes(a.Data)
	w.WriteUvarint(uint64(a.SeatCount))
	w.WriteBytes(a.Question)
}

func readArrival(r *schema.Reader) (a Arrival) {
	a.Player = r.ReadString(proto.MaxMessage)
	a.Roles = token.Role(r.ReadUvarint())
	a.Data = r.ReadBytes(nil, proto.MaxMessage)
	a.SeatCount = int(min(r.ReadUvarint(), proto.MaxSeats))
	a.Question = r.ReadBytes(nil, proto.MaxQuestionBytes)
	return a
}

// Peer is someone in the room.
type Peer struct {
	Arrival
	World      *World
	ID         proto.PeerID
	Connection ConnectionID
	Phase      PeerPhase
	Bot, Away  bool
	// Absent says that it came with a saved game, and is held until its player returns.
	Absent bool
	Mail   Mail
	// Dismissed is set from a kick or a transfer until the leave that follows it.
	Dismissed bool
	Dismissal drive.Goodbye
	// Answer is the join's, encoded.
	Answer   []byte
	Seats    []*Seat
	Entities []*Entity // owned or controlled, oldest first
	Input    TickInput
	// LastPress is the number of its client's last press to have run.
	LastPress uint64
	// SkippedPresses has the latest runs of those before it that were dropped.
	SkippedPresses proto.Serials
	// Remote is the Outbox's own record of the peer.
	Remote any

	// joining is set while a bot's join handlers run, and a kick then waits for them.
	joining bool
	// reloads counts its new clients, and links also the times that one followed the room to a new process.
	reloads, links int
	writes         peerWrites
	strikes        *guard.Strikes // nil until it has any
}

type peerIndex struct {
	peers        []*Peer // admitted or not, by id
	byConnection map[ConnectionID]*Peer
	lastPeer     proto.PeerID
}

// Peers yields the peers that have joined.
func (w *World) Peers(yield func(*Peer) bool) {
	for _, p := range w.peers {
		if p.Phase == PeerJoined && !yield(p) {
			return
		}
	}
}

// AdmittedPeers also yields those that are still loading.
func (w *World) AdmittedPeers(yield func(*Peer) bool) {
	for _, p := range w.peers {
		if (p.Phase == PeerLoading || p.Phase == PeerJoined) && !yield(p) {
			return
		}
	}
}

// AllPeers also yields those that are waiting to be admitted.
func (w *World) AllPeers(yield func(*Peer) bool) {
	for _, p := range w.peers {
		if p.Phase != PeerGone && !yield(p) {
			return
		}
	}
}

// Connected returns a connection's peer, or nil.
func (w *World) Connected(id ConnectionID) *Peer { return w.byConnection[id] }

// Reloads counts the times that the peer has come back as a new process.
func (p *Peer) Reloads() int { return p.reloads }

// Peer returns the peer with an id, or nil once it has left.
func (w *World) Peer(id proto.PeerID) *Peer {
	i, found := slices.BinarySearchFunc(w.peers, id, func(p *Peer, id proto.PeerID) int { return cmp.Compare(p.ID, id) })
	if !found || w.peers[i].Phase == PeerGone {
		return nil
	}
	return w.peers[i]
}

func (w *World) addPeer(a Arrival) *Peer {
	w.lastPeer++
	p := &Peer{Arrival: a, World: w, ID: w.lastPeer}
	for i := range a.SeatCount {
		p.Seats = append(p.Seats, w.newSeat(p, i))
	}
	w.peers = append(w.peers, p)
	return p
}

// AddBot joins a peer that has one seat and no connection.
func (w *World) AddBot(name string) *Peer {
	p := w.addPeer(Arrival{Player: name, Roles: token.Player, SeatCount: 1})
	p.Bot, p.Phase, p.joining = true, PeerLoading, true
	p.join()
	if p.joining = false; p.Dismissed {
		p.depart(p.Dismissal)
	}
	return p
}

// arrive puts a newcomer, described in w.reader, before the game.
func (w *World) arrive(from ConnectionID) {
	p := w.addPeer(readArrival(&w.reader))
	p.Connection, w.byConnection[from] = from, p
	w.outbox.Arrived(p)
	for _, check := range w.Hooks.Admit {
		if refusal := check(p); refusal != nil {
			p.decide(nil, refusal)
			return
		}
	}
	if w.join != nil {
		w.join.consider(p)
	} else {
		p.decide(nil, nil)
	}
}

// decide admits a peer with an answer, or refuses it.
func (p *Peer) decide(answer []byte, refusal error) {
	switch {
	case p.Phase != PeerAsking || p.Dismissed:
	case refusal != nil:
		p.World.Stats.Refused++
		p.Dismiss(ReasonFor(refusal))
	default:
		p.Phase, p.Answer = PeerLoading, answer
		p.World.outbox.Admitted(p)
	}
}

// ReasonFor lets a game refuse with ErrFull or the like, and otherwise uses ErrRefused.
func ReasonFor(refusal error) drive.Goodbye {
	why := drive.Goodbye{Reason: drive.Refused, Text: refusal.Error()}
	if reason, ok := errors.AsType[drive.Reason](refusal); ok {
		if why.Reason = reason; why.Text == reason.Error() {
			why.Text = ""
		}
	}
	return why
}

func (p *Peer) join() {
	if p.Phase != PeerLoading {
		return
	}
	p.Phase = PeerJoined
	for _, handle := range p.World.Hooks.Join {
		handle(p)
	}
}

func (p *Peer) goAway() {
	if !p.Away {
		p.Away = true
		for _, handle := range p.World.Hooks.Away {
			handle(p)
		}
	}
}

func (p *Peer) comeBack(reloaded bool, lost int) {
	if reloaded {
		p.reloads++
		p.LastPress, p.SkippedPresses = 0, nil
		p.links++
		p.Mail.WentBack = false
	} else if !p.Away {
		return
	}
	p.Away, p.Absent = false, false
	p.World.Stats.Resumes++
	for _, handle := range p.World.Hooks.Back {
		handle(p, reloaded, lost)
	}
}

// Dismiss sends the peer away. Its leave follows in a later update, or at once for a bot.
func (p *Peer) Dismiss(why drive.Goodbye) {
	if p.Dismissed || p.Phase == PeerGone {
		return
	}
	p.Dismissed, p.Dismissal = true, why
	if p.Bot && !p.joining {
		p.depart(why)
	} else {
		p.World.outbox.Dismissed(p, why)
	}
}

// Transfer hands the peer to another room.
func (p *Peer) Transfer(room string) error {
	if err := p.World.source.Transfer(p, room); err != nil {
		return fmt.Errorf("tickwire: transferring peer %d: %w", p.ID, err)
	}
	p.Dismissed, p.Dismissal = true, drive.Goodbye{Reason: drive.Transferred, Text: room}
	return nil
}

// Report counts a violation, tells the game, and applies the policy.
func (p *Peer) Report(v guard.Violation) {
	w := p.World
	if p.Dismissed || p.Phase == PeerGone {
		return
	}
	w.Stats.Violations++
	if p.strikes == nil {
		p.strikes = &guard.Strikes{Policy: w.Policy}
	}
	action := p.strikes.Add(w.Duration(w.Updates), v)
	w.outbox.Violated(p, v, action)
	for _, handle := range w.Hooks.Violation {
		handle(p, v, action)
	}
	if action != guard.Ignore {
		w.Log.Warn("violation", "action", action, "peer", p.ID, "player", p.Player, "kind", v.Kind, "detail", v.Detail)
	}
	if action == guard.Kick {
		p.Dismiss(drive.Goodbye{Reason: drive.Kicked, Text: "too many violations: " + v.Kind.String()})
	}
}

func (p *Peer) depart(why drive.Goodbye) {
	w := p.World
	joined := p.Phase == PeerJoined
	p.Phase = PeerGone
	delete(w.byConnection, p.Connection)
	if joined {
		for _, handle := range w.Hooks.Leave {
			handle(p, why)
		}
	}
	held := p.Entities
	p.Entities = nil
	for _, e := range held {
		w.release(e, p)
	}
}
