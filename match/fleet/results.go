package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tickwire/tickwire/match"
)

// mayPass reports whether a failure says nothing against the result itself. A
// credential can be restored, or be right for another replica or the next process.
func mayPass(err error) bool {
	return match.Temporary(err) || errors.Is(err, match.ErrUnauthorized) || errors.Is(err, context.Canceled)
}

// keep saves a match's result as soon as there is one. It runs apart from the match's
// goroutine, which may be stuck on a matchmaker that is down.
func (a *agent) keep(m *Match) {
	select {
	case <-m.decided:
	case <-m.over:
		close(m.kept)
		return
	}
	save := func() error { return a.outbox.save(savedResult{a.api.ID, m.id, *m.result, m.attendance()}) }
	err := save()
	close(m.kept)
	if err != nil {
		a.cfg.Log.Warn("a result could not be saved yet, and would not survive a crash", "match", m.id, "error", err)
	}
	// A file that comes after the acknowledgement is only sent once more.
	for ; err != nil; err = save() {
		select {
		case <-time.After(a.cfg.Heartbeat):
		case <-m.over:
			return
		}
	}
}

// report sends a result until it is settled or ctx ends. It gives up the details before
// the scores. Details often hold players' own text, with which a loser could otherwise
// have the whole result refused.
func (a *agent) report(ctx context.Context, saved savedResult) (match.Match, error) {
	api := *a.api
	api.ID = saved.Server
	send := func(ctx context.Context) (info match.Match, err error) {
		if saved.Attendance != nil {
			_, err = api.ReportAttendance(ctx, saved.Match, *saved.Attendance)
		}
		if err == nil {
			info, err = api.Report(ctx, saved.Match, saved.Result)
		}
		return info, err
	}
	info, err := a.retry(ctx, mayPass, send)
	whole := err
	if len(saved.Result.Details) > 0 && (errors.Is(err, match.ErrInvalid) || errors.Is(err, match.ErrTooLarge)) {
		a.cfg.Log.Warn("a result was refused, and is sent again without its details", "match", saved.Match, "error", err)
		saved.Result.Details = nil
		info, err = a.retry(ctx, mayPass, send)
	}
	if !mayPass(err) {
		a.outbox.settle(saved.Match, whole == nil)
	}
	return info, err
}

// loadResults reads what an earlier process left. Each match is held as if it were
// hosted here, so that it is not declined before its result is in.
func (a *agent) loadResults() ([]savedResult, error) {
	var failures []error
	for _, dir := range a.cfg.resultDirs() {
		kept, err := dir.open(func(path string, err error) {
			a.cfg.Log.Error("a saved result cannot be read", "file", path, "error", err)
		})
		if err != nil {
			failures = append(failures, err)
			continue
		}
		a.outbox = dir
		for _, saved := range kept {
			a.matches[saved.Match] = newMatch(match.Match{ID: saved.Match})
		}
		return kept, nil
	}
	return nil, fmt.Errorf("fleet: set Config.ResultDir to a directory that the server can write: %w", errors.Join(failures...))
}

// redeliver waits for a heartbeat to pass, so that a mistake in the configuration is
// not taken for a refusal of the results. It holds up no drain: they are on disk.
func (a *agent) redeliver(kept []savedResult) {
	select {
	case <-a.registered:
	case <-a.life.Done():
		return
	}
	for _, saved := range kept {
		switch _, err := a.report(a.life, saved); {
		case mayPass(err):
			return
		case err != nil:
			a.cfg.Log.Error("a saved result was refused", "match", saved.Match, "error", err)
		default:
			a.cfg.Log.Info("delivered a saved result", "match", saved.Match)
		}
		a.forget(saved.Match)
	}
}
