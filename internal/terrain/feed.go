package terrain

import (
	"cmp"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/schema"
)

// A message is its tick and then items, each of which starts with one of these.
const (
	itemEnd = iota
	itemEdits
	itemChunk
	itemDrop
	// These two say that the client has the chunks that it needs to start. After the second, all
	// of those were sent whole.
	itemReady
	itemReadyWhole
	// itemCaughtUp says that all in view has been sent, so any other chunk is from before a restore.
	itemCaughtUp
	// itemSame stands for a chunk that the client has carried through a restore, and that has not changed.
	itemSame
	itemBits = 3
)

const (
	// tilesPerMessage bounds a client's work on the chunks of one message, and farTilesPerFlush the
	// server's on the chunks that no player is waiting for.
	tilesPerMessage  = 64 << 10
	farTilesPerFlush = 32 << 10
	dropsPerMessage  = 256
	// dropDelay lets a client draw the place that it has left until it hears that it has.
	dropDelay = 2 * time.Second
	// startPatience is how long a client waits for all that is near, before it starts with the nearest.
	startPatience = 5 * time.Second
	// framingBytes is enough for a message's tick, its drops and its last items.
	framingBytes = 32 + 5*dropsPerMessage
)

// Feed is the server's record of what one client has of a grid. Its messages must all arrive,
// in order.
type Feed struct {
	store *Store
	view  view
	held  map[int32]heldChunk
	// next is the first chunk in view that the client may lack.
	next int
	// leaving is the held chunks that have gone out of view, oldest first.
	leaving []leftChunk
	tick    uint64 // of the last message
	// whole says that the client cannot generate chunks, and ready that it has been told to start.
	whole, ready bool
	// startBy is when it stops waiting for all that is near, or zero before the first message.
	startBy time.Duration
	// Replaces says that the client has carried chunks over, and has yet to be told which are out of view.
	Replaces bool
	// sums are the client's, of the carried chunks that have yet to be sent.
	sums map[int32]uint64
}

type heldChunk struct {
	// stale says that the client has missed edits, so that the chunk must go again.
	stale   bool
	leaving bool
	// refusable says that it went against a generator which the client has turned out to lack.
	refusable bool
}

type leftChunk struct {
	number int32
	at     time.Duration
}

// NewFeed returns one for a client that has nothing.
func (s *Store) NewFeed() *Feed { return &Feed{store: s, held: map[int32]heldChunk{}} }

// Look centres the client's view.
func (f *Feed) Look(now time.Duration, centres [][3]float64, radius float64) {
	if !f.view.move(f.store.Shape, centres, radius) {
		return
	}
	f.next = 0
	f.leaving = slices.DeleteFunc(f.leaving, func(c leftChunk) bool { return f.inView(c.number) })
	old := len(f.leaving)
	for number, h := range f.held {
		out := !f.inView(number)
		if out && !h.leaving {
			f.leaving = append(f.leaving, leftChunk{number, now})
		}
		h.leaving = out
		f.held[number] = h
	}
	slices.SortFunc(f.leaving[old:], func(a, b leftChunk) int { return int(a.number - b.number) })
}

func (f *Feed) inView(chunk int32) bool {
	_, ok := f.view.distances[chunk]
	return ok
}

// Ready reports whether the client has been sent what it needs to start.
func (f *Feed) Ready() bool { return f.ready }

// Holds reports whether the client has been sent a tile.
func (f *Feed) Holds(p Point) bool {
	a, inside := f.store.locate(p)
	_, ok := f.held[a.chunk]
	return inside && ok
}

// Receive takes a client's message. An empty one asks for chunks whole, and any other is from WriteSums.
func (f *Feed) Receive(in *schema.Reader) {
	if in.Remaining() == 0 {
		f.sendWhole()
	}
	if !f.Replaces || f.whole {
		return
	}
	if f.sums == nil {
		f.sums = map[int32]uint64{}
	}
	for in.Remaining() >= f.store.chunkBits+sumBits && len(f.sums) < f.store.mostHeld() {
		number := int32(in.ReadBits(f.store.chunkBits))
		sum := in.ReadBits(sumBits)
		if _, held := f.held[number]; !held {
			f.sums[number] = sum
		}
	}
}

// sendWhole is for a client that could not use some chunk. Only the first call counts.
func (f *Feed) sendWhole() {
	if f.whole {
		return
	}
	f.whole, f.ready = true, false
	f.sums = nil
	f.next = 0
	for number, h := range f.held {
		h.stale, h.refusable = true, true
		f.held[number] = h
	}
}

// Behind reports whether edits near the player have been left out of the messages so far.
func (f *Feed) Behind() bool {
	near := f.view.chunks[min(f.next, f.view.near):f.view.near]
	return f.Replaces && !f.ready || slices.ContainsFunc(near, func(c rankedChunk) bool { return f.held[c.number].stale })
}

// Allowance is the bytes that a message may take. It never passes Most. It takes edits until it has
// passed Edits, and chunks until it has passed Chunks.
type Allowance struct{ Most, Edits, Chunks int }

