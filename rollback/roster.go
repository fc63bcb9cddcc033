package rollback

import (
	"math"
	"slices"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/wire"
)

// seat says who plays one player.
type seat struct {
	// epoch is even while node plays and odd once it has gone. It only rises, so two
	// rosters merge by taking the higher.
	epoch int64
	node  drive.ID
	name  string
	from  int64 // the first frame with an input from node
	since int64 // node came in knowing every input before this frame
	// why is the reason that node has gone. Where nodes differ, the lowest counts.
	why drive.Reason
}

func (s seat) live() bool                { return s.epoch%2 == 0 }
func (s seat) heldBy(node drive.ID) bool { return s.live() && s.node == node }

type roster []seat

// first returns the lowest player that a node plays, or -1.
func (r roster) first(node drive.ID) int {
	return slices.IndexFunc(r, func(s seat) bool { return s.heldBy(node) })
}

// report is a node's latest word on the roster. After the seats come the inputs that
// it holds of each player who has gone.
type report struct {
	match   Match
	seats   roster
	tails   []byte
	applied bool
}

func (s *Session[S, I]) sendReport(p *peer) {
	t := &s.timeline
	s.sendSetup(p)
	w := s.compose(reportMessage, int64(s.match.Players))
	w.WriteBits(s.match.Seed, 64)
	s.section.Reset()
	for player, seat := range s.members.seats {
		writeNumbers(w, seat.epoch, seat.from, seat.since, int64(seat.why))
		w.WriteBits(uint64(seat.node), 64)
		w.WriteString(seat.name)
		if p.playing && !seat.live() {
			track := &t.tracks[player]
			start := max(p.confirmed, seat.from, t.oldest())
			writeNumbers(&s.section, start, max(track.end-start, 0))
			t.writeRun(&s.section, track, &t.inputs.zero, start, track.end, 8*messageRoom)
		}
	}
	w.WriteBytes(s.section.Bytes())
	s.post(p, controlChannel)
}

func (s *Session[S, I]) readReport(p *peer, r *wire.Reader) {
	got := report{match: Match{Players: int(readNumber(r, MaxPlayers)), Seed: r.ReadBits(64), Setup: p.setup}}
	for range got.match.Players {
		got.seats = append(got.seats, seat{
			epoch: readNumber(r, maxFrame), from: readNumber(r, maxFrame), since: readNumber(r, maxFrame),
			why: drive.Reason(readNumber(r, math.MaxUint8)), node: drive.ID(r.ReadBits(64)), name: r.ReadString(maxName),
		})
	}
	got.tails = r.ReadBytes(p.report.tails[:0], messageRoom)
	if got.match.Players < 2 {
		r.Fail(wire.ErrInvalid)
	}
	if r.Err() == nil {
		// A later report may leave out inputs that this one has, so use it at once.
		p.report, p.reportDue = got, false
		s.reconsider()
	}
}

// credible reports whether a report comes from a node that plays, in the seat and
// the epoch that this node knows it by. One that does not is kept, as the news of
// that node's arrival may be on its way.
func (s *Session[S, I]) credible(p *peer) bool {
	if s.members.seats == nil {
		return !s.founding() && (p.founder || p.report.seats.first(p.id) >= 0)
	}
	if p.report.match != s.match {
		return false
	}
	if player := s.members.seats.first(p.id); player >= 0 {
		return p.report.seats[player].epoch >= s.members.seats[player].epoch
	}
	return s.succeeds(p)
}

// inStay reports whether a peer plays, and its control messages have caught up with that.
// Those from before it was last dropped may be of frames that the others ran differently.
func (s *Session[S, I]) inStay(p *peer) bool {
	seats, theirs := s.members.seats, p.report.seats
	player := seats.first(p.id)
	return p.playing && player >= 0 && len(theirs) == len(seats) && theirs[player].epoch == seats[player].epoch
}

// takeTails adds the inputs of departed players that a peer has and this node lacks.
func (s *Session[S, I]) takeTails(p *peer) bool {
	t := &s.timeline
	var r wire.Reader
	r.Reset(p.report.tails)
	for player, theirs := range p.report.seats {
		if theirs.live() || len(p.report.tails) == 0 {
			continue
		}
		track := &t.tracks[player]
		if track.vacant || theirs.epoch != s.members.seats[player].epoch {
			track = nil
		}
		start, count := readNumber(&r, maxFrame), readNumber(&r, ringSize)
		if !t.readRun(&r, track, &t.inputs.zero, start, count) && count > 0 {
			return false
		}
	}
	return r.Err() == nil
}

// sponsor returns the node that lets players back in.
func (r roster) sponsor() drive.ID {
	if player := slices.IndexFunc(r, seat.live); player >= 0 {
		return r[player].node
	}
	return 0
}

// vacancies returns count seats that were left under a name, or nil if there are fewer.
func (r roster) vacancies(name string, count int) (players []int) {
	for player, seat := range r {
		if !seat.live() && seat.name == name && len(players) < count {
			players = append(players, player)
		}
	}
	if len(players) < count {
		return nil
	}
	return players
}

// vacantNames lists the names that empty seats are kept under.
func (r roster) vacantNames() (names []string) {
	for _, seat := range r {
		if !seat.live() && !slices.Contains(names, seat.name) {
			names = append(names, seat.name)
		}
	}
	return names
}
