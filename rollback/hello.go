package rollback

import (
	"fmt"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/wire"
)

func (s *session) sendHello(p *peer) {
	t := &s.timeline
	w := s.compose(helloMessage, protocolVersion)
	w.WriteBool(s.established())
	w.WriteBool(s.mesh.Founder())
	w.WriteBool(s.mesh.First())
	w.WriteString(t.name)
	w.WriteString(s.config.Name)
	writeNumbers(w, int64(t.tickRate), int64(len(s.local)), int64(t.maxState))
	w.WriteBits(t.inputs.Schema().Hash(), 64)
	w.WriteBits(t.states.shape(), 64)
	w.WriteBool(t.lockstep)
	w.WriteBool(t.tracks != nil)
	own := s.signer()
	w.WriteRaw(own[:])
	s.post(p, controlChannel)
}

// established reports whether this node's build is the one that others must match.
func (s *session) established() bool { return s.mesh.Founder() || s.started() }

func (s *session) readHello(p *peer, r *wire.Reader) {
	version, established := r.ReadUvarint(), r.ReadBool()
	mismatch := fmt.Sprintf("the match uses protocol %d, and this build %d", version, protocolVersion)
	if version == protocolVersion {
		mismatch = s.readBuild(p, r)
		p.inMatch = r.ReadBool()
		r.ReadRaw(p.signer[:])
	}
	switch {
	case r.Err() != nil:
	case mismatch == "":
		p.greeted = true
		p.greetedAt = p.heardAt
		s.limitSpectators(p)
	case established && !s.started() && (!s.mesh.Founder() || p.inMatch || s.yieldsTo(p)):
		s.fail(drive.Goodbye{Reason: drive.VersionMismatch, Text: mismatch})
	default:
		s.disconnect(p)
	}
}

// limitSpectators turns away one too many, who would take the place of a player.
func (s *session) limitSpectators(newcomer *peer) {
	spectators := 0
	for _, p := range s.peers {
		if p.present() && p.wants == 0 && !p.unwanted {
			spectators++
		}
	}
	if newcomer.wants == 0 && len(s.local) > 0 && spectators > s.config.MaxSpectators {
		newcomer.unwanted = true
		s.stats.Refused++
		s.compose(fullMessage)
		s.post(newcomer, controlChannel)
	}
}

func (s *session) readFull(p *peer) {
	// Before a roster comes there is only the sender's word that it plays.
	if s.config.Spectator && (!s.started() || p.seat >= 0) {
		s.fail(drive.Goodbye{Reason: drive.Full, Text: "the match has as many spectators as a player's Config.MaxSpectators allows"})
	}
}

// readBuild returns how the peer's game differs from this one, if it does.
func (s *session) readBuild(p *peer, r *wire.Reader) string {
	t := &s.timeline
	p.founder = r.ReadBool()
	p.first = r.ReadBool()
	game := r.ReadString(maxName)
	p.name = r.ReadString(maxName)
	tickRate := r.ReadUpTo(MaxTickRate)
	p.wants = int(r.ReadUpTo(MaxPlayers))
	maxState := r.ReadUpTo(maxStateBytes)
	switch input, state, lockstep := r.ReadBits(64), r.ReadBits(64), r.ReadBool(); {
	case game != t.name:
		return fmt.Sprintf("the match is of %q, and this is %q", game, t.name)
	case tickRate != int64(t.tickRate):
		return fmt.Sprintf("the match runs %d frames a second, and this build %d", tickRate, t.tickRate)
	case lockstep != t.lockstep:
		return fmt.Sprintf("Game.Lockstep is %v there, and %v here", lockstep, t.lockstep)
	case input != t.inputs.Schema().Hash():
		return fmt.Sprintf("the input type %v has other fields or tags there", t.inputs.Type())
	case state != t.states.shape():
		return fmt.Sprintf("the state type %v has other fields there", t.states.typ)
	case maxState != int64(t.maxState):
		return fmt.Sprintf("Config.MaxState is %d there, and %d here", maxState, t.maxState)
	}
	return ""
}
