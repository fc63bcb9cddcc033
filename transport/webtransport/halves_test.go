package webtransport

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestHalvesArriveWholeOrNotAtAll(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var sender splitter
	var receiver joiner
	for range 5000 {
		data := make([]byte, 1+random.IntN([]int{3, maxDatagram}[random.IntN(2)]))
		for i := range data {
			data[i] = halfMark - byte(random.IntN(3))
		}
		limit := maxHalf + random.IntN(maxDatagram)
		first, second := sender.split(data, limit)
		sent := [][]byte{first}
		if second != nil {
			sent = append(sent, second)
		}
		if random.IntN(2) == 0 {
			slices.Reverse(sent)
		}
		want := [][]byte{data}
		if random.IntN(4) == 0 {
			sent, want = sent[1:], nil
		}
		var got [][]byte
		for _, piece := range sent {
			if len(piece) > limit {
				t.Fatalf("sent %d bytes where %d fit", len(piece), limit)
			}
			if whole, ok := receiver.join(piece); ok {
				got = append(got, whole)
			}
		}
		if !slices.EqualFunc(got, want, bytes.Equal) {
			t.Fatalf("got %x, want %x", got, want)
		}
	}
}
