package world

import (
	crand "crypto/rand"
	"encoding/binary"
	"math/rand/v2"
)

// random is a world's chance. The public seed is an output of the secret one, so it tells a
// client nothing about what follows.
type random struct {
	secret    [32]byte
	generator *rand.ChaCha8
	rand      *rand.Rand
	// Seed is the one that every client is told.
	Seed       uint64
	tieSalt    uint64
	gridSeed   uint64
	seedsInUse bool
}

func (w *World) seed(fixed uint64) {
	switch {
	case w.Playback != nil:
		w.secret = w.Playback.secret
	case fixed != 0:
		w.secret = [32]byte{}
		binary.LittleEndian.PutUint64(w.secret[:], fixed)
	default:
		_, _ = crand.Read(w.secret[:]) // it never fails
	}
	w.derive()
}

// derive starts all that follows from the secret. The generator stays the one that the game may hold.
func (w *World) derive() {
	if w.generator == nil {
		w.generator = new(rand.ChaCha8)
		w.rand = rand.New(w.generator)
	}
	w.generator.Seed(w.secret)
	w.Seed = w.rand.Uint64()
	// A client that knew the salt could save its commands for the ticks on which it wins.
	other := w.secret
	other[len(other)-1] ^= 1
	hidden := rand.NewChaCha8(other)
	w.tieSalt = hidden.Uint64()
	w.gridSeed = hidden.Uint64()
}

// OfferSeed replaces a random seed that the game has not used yet, as virtual time does.
func (w *World) OfferSeed(seed uint64) {
	if w.FixedSeed == 0 && !w.seedsInUse {
		w.seed(seed | 1)
	}
}

// Rand returns the generator that no client can predict.
func (w *World) Rand() *rand.Rand {
	w.seedsInUse = true
	return w.rand
}

// WorldSeed returns Seed to the game.
func (w *World) WorldSeed() uint64 {
	w.Fence.Check()
	w.seedsInUse = true
	return w.Seed
}

// hiddenSeed is WorldSeed for a grid with server fields. No client is told it.
func (w *World) hiddenSeed() uint64 {
	w.seedsInUse = true
	return w.gridSeed
}
