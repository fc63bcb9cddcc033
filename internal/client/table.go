package client

import (
	"cmp"
	"math"
	"slices"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/predict"
)

// Table holds a client's entities of one type.
type Table struct {
	// These are the game's handlers.
	OnSpawn, OnChange, OnDespawn []func(proto.ID, proto.Value)
	OnReject                     []func(proto.ID)

	decl      *proto.Decl
	layout    *schema.Layout
	client    *Client
	wireType  int // -1 if the server does not send the type
	byID      map[proto.ID]*replica
	listed    []*replica
	predicted []*replica // in the server's order
	retired   []*replica // no longer predicted, and still to be looked after
	writing   []*replica
	carried   []*replica // those with carriedTicks, in the server's order
	watches   []*Watch
	rejected  []proto.ID
	free      []*replica
	untidy    bool

	// limits codes what an owner writes. writePatch is nil unless the server's build has other fields.
	limits     *schema.Layout
	writePatch *writePatch
	// serverLacksParent says that only this build has the type's parent field.
	serverLacksParent bool

	// remote is the unpredicted entities, as rules see them, and remoteIDs their wire ids.
	remote        proto.States
	remoteIDs     []snapshot.ID
	unpacked      []bool
	remoteVersion uint64
	// captures holds what was drawn for recent ticks, once a rule has asked for it.
	captures []capture
	rulesSee bool

	// Scratch space.
	seen                     proto.States
	blender                  proto.Blender
	scratch, incoming, eased proto.Value
	seenOne                  proto.Results
	ruled                    ruledFields
	rows                     [2]schema.Row
}

// maxFreeReplicas bounds what a table keeps for reuse after a crowd has gone.
const maxFreeReplicas = 1024

func (c *Client) newTable(d *proto.Decl) *Table {
	t := &Table{decl: d, layout: d.Layout, client: c, wireType: -1, byID: map[proto.ID]*replica{}, blender: proto.NewBlender(d.Layout)}
	proto.Allocate(t.layout, &t.scratch, &t.incoming)
	c.allTables = append(c.allTables, t)
	return t
}

// replica is a client's copy of one entity.
type replica struct {
	id     proto.ID
	wireID snapshot.ID // zero for a predicted spawn that the server has yet to confirm
	meta   snapshot.Meta

	// For drawing.
	onTimeline, shown, changed bool
	drawn                      proto.Value
	decoded                    schema.Decoded // of drawn
	drawnFrame                 uint64
	drawnEpoch                 uint8
	source                     drawSource
	// handover eases a change of hands.
	handover *predict.Smoother[proto.Value]
	// Once prediction has ended, lastTick is that of value, and coastsUntil the moment by
	// which the timeline should have caught up.
	lastTick, coastsUntil uint64
	// hiddenUntil keeps an entity that ended while predicted from showing again as the
	// drawn moment goes through its past.
	hiddenUntil uint64

	// For an OwnerWritten entity that was written, value is the server's with the edits over it.
	written    bool
	edits      editLog
	editedFrom *editOrigin // see origin

	predicted bool
	predictedState

	carriedTicks carriedTicks

	// attachment is nil unless its type has a parent field. Then drawn is relative to the parent.
	attachment *attachment
}

// predictedState is the part of a replica that prediction uses.
type predictedState struct {
	// A rule may share value's slices and maps with anything else, so the library never writes into them.
	value, previous proto.Value
	// start is the state that the rules last began from: the server's, or a spawn's.
	start        proto.Value
	sample       snapshot.Stamp // of the server's state that was last adopted
	alive        bool
	born, bornIn uint64
	smoother     *predict.Smoother[proto.Value]
	past         proto.Array // only while someone watches corrections
	pastTicks    []uint64

	// Set during a reconciliation.
	adopted, kept, wasAlive    bool
	was, wasPrevious, wasStart proto.Value
	wasMeta                    snapshot.Meta
}

// clear despawns everything, at the end of a room session.
func (t *Table) clear() {
	for _, r := range t.listed {
		r.predicted, r.onTimeline = false, false
		r.source, r.coastsUntil = fromTimeline, 0
		t.announce(r, false)
	}
	clear(t.byID)
	t.listed, t.writing, t.carried, t.rejected = nil, nil, nil, nil
	t.leaveSession()
}

// noVersion is a remoteVersion that is never up to date.
const noVersion = math.MaxUint64

// leaveSession forgets all that rests on the session's receiver.
func (t *Table) leaveSession() {
	t.wireType, t.remoteVersion = -1, noVersion
	t.predicted, t.retired, t.remote, t.remoteIDs, t.captures = nil, nil, nil, nil, nil
}

func (t *Table) allocate(r *replica) {
	proto.Allocate(t.layout, &r.drawn, &r.value, &r.previous, &r.start, &r.was, &r.wasPrevious, &r.wasStart)
}

// replica returns the replica with an id, making it if need be.
func (t *Table) replica(id proto.ID) *replica {
	r := t.byID[id]
	if r != nil {
		return r
	}
	if last := len(t.free) - 1; last >= 0 {
		r, t.free = t.free[last], t.free[:last]
	} else {
		r = new(replica)
		t.allocate(r)
	}
	r.id, r.wireID = id, 0
	r.drawnFrame, r.changed = 0, false
	r.source, r.coastsUntil = fromTimeline, 0
	r.stopEasing()
	t.resetAttachment(r)
	t.byID[id], t.listed = r, append(t.listed, r)
	return r
}

// newSmoother allocates at once all the states that a smoother keeps.
func (t *Table) newSmoother(ease predict.Ease) *predict.Smoother[proto.Value] {
	const states = 17
	layout, spare, used := t.layout, proto.NewArray(t.layout, states), 0
	return predict.NewSmoother(predict.Ops[proto.Value]{
		Shift:    func(dst, from, to *proto.Value, weight float64) { layout.Shift(*dst, *from, *to, weight) },
		Distance: func(a, b *proto.Value) float64 { return layout.Distance(*a, *b) },
		Differs:  func(a, b *proto.Value) bool { return layout.Differs(*a, *b) },
		Copy: func(dst, src *proto.Value) {
			if *dst == nil && used < states {
				*dst, used = spare.At(used), used+1
			} else if *dst == nil {
				*dst = layout.New()
			}
			layout.Copy(*dst, *src)
		},
	}, ease)
}

func (r *replica) stopEasing() {
	for _, smoother := range [...]*predict.Smoother[proto.Value]{r.smoother, r.handover} {
		if smoother != nil {
			smoother.Clear()
		}
	}
}

// tidy forgets the replicas that nothing refers to.
func (t *Table) tidy() {
	t.untidy = false
	t.carried = slices.DeleteFunc(t.carried, func(r *replica) bool { return r.source != fromCarried })
	t.listed = slices.DeleteFunc(t.listed, func(r *replica) bool {
		if r.shown || r.onTimeline || r.predicted || r.written || r.hiddenUntil != 0 {
			return false
		}
		if delete(t.byID, r.id); len(t.free) < maxFreeReplicas {
			t.free = append(t.free, r)
		}
		return true
	})
}

// rank orders replicas as the server orders its entities: unconfirmed spawns are newest.
func (r *replica) rank() uint64 { return cmp.Or(r.wireID, uint64(r.id)) }
