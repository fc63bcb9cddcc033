package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/netsim"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && (os.Args[1] == driveCommand || os.Args[1] == rivalCommand) {
		main()
		return
	}
	installFailure = fmt.Errorf("%w: tests install nothing", errMissing)
	m.Run()
}

func small(t *testing.T) settings {
	return settings{rounds: 1, window: time.Second / 2, shrink: 10, peerDir: t.TempDir(), inputs: t.TempDir()}
}

func TestWorkloadsInVirtualTimeRunAndNameWhatIsMissing(t *testing.T) {
	r, err := measure(t.Context(), small(t), []string{"bytes", "swarm", "crowd", "heap", "rollback", "arena", "scale"})
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range r.Figures {
		for _, e := range f.Entries {
			if absent := e.Name == colyseus || f.Workload == "rollback"; absent != (e.Missing != "") || absent != (len(e.Rounds) == 0) {
				t.Errorf("%s: %+v", f.Name, *e)
			}
		}
	}
	var table bytes.Buffer
	if err := r.print(&table); err != nil || !strings.Contains(table.String(), "missing: ") || len(r.Figures) != 15 {
		t.Errorf("%v\n%s", err, &table)
	}
	if _, err := json.Marshal(r); err != nil {
		t.Error(err)
	}
}

func TestRollbackPlaysRecordedControllers(t *testing.T) {
	s := small(t)
	s.inputs = testenv.Shared(t, "data", "play")
	figures, err := rollbackBytes(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	if e := figures[0].Entries[0]; e.Missing != "" || len(e.Rounds) == 0 {
		t.Errorf("%s: %+v", figures[0].Name, *e)
	}
}

func TestEveryDriverDeliversOverRealSockets(t *testing.T) {
	names := []string{enet}
	for _, l := range libraries {
		names = append(names, l.name)
	}
	all, err := contenders(t.Context(), small(t), names)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range all {
		for _, trial := range []trial{{mode: echoMode}, {mode: feedMode, net: netsim.MustParse(netsim.Reference)}} {
			if trial.mode == feedMode && strings.HasPrefix(c.name, "bare") {
				continue
			}
			t.Run(c.name+"/"+string(trial.mode), func(t *testing.T) {
				t.Parallel()
				var o outcome
				var err error
				// A busy machine may deliver nothing in a short window.
				for trial.clients, trial.window = 2, time.Second/2; trial.window < 10*time.Second; trial.window *= 2 {
					if o, err = trial.run(t.Context(), c); !errors.Is(err, errLate) {
						break
					}
				}
				if err != nil {
					t.Fatal(err)
				}
				if trial.mode == feedMode && (quantile(o.delays, 0) < 40_000 || o.bytes == 0) {
					t.Errorf("the link was not in the way: %+v", o)
				}
			})
		}
	}
	if len(all) < len(names) {
		t.Run(enet, func(t *testing.T) { testenv.Missing(t, "libenet-dev") })
	}
}

func TestAWholeServerMovesItsPlayers(t *testing.T) {
	all, err := contenders(t.Context(), small(t), []string{ours})
	if err != nil {
		t.Fatal(err)
	}
	// A busy machine may deliver nothing in a short window.
	for window := time.Second / 2; window < 10*time.Second; window *= 2 {
		if _, err = (trial{mode: playMode, clients: roomSize, window: window}).run(t.Context(), all[0]); !errors.Is(err, errLate) {
			break
		}
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnotherBuildTakesTurnsAndAddsItsFigures(t *testing.T) {
	s := small(t)
	s.rounds, s.against = 2, os.Args[0]
	r, err := measure(t.Context(), s, []string{"crowd"})
	if err != nil {
		t.Fatal(err)
	}
	cpu, sent := r.Figures[0].Entries, r.Figures[1].Entries
	if len(cpu) != 2 || len(cpu[1].Rounds) != 2 || len(sent) != 2 || sent[1].Ratio != 1 {
		t.Errorf("%+v %+v", cpu, sent)
	}
}

func TestTheTallyNoticesWrongMessages(t *testing.T) {
	message := func(number uint32) []byte { return stamp(make([]byte, feedSize), number) }
	damaged := message(1)
	damaged[feedSize-1]++
	for name, second := range map[string][]byte{"": message(1), "a gap": message(2), "a repeat": message(0), "damage": damaged, "a cut": message(1)[:20]} {
		var all tally
		receive := all.receiver(feedMode)
		receive(message(0))
		receive(second)
		if wrong, _ := all.take(); wrong != min(len(name), 1) {
			t.Errorf("%q: %d wrong", name, wrong)
		}
	}
}

func TestATapeNoticesARoomThatDoesOtherWork(t *testing.T) {
	sc := scene{walkers: 50, clients: 2, seed: 1, warmUp: time.Second, measured: time.Second}
	tape, _, err := sc.record()
	if err != nil {
		t.Fatal(err)
	}
	if c, err := tape.play(2); err != nil || len(c.ticks) < swarmRate-1 || len(c.ticks) > swarmRate+1 {
		t.Errorf("%d ticks, %v", len(c.ticks), err)
	}
	tape.steps[tape.first+5].events = nil
	if _, err := tape.play(1); !errors.Is(err, errDiverged) {
		t.Error(err)
	}
}

func TestMediansAndRatios(t *testing.T) {
	var f figure
	for _, v := range []float64{9, 1, 2, 4} {
		f.add(ours, v)
		f.add("other", 2*v)
	}
	if a, b := f.Entries[0], f.Entries[1]; a.Median != 3 || b.Median != 6 || b.Ratio != 2 {
		t.Errorf("%+v %+v", *a, *b)
	}
}

func TestAnUnknownWorkloadListsTheRealOnes(t *testing.T) {
	if err := run(t.Context(), []string{"--only", "swam"}, nil); err == nil || !strings.Contains(err.Error(), "swarm") {
		t.Error(err)
	}
}
