package tickwire_test

import (
	"testing"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim"
)

func (a avatars) place(t *testing.T, p *player, x float32) {
	t.Helper()
	now, _ := a.Drawn(p.Client, a.id)
	now.X = x
	must(t, a.Write(p.Client, a.id, now))
}

func TestAnotherLaneCarriesNoWritePastAnEarlierCommand(t *testing.T) {
	game := tickwire.NewGame("lanes")
	first, other := tickwire.Command[float32](game, "first"), tickwire.Command[float32](game, "other", tickwire.Lane(3))
	a := startAvatars(t, game, reordering, tickwire.RoomConfig{})
	handled := 0
	first.Handle(a.room, func(_ *tickwire.Peer, x float32) {
		handled++
		equal(t, "on lane 0", a.Get(a.room, a.id).X, x)
	})
	other.Handle(a.room, func(_ *tickwire.Peer, x float32) {
		handled++
		atLeast(t, "on lane 3", a.Get(a.room, a.id).X, x)
	})
	for x := float32(1); x < 80; x += 2 {
		a.place(t, a.owner, x)
		must(t, first.Send(a.owner.Client, x))
		a.Run(20 * ms)
		a.place(t, a.owner, x+1)
		must(t, other.Send(a.owner.Client, x+1))
		a.Run(2 * second)
	}
	equal(t, "handled", handled, 80)
}

func TestWhoeverIsGivenAnEntityInAPauseCanWriteIt(t *testing.T) {
	game := tickwire.NewGame("pause")
	done := tickwire.Command[bool](game, "done")
	a := startAvatars(t, game, "rtt=40ms", tickwire.RoomConfig{})
	taker := a.play(sim.ClientConfig{})
	var found float32
	done.Handle(a.room, func(*tickwire.Peer, bool) { found = a.Get(a.room, a.id).X })
	a.room.SetTimeScale(0)
	a.Run(second)
	a.room.SetOwner(a.id, taker.peer())
	a.Run(second)
	a.place(t, taker, 7)
	must(t, done.Send(taker.Client, true))
	a.Run(second)
	equal(t, "what the command found", found, 7)
}

func TestAWriteThatAnOutageHeldUpIsNoViolation(t *testing.T) {
	game := tickwire.NewGame("outage")
	done := tickwire.Command[bool](game, "done")
	a := startAvatars(t, game, "rtt=40ms", tickwire.RoomConfig{})
	a.place(t, a.owner, 1)
	must(t, done.Send(a.owner.Client, true))
	a.owner.net.Freeze(20 * second)
	a.room.SetOwner(a.id, nil)
	a.Run(22 * second)
	equal(t, "violations", a.room.Stats().Violations, 0)
}
