package snapshot

import "github.com/tickwire/tickwire/internal/prefetch"

// Prefetch asks for the memory beyond the Viewer itself that a tick is likely to use.
func (v *Viewer) Prefetch() {
	v.sent.parts.Prefetch()
	v.sent.records.Prefetch()
	v.sent.lists.Prefetch()
	prefetch.Slice(v.sent.fated)
	prefetch.Slice(v.summaries)
	if v.watching {
		prefetch.Slice(v.links)
	}
	prefetch.Slice(v.own)
	prefetch.Slice(v.groups)
	prefetch.Slice(v.layouts)
	prefetch.Slice(v.contexts)
	prefetch.Slice(v.wireTypes)
}
