package netsim_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/netsim"
)

const ms = time.Millisecond

func Example() {
	link := netsim.NewLink(netsim.MustParse("rtt=100ms;@1s rtt=300ms"), netsim.Config{Seed: 1})
	link.Push(0, []byte("early"))
	link.Push(time.Second, []byte("late"))
	for packet, at, ok := link.Pop(time.Minute); ok; packet, at, ok = link.Pop(time.Minute) {
		fmt.Printf("%s at %v\n", packet, at)
	}
	// Output:
	// early at 50ms
	// late at 1.15s
}

type arrival struct {
	number int
	delay  time.Duration
}

func (a arrival) String() string { return fmt.Sprintf("{%d %v}", a.number, a.delay) }

// run sends numbered packets at an interval, and returns them as they arrived.
func run(spec netsim.Spec, cfg netsim.Config, count, size int, interval time.Duration) (got []arrival) {
	link := netsim.NewLink(spec, cfg)
	packet := make([]byte, size)
	drain := func(now time.Duration) {
		for b, at, ok := link.Pop(now); ok; b, at, ok = link.Pop(now) {
			n := int(binary.LittleEndian.Uint32(b))
			got = append(got, arrival{n, at - cfg.Start - time.Duration(n)*interval})
		}
	}
	for n := range count {
		now := cfg.Start + time.Duration(n)*interval
		binary.LittleEndian.PutUint32(packet, uint32(n))
		link.Push(now, packet)
		drain(now)
	}
	drain(math.MaxInt64)
	return got
}

func send(spec string, count, size int, interval time.Duration) []arrival {
	return run(netsim.MustParse(spec), netsim.Config{Seed: 1, Start: time.Hour}, count, size, interval)
}

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if math.Abs(got-want) > want*0.07 {
		t.Errorf("%s is %.4g, want %.4g", what, got, want)
	}
}

func delays(got []arrival) (least, mean, most time.Duration) {
	least = time.Hour
	for _, a := range got {
		least, mean, most = min(least, a.delay), mean+a.delay, max(most, a.delay)
	}
	return least, mean / time.Duration(len(got)), most
}

func TestDelay(t *testing.T) {
	for spec, want := range map[string][3]time.Duration{
		"":                      {0, 0, 0},
		"rtt=100ms,jitter=10ms": {40 * ms, 50 * ms, 60 * ms},
		"jitter=20ms":           {0, 5 * ms, 20 * ms},
		"reorder=10%":           {0, 3 * ms, 50 * ms},
	} {
		least, mean, most := delays(send(spec, 50_000, 4, ms))
		if got := [3]time.Duration{least.Round(ms), mean.Round(ms), most.Round(ms)}; got != want {
			t.Errorf("%q: least, mean and most are %v, want %v", spec, got, want)
		}
	}
}

func TestLossAndDuplication(t *testing.T) {
	const count = 200_000
	for spec, want := range map[string][2]float64{
		"loss=5%": {0.05, 1.05}, "loss=5%,burst=3": {0.05, 3}, "loss=20%,burst=1": {0.2, 1}, "loss=80%,burst=2": {0.8, 4},
	} {
		got, runs := send(spec, count, 4, ms), 0
		for i := range got[1:] {
			runs += min(got[i+1].number-got[i].number-1, 1)
		}
		near(t, spec+": loss", float64(count-len(got))/count, want[0])
		near(t, spec+": run", float64(count-len(got))/float64(runs), want[1])
	}
	near(t, "duplicates", float64(len(send("dup=2%", count, 4, ms))-count)/count, 0.02)
}

func TestWhatVanishes(t *testing.T) {
	for spec, want := range map[string]int{
		"mtu=100": 1000, "mtu=99": 0, "loss=100%,burst=3": 0, "blackout=100ms+300ms,blackout=900ms+1s": 600,
		"@250ms loss=100%;@500ms rtt=1s;@750ms lan": 500,
	} {
		if got := len(send(spec, 1000, 100, ms)); got != want {
			t.Errorf("%s: %d arrived, want %d", spec, got, want)
		}
	}
	if got := run(netsim.MustParse("rtt=1m"), netsim.Config{MaxBytes: 10_000}, 1000, 936, ms); len(got) != 10 {
		t.Errorf("a link of 10,000 bytes held %d packets", len(got))
	}
}

func TestBottleneck(t *testing.T) {
	got := send("rate=80kbit,queue=100ms", 10_000, 100, ms)
	near(t, "packets in 10 s", float64(len(got)), 1000)
	if least, _, most := delays(got); least != 10*ms || most != 110*ms {
		t.Errorf("delays from %v to %v", least, most)
	}
}

func TestStreamTurnsLossIntoDelay(t *testing.T) {
	stream := netsim.Config{Stream: true}
	got := run(netsim.MustParse(netsim.Reference+",dup=5%,mtu=2,blackout=5s+1s"), stream, 1000, 4, 10*ms)
	for i, a := range got {
		if a.number != i {
			t.Fatalf("packet %d came in place %d", a.number, i)
		}
	}
	if _, mean, _ := delays(got[:400]); len(got) != 1000 || mean < 70*ms || got[500].delay < time.Second {
		t.Errorf("%d arrived, %v late on average and %v in the blackout", len(got), mean, got[500].delay)
	}
	got = run(netsim.MustParse("rate=8kbit;@2s rate=off"), stream, 300, 100, 10*ms)
	if _, _, most := delays(got); most > 2*time.Second || got[201].delay != 0 {
		t.Errorf("the backlog outlived the cap: %v, %v", most, got[201].delay)
	}
}

