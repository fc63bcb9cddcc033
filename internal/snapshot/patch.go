package snapshot

import (
	"encoding/binary"
	"math/bits"
	"strings"

	"github.com/tickwire/tickwire/internal/cursor"
)

// A patch turns one string into another. It is a series of steps, each of which adds
// some bytes of its own and then copies some from the old string:
//
//	uvarint n, n bytes, and unless the patch ends there:
//	uvarint length, varint start
//
// start counts from where the last copy ended, plus n. So a patch against "" is the new
// string after its length.
const (
	// minCopy is the shortest run that is cheaper to copy than to send.
	minCopy = 6
	// The old string is searched by blocks, once searchAfter bytes have matched nothing.
	blockBytes  = 8
	searchAfter = 16
)

func appendPatch(dst []byte, old, next string) []byte {
	var blocks blockIndex
	own, shift := 0, 0 // where the step's own bytes start; how far old is ahead of next
	for i := 0; i < len(next) && old != ""; {
		from, n := longerMatch(old, next[i:], i+shift, i+len(old)-len(next))
		if n < minCopy && i-own >= searchAfter {
			from, n = longerMatch(old, next[i:], blocks.find(old, next[i:]), -1)
		}
		if n < minCopy {
			i++
			continue
		}
		for i > own && from > 0 && next[i-1] == old[from-1] {
			i, from, n = i-1, from-1, n+1
		}
		dst = append(binary.AppendUvarint(dst, uint64(i-own)), next[own:i]...)
		dst = binary.AppendVarint(binary.AppendUvarint(dst, uint64(n)), int64(from-i-shift))
		shift = from - i
		i += n
		own = i
	}
	return append(binary.AppendUvarint(dst, uint64(len(next)-own)), next[own:]...)
}

// longerMatch returns whichever of two places in old has more of the start of next.
func longerMatch(old, next string, a, b int) (from, n int) {
	for _, at := range [...]int{a, b} {
		if at >= 0 && at < len(old) && n < minCopy {
			if shared := sharedPrefix(old[at:], next); shared > n {
				from, n = at, shared
			}
		}
	}
	return from, n
}

func sharedPrefix(a, b string) (n int) {
	const stride = 64
	most := min(len(a), len(b))
	for n+stride <= most && a[n:n+stride] == b[n:n+stride] {
		n += stride
	}
	for n < most && a[n] == b[n] {
		n++
	}
	return n
}

// blockIndex is a hash table of where a string's blocks start. It is built when first asked.
type blockIndex []int32

// find returns a place in old that may hold the first block of next, or -1.
func (x *blockIndex) find(old, next string) int {
	if len(next) < blockBytes {
		return -1
	}
	if *x == nil {
		*x = make(blockIndex, 2<<bits.Len(uint(len(old)/blockBytes)))
		for at := 0; at+blockBytes <= len(old); at += blockBytes {
			*x.slot(old[at:]) = int32(at + 1)
		}
	}
	return int(*x.slot(next)) - 1
}

func (x blockIndex) slot(s string) *int32 {
	const golden = 0x9E3779B97F4A7C15
	block := binary.LittleEndian.Uint64([]byte(s[:blockBytes]))
	return &x[block*golden>>(65-bits.Len(uint(len(x))))]
}

// applyPatch reports false if the patch is malformed, or its result is over limit bytes.
func applyPatch(old string, patch []byte, limit int) (next string, ok bool) {
	var out strings.Builder
	in, at := cursor.Cursor{Rest: patch}, int64(0)
	for {
		own := in.Bytes(in.Uvarint())
		out.Write(own)
		if in.Failed || len(in.Rest) == 0 {
			return out.String(), !in.Failed && out.Len() <= limit
		}
		n := in.Uvarint()
		at += int64(len(own)) + in.Varint()
		if at < 0 || at > int64(len(old)) || n > uint64(len(old))-uint64(at) || out.Len()+int(n) > limit {
			return "", false
		}
		out.WriteString(old[at : at+int64(n)])
		at += int64(n)
	}
}
