package proto

import (
	"cmp"
	"slices"

	"github.com/tickwire/tickwire/internal/schema"
)

// In a room that can be saved, each reliable command, request and reply starts with a serial
// number. Those outlive a link, so both sides can tell what a restored room has and lacks.

// Numbered reports whether a type's messages have serial numbers in such a room.
func (d *Decl) Numbered() bool {
	return (d.Kind == KindCommand || d.Kind == KindRequest) && d.Reliable()
}

// Serials is a set of those numbers, as runs in order.
type Serials []Run

// Run is the numbers from First to Last.
type Run struct{ First, Last uint64 }

// maxRuns is more gaps than a link leaves. Past it the oldest gap closes.
const maxRuns = 4096

func (s Serials) find(n uint64) (int, bool) {
	i, _ := slices.BinarySearchFunc(s, n, func(r Run, n uint64) int { return cmp.Compare(r.Last, n) })
	return i, i < len(s) && s[i].First <= n
}

// Has reports whether a number is in the set.
func (s Serials) Has(n uint64) bool {
	_, found := s.find(n)
	return found
}

// Last returns the highest number, or zero.
func (s Serials) Last() uint64 {
	if len(s) == 0 {
		return 0
	}
	return s[len(s)-1].Last
}

// Add adds a number.
func (s *Serials) Add(n uint64) {
	runs := *s
	i, found := runs.find(n)
	follows, precedes := i > 0 && runs[i-1].Last+1 == n, i < len(runs) && runs[i].First-1 == n
	switch {
	case found:
	case follows && precedes:
		runs = runs.join(i)
	case follows:
		runs[i-1].Last = n
	case precedes:
		runs[i].First = n
	default:
		runs = slices.Insert(runs, i, Run{n, n})
	}
	if len(runs) > maxRuns {
		runs = runs.join(1)
	}
	*s = runs
}

// join makes one run of run i and the one before.
func (s Serials) join(i int) Serials {
	s[i-1].Last = s[i].Last
	return slices.Delete(s, i, i+1)
}

func (s Serials) Write(w *schema.Writer) {
	w.WriteUvarint(uint64(len(s)))
	var last uint64
	for _, r := range s {
		w.WriteUvarint(r.First - last)
		w.WriteUvarint(r.Last - r.First)
		last = r.Last
	}
}

// ReadSerials reads a set.
func ReadSerials(r *schema.Reader) (s Serials) {
	for n := min(r.ReadUvarint(), maxRuns); n > 0 && r.Err() == nil; n-- {
		first := s.Last() + r.ReadUvarint()
		s = append(s, Run{first, first + r.ReadUvarint()})
	}
	return s
}

// Continuation is what a welcome tells a client whose room was restored.
type Continuation struct {
	// Tick is the one that the room went on from, and WentBack says that any after it were undone.
	Tick     uint64
	WentBack bool
	// Handled is the client's messages that the room has handled, and Sent those that it has sent.
	Handled, Sent Serials
	// Skipped is its latest presses that were dropped, up to the last that ran.
	Skipped Serials
	// Presses is the number of the client's last press that it has run.
	Presses uint64
	// Owned has the wire ids of the OwnerWritten entities that have been the client's ever since Tick.
	Owned Serials
}

func (c *Continuation) write(w *schema.Writer) {
	w.WriteUvarint(c.Tick)
	w.WriteBool(c.WentBack)
	c.Handled.Write(w)
	c.Sent.Write(w)
	c.Skipped.Write(w)
	w.WriteUvarint(c.Presses)
	c.Owned.Write(w)
}

func readContinuation(r *schema.Reader) *Continuation {
	return &Continuation{
		Tick: r.ReadUvarint(), WentBack: r.ReadBool(), Handled: ReadSerials(r), Sent: ReadSerials(r),
		Skipped: ReadSerials(r), Presses: r.ReadUvarint(), Owned: ReadSerials(r),
	}
}

// Undone counts one type's messages that a client found undone.
type Undone struct {
	Name       string
	FromClient bool
	Count      int
}

// MaxUndoneBytes bounds a list of them.
const MaxUndoneBytes = 2 * maxDeclarations * (MaxNameBytes + 8)

// WriteUndone writes a list.
func WriteUndone(w *schema.Writer, list []Undone) {
	w.WriteUvarint(uint64(len(list)))
	for _, u := range list {
		w.WriteString(u.Name)
		w.WriteBool(u.FromClient)
		w.WriteUvarint(uint64(u.Count))
	}
}

// ReadUndone reads one, and leaves out the names that a game lacks.
func ReadUndone(r *schema.Reader, game *Game) (list []Undone) {
	for n := min(r.ReadUvarint(), 2*maxDeclarations); n > 0 && r.Err() == nil; n-- {
		u := Undone{Name: r.ReadString(MaxNameBytes), FromClient: r.ReadBool(), Count: int(min(r.ReadUvarint(), 1<<30))}
		if r.Err() == nil && game.Named(u.Name) != nil {
			list = append(list, u)
		}
	}
	return list
}
