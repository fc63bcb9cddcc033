package debug

import (
	"slices"
	"strconv"
	"time"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/server"
	"github.com/tickwire/tickwire/report"
)

// A ledger is a list of byte counts and message counts, so that one can be taken from
// another. It has a part for each direction, laid out as here, and then the entity types.
const (
	ledgerDatagrams = iota
	ledgerPackets   // inside the encryption
	ledgerHeaders
	ledgerState
	ledgerSnapshots
	ledgerChannels
	// Then a size and a count for each of the protocol's messages and each declaration.
	ledgerMessages = ledgerChannels + proto.ChannelCount
)

type ledgerLayout struct {
	// up is where the second direction starts.
	up, size int
	// An entity type has its updates, its framing, its cells and its blobs.
	types []ledgerType
}

type ledgerType struct {
	decl  *proto.Decl
	start int
}

// byteMeter counts for one client. now runs from the start of the connection or of the
// meter, and last is what has been handed to the watchers.
type byteMeter struct {
	layout    *ledgerLayout
	now, last []float64
}

// byteTally is one watcher's count, for a peer or for all.
type byteTally struct {
	ledger []float64
	peer   proto.PeerID
	span   time.Duration
}

func (o *observer) layout() *ledgerLayout {
	if o.ledger == nil {
		l := &ledgerLayout{up: ledgerMessages + 2*(proto.FirstTypeID+len(o.room.Game.Decls))}
		l.size = 2 * l.up
		for _, table := range o.room.Tables {
			if d := table.Decl; d.Shared() {
				l.types = append(l.types, ledgerType{d, l.size})
				l.size += 2 + len(d.Schemas[0].Cells()) + len(d.Schemas[0].Blobs())
			}
		}
		o.ledger = l
	}
	return o.ledger
}

func (t *byteTally) covers(c *conn) bool {
	return t.ledger != nil && (t.peer == 0 || t.peer == c.Peer.ID)
}

func (m *byteMeter) count(c *conn, up bool, id, size int) {
	if d := c.Table.Find(id); d != nil {
		id = proto.FirstTypeID + d.Index
	} else if id < 0 || id >= proto.FirstTypeID {
		return
	}
	at := ledgerMessages + 2*id
	if up {
		at += m.layout.up
	}
	m.now[at] += float64(size)
	m.now[at+1]++
}

// read brings the counts that others keep up to date.
func (m *byteMeter) read(c *conn) {
	traffic, stats, viewer := c.Room.Host.Traffic(c.Session), c.Link.Stats(), c.Viewer.Stats()
	down, up := m.now, m.now[m.layout.up:]
	down[ledgerDatagrams], up[ledgerDatagrams] = float64(traffic.BytesSent), float64(traffic.BytesReceived)
	down[ledgerPackets], up[ledgerPackets] = float64(stats.Sent.Bytes), float64(stats.Received.Bytes)
	down[ledgerHeaders], up[ledgerHeaders] = float64(stats.Sent.HeaderBytes), float64(stats.Received.HeaderBytes)
	down[ledgerState], up[ledgerState] = float64(stats.Sent.StateBytes), float64(stats.Received.StateBytes)
	down[ledgerSnapshots] = float64(viewer.Bytes)
	for i := range proto.ChannelCount {
		channel := c.Link.ChannelStats(i)
		down[ledgerChannels+i], up[ledgerChannels+i] = float64(channel.BytesSent), float64(channel.BytesReceived)
	}
	for i, t := range viewer.Types {
		// These bytes are counted under their fields.
		down[ledgerChannels+proto.ChannelStream] -= t.Streamed
		down[ledgerSnapshots] += t.Streamed
		down[ledgerState] += t.Streamed
		into := m.now[m.layout.types[i].start:]
		into[0], into[1] = float64(t.Records), t.Framing
		copy(into[2+copy(into[2:], t.Cells):], t.Blobs)
	}
}

// meter starts or stops counting a client's bytes, as the watchers want.
func (o *observer) meter(c *conn) {
	wanted := slices.ContainsFunc(o.watchers, func(w *watcher) bool { return w.bytes.covers(c) })
	if c.Viewer.Measure(wanted); !wanted {
		c.probe.meter = nil
	} else if c.probe.meter == nil {
		m := &byteMeter{layout: o.layout(), now: make([]float64, o.layout().size)}
		m.read(c)
		m.last, c.probe.meter = slices.Clone(m.now), m
	}
}

