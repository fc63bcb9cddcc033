package snapshot

import (
	"math"
	"slices"
)

// ViewerConfig configures a Viewer.
type ViewerConfig struct {
	// Owner is this client's number in Meta.Owner. With 0 it owns nothing.
	Owner uint32
	// Types lists, in the client's order, the world's types that it is sent.
	// Nil means all of them, in the world's order.
	Types []int
	// FullState sends every visible entity whole in every snapshot.
	FullState bool
}

// Viewer is the server's side of one client: what it may see, what it was sent,
// and what it has acknowledged.
type Viewer struct {
	world              *World
	owner              uint32
	fullState, measure bool
	watching           bool      // some summary may have a reason to be inspected
	final              bool      // the snapshot is the last
	layouts            []*layout // by the client's type
	wireTypes          []int     // by the world's type; -1 if it is never sent
	contexts           []int
	modelSize          int

	sight           sight
	enterCandidates enterCandidates
	leaveCandidates []int32 // slots, perhaps of entities that are no longer linked
	groups          []uint32
	rule            func(ID, Slot) bool
	prediction      func(typ int, meta Meta) Prediction
	cutoff          cutoff

	links      []*link       // ordered by id
	summaries  []linkSummary // of the links, in the same order
	sending    sendingLinks
	spareLinks pool[link] // its own, so that its links lie close together
	// surveyed is the World's count of commits at the last survey, or 0 if a
	// setting has changed since.
	surveyed     uint64
	surveys      uint64
	own          []*link // as of the last survey
	departed     int     // links whose removal is not yet acknowledged
	plan         plan
	needsHistory uint64 // the oldest tick that its records come from
	sent         sentLog
	seeds        seeds
	rewind       rewindScratch
	stream       *stream // nil until needed
	awaits       awaits
	barriers     []Stamp
	barred       []ID
	stats        Stats
}

// linkSummary lets a survey pass over most links without reading them.
type linkSummary struct {
	slot int32
	// watch is the reasons to inspect it at each survey.
	watch            uint8
	phase            linkPhase
	placed, mayLeave bool
}

// linkPhase is what the last inspection of a link found. Each has a bit of its own.
type linkPhase uint8

const (
	linkIdle    linkPhase = 1 << iota >> 1
	linkSending           // it has a record in each snapshot
	linkFirst             // likewise, and it is exact, so that goes first
	// linkDormant is out of view, as the client knows, and is kept only for rewinds. Its entity
	// is an enter candidate.
	linkDormant
)

const (
	watchRule      = 1 << iota // the game's rule may hide it
	watchThinned               // it is unsettled, but thin snapshots need not look at it
	watchUnsettled             // it has something to send, though it may not be moving
	watchKind                  // it is hidden or exact, or may have changed in kind
)

// link is one viewer's dealings with one entity. Its ticks count its implicit records only
// after catchUp.
type link struct {
	entity *entity
	// The ticks of the newest acknowledged record, or 0, and of the latest one. If the first is
	// implicit, implicitBase is the index of its part.
	baseTick, lastTick, implicitBase uint64
	// Its latest run had a record after the tick runFrom, and up to runUntil, in each part whose
	// range held its id. runUntil is openRun while that goes on.
	runFrom, runUntil uint64
	beforeRun         uint64 // the tick of its last record before runFrom
	// since is the tick from which records are of the present kind: visible or
	// gone, in this form, and split or not. An older record is no baseline and settles nothing.
	since    uint64
	caughtUp uint32 // the log's implicitNews
	lastLag  int32

	// The log's indexes of the newest acknowledged entry and of the latest one, or 0.
	base, last uint64
	// serial counts the records that have been written in full, and baseSerial those up to the baseline.
	baseSerial, serial uint32
	// The ticks for which the budget has held back news, and held back the latest record.
	waited, lastWait uint16
	lost             bool // the latest entry was reported lost, or a first one has been promised
	waiting          bool // it had news at the last snapshot, which did not go
	// restless says that it has had a moving or an implicit record since it was last settled.
	restless bool
	form     form
	unkept   uint8 // how many records have left the log since kept[0]

	visible bool
	// It is exact, and it is the client's own; or it was, and the client may not know otherwise yet.
	exact, own bool
	split      bool
	marked     bool   // its records may need marks
	typ        uint16 // the client's
	// size is the bytes of a recent record, if it is exact or that was of a rest.
	size uint8
	// The two newest records that have left the log and that the client has.
	kept [2]*record
}

// NewViewer adds a client that sees everything until told otherwise.
func (w *World) NewViewer(cfg ViewerConfig) *Viewer {
	v := &Viewer{world: w, owner: cfg.Owner, fullState: cfg.FullState, groups: []uint32{0}}
	v.wireTypes = make([]int, len(w.layouts))
	types := cfg.Types
	for typ := range w.layouts {
		v.wireTypes[typ] = -1
		if cfg.Types == nil {
			types = append(types, typ)
		}
	}
	for wireType, typ := range types {
		v.wireTypes[typ] = wireType
		v.layouts = append(v.layouts, w.layouts[typ])
	}
	v.contexts, v.modelSize = placeContexts(v.layouts)
	v.Reset()
	w.viewers = append(w.viewers, v)
	return v
}