// Write makes the next message, or leaves w empty. It must be called once before each Flushed of
// the store. edited says that the message changes tiles that the client has, and chunks that it
// has a chunk.
func (f *Feed) Write(w *schema.Writer, now time.Duration, tick uint64, allowance Allowance) (edited, chunks bool) {
	w.Reset()
	w.WriteUvarint(tick - f.tick)
	empty := w.Len()
	allowance.Most -= framingBytes
	edited = f.writeEdits(w, tick, allowance)
	if allowance.Most > 0 {
		f.writeDrops(w, now)
		before := w.Len()
		edited = f.writeChunks(w, allowance) || edited
		chunks = w.Len() > before
		edited = edited || chunks && f.Replaces && !f.ready
		f.writeReady(w, now)
		if f.Replaces && f.ready && f.next == len(f.view.chunks) {
			f.Replaces, f.sums = false, nil
			w.WriteBits(itemCaughtUp, itemBits)
		}
	}
	if w.Len() == empty {
		w.Reset()
		return false, false
	}
	w.WriteBits(itemEnd, itemBits)
	f.tick = tick
	return edited, chunks
}

func (f *Feed) writeItem(w *schema.Writer, item uint64, chunk int32) {
	w.WriteBits(item, itemBits)
	w.WriteBits(uint64(chunk), f.store.chunkBits)
}

func fits(w, body *schema.Writer, most int) bool { return len(w.Bytes())+len(body.Bytes())+8 <= most }

// writeEdits passes on the journal. A chunk whose edits do not fit goes stale, so a slow client
// costs no memory, and catches up nearest first.
func (f *Feed) writeEdits(w *schema.Writer, tick uint64, allowance Allowance) (wrote bool) {
	s := f.store
	for i := range s.changed {
		changes := &s.changed[i]
		number := changes.chunk.number
		switch h, ok := f.held[number]; {
		case !ok || h.stale:
		case changes.rewritten || len(w.Bytes()) > allowance.Edits || !fits(w, s.codedEdits(changes, tick), allowance.Most):
			h.stale = true
			f.held[number] = h
			f.next = 0
		default:
			f.writeItem(w, itemEdits, number)
			w.WriteStream(s.codedEdits(changes, tick))
			wrote = true
		}
	}
	return wrote
}

func (f *Feed) writeDrops(w *schema.Writer, now time.Duration) {
	n := 0
	for _, c := range f.leaving[:min(len(f.leaving), dropsPerMessage)] {
		if now-c.at < dropDelay && len(f.leaving)-n < f.store.mostHeld()-f.store.mostInView() {
			break
		}
		f.writeItem(w, itemDrop, c.number)
		delete(f.held, c.number)
		n++
	}
	f.leaving = slices.Delete(f.leaving, 0, n)
}

// writeChunks sends what the client lacks, nearest first, and reports whether any was stale.
func (f *Feed) writeChunks(w *schema.Writer, allowance Allowance) (mended bool) {
	s, start := f.store, len(w.Bytes())
	for sent := 0; f.next < len(f.view.chunks); f.next++ {
		key := codedKey{f.view.chunks[f.next].number, s.sharesGenerator() && !f.whole}
		h, held := f.held[key.chunk]
		// Until the client can start, what it lacks goes before what is stale.
		if held && (!h.stale || !f.ready && !h.refusable) || !held && f.next >= f.view.wanted {
			continue
		}
		if len(w.Bytes())-start >= allowance.Chunks || sent == tilesPerMessage || !held && len(f.held) == s.mostHeld() {
			break
		}
		if f.next >= f.view.near && s.coder.coded[key] == nil {
			if s.generatedFar >= farTilesPerFlush {
				break
			}
			s.generatedFar += s.slots()
		}
		body := &s.code(key).body
		if !fits(w, body, allowance.Most) {
			break
		}
		if sum, carried := f.sums[key.chunk]; carried && sum == s.sumOf(key) {
			f.writeItem(w, itemSame, key.chunk)
		} else {
			f.writeItem(w, itemChunk, key.chunk)
			w.WriteStream(body)
		}
		delete(f.sums, key.chunk)
		f.held[key.chunk] = heldChunk{}
		sent += s.slots()
		mended = mended || held
	}
	return mended
}

func (f *Feed) writeReady(w *schema.Writer, now time.Duration) {
	if f.ready {
		return
	}
	f.startBy = cmp.Or(f.startBy, now+startPatience)
	needed := f.view.near
	if now >= f.startBy {
		needed = f.view.within(0)
	}
	for _, c := range f.view.chunks[:needed] {
		// A stale chunk will do, or a busy world could keep a slow client out for ever.
		if h, ok := f.held[c.number]; !ok || h.refusable {
			return
		}
	}
	f.ready = true
	f.next = 0
	if f.whole {
		w.WriteBits(itemReadyWhole, itemBits)
	} else {
		w.WriteBits(itemReady, itemBits)
	}
}
