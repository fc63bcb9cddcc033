package snapshot

// The rim is the linked entities that could leave the view while the fringe holds. The
// rest are too deep inside for their distance to need checking.

// findRim starts the rim afresh, for a fringe that is about to be.
func (v *Viewer) findRim() {
	v.rim = v.rim[:0]
	for i := range v.links {
		b := &v.links[i]
		b.onRim = false
		v.addToRim(b, hysteresis-fringeMargin)
	}
}

// lateCore is the share of the radius that is safe at any time, since the centre may
// yet cross the fringe's margin twice over.
const lateCore = hysteresis - 2*fringeMargin

func (v *Viewer) addToRim(b *brief, coreShare float64) {
	core := v.sight.radius * coreShare
	if !b.onRim && b.placed && core > 0 && !(v.sight.nearest(&v.world.glances[b.slot].position) <= core*core) {
		b.onRim, v.rim = true, append(v.rim, b.slot)
	}
}

// checkRim marks for review the links whose entities have left, and takes them off it.
func (v *Viewer) checkRim() {
	outer, glances := v.sight.radius*hysteresis, v.world.glances
	for i := len(v.rim) - 1; i >= 0; i-- {
		g := &glances[v.rim[i]]
		if v.sight.nearest(&g.position) <= outer*outer {
			continue
		}
		if b := v.findBrief(g.id); b != nil {
			b.watch, b.onRim = b.watch|watchKind, false
		}
		v.rim[i] = v.rim[len(v.rim)-1]
		v.rim = v.rim[:len(v.rim)-1]
	}
}
