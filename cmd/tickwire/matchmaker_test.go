//go:build !js

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/match"
)

// startMatchmaker runs the command until the test ends, and returns its address.
func startMatchmaker(t *testing.T, args ...string) string {
	t.Helper()
	var log testenv.Output
	status := make(chan int)
	go func() {
		status <- run(t.Context(), append([]string{"matchmaker", "--listen", "127.0.0.1:0"}, args...), io.Discard, &log)
	}()
	t.Cleanup(func() {
		if <-status != 0 {
			t.Error(&log)
		}
	})
	address := regexp.MustCompile(`addr=(\S+)`)
	testenv.Eventually(t, "listening", func() bool { return address.MatchString(log.String()) })
	return address.FindStringSubmatch(log.String())[1]
}

func TestMatchmakerServesSeededRatings(t *testing.T) {
	db := filepath.Join(t.TempDir(), "game.db")
	runKeyCommand(t, 0, "ratings", writeResults(t, "winner,loser\nRed,Blue\n"), "--system", "elo", "--seed-db", db, "--seed-mode", "squads")
	credentials := writeResults(t, "\ufeff# for the game servers\r\n\r\n a credential for servers \r\n")
	ctx := t.Context()
	client := &match.Client{URL: "http://" + startMatchmaker(t, "--db", db, "--mode", "squads=3v3,max-wait=90s", "--mode", "8x1,unrated",
		"--server-credential-file", credentials)}

	info, _ := client.Info(ctx)
	board, err := client.Leaderboard(ctx, "", 0, 0)
	if err != nil || fmt.Sprint(info, board.Standings[0].ID, board.Standings[0].Value) != "{[{squads 2 3 false true} {8x1 8 1 false false}] [] true}Red1516" {
		t.Errorf("%v, %v, %v", info, board, err)
	}
	for credential, works := range map[string]bool{"a credential for servers": true, "# for the game servers": false} {
		if _, err := (&match.ServerClient{URL: client.URL, ID: "s", Credential: credential}).Heartbeat(ctx, match.ServerInfo{}); (err == nil) != works {
			t.Errorf("%q gave %v", credential, err)
		}
	}
	for _, path := range []string{"/healthz", "/openapi.json"} {
		if response, err := http.Get(client.URL + path); err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusOK {
			t.Errorf("%s: %v, %v", path, response, err)
		}
	}
}

func TestMatchmakerClosesItsQuietestConnectionForANewOne(t *testing.T) {
	t.Setenv("TICKWIRE_METRICS_CREDENTIAL", "a credential for metrics")
	address := startMatchmaker(t, "--db", filepath.Join(t.TempDir(), "game.db"), "--max-connections", "2")
	var silent [2]net.Conn
	for i := range silent {
		var err error
		if silent[i], err = new(net.Dialer).DialContext(t.Context(), "tcp", address); err != nil {
			t.Fatal(err)
		}
		defer silent[i].Close()
	}
	if status, _ := scrapeMatchmaker(t, address, ""); status != http.StatusUnauthorized {
		t.Errorf("with a credential set, the metrics gave a stranger status %d", status)
	}
	if _, text := scrapeMatchmaker(t, address, "a credential for metrics"); !strings.Contains(text, "\ntickwire_match_http_connections_evicted_total 1\n") {
		t.Fatalf("the metrics are\n%s", text)
	}
	if _, err := silent[0].Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("the oldest connection gave %v", err)
	}
}

func scrapeMatchmaker(t *testing.T, address, credential string) (status int, text string) {
	t.Helper()
	call := match.Call{Method: "GET", URL: "http://" + address + "/metrics", Bearer: credential}
	status, body, err := match.HTTPTransport(http.DefaultClient)(t.Context(), call)
	if err != nil {
		t.Fatal(err)
	}
	defer body.Close()
	data, _ := io.ReadAll(body)
	return status, string(data)
}

