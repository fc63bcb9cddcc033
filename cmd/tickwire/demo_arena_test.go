//go:build unix

package main

import (
	"encoding/json"
	"io"
	"net/http"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/tickwire/tickwire/internal/testenv"
)

func TestBotsPlayTheDemoOverUDP(t *testing.T) {
	if testing.Short() {
		t.Skip("builds the command")
	}
	// With no WebSocket to fall back on, a busy machine cannot change the transport.
	demo := testenv.StartWithoutGo(t, "demo", "--listen", "localhost:0", "--open=false", "--bots", "1", "--tick-rate", "20")
	// A stall of the machine can take up the bots' seconds, or leave them reconnecting at the end.
	testenv.Eventually(t, "all the bots play to the end", func() bool {
		bots := testenv.Start(t, "bots", "--server", demo.Addr(), "--count", "32", "--seconds", "2", "--frame-rate", "20", "--transport", "udp", "--json")
		var report botsReport
		if status := bots.Wait(); status != 0 || json.Unmarshal([]byte(bots.Stdout.String()), &report) != nil || report.Disconnects != 0 || report.Up == 0 {
			t.Fatalf("status %d: %s", status, bots.Stdout.String())
		}
		t.Logf("%+v", report)
		return report.Connected == 32 && report.Transports["udp"] == 32 && report.Snapshots >= 32*5
	})
	for path, want := range map[string]string{"/healthz": "ok", "/metrics": "tickwire_", "/play/": "<canvas"} {
		response, err := http.Get("http://" + demo.Addr() + path)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		if response.Body.Close(); response.StatusCode != http.StatusOK || !strings.Contains(string(body), want) {
			t.Errorf("%s: %s: %.200s", path, response.Status, body)
		}
	}
	if status := demo.Stop(syscall.SIGTERM); status != 0 {
		t.Errorf("the demo stopped with status %d", status)
	}
}

func TestSimArenaRecordsAMatchThatVerifies(t *testing.T) {
	simulates(t)
	file := filepath.Join(t.TempDir(), "arena.replay")
	out, _ := runDuelCommand(t, 0, "sim arena --players 4 --seconds 5 --net mobile --json --record", file)
	var report map[string]float64
	if err := json.Unmarshal([]byte(out), &report); err != nil || report["connected"] != 4 {
		t.Fatalf("%v: %s", err, out)
	}
	for _, key := range strings.Fields(`seed disconnects resumes largest_packet_bytes down_bytes_per_second up_bytes_per_second
		inputs_missed_percent input_delay_ms view_delay_ms extrapolated_percent corrections_per_minute shots hit_agreement_percent`) {
		if _, ok := report[key]; !ok {
			t.Errorf("the report lacks %s", key)
		}
	}
	if out, _ := runDuelCommand(t, 0, "replay verify --json", file); !strings.Contains(out, `"verified":true`) {
		t.Error(out)
	}
}

func TestArenaCommandsRefuseWrongUsage(t *testing.T) {
	for _, line := range []string{
		"sim arena --players 0", "sim arena --tick-rate 0", "sim arena --map moon",
		"bots --count 0", "bots --net slow", "bots --seconds -1", "bots --transport pigeon",
		"demo chess", "demo --bots -1", "demo --net slow", "demo --listen 7777",
		"demo duel --open=false --listen 192.0.2.1:7777", "demo duel --open=false --webtransport 192.0.2.1:7778",
	} {
		runDuelCommand(t, 2, line)
	}
}

func TestSimArenaFailsOnAFullDisk(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has /dev/full")
	}
	var stderr strings.Builder
	status := run(t.Context(), []string{"sim", "arena", "--players", "1", "--seconds", "3", "--record", "/dev/full"}, io.Discard, &stderr)
	if status != exitFailure || !strings.Contains(stderr.String(), "no space left") {
		t.Errorf("status %d: %s", status, &stderr)
	}
}
