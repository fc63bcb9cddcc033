package proto

import (
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/report"
)

// MismatchWarning is what both sides log of one.
const MismatchWarning = "an Optional type is not sent between these builds"

const maxWhyBytes = 400

func writeMismatches(w *schema.Writer, list []report.Mismatch) {
	w.WriteUvarint(uint64(len(list)))
	for _, m := range list {
		w.WriteString(m.Name)
		w.WriteString(m.Kind)
		w.WriteBool(m.OnClient)
		w.WriteBool(m.OnServer)
		w.WriteString(m.Why)
	}
}

func readMismatches(r *schema.Reader) (list []report.Mismatch) {
	for range min(r.ReadUvarint(), 2*maxDeclarations) {
		list = append(list, report.Mismatch{
			Name: r.ReadString(MaxNameBytes), Kind: r.ReadString(MaxNameBytes), OnClient: r.ReadBool(), OnServer: r.ReadBool(), Why: r.ReadString(maxWhyBytes),
		})
	}
	return list
}