func TestMatchmakerTrustsNobodyForComingFromLoopback(t *testing.T) {
	for flag, strangersMay := range map[string]bool{"--interval=1s": false, "--guests": true} {
		address := startMatchmaker(t, "--db", filepath.Join(t.TempDir(), "game.db"), flag)
		// Like nginx by default, this rewrites Host and adds no header.
		proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "http", Host: address})
			r.Out.Header = http.Header{} // a stranger has no proof to send
		}})
		defer proxy.Close()
		if _, err := (&match.Client{URL: proxy.URL}).Guest(t.Context(), ""); (err == nil) != strangersMay || err != nil && !strings.Contains(err.Error(), "--guests") {
			t.Errorf("%s: a stranger got %v", flag, err)
		}
		user := &match.Client{URL: "http://" + address}
		_, err := user.Guest(t.Context(), "")
		if err == nil {
			_, err = user.Queue(t.Context(), match.Request{})
		}
		if err != nil {
			t.Errorf("%s: the machine's user got %v", flag, err)
		}
		for _, credential := range []string{"", user.Token} {
			// Where strangers cannot play, there are no players to count.
			if status, _ := scrapeMatchmaker(t, address, credential); (status == http.StatusUnauthorized) != strangersMay {
				t.Errorf("%s: the metrics gave a stranger status %d", flag, status)
			}
		}
	}
}

func TestMatchmakerReadsSecretsHoweverTheyWereSaved(t *testing.T) {
	for form, content := range testenv.SavedForms("#the servers' credentials\n#\n\nfirst-één \n#second\n") {
		if lines, err := secretLines(writeResults(t, content), ""); err != nil || fmt.Sprint(lines) != "[first-één #second]" {
			t.Errorf("%s: got %q, %v", form, lines, err)
		}
	}
	if _, err := secretLines(writeResults(t, "PRIVATE-\xe9\n"), ""); err == nil || !strings.Contains(err.Error(), "UTF-8") || strings.Contains(err.Error(), "PRIVATE") {
		t.Errorf("Windows-1252 gave %v", err)
	}
}

func TestMatchmakerUsage(t *testing.T) {
	for args, want := range map[string]string{
		"--mode a=5v4":              "not a shape",
		"--mode a=1v1,max-wait=90":  "with its unit",
		"--mode a=1v1,colour=red":   "no setting",
		"--mode a=1v1,pools":        "joined by +",
		"--mode a=1v1,pools=a+\a":   "has a pool",
		"--mode a=1v1,peer":         "needs a relay",
		"--listen 192.0.2.1:7780":   "no player could log in",
		"--guests=false":            "no player could log in",
		"--jwks https://login.test": "audience",
		"--max-connections -1":      "negative",
		"--db host=h password=x":    "put quotes around",
		"--system trueskill":        "elo or glicko2",
	} {
		var stderr strings.Builder
		if status := run(t.Context(), strings.Fields("matchmaker "+args), io.Discard, &stderr); status != exitUsage || !strings.Contains(stderr.String(), want) {
			t.Errorf("%s: status %d, %s", args, status, &stderr)
		}
	}
}

func TestSimQueueTradesWaitingForFairness(t *testing.T) {
	simulates(t)
	simulate := func(mode string) (text string, report queueReport) {
		text = runKeyCommand(t, 0, "sim", "queue", "--players", "300", "--seconds", "100", "--party", "2", "--regions", "2", "--mode", mode, "--json")
		if err := json.Unmarshal([]byte(text), &report); err != nil || report.MatchedTwice != 0 || report.MatchedPercent < 95 {
			t.Fatal(text, err)
		}
		return text, report
	}
	text, loose := simulate("2v2,min-quality=0.5")
	if again, _ := simulate("2v2,min-quality=0.5"); again != text {
		t.Errorf("the same arguments gave\n%s%s", text, again)
	}
	if _, strict := simulate("2v2,min-quality=0.95"); strict.WaitP95 <= loose.WaitP95 || strict.RatingGap >= loose.RatingGap {
		t.Errorf("loose %+v, strict %+v", loose, strict)
	}
}
