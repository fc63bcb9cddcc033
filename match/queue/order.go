package queue

import "math"

type sortKey struct {
	key  float64
	item int32
}

// bits orders as the key does.
func (k sortKey) bits() uint64 {
	b := math.Float64bits(k.key)
	return b ^ (uint64(int64(b)>>63) | 1<<63)
}

// sorted sorts keys stably and returns them. It is a radix sort, which keeps the
// cost of a pass in proportion to the number of tickets.
func sorted(keys []sortKey) []sortKey {
	spare := make([]sortKey, len(keys))
	for shift := 0; shift < 64; shift += 8 {
		var next [256]int
		for _, k := range keys {
			next[byte(k.bits()>>shift)]++
		}
		start := 0
		for digit, n := range next {
			next[digit], start = start, start+n
		}
		for _, k := range keys {
			digit := byte(k.bits() >> shift)
			spare[next[digit]] = k
			next[digit]++
		}
		keys, spare = spare, keys
	}
	return keys
}
