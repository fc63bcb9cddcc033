package rollback

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/wire"
)

func (s *Session[S, I]) sendHello(p *peer) {
	t := &s.timeline
	w := s.compose(helloMessage, protocolVersion)
	w.WriteBool(s.established())
	w.WriteBool(s.mesh.Founder())
	w.WriteString(t.Name)
	w.WriteString(s.config.Name)
	writeNumbers(w, int64(t.TickRate), int64(len(s.local)), int64(t.maxState))
	w.WriteBits(t.inputs.Schema().Hash(), 64)
	w.WriteBits(t.states.shape(), 64)
	s.post(p, controlChannel)
}

// established reports whether this node's build is the one that others must match.
func (s *Session[S, I]) established() bool { return s.mesh.Founder() || s.members.seats != nil }

func (s *Session[S, I]) readHello(p *peer, r *wire.Reader) {
	version, established := r.ReadUvarint(), r.ReadBool()
	mismatch := fmt.Sprintf("the match uses protocol %d, and this build %d", version, protocolVersion)
	if version == protocolVersion {
		mismatch = s.readBuild(p, r)
	}
	switch {
	case r.Err() != nil:
	case mismatch == "":
		p.greeted = true
	case established && !s.established():
		s.fail(drive.Goodbye{Reason: drive.VersionMismatch, Text: mismatch})
	default:
		s.shun(p)
	}
}

// readBuild returns how the peer's game differs from this one, if it does.
func (s *Session[S, I]) readBuild(p *peer, r *wire.Reader) string {
	t := &s.timeline
	p.founder = r.ReadBool()
	game := r.ReadString(maxName)
	p.name = r.ReadString(maxName)
	tickRate := readNumber(r, MaxTickRate)
	p.wants = int(readNumber(r, MaxPlayers))
	maxState := readNumber(r, maxStateBytes)
	switch input, state := r.ReadBits(64), r.ReadBits(64); {
	case game != t.Name:
		return fmt.Sprintf("the match is of %q, and this is %q", game, t.Name)
	case tickRate != int64(t.TickRate):
		return fmt.Sprintf("the match runs %d frames a second, and this build %d", tickRate, t.TickRate)
	case input != t.inputs.Schema().Hash():
		return fmt.Sprintf("the input type %T has other fields or tags there", t.inputs.zero)
	case state != t.states.shape():
		return fmt.Sprintf("the state type %T has other fields there", *t.state)
	case maxState != int64(t.maxState):
		return fmt.Sprintf("Config.MaxState is %d there, and %d here", maxState, t.maxState)
	}
	return ""
}

// found starts the match once enough players have come, The founder's sit first,
// and the others in the order of their names, then of their arrival.
func (s *Session[S, I]) found() {
	var seats [MaxPlayers]seat
	taken := 0
	place := func(node drive.ID, name string, count int) {
		if taken+count > s.config.Players {
			return
		}
		for range count {
			seats[taken] = seat{node: node, name: name}
			taken++
		}
	}
	place(s.mesh.Self(), s.config.Name, len(s.local))
	slices.SortStableFunc(s.peers, func(a, b *peer) int { return strings.Compare(a.name, b.name) })
	for _, p := range s.peers {
		if p.greeted && !p.broken {
			place(p.id, p.name, p.wants)
		}
	}
	if taken < s.config.Players {
		return
	}
	s.adoptRoster(Match{Seed: s.mesh.Seed(), Players: taken}, seats[:taken])
	if !s.members.seated {
		for _, p := range s.peers {
			s.sendReport(p)
		}
	}
}
