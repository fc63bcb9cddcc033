package inbox

import (
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/tickwire/tickwire/internal/drive"
)

const limit = 2048

func Example() {
	var q Queue
	for _, payload := range []string{"one", "two", "three"} {
		q.PushPacket(1, 0, []byte(payload), 2)
	}
	ev, _ := q.Pop()
	fmt.Printf("%s\n", ev.Payload)
	// Output: two
}

func TestInboxDropsOnlyTheOldestPacketsAndKeepsOrder(t *testing.T) {
	var q Queue
	lost := 0
	const total, noticeEvery = 3 * limit, 1000
	for i := range total {
		if q.PushPacket(1, 0, binary.BigEndian.AppendUint32(nil, uint32(i)), limit) {
			lost++
		}
		if i%noticeEvery == 0 {
			q.PushNotice(drive.Event{Kind: drive.Away, From: drive.ID(i)})
		}
	}
	next, notices := total-limit, 0
	for ev, ok := q.Pop(); ok; ev, ok = q.Pop() {
		if ev.Kind == drive.Away {
			if int(ev.From) != notices*noticeEvery || max(int(ev.From)+1, total-limit) != next {
				t.Fatalf("notice %d came before packet %d", ev.From, next)
			}
			notices++
		} else if got := int(binary.BigEndian.Uint32(ev.Payload)); got != next {
			t.Fatalf("packet %d, want %d", got, next)
		} else {
			next++
		}
	}
	if next != total || notices != total/noticeEvery+1 || lost != total-limit {
		t.Fatal(next, notices, lost)
	}
}

func TestAPolledPayloadOutlastsLaterPushes(t *testing.T) {
	var q Queue
	q.PushPacket(1, 0, []byte("kept"), limit)
	ev, _ := q.Pop()
	for range 2 * limit {
		q.PushPacket(1, 0, []byte("over"), limit)
	}
	if string(ev.Payload) != "kept" {
		t.Fatalf("%q", ev.Payload)
	}
}
