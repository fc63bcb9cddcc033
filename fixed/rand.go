package fixed

import "math/bits"

// Rand is a SplitMix64 generator. Its whole state is its value, so it is saved,
// rolled back and hashed with the game state that holds it. Any value is a good
// seed, as in Rand(seed). Every peer can predict it: keep no secret with it.
type Rand uint64

// Uint64 returns 64 random bits. It makes *Rand a source for math/rand/v2.
func (r *Rand) Uint64() uint64 {
	*r += 0x9E3779B97F4A7C15
	z := uint64(*r)
	z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
	z = (z ^ z>>27) * 0x94D049BB133111EB
	return z ^ z>>31
}

// below draws evenly from 0..n-1, by multiplying and rejecting the uneven remainder.
func (r *Rand) below(n uint64) uint64 {
	for {
		if hi, lo := bits.Mul64(r.Uint64(), n); lo >= n || lo >= -n%n {
			return hi
		}
	}
}

// IntN returns an integer in 0..n-1, and 0 if n is not positive.
func (r *Rand) IntN(n int) int {
	if n <= 0 {
		return 0
	}
	return int(r.below(uint64(n)))
}

// Num returns a number from 0 up to, but not including, One.
func (r *Rand) Num() Num { return Num(r.Uint64() >> fractionBits) }

// Between returns a number from low up to, but not including, high. It returns
// low if that range is empty.
func (r *Rand) Between(low, high Num) Num {
	if high <= low {
		return low
	}
	return low + Num(r.below(uint64(high-low)))
}
