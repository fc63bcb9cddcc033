package terrain

import "errors"

const (
	// maxInView is the most chunks in one player's view, however many centres it has, and maxHeld
	// the most that a client holds.
	maxInView = 8192
	maxHeld   = 2 * maxInView

	// MaxMemory is the most bytes of tiles that a client holds, of all its grids. It lowers those
	// two for the largest tiles, and has room for the longest view of them from one centre.
	MaxMemory = 512 << 20
)

// ErrMemory is why a Replica refuses a chunk that its Budget has no room for.
var ErrMemory = errors.New("the tiles in view take more memory than a client allows; shorten the grids' Reach")

func (s *Shape) mostHeld() int   { return min(maxHeld, MaxMemory/s.chunkBytes()) }
func (s *Shape) mostInView() int { return min(maxInView, s.mostHeld()*7/8) }

// Budget is the bytes that some replicas may yet take, among them.
type Budget int

// take charges for one chunk, whether or not its tiles are all zero, since one edit changes that.
func (b *Budget) take(s *Shape) (ok bool) {
	if int(*b) < s.chunkBytes() {
		return false
	}
	*b -= Budget(s.chunkBytes())
	return true
}

func (b *Budget) giveBack(s *Shape) { *b += Budget(s.chunkBytes()) }
