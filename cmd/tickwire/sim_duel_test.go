package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func runDuelCommand(t *testing.T, status int, line string, more ...string) (stdout, stderr string) {
	t.Helper()
	var out, log bytes.Buffer
	if got := run(t.Context(), append(strings.Fields(line), more...), &out, &log); got != status {
		t.Fatalf("%s %s: status %d, want %d\n%s", line, more, got, status, &log)
	}
	return out.String(), log.String()
}

func TestSimDuelRepeatsAndHasEveryKey(t *testing.T) {
	simulates(t)
	const line = "sim duel --players 3 --seconds 10 --net mobile --freeze 7/120 --bridge fixed --delay 1 --window 7 --tick-rate 50 --json --seed"
	first, _ := runDuelCommand(t, 0, line, "4")
	again, _ := runDuelCommand(t, 0, line, "4")
	other, _ := runDuelCommand(t, 0, line, "5")
	var result map[string]any
	if err := json.Unmarshal([]byte(first), &result); err != nil || first != again || first[10:] == other[10:] {
		t.Fatalf("got %v and\n%s%s%s", err, first, again, other)
	}
	for key := range strings.FieldsSeq(`seed connected disconnects resumes largest_packet_bytes down_bytes_per_second
		up_bytes_per_second frames stalled_frames rollback_frames_p99 presses presses_lost combos_broken desyncs
		first_desync_frame hashes`) {
		if _, ok := result[key]; !ok {
			t.Errorf("%s is missing", key)
		}
	}
}

func TestSimDuelUsage(t *testing.T) {
	for _, flags := range []string{
		"--players 5", "--window -1", "--delay 99", "--bridge on", "--freeze 7", "--freeze 9/9",
		"--break-at -1", "--net fast", "--seconds 0", "--seconds NaN", "--tick-rate 0",
	} {
		name := strings.Trim(strings.Fields(flags)[0], "-")
		if _, log := runDuelCommand(t, exitUsage, "sim duel "+flags); !strings.Contains(log, name) {
			t.Errorf("%s: %s", flags, log)
		}
	}
}

func TestADuelsInputsComeBackFromItsReplay(t *testing.T) {
	simulates(t)
	inputs, record := filepath.Join(t.TempDir(), "in.csv"), filepath.Join(t.TempDir(), "duel.replay")
	text := "frame,player,buttons,stick_x,stick_y,cstick_x,cstick_y,trigger\n"
	for i := range 1400 {
		text += fmt.Sprintf("%d,%d,%d,%d,0,0,-3,%d\n", i/2, i%2, i/20%2*256, i%161-80, i%141)
	}
	if err := os.WriteFile(inputs, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	runDuelCommand(t, exitUsage, "sim duel --inputs", inputs, "--record", inputs)
	runDuelCommand(t, 0, "sim duel --delay 0 --inputs", inputs, "--record", record)
	if got, _ := runDuelCommand(t, 0, "replay inputs", record); !strings.HasPrefix(got, text) {
		t.Errorf("got\n%.300s", got)
	}
	for line, want := range map[string]string{
		"replay verify --json": `"verified":true,"frames":70`, "replay info --json": `"states":2`, "replay inputs --json": "[0,1,0,-79,0,0,-3,1]",
	} {
		if got, _ := runDuelCommand(t, 0, line, record); !strings.Contains(got, want) || !json.Valid([]byte(got)) {
			t.Errorf("%s gave %.300s", line, got)
		}
	}

	file, _ := os.ReadFile(record)
	file[len(file)/2] ^= 1
	if err := os.WriteFile(record, file, 0o644); err != nil {
		t.Fatal(err)
	}
	got, log := runDuelCommand(t, exitFailure, "replay inputs", record)
	if !strings.HasPrefix(text, got) || len(got) < len(text)/3 || !strings.Contains(log, "damaged") {
		t.Errorf("a damaged file gave %d bytes and %s", len(got), log)
	}
	runDuelCommand(t, exitFailure, "replay verify", record)
	if _, log := runDuelCommand(t, exitFailure, "replay info", inputs); !strings.Contains(log, "not a Tickwire replay") {
		t.Errorf("a CSV file gave %s", log)
	}
}
