package member

import (
	"encoding/binary"
	"testing"

	"github.com/tickwire/tickwire/internal/drive"
)

func TestInboxDropsOnlyTheOldestPacketsAndKeepsOrder(t *testing.T) {
	var q inbox
	const total, noticeEvery = 3 * inboxPackets, 1000
	for i := range total {
		q.push(drive.Event{Payload: binary.BigEndian.AppendUint32(nil, uint32(i))})
		if i%noticeEvery == 0 {
			q.push(drive.Event{Kind: drive.Away, From: drive.ID(i)})
		}
	}
	next, notices := total-inboxPackets, 0
	for ev, ok := q.pop(); ok; ev, ok = q.pop() {
		if ev.Kind == drive.Away {
			if int(ev.From) != notices*noticeEvery || max(int(ev.From)+1, total-inboxPackets) != next {
				t.Fatalf("notice %d came before packet %d", ev.From, next)
			}
			notices++
		} else if got := int(binary.BigEndian.Uint32(ev.Payload)); got != next {
			t.Fatalf("packet %d, want %d", got, next)
		} else {
			next++
		}
	}
	if next != total || notices != total/noticeEvery+1 || q.lost() != total-inboxPackets {
		t.Fatal(next, notices, q.lost())
	}
}

func TestAPolledPayloadOutlastsLaterPushes(t *testing.T) {
	var q inbox
	q.push(drive.Event{Payload: []byte("kept")})
	ev, _ := q.pop()
	for range 2 * inboxPackets {
		q.push(drive.Event{Payload: []byte("over")})
	}
	if string(ev.Payload) != "kept" {
		t.Fatalf("%q", ev.Payload)
	}
}
