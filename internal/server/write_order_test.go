package server_test

import (
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/sim"
)

func (a avatars) place(t *testing.T, p *roomtest.Player, x float32) {
	t.Helper()
	now, _ := a.Drawn(p.Client, a.id)
	now.X = x
	roomtest.Must(t, a.Write(p.Client, a.id, now))
}

func TestAnotherLaneCarriesNoWritePastAnEarlierCommand(t *testing.T) {
	game := tickwire.NewGame("lanes")
	first, other := tickwire.Command[float32](game, "first"), tickwire.Command[float32](game, "other", tickwire.Lane(3))
	a := startAvatars(t, game, reordering, tickwire.RoomConfig{})
	handled := 0
	first.Handle(a.Room, func(_ *tickwire.Peer, x float32) {
		handled++
		roomtest.Equal(t, "on lane 0", a.Get(a.Room, a.id).X, x)
	})
	other.Handle(a.Room, func(_ *tickwire.Peer, x float32) {
		handled++
		roomtest.AtLeast(t, "on lane 3", a.Get(a.Room, a.id).X, x)
	})
	for x := float32(1); x < 80; x += 2 {
		a.place(t, a.owner, x)
		roomtest.Must(t, first.Send(a.owner.Client, x))
		a.Run(20 * time.Millisecond)
		a.place(t, a.owner, x+1)
		roomtest.Must(t, other.Send(a.owner.Client, x+1))
		a.Run(2 * time.Second)
	}
	roomtest.Equal(t, "handled", handled, 80)
}

func TestWhoeverIsGivenAnEntityInAPauseCanWriteIt(t *testing.T) {
	game := tickwire.NewGame("pause")
	done := tickwire.Command[bool](game, "done")
	a := startAvatars(t, game, "rtt=40ms", tickwire.RoomConfig{})
	taker := a.Play(sim.ClientConfig{})
	var found float32
	done.Handle(a.Room, func(*tickwire.Peer, bool) { found = a.Get(a.Room, a.id).X })
	a.Room.SetTimeScale(0)
	a.Run(time.Second)
	a.Room.SetOwner(a.id, taker.Peer())
	a.Run(time.Second)
	a.place(t, taker, 7)
	roomtest.Must(t, done.Send(taker.Client, true))
	a.Run(time.Second)
	roomtest.Equal(t, "what the command found", found, 7)
}

func TestAWriteThatAnOutageHeldUpIsNoViolation(t *testing.T) {
	game := tickwire.NewGame("outage")
	done := tickwire.Command[bool](game, "done")
	a := startAvatars(t, game, "rtt=40ms", tickwire.RoomConfig{})
	a.place(t, a.owner, 1)
	roomtest.Must(t, done.Send(a.owner.Client, true))
	a.owner.Net.Freeze(20 * time.Second)
	a.Room.SetOwner(a.id, nil)
	a.Run(22 * time.Second)
	roomtest.Equal(t, "violations", a.Room.Stats().Violations, 0)
}

func TestAWriteCountsAfterItsEntityHasBeenAwayBetweenTwoSnapshots(t *testing.T) {
	game := tickwire.NewGame("passing")
	pass := tickwire.Command[bool](game, "pass")
	a := startAvatars(t, game, "rtt=40ms", tickwire.RoomConfig{SnapshotRate: 4})
	pass.Handle(a.Room, func(*tickwire.Peer, bool) {
		a.Room.SetOwner(a.id, nil)
		a.truth().Health--
	})
	// It comes back on a snapshot's tick, and so ahead of any verdict.
	a.Room.OnTick(func(s *tickwire.Step) {
		if s.Tick%15 == 0 {
			a.Room.SetOwner(a.id, a.owner.Peer())
		}
	})
	for turn := range int32(10) {
		a.Within(time.Second, "the next turn", func() bool { return a.owned() && a.drawn().Health == 1000-turn })
		roomtest.Must(t, a.edit(step))
		roomtest.Must(t, pass.Send(a.owner.Client, true))
		a.Run(50 * time.Millisecond)
	}
	a.Run(time.Second)
	roomtest.Equal(t, "steps", a.truth().X, 10)
}

func TestAChangeInAPauseOverrulesOnlyAnOwnerWhoHadNotSeenIt(t *testing.T) {
	for wait, want := range map[time.Duration]float32{time.Second: 51, 0: 50} {
		a := startAvatars(t, tickwire.NewGame("pause"), "rtt=40ms", tickwire.RoomConfig{})
		a.Room.SetTimeScale(0)
		a.Run(time.Second)
		a.truth().X = 20
		a.Run(time.Second)
		a.truth().X = 50
		a.Run(wait)
		roomtest.Must(t, a.edit(step))
		a.Room.SetTimeScale(1)
		a.Run(time.Second)
		roomtest.Equal(t, "on the server", a.truth().X, want)
		roomtest.Equal(t, "on the client", a.drawn().X, want)
	}
}

func TestAPeerDoesNotStayForACommandThatWentWithItsClient(t *testing.T) {
	game := tickwire.NewGame("lanes")
	first, other := tickwire.Command[bool](game, "first"), tickwire.Command[bool](game, "other", tickwire.Lane(3))
	a := startAvatars(t, game, "rtt=200ms", tickwire.RoomConfig{ResumeWindow: time.Second})
	var outage roomtest.Outage
	a.owner = a.Play(sim.ClientConfig{Filter: outage.Passes})
	a.Room.SetOwner(a.id, a.owner.Peer())
	a.awaitOwnership()
	other.Handle(a.Room, func(*tickwire.Peer, bool) { t.Error("a command passed the write before it") })
	left := false
	a.Room.OnLeave(func(*tickwire.Peer, error) { left = true })
	outage.Up = true
	roomtest.Must(t, first.Send(a.owner.Client, true))
	a.place(t, a.owner, 5)
	a.Run(40 * time.Millisecond)
	outage.Up = false
	roomtest.Must(t, other.Send(a.owner.Client, true))
	a.Run(20 * time.Millisecond)
	outage.Up = true
	a.Run(time.Second)
	a.owner.Net.Kill()
	a.Within(7*time.Second, "the peer to leave", func() bool { return left })
	roomtest.Equal(t, "commands reported as dropped", a.Room.Stats().CommandsDropped, 1)
}