// tallyBytes gives each watcher the bytes since the last sample.
func (o *observer) tallyBytes(span time.Duration) {
	for _, c := range o.room.conns {
		if c.Phase != server.Playing || c.probe == nil || c.probe.meter == nil {
			continue
		}
		m := c.probe.meter
		m.read(c)
		for _, w := range o.watchers {
			for i := 0; w.bytes.covers(c) && i < len(m.now); i++ {
				w.bytes.ledger[i] += m.now[i] - m.last[i]
			}
		}
		copy(m.last, m.now)
	}
	for _, w := range o.watchers {
		switch t := &w.bytes; {
		case !w.query.Bytes || w.stalled(o.room.Now):
			*t = byteTally{}
		case t.ledger == nil || t.peer != w.query.Peer:
			*t = byteTally{ledger: make([]float64, o.layout().size), peer: w.query.Peer}
		default:
			t.span += span
		}
	}
}

func (o *observer) takeBytes(w *watcher) (counts byteCounts, span time.Duration) {
	t := &w.bytes
	if span = t.span; span == 0 {
		return nil, 0
	}
	down, up := t.ledger, t.ledger[o.ledger.up:]
	entities := 0.0
	for _, typ := range o.ledger.types {
		entities += counts.addType(typ.decl, t.ledger[typ.start:])
	}
	counts.add(report.ByteCount{Group: "overhead", Name: "(snapshot headers)", Bytes: down[ledgerSnapshots] - entities})
	counts.add(report.ByteCount{Group: "overhead", Name: "(clock and input feedback)", Bytes: down[ledgerState] - down[ledgerSnapshots]})
	counts.add(report.ByteCount{Up: true, Group: "inputs", Name: "(inputs, views and pings)", Bytes: up[ledgerState]})
	counts.addDirection(o.room.Game, false, down)
	counts.addDirection(o.room.Game, true, up)
	clear(t.ledger)
	t.span = 0
	return counts, span
}

type byteCounts []report.ByteCount

func (list *byteCounts) add(count report.ByteCount) {
	if count.Bytes != 0 || count.Count != 0 {
		*list = append(*list, count)
	}
}

func (list *byteCounts) addType(d *proto.Decl, ledger []float64) (total float64) {
	add := func(field string, at int, count float64) {
		list.add(report.ByteCount{Group: "entities", Name: d.Name, Field: field, Bytes: ledger[at], Count: uint64(count)})
		total += ledger[at]
	}
	add("(ids and timing)", 1, ledger[0])
	cells := d.Schemas[0].Cells()
	for i := range cells {
		add(cells[i].Path, 2+i, 0)
	}
	for i, blob := range d.Schemas[0].Blobs() {
		add(blob.Path, 2+len(cells)+i, 0)
	}
	return total
}

func (list *byteCounts) addDirection(g *proto.Game, up bool, ledger []float64) {
	list.add(report.ByteCount{Up: up, Group: "overhead", Name: "(encryption and keep-alives)", Bytes: ledger[ledgerDatagrams] - ledger[ledgerPackets]})
	list.add(report.ByteCount{Up: up, Group: "overhead", Name: "(packet headers and acks)", Bytes: ledger[ledgerHeaders]})
	// A message is counted when it is queued and its channel when it is sent, so what is
	// left over can be negative in one report. The next makes up for it.
	left := slices.Clone(ledger[ledgerChannels:ledgerMessages])
	for id := range proto.FirstTypeID + len(g.Decls) {
		name, channel := "(protocol)", proto.ChannelOrdered
		switch {
		case id == proto.MessageWelcome, id == proto.MessageReady, id == proto.MessageOutlines && !up:
			channel = proto.ChannelStatics
		case id >= proto.FirstTypeID:
			name, channel = g.Decls[id-proto.FirstTypeID].Name, g.Decls[id-proto.FirstTypeID].Channel
		case id == proto.MessageTimeline:
			name, channel = "(time scale)", proto.ChannelTimeline
		case id == proto.MessageTunnel:
			name, channel = "(killcam)", proto.ChannelUnreliable
		case id == proto.MessageDebug && up:
			name, channel = "(claims for the debugger)", proto.ChannelDebug
		case id == proto.MessageDebug:
			name, channel = "(the debugger's questions)", proto.ChannelUnreliable
		}
		size, count := ledger[ledgerMessages+2*id], ledger[ledgerMessages+2*id+1]
		list.add(report.ByteCount{Up: up, Group: channelName(channel), Name: name, Bytes: size, Count: uint64(count)})
		left[channel] -= size
	}
	for channel, bytes := range left {
		list.add(report.ByteCount{Up: up, Group: channelName(channel), Name: "(framing and resends)", Bytes: bytes})
	}
}

func channelName(channel int) string {
	switch {
	case channel >= proto.ChannelFirstSequenced:
		return "unreliable sequenced"
	case channel >= proto.ChannelFirstLane:
		return "lane " + strconv.Itoa(channel-proto.ChannelFirstLane+1)
	}
	return [...]string{"reliable ordered", "reliable unordered", "unreliable", "timeline", "debug", "statics", "large state", "terrain"}[channel]
}
