package wasm_test

import (
	"testing"

	"github.com/tickwire/tickwire/internal/wasm"
)

func TestNearSegmentsAreJoined(t *testing.T) {
	const before, after = "\x00asm\x01\x00\x00\x00" + "\x05\x03\x01\x00\x01", "\x00\x02\x01x"
	// The segments are at 64, which takes two bytes for its sign, at 68, and at 4,096.
	const module = before + "\x0b\x17\x03" + "\x00\x41\xc0\x00\x0b\x02ab" + "\x00\x41\xc4\x00\x0b\x01c" + "\x00\x41\x80\x20\x0b\x01d" + after
	const joined = before + "\x0b\x13\x02" + "\x00\x41\xc0\x00\x0b\x05ab\x00\x00c" + "\x00\x41\x80\x20\x0b\x01d" + after
	if got := string(wasm.JoinData([]byte(module))); got != joined {
		t.Errorf("got %q\nwant %q", got, joined)
	}
	for size := range len(module) - len(after) {
		if got := string(wasm.JoinData([]byte(module[:size]))); got != module[:size] {
			t.Errorf("a module cut at %d became %q", size, got)
		}
	}
}
