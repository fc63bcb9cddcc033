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

// blankModel has even odds in every context. Nothing learns in it.
var blankModel = make(model, maxModel)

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

// The contexts of a part's framing. Each type's own follow them.
const (
	ctxNext = iota
	ctxListed
	ctxEnd
	ctxWhole
	ctxGone
	ctxAtReference
	ctxLater
	ctxComplete
	ctxSave
	ctxForm // a tree of depth 2
	_
	_
	_
	ctxMark
	ctxSplit

	ctxSkip         = 1 * numberContexts
	ctxID           = 2 * numberContexts
	ctxType         = 3 * numberContexts
	ctxAge          = 4 * numberContexts
	ctxMarkKind     = 5 * numberContexts // a tree of depth 2
	ctxMarkID       = 6 * numberContexts
	ctxMarkAge      = 7 * numberContexts
	ctxCurves       = 8 * numberContexts
	framingContexts = ctxCurves + curveContexts
)

// The contexts of a record's body, counted from the start of its type's. Its
// fields' follow them.
const (
	ctxLinear   = 0  // 2: by whether the baseline was
	ctxSpecial  = 2  // 3: whole, after a moving baseline, after a still one
	ctxStill    = 5  // 3, likewise
	ctxLed      = 8  // 3, likewise
	ctxMeta     = 11 // 3, likewise
	ctxLagged   = 14
	ctxMetaPart = 15 // 7
	ctxNewBulk  = 22
	ctxCurved   = 23 // 4: by the kind of field, and whether the baseline was

	ctxLag        = 2 * numberContexts
	ctxGoneLag    = 3 * numberContexts
	ctxLead       = 4 * numberContexts
	ctxMetaValue  = 5 * numberContexts
	ctxBlobLength = 6 * numberContexts
	bodyContexts  = 7 * numberContexts
)

// placeContexts returns where each type's contexts start, and the model's size.
func placeContexts(layouts []*layout) (starts []int, size int) {
	size = framingContexts
	for _, l := range layouts {
		starts = append(starts, size)
		size += l.contexts
	}
	return starts, min(size, maxModel)
}
