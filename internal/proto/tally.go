package proto

import (
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/link"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/report"
)

// Tally counts a connection's reliable commands by wire id: on the client those that were
// sent, and on the server those that were handled. At a transfer the difference is lost.
type Tally []uint64

// Add counts a message, if it is a reliable command.
func (t *Tally) Add(table *TypeTable, d *Decl) {
	if d.Kind != KindCommand || d.Mode > ReliableUnordered || !table.Has(d) {
		return
	}
	if *t == nil {
		*t = make(Tally, len(table.ByWire))
	}
	(*t)[table.WireIDs[d.Index]]++
}

// Of returns a type's count.
func (t Tally) Of(wireID int) uint64 {
	if wireID < len(t) {
		return t[wireID]
	}
	return 0
}

// ReadTally reads one.
func ReadTally(r *schema.Reader) Tally {
	t := make(Tally, min(r.ReadUvarint(), maxDeclarations))
	for i := range t {
		t[i] = r.ReadUvarint()
	}
	return t
}

// NewNetStats joins a link's figures with its transport's.
func NewNetStats(transport string, l link.Stats, traffic drive.Traffic) report.NetStats {
	if l.Outage > 0 {
		l.LossOut = 1
	}
	if l.Silent {
		l.LossIn = 1
	}
	return report.NetStats{
		Transport: transport,
		RTT:       l.MeanRTT, Jitter: l.MeanJitter, Outage: l.Outage,
		LossIn: l.LossIn, LossOut: l.LossOut,
		BytesReceived: traffic.BytesReceived, BytesSent: traffic.BytesSent,
		PacketsReceived: traffic.PacketsReceived, PacketsSent: traffic.PacketsSent,
		Resends: l.Resends + l.Repeats, Discarded: l.Dropped + l.Oversized, QueuedBytes: l.QueuedBytes, Rate: l.Rate,
	}
}