// Close gives the viewer's memory back to the world. It must not be used again.
func (v *Viewer) Close() {
	v.Reset()
	v.world.viewers = slices.DeleteFunc(v.world.viewers, func(other *Viewer) bool { return other == v })
}

// Reset forgets all that the client was sent, and keeps the viewer's settings.
// The client must start a new Receiver, and give it no part from before.
// Sequence numbers may start again.
func (v *Viewer) Reset() {
	for ; v.sent.records.len() > 0; v.sent.records.pop() {
		e := v.sent.records.front()
		v.world.releaseRecord(e.link.entity.typ, e.record)
	}
	for _, l := range v.links {
		v.releaseLink(l)
	}
	v.links, v.summaries, v.sending = nil, nil, sendingLinks{}
	v.departed, v.surveyed = 0, 0
	v.enterCandidates, v.leaveCandidates = enterCandidates{}, nil
	v.plan, v.sent, v.seeds = plan{overBudget: true, recordBytes: 8}, sentLog{owedTick: 1}, seeds{}
	v.own, v.stream, v.awaits, v.barred, v.final = nil, nil, awaits{}, nil, false
	v.rewind.anchor, v.spareLinks = anchor{}, pool[link]{}
}

// SetSight limits the view to within radius of any of the centres, which it
// copies. An entity in view stays so until it is a tenth further out. A radius
// of 0 sees everything, and then the centres are unused.
func (v *Viewer) SetSight(centres [][3]float64, radius float64) {
	if !(radius > 0) || math.IsInf(radius, 0) {
		radius = 0
	}
	v.sight = sight{append(v.sight.centres[:0], centres...), radius}
}

// Subscribe shows or hides the entities of a group.
func (v *Viewer) Subscribe(group uint32, on bool) {
	switch i, subscribed := slices.BinarySearch(v.groups, group); {
	case group == 0:
	case on && !subscribed:
		v.groups, v.surveyed = slices.Insert(v.groups, i, group), 0
	case !on && subscribed:
		v.groups, v.surveyed = slices.Delete(v.groups, i, i+1), 0
	}
}

// SetGroups subscribes to these groups and no others.
func (v *Viewer) SetGroups(groups []uint32) {
	v.groups, v.surveyed = v.groups[:1], 0
	for _, group := range groups {
		v.Subscribe(group, true)
	}
}

// SetRule hides each entity for which rule returns false. It is asked at each snapshot
// about entities of the ruled types that pass the other tests and that this client does
// not own. It must not call the Viewers of this world. Nil removes it.
func (v *Viewer) SetRule(rule func(ID, Slot) bool) { v.rule, v.surveyed = rule, 0 }

// SetPrediction says which entities the client predicts; typ is the world's. An answer
// stands until the entity's Meta changes or SetPrediction is called again.
func (v *Viewer) SetPrediction(prediction func(typ int, meta Meta) Prediction) {
	v.prediction, v.surveyed = prediction, 0
}

func (v *Viewer) predicts(e *entity) Prediction {
	if v.prediction == nil {
		return Unpredicted
	}
	return v.prediction(e.typ, e.meta)
}

// Sees reports whether the entity was in view at the latest Plan.
func (v *Viewer) Sees(id ID) bool {
	l := v.find(id)
	return l != nil && l.visible
}

func (v *Viewer) find(id ID) *link {
	if i, ok := v.search(id); ok {
		return v.links[i]
	}
	return nil
}

// watch has the next survey review the link to an entity, and returns its summary, if it has one.
func (v *Viewer) watch(id ID) *linkSummary {
	i, ok := v.search(id)
	if !ok {
		return nil
	}
	v.summaries[i].watch |= watchKind
	v.watching = true
	return &v.summaries[i]
}

// search returns the place of the first link whose id is at least this one, and whether it is this one.
func (v *Viewer) search(id ID) (int, bool) {
	summaries, cullInfos := v.summaries, v.world.cullInfos
	if len(summaries) == 0 {
		return 0, false
	}
	i := lastWhere(len(summaries), func(i int) bool { return cullInfos[summaries[i].slot].id <= id })
	found := cullInfos[summaries[i].slot].id
	return i + count(found < id), found == id
}

// due is the oldest tick whose record would bring the client up to date.
func (l *link) due() uint64 {
	if !l.visible {
		return l.since
	}
	return max(l.since, l.entity.due[l.form])
}

// settled reports that the client has acknowledged the entity as it is now. It
// goes by ticks and not by values, because a value that changed and changed
// back may have reached the client in between.
func (l *link) settled() bool { return l.baseTick >= l.due() }

func (v *Viewer) releaseLink(l *link) {
	w := v.world
	v.releaseKept(l)
	if v.stream != nil {
		delete(v.stream.entities, l.entity.id)
	}
	w.releaseEntity(l.entity)
	v.spareLinks.put(l)
}
