package snapshot

// model is what the coder has learned: one entry per context. An entry holds
// the odds of a clear flag in its high 12 bits, offset so that a zero entry
// means even odds, and in its low 4 how often it has been used.
type model []uint16

const (
	oddsBits = 12
	// maxModel bounds a model. Games with more contexts share entries, which
	// costs a little compression and nothing else.
	maxModel = 1 << 12
)

// pace makes a new context learn fast and a seasoned one hold steady.
var pace = [16]uint8{2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 4, 4, 4, 4, 5}

func odds(entry uint16) uint32 { return uint32(entry>>4) ^ 1<<(oddsBits-1) }

func learn(entry uint16, set bool) uint16 {
	chance, uses := odds(entry), entry&15
	if set {
		chance -= chance >> pace[uses]
	} else {
		chance += (1<<oddsBits - chance) >> pace[uses]
	}
	return uint16(chance^1<<(oddsBits-1))<<4 | min(uses+1, 15)
}

// load makes m a copy of seed with the given size. An empty seed is the blank model.
func (m model) load(seed model, size int) model {
	if cap(m) < size {
		m = make(model, size)
	}
	m = m[:size]
	clear(m[copy(m, seed):])
	return m
}

// The contexts that all types share. Each type's own follow them.
const (
	ctxUsual    = 0 // 2: by whether the listed entity was usual before
	ctxListed   = 2
	ctxEnd      = 3
	ctxGone     = 4
	ctxWhole    = 5
	ctxAtRef    = 6
	ctxStill    = 7  // 3: whole, moving baseline, still baseline
	ctxLagged   = 10 // 1
	ctxLed      = 11 // 3, as ctxStill
	ctxMeta     = 14 // 2: delta, whole
	ctxMetaPart = 16 // 7
	ctxLater    = 23
	ctxComplete = 24
	ctxSave     = 25
	ctxSkips    = 26
	ctxForm     = 27 // 4

	ctxIndex      = 2 * numberContexts
	ctxSkip       = 3 * numberContexts
	ctxID         = 4 * numberContexts
	ctxType       = 5 * numberContexts
	ctxAge        = 6 * numberContexts
	ctxLag        = 7 * numberContexts
	ctxGoneLag    = 8 * numberContexts
	ctxLead       = 9 * numberContexts
	ctxMetaValue  = 10 * numberContexts
	ctxBlobLength = 11 * numberContexts
	sharedContext = 12 * numberContexts
)

// placeContexts returns where each type's contexts start, and the model's size.
func placeContexts(layouts []*layout) (starts []int, size int) {
	size = sharedContext
	for _, l := range layouts {
		starts = append(starts, size)
		size += l.contexts
	}
	return starts, min(size, maxModel)
}