func TestAStreamRecoversWhenItsNetworkDoes(t *testing.T) {
	good, dead := netsim.MustParse("rtt=100ms"), netsim.MustParse("rtt=100ms,loss=100%")
	// The first packet goes again after 125, 425, 1,025 and 2,225 ms.
	for outage, want := range map[time.Duration]time.Duration{50 * ms: 175 * ms, 1500 * ms: 2275 * ms} {
		link := netsim.NewLink(dead, netsim.Config{Stream: true, Start: time.Hour})
		count := byte(outage / (50 * ms))
		for n := range count {
			link.Push(time.Hour+time.Duration(n)*50*ms, []byte{n})
		}
		link.SetSpec(time.Hour+outage, dead)
		link.SetSpec(time.Hour+outage, good)
		link.Push(time.Hour+outage, []byte{count})
		for n := range count + 1 {
			if packet, at, ok := link.Pop(math.MaxInt64); !ok || packet[0] != n || at-time.Hour != want {
				t.Fatalf("after %v, place %d has %v at %v, want %v", outage, n, packet, at-time.Hour, want)
			}
		}
	}
}

func TestTrace(t *testing.T) {
	path := filepath.Join(t.TempDir(), "Cell.down")
	if err := os.WriteFile(path, []byte("\uFEFF10\r\n10\r\n\r\n 40\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	spec, down := netsim.MustParse("DOWN="+path), netsim.Config{Direction: netsim.Down}
	for _, c := range []struct {
		cfg      netsim.Config
		interval time.Duration
		want     string
	}{
		{down, 0, "[{0 10ms} {1 10ms} {2 10ms} {3 40ms} {4 50ms}]"},
		{down, 40 * ms, "[{0 10ms} {1 0s} {2 0s} {3 0s} {4 0s}]"},
		{down, 55 * ms, "[{0 10ms} {1 25ms} {2 10ms} {3 5ms} {4 20ms}]"},
		{netsim.Config{}, 0, "[{0 0s} {1 0s} {2 0s} {3 0s} {4 0s}]"},
	} {
		if got := fmt.Sprint(run(spec, c.cfg, 5, 1000, c.interval)); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
	if _, err := netsim.ParseUntrusted("down=" + path); err == nil {
		t.Error("an untrusted spec opened a file")
	}
	for text, want := range map[string]string{"": "no time", "0\n": "no time", "5\n4": "line 2 goes back", "ms\n5": "line 1"} {
		if _, err := netsim.ReadTrace(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestTracesAsPeopleSaveThem(t *testing.T) {
	for name, file := range testenv.SavedForms("# 上\n10\n40\n") {
		if trace, err := netsim.ReadTrace(strings.NewReader(file)); err != nil || trace.Length() != 40*ms {
			t.Errorf("%s: %v, %v", name, trace, err)
		}
	}
}

func TestSeedDecidesEverything(t *testing.T) {
	with := func(cfg netsim.Config) []arrival { return run(netsim.MustParse("awful"), cfg, 200, 4, ms) }
	first := with(netsim.Config{Seed: 1})
	if !slices.Equal(first, with(netsim.Config{Seed: 1})) || slices.Equal(first, with(netsim.Config{Seed: 2})) ||
		slices.Equal(first, with(netsim.Config{Seed: 1, Direction: netsim.Down})) {
		t.Error("want the same run for the same seed and direction, and only then")
	}
}

func TestSteadyLinkAllocatesNothing(t *testing.T) {
	link, packet := netsim.NewLink(netsim.MustParse("awful"), netsim.Config{}), make([]byte, 1000)
	var now time.Duration
	if n := testing.AllocsPerRun(20, func() {
		for i := range 10_000 {
			now += 10 * ms
			link.Push(now, packet[:100+i%2*900])
			for ok := true; ok; {
				_, _, ok = link.Pop(now)
			}
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestParse(t *testing.T) {
	spec := netsim.MustParse(" WiFi, Loss = 2.5 % ; @ 10s rtt=200 ms,rate=1.5Mbit/s;")
	want := netsim.Settings{RTT: 200 * ms, Jitter: 5 * ms, Loss: 0.025, Rate: 1_500_000}
	if got := spec.At(10 * time.Second); got != want || spec.At(9*time.Second).RTT != 30*ms {
		t.Errorf("got %+v, want %+v", got, want)
	}
	for text, want := range map[string]string{
		"rtt=100": "unit", "rtt=-1s": "unit", "loss=5": "% sign", "loss=101%": "100%", "loss=NaN%": "100%", "ping=1s": "no such setting",
		"wify": "wifi", "rate=1MB": "kbit", "burst=0.5": "mean run", "blackout=3s": "10s+3s", "lan;wifi": "no start time",
		"@2s lan;@1s wifi": "time order", "@2s": "changes nothing", "up=": "name of a trace", strings.Repeat("lan,", 2000): "limit",
	} {
		if _, err := netsim.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("awful,rate=8bit,queue=1m,mtu=50;@1ms blackout=0s+1h,up=1 5 5", true)
	f.Add("rtt=1m,loss=100%,burst=2;@5ms down=3", false)
	f.Fuzz(func(t *testing.T, text string, stream bool) {
		spec, err := netsim.ParseWith(text, func(name string) (*netsim.Trace, error) {
			return netsim.ReadTrace(strings.NewReader(strings.ReplaceAll(name, " ", "\n")))
		})
		if err != nil {
			return
		}
		for _, a := range run(spec, netsim.Config{Stream: stream}, 20, 1000, ms) {
			if a.delay < 0 {
				t.Fatalf("packet %d arrived %v after it was sent", a.number, a.delay)
			}
		}
	})
}
