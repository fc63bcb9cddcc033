package fleet

import (
	"context"
	"time"

	"github.com/tickwire/tickwire/match"
)

// arrive notes a player who has connected, however long they go on to load.
func (m *Match) arrive(player string) {
	m.change(func() { m.arrived[player] = true })
}

// startArrivalTime goes by this machine's clock, which may differ from the matchmaker's.
func (m *Match) startArrivalTime(info match.Match) {
	m.change(func() { m.arriveBy = time.Now().Add(info.ArriveBy.Sub(info.Opened)) })
}

// attendance returns who has not come so far, or nil once the matchmaker has been told.
func (m *Match) attendance() *match.Attendance {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.info.ArriveBy.IsZero() {
		return nil
	}
	attendance := &match.Attendance{}
	for _, team := range m.info.Teams {
		for _, p := range team {
			if !p.Replacement && !m.arrived[p.ID] {
				attendance.Absent = append(attendance.Absent, p.ID)
				attendance.Early = m.arriveBy.IsZero() || time.Now().Before(m.arriveBy)
			}
		}
	}
	return attendance
}

// awaitsPlayers reports whether someone who has not come still has time to.
func (m *Match) awaitsPlayers() bool {
	attendance := m.attendance()
	return attendance != nil && attendance.Early
}

// sendAttendance looks afresh for each try, so that players who come while the
// matchmaker is down are counted.
func (h *hosted) sendAttendance() error {
	if h.m.attendance() == nil {
		return nil
	}
	info, err := h.retry(h.life, mayPass, func(ctx context.Context) (match.Match, error) {
		if attendance := h.m.attendance(); attendance != nil {
			return h.api.ReportAttendance(ctx, h.m.id, *attendance)
		}
		return h.m.Info(), nil
	})
	h.m.update(info)
	return err
}
