package workload_test

import (
	"bytes"
	"log/slog"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/frontier/server"
	"github.com/tickwire/tickwire/examples/frontier/workload"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/replay"
)

func play(t *testing.T, config workload.Config) workload.Report {
	t.Helper()
	if testing.Short() {
		t.Skip("it is a long simulation on one goroutine")
	}
	config.Room.Log = slog.New(slog.DiscardHandler)
	report, err := workload.Run(t.Context(), config)
	roomtest.Must(t, err)
	t.Logf("%+v", report)
	return report
}

func TestAGameOnAMobileLinkMeetsItsTargetsAndPlaysBack(t *testing.T) {
	t.Parallel()
	var recording bytes.Buffer
	r := play(t, workload.Config{
		Players: 8, Duration: time.Minute, Seed: 1, Net: netsim.MustParse("mobile"), Room: tickwire.RoomConfig{Record: &recording},
	})
	roomtest.Equal(t, "connected", r.Connected, 8)
	roomtest.Equal(t, "presses lost", r.PressesLost, 0)
	roomtest.Equal(t, "items lost and duplicated", r.ItemsLost+r.ItemsDuplicated, 0)
	roomtest.Equal(t, "wrong values", r.WrongValues, 0)
	roomtest.Equal(t, "converged", r.Converged, true)
	roomtest.AtMost(t, "dig delay", r.DigDelayMs, 17)
	roomtest.AtMost(t, "bytes for a moved item", r.ItemMoveBytes, 60)
	roomtest.AtMost(t, "rider error", r.RiderError, 0.05)
	roomtest.AtMost(t, "join bytes", r.JoinBytes, 40_000)
	roomtest.AtMost(t, "bytes a second", r.DownBytesPerSecond, 12_000)
	roomtest.AtMost(t, "crate error", r.CrateErrorP99, 0.1)
	roomtest.AtLeast(t, "creatures in view", r.CreaturesInView, 70)
	for what, n := range map[string]int{
		"digs": r.Digs, "items moved": r.ItemsMoved, "boardings": r.Boardings, "riders checked": r.RidersChecked,
		"crate corrections": r.CrateErrors, "values checked": r.ValuesChecked, "join bytes": int(r.JoinBytes),
	} {
		roomtest.AtLeast(t, what, n, 1)
	}

	file, err := replay.NewReader(&recording)
	roomtest.Must(t, err)
	_, err = server.Verify(file)
	roomtest.Must(t, err)
}

func TestALoneSettlerOnACleanLinkIsNeverCorrected(t *testing.T) {
	t.Parallel()
	r := play(t, workload.Config{Players: 1, Duration: 30 * time.Second, Seed: 1, Net: netsim.MustParse("rtt=100ms")})
	roomtest.AtLeast(t, "boardings", r.Boardings, 1)
	roomtest.AtLeast(t, "digs", r.Digs, 10)
	roomtest.Equal(t, "corrections", r.CorrectionsPerMinute, 0)
}

func TestTheRoomGoesOnInAnotherProcess(t *testing.T) {
	for name, c := range map[string]struct {
		move               workload.Move
		outage             float64
		ticksLost, players int
	}{
		"upgrade":      {workload.Upgrade, 500, 0, 4},
		"crash":        {workload.Crash, 2000, 60, 4},
		"host leaves":  {workload.HostLeaves, 500, 0, 3},
		"host crashes": {workload.HostCrashes, 2500, 60, 3},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := play(t, workload.Config{
				Players: 4, Duration: 8 * time.Second, Seed: 1, Net: netsim.MustParse(roomtest.Reference), Move: c.move, MoveAt: 6100 * time.Millisecond,
			})
			roomtest.Equal(t, "connected", r.Connected, c.players)
			roomtest.AtMost(t, "outage", r.OutageMs, c.outage)
			roomtest.AtLeast(t, "outage", r.OutageMs, 100)
			roomtest.AtMost(t, "ticks lost", int(r.TicksLost), c.ticksLost)
			roomtest.AtLeast(t, "ticks lost", int(r.TicksLost), min(c.ticksLost, 1))
			roomtest.Equal(t, "items lost and duplicated", r.ItemsLost+r.ItemsDuplicated, 0)
			roomtest.Equal(t, "wrong values", r.WrongValues, 0)
			roomtest.Equal(t, "converged", r.Converged, true)
			roomtest.Equal(t, "presses lost and not reported", r.PressesLost-int(r.PressesStale), 0)
			if c.ticksLost == 0 {
				roomtest.Equal(t, "presses lost", r.PressesLost, 0)
			}
		})
	}
}
