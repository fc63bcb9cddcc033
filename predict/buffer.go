package predict

import "github.com/tickwire/tickwire/internal/ring"

// DefaultCapacity is the number of inputs that a [Buffer] holds by default.
const DefaultCapacity = ring.DefaultCapacity

// Buffer numbers inputs, and keeps them until they are acknowledged.
type Buffer[I any] = ring.Buffer[I]

// NewBuffer returns a buffer for capacity inputs.
func NewBuffer[I any](capacity int) *Buffer[I] { return ring.NewBuffer[I](capacity) }
