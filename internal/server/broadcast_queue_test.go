package server

import (
	"log/slog"
	"strings"
	"testing"
)

type quietFeed struct{}

func (quietFeed) ReadFeed() ([]byte, bool) { return nil, false }
func (quietFeed) Err() error               { return nil }
func (quietFeed) Close()                   {}

func TestABroadcastThatCannotKeepUpEndsAndLetsItsQueueGo(t *testing.T) {
	b := NewBroadcast(BroadcastConfig{Log: slog.New(slog.DiscardHandler)})
	b.client, b.queue, b.buffered = quietFeed{}, []*fedTake{{}}, MaxBroadcastDelay
	if b.receive(); b.failure != nil {
		t.Fatalf("the rest of a match that has ended gave %v", b.failure)
	}
	b.buffered = maxBuffered + 1
	if b.receive(); b.failure == nil || !strings.Contains(b.failure.Error(), "more CPU") || b.queue != nil {
		t.Errorf("it holds %d takes, and gave %v", len(b.queue), b.failure)
	}
}
