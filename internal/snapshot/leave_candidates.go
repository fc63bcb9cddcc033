package snapshot

// The leave candidates are the linked entities that could leave the view while the enter
// candidates hold. The rest are too deep inside for their distance to need checking.

// findLeaveCandidates starts them afresh, when the enter candidates are about to be.
func (v *Viewer) findLeaveCandidates() {
	v.leaveCandidates = v.leaveCandidates[:0]
	for i := range v.summaries {
		b := &v.summaries[i]
		b.mayLeave = false
		v.addLeaveCandidate(b, hysteresis-candidateMargin)
	}
}

// lateCore is the share of the radius that is safe at any time, since the centre may
// yet cross the candidates' margin twice over.
const lateCore = hysteresis - 2*candidateMargin

func (v *Viewer) addLeaveCandidate(b *linkSummary, coreShare float64) {
	core := v.sight.radius * coreShare
	if !b.mayLeave && b.placed && core > 0 && !(v.sight.nearest(&v.world.cullInfos[b.slot].position) <= core*core) {
		b.mayLeave, v.leaveCandidates = true, append(v.leaveCandidates, b.slot)
	}
}

// checkLeaveCandidates marks for review the links whose entities have left, and drops them.
func (v *Viewer) checkLeaveCandidates() {
	outer, cullInfos := v.sight.radius*hysteresis, v.world.cullInfos
	for i := len(v.leaveCandidates) - 1; i >= 0; i-- {
		g := &cullInfos[v.leaveCandidates[i]]
		if v.sight.nearest(&g.position) <= outer*outer {
			continue
		}
		if b := v.watch(g.id); b != nil {
			b.mayLeave = false
		}
		v.leaveCandidates[i] = v.leaveCandidates[len(v.leaveCandidates)-1]
		v.leaveCandidates = v.leaveCandidates[:len(v.leaveCandidates)-1]
	}
}
