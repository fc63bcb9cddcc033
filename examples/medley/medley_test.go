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
		"hidden tab,suspend,blackout,harsh link,room pause,time scale,server stall,clock drift,tick wrap,packet number wrap,"+
		"long frame,kick,transfer,room close,server crash,clean restart,upgrade,twins", ",") {
		if report.Faults[fault] == 0 {
			t.Errorf("no %s was injected", fault)
		}
	}
	for event := range strings.SplitSeq("states checked,messages checked,catch-ups checked,frames checked,recordings verified,"+
		"rollbacks,corrections,resumes,timeouts,despawns,control changes,rewound states,presses that ran,presses that went stale,"+
		"digs,terrains checked,large states checked,collections checked,sends over a limit,notices checked,last ticks checked,writes checked,riders checked,"+
		"clients of older builds,old writes checked,restores checked,loads checked,confirmations,letters undone", ",") {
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

func TestRoomsSurviveFaults(t *testing.T) {
	report := faults.Test(t, medley.Rooms(), faults.Config{Seed: 1000, Connected: 10 * time.Minute})
	t.Logf("%.1f client-hours in %d runs: %v; %v; %v", report.Connected.Hours(), report.Runs, report.Mix, report.Faults, report.Events)
}
