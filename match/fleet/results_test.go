//go:build !js

package fleet_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/fleet"
)

var win = match.Result{Scores: []float64{1, 0}}

func (r *rig) awaitRefusals(route string, n int32) {
	testenv.Eventually(r, "refusals of "+route, func() bool {
		count, ok := r.refused.Load(route)
		return ok && count.(*atomic.Int32).Load() >= n
	})
}

func (r *rig) begin() *fleet.Match {
	r.pair("a", "b")
	hosted := <-r.opened
	testenv.Eventually(r, "the match", func() bool { return hosted.Info().State == match.Playing })
	return hosted
}

func awaitFiles(t *testing.T, dir, want string) {
	t.Helper()
	testenv.Eventually(t, "the files to be "+want, func() bool {
		var names []string
		for _, entry := range must(os.ReadDir(dir)) {
			names = append(names, entry.Name())
		}
		return strings.Join(names, " ") == want
	})
}

func TestAResultOutlastsARefusedCredential(t *testing.T) {
	dir := t.TempDir()
	r := newRig(t, func(c *fleet.Config) { c.ResultDir = dir })
	hosted := r.begin()
	r.refusal.Store(new(match.ErrUnauthorized))
	hosted.Report(win)
	r.awaitRefusals("result", 2)
	r.awaitRefusals("s", 2)
	awaitFiles(t, dir, hosted.Info().ID+".result.json")
	r.refusal.Store(nil)
	r.endsAs(hosted.Info().ID, match.Finished)
	if err := <-r.ended; !errors.Is(err, match.ErrUnauthorized) {
		t.Errorf("the server ended with %v", err)
	}
	awaitFiles(t, dir, "")
}

func TestTheNextProcessDeliversASavedResult(t *testing.T) {
	for _, nextID := range []string{"s", "another"} {
		t.Run(nextID, func(t *testing.T) {
			dir := t.TempDir()
			r := newRig(t, func(c *fleet.Config) { c.ResultDir = dir })
			hosted := r.begin()
			id := hosted.Info().ID
			// The first server is cut off for good, and is stuck on a roster when the game ends.
			r.refusal.Store(new(match.ErrUnavailable))
			hosted.SetBackfill(true)
			r.awaitRefusals("roster", 1)
			hosted.Report(win)
			awaitFiles(t, dir, id+".result.json")
			const format = `{"server":"s","match":"%s","result":{"scores":[1,0]}}`
			if saved := string(must(os.ReadFile(filepath.Join(dir, id+".result.json")))); saved != fmt.Sprintf(format, id) {
				t.Errorf("the file holds %s", saved)
			}
			for name, text := range map[string]string{"cut": `{"serv`, "unknown": fmt.Sprintf(format, "unknown")} {
				must(0, os.WriteFile(filepath.Join(dir, name+".result.json"), []byte(text), 0o600))
			}

			next := func(ctx context.Context, api match.ServerClient) error {
				server := must(host.Listen(ctx, "localhost:0", host.Config{Log: quiet}))
				return fleet.Serve(ctx, server, fleet.Config{Matchmaker: api, Open: r.open, ResultDir: dir, Heartbeat: 20 * time.Millisecond, Log: quiet})
			}
			if err := next(t.Context(), match.ServerClient{URL: "no scheme"}); !errors.Is(err, match.ErrInvalid) {
				t.Errorf("a server with a bad URL ended with %v", err)
			}
			ctx, stop := context.WithCancel(t.Context())
			ended := make(chan error, 1)
			go func() { ended <- next(ctx, *r.service.ServerClient(nextID)) }()
			awaitFiles(t, dir, "cut.result.json unknown.result.json.refused")
			stop()
			r.endsAs(id, match.Finished)
			if err, events := <-ended, r.service.Stats().Events; err != nil || events["match_abandoned"] > 0 {
				t.Errorf("the server ended with %v, after %v", err, events)
			}
			r.refusal.Store(nil)
			r.drain()
			if err := <-r.ended; err != nil {
				t.Errorf("the first server, heard again, ended with %v", err)
			}
		})
	}
}

func TestAResultDirThatCannotBeUsedStopsTheServerAtOnce(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(0, os.WriteFile(file, nil, 0o600))
	if err := <-newRig(t, func(c *fleet.Config) { c.ResultDir = file }).ended; err == nil || !strings.Contains(err.Error(), "ResultDir") {
		t.Errorf("got %v", err)
	}
}
