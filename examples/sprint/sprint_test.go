//go:build unix

package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/match"
)

func TestMain(m *testing.M) {
	if os.Getenv("SPRINT_MAIN") != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func sprint(t *testing.T, args ...string) *testenv.Process {
	cmd := exec.Command(os.Args[0], args...)
	cmd.Env = append(os.Environ(), "SPRINT_MAIN=1", "TICKWIRE_SERVER_CREDENTIAL=")
	return testenv.StartCommand(t, cmd)
}

func TestSixteenClientsPlayOnTwoServers(t *testing.T) {
	db := filepath.Join(t.TempDir(), "sprint.db")
	matchmaker := testenv.Start(t, "matchmaker", "--listen", "localhost:0", "--db", db, "--system", "elo", "--start-timeout", "1m", "--server-timeout", "1m",
		"--mode", "duel=1v1,arrival-time=1m")
	url := "http://" + matchmaker.Addr()
	var servers, clients []*testenv.Process
	for range 2 {
		server := sprint(t, "serve", "-matchmaker", url, "-credential-file", db+".credential", "-capacity", "4", "-results", t.TempDir())
		server.Match("registered with the matchmaker")
		servers = append(servers, server)
	}
	efforts := map[string]float64{}
	for i := range 16 {
		name := fmt.Sprint("runner", i)
		efforts[name] = []float64{1, 0.125, 0.75, 1}[i%4]
		clients = append(clients, sprint(t, "play", "-matchmaker", url, "-name", name, "-effort", fmt.Sprint(efforts[name])))
	}
	told, ids := "", map[string]bool{}
	for _, client := range clients {
		if status := client.Wait(); status != 0 {
			t.Fatalf("a client exited with %d", status)
		}
		told += client.Stdout.String()
		ids[client.Match(`racing in match (\w+)`)] = true
	}

	visitor := &match.Client{URL: url}
	if _, err := visitor.Guest(t.Context(), ""); err != nil {
		t.Fatal(err)
	}
	want := map[string]float64{}
	for id := range ids {
		m, err := visitor.Match(t.Context(), id)
		if err != nil || m.State != match.Finished || max(m.Result.Scores[0], m.Result.Scores[1]) != 100 {
			t.Fatalf("match %+v: %v", m, err)
		}
		for i, team := range m.Teams {
			name, rival := team[0].Name, m.Teams[1-i][0].Name
			switch own, other := m.Result.Scores[i], m.Result.Scores[1-i]; {
			case own > other:
				want[name] = 1516
			case own < other:
				want[name] = 1484
			default:
				want[name] = 1500
			}
			// A slow machine can decide a close race, but not this one.
			if efforts[name] > 4*efforts[rival] && want[name] != 1516 {
				t.Errorf("%s ran far harder than %s, and the scores were %v", name, rival, m.Result.Scores)
			}
		}
	}
	board, err := visitor.Leaderboard(t.Context(), "", 0, 0)
	if err != nil || len(ids) != 8 || len(board.Standings) != 16 {
		t.Fatalf("%d matches and %d standings: %v", len(ids), len(board.Standings), err)
	}
	for _, s := range board.Standings {
		if s.Value != want[s.Name] || s.Games != 1 || !strings.Contains(told, fmt.Sprintf("finished: %s went from 1500 to %.0f\n", s.Name, s.Value)) {
			t.Errorf("%+v, want %v; the clients said:\n%s", s, want[s.Name], told)
		}
	}
	for _, server := range servers {
		if status := server.Stop(syscall.SIGTERM); status != 0 || !strings.Contains(server.Stderr.String(), "match begun") {
			t.Errorf("a server hosted nothing, or exited with %d", status)
		}
	}
	credential, err := os.ReadFile(db + ".credential")
	if err != nil {
		t.Fatal(err)
	}
	scrape := match.Call{Method: "GET", URL: url + "/metrics", Bearer: strings.TrimSpace(string(credential))}
	_, body, err := match.HTTPTransport(http.DefaultClient)(t.Context(), scrape)
	if err != nil {
		t.Fatal(err)
	}
	defer body.Close()
	if text, _ := io.ReadAll(body); !strings.Contains(string(text), `tickwire_match_events_total{event="match_finished"} 8`) {
		t.Errorf("the metrics are:\n%s", text)
	}
	if status := matchmaker.Stop(syscall.SIGTERM); status != 0 {
		t.Errorf("the matchmaker exited with %d", status)
	}
}
