package medley_test

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire/examples/medley"
	"github.com/tickwire/tickwire/sim/faults"
)

func Example() {
	report := faults.Hunt(context.Background(), medley.Games(), faults.Config{Seed: 7, Length: 20 * time.Second})
	fmt.Println(report.Runs, "run,", len(report.Failures), "failures")
	// Output: 1 run, 0 failures
}

func TestGamesSurviveFaults(t *testing.T) {
	config := faults.Config{Seed: 1, Connected: 3 * time.Hour, Length: 100 * time.Second}
	if testing.Short() {
		config.Connected /= 10
	}
	report := faults.Test(t, medley.Games(), config)
	if report.Connected < 3*time.Hour {
		return // too little to meet everything
	}
	for fault := range strings.SplitSeq("join,leave,kill,resume,rejoin,crash,second login,address change,port change,freeze,"+
		"hidden tab,suspend,blackout,harsh link,room pause,time scale,server stall,clock drift,tick wrap,packet number wrap", ",") {
		if report.Faults[fault] == 0 {
			t.Errorf("no %s was injected", fault)
		}
	}
	for event := range strings.SplitSeq("states checked,messages checked,catch-ups checked,frames checked,recordings verified,"+
		"rollbacks,corrections,resumes,timeouts,despawns,control changes,rewound states", ",") {
		if report.Events[event] == 0 {
			t.Errorf("there were no %s", event)
		}
	}
}

func TestMatchesSurviveFaults(t *testing.T) {
	report := faults.Test(t, medley.Matches(), faults.Config{Seed: 1, Connected: time.Hour})
	t.Logf("%.1f client-hours in %d runs: %v; %v; %v", report.Connected.Hours(), report.Runs, report.Mix, report.Faults, report.Events)
}

func TestASeedRepeats(t *testing.T) {
	config := faults.Config{Seed: 1, Connected: 8 * time.Minute, Length: 30 * time.Second}
	first, again := faults.Hunt(t.Context(), medley.Games(), config), faults.Hunt(t.Context(), medley.Games(), config)
	if !reflect.DeepEqual(first, again) || first.Events["states checked"] == 0 || first.Events["frames checked"] == 0 {
		t.Errorf("the same seeds gave\n%+v\n%+v", first, again)
	}
}

func TestSeedsThatOnceFailed(t *testing.T) {
	if testing.Short() {
		t.Skip("each is minutes of play")
	}
	for seed, what := range map[uint64]string{
		100322:   "a frozen client hears late that it has timed out",
		300117:   "a queue drains, and leaves a client over a second ahead",
		700070:   "a stream's backlog drains when its cap is lifted",
		900007:   "a client goes back from a WebSocket to UDP",
		100328:   "a client freezes while its inputs are too far ahead",
		1000766:  "a room runs four times as fast, so that a view is many ticks old",
		4000290:  "a resumed client has only the WebSocket of its first grant",
		5002660:  "a guest presses a button while it connects",
		4001950:  "a room runs four times as fast, so that inputs are many ticks early",
		5007484:  "a guest goes back from a WebSocket to UDP",
		10001101: "a room pauses as an entity comes into the view of a client with a small budget",
		18000058: "the news of a pause is held up, and snapshots are not",
		18000282: "a client wakes just as the room slows down",
		18001083: "a frozen client moves twice after its session has ended",
		21003272: "an input that a client took back is overtaken by those that replace it",
	} {
		t.Run(what, func(t *testing.T) { faults.Test(t, medley.Games(), faults.Config{Seed: seed}) })
	}
}
