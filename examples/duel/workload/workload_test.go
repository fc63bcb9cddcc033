package workload

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire/bridge"
	"github.com/tickwire/tickwire/examples/duel"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/netsim"
)

var reference = netsim.MustParse("rtt=100ms,jitter=10ms,loss=5%")

func Example() {
	result, err := Run(context.Background(), Config{Players: 2, Duration: 5 * time.Second, Net: reference, Delay: 2, Window: 8})
	if err != nil {
		panic(err)
	}
	fmt.Println(result.Connected, result.Desyncs, result.Hashes[0] == result.Hashes[1])
	// Output: 2 0 true
}

func play(t *testing.T, config Config) *Result {
	t.Helper()
	result, err := Run(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func (r *Result) agrees() bool {
	return r.Desyncs == 0 && r.Connected == len(r.Hashes) && r.OfflineHash != "" &&
		!slices.ContainsFunc(r.Hashes, func(hash string) bool { return hash != r.OfflineHash })
}

func TestRecordedMatches(t *testing.T) {
	if testing.Short() {
		t.Skip("slow, and starts no goroutine")
	}
	files, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "data", "play"), "*.csv"))
	for _, name := range files {
		t.Run(filepath.Base(name), func(t *testing.T) {
			text, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			inputs, err := ReadRecording(strings.NewReader(string(text)))
			if err != nil {
				t.Fatal(err)
			}
			for _, window := range []int{8, 0} {
				r := play(t, Config{Inputs: inputs, Net: reference, Seed: 1, Delay: 2, Window: window})
				if !r.agrees() || r.Up/float64(len(inputs)-1) >= 4000 || window > 0 && int(r.Frames) < len(inputs[0])-10 {
					t.Errorf("window %d: %+v", window, r)
				}
			}
			for _, mode := range []bridge.Mode{bridge.Settle, bridge.Fixed, bridge.Off} {
				r := play(t, Config{
					Inputs: inputs, Net: netsim.MustParse("lan"), Seed: 1, Delay: 2, Window: 8,
					Bridge: &bridge.Config{Mode: mode}, Freeze: 7, FreezePeriod: 120,
				})
				if !r.agrees() || (r.PressesLost == 0) != (mode == bridge.Settle) || r.Stalled < float64(r.Frames)*7/120 {
					t.Errorf("%v: %+v", mode, r)
				}
			}
		})
	}
}

func TestABreakIsReportedWithinASecond(t *testing.T) {
	for _, window := range []int{8, 0} {
		r := play(t, Config{Players: 3, Duration: 20 * time.Second, Net: reference, Delay: 2, Window: window, BreakAt: new(uint64(500))})
		if r.Desyncs != 4 || *r.FirstDesyncFrame != 500 || *r.DesyncDelay > 1000 ||
			!strings.Contains(*r.FirstDesync, "Fighters[0].Damage") || r.Hashes[0] == r.Hashes[2] {
			t.Errorf("window %d: %+v", window, r)
		}
	}
}

func TestReadRecording(t *testing.T) {
	const header = "frame,player,buttons,stick_x,stick_y,cstick_x,cstick_y,trigger\n"
	got, err := ReadRecording(strings.NewReader("\ufeffMy match\r\n" + strings.ToUpper(strings.ReplaceAll(header, ",", ";")) +
		"2;0;256;-80;1;2;3;140\r\n\r\n0;2;1024;0;0;0;0;0\r\n"))
	want := Recording{{{}, {}, {Buttons: 256, StickX: -80, StickY: 1, CStickX: 2, CStickY: 3, Trigger: 140}}, {{}, {}, {}}, {{Buttons: 1024}, {}, {}}}
	if err != nil || !slices.EqualFunc(got, want, slices.Equal[[]duel.Input]) {
		t.Errorf("got %v and %v", got, err)
	}
	for text, want := range map[string]string{
		header:                                        "no rows",
		"frame,player\n0,0\n":                         "buttons",
		header + "0,0,0,81,0,0,0,0\n":                 "stick_x",
		header + "0,4,0,0,0,0,0,0\n":                  "player",
		header + "999999,3,0,0,0,0,0,0\n":             "too few",
		header + "1e9,0,0,0,0,0,0,0\n":                "frame",
		header + "0,0,0,0,0,0,0,0\n0,0,1,0,0,0,0,0\n": "lines 2 and 3",
	} {
		if _, err := ReadRecording(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want an error about %s", text, err, want)
		}
	}
}
