package proto

import (
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/report"
)

// MismatchWarning is what both sides log of one.
const MismatchWarning = "an Optional type is not sent between these builds"

func writeMismatches(w *schema.Writer, list []report.Mismatch) {
	w.WriteUvarint(uint64(len(list)))
	for _, m := range list {
		w.WriteString(m.Name)
		w.WriteString(m.Kind)
		w.WriteBool(m.OnClient)
		w.WriteBool(m.OnServer)
	}
}

func readMismatches(r *schema.Reader) (list []report.Mismatch) {
	for range min(r.ReadUvarint(), 2*maxDeclarations) {
		list = append(list, report.Mismatch{r.ReadString(MaxNameBytes), r.ReadString(MaxNameBytes), r.ReadBool(), r.ReadBool()})
	}
	return list
}
