package proto

import (
	"fmt"

	"github.com/tickwire/tickwire/internal/schema"
)

// Mismatch is an [Optional] type that a client and its server do not share, and so do not send.
type Mismatch struct {
	// Name is the declaration's, and Kind is as in [TypeInfo].
	Name, Kind string
	// OnClient and OnServer say which builds declare it. If both do, it differs between them.
	OnClient, OnServer bool
}

// String says what is wrong, as in `entity "creature" differs between the client and the server`.
func (m Mismatch) String() string {
	switch {
	case !m.OnClient:
		return fmt.Sprintf("the client lacks %s %q", m.Kind, m.Name)
	case !m.OnServer:
		return fmt.Sprintf("the server lacks %s %q", m.Kind, m.Name)
	}
	return fmt.Sprintf("%s %q differs between the client and the server", m.Kind, m.Name)
}

// MismatchWarning is what both sides log of one.
const MismatchWarning = "an Optional type is not sent between these builds"

func writeMismatches(w *schema.Writer, list []Mismatch) {
	w.WriteUvarint(uint64(len(list)))
	for _, m := range list {
		w.WriteString(m.Name)
		w.WriteString(m.Kind)
		w.WriteBool(m.OnClient)
		w.WriteBool(m.OnServer)
	}
}

func readMismatches(r *schema.Reader) (list []Mismatch) {
	for range min(r.ReadUvarint(), 2*maxDeclarations) {
		list = append(list, Mismatch{r.ReadString(MaxNameBytes), r.ReadString(MaxNameBytes), r.ReadBool(), r.ReadBool()})
	}
	return list
}
