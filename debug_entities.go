package tickwire

import "github.com/tickwire/tickwire/wire"

// These bound the entities in one report.
const (
	maxInspected       = 50
	maxInspectedFields = 64
)

// inspect reads entities without touching them, which would make the tick commit them.
func (r *Room) inspect(query DebugQuery, report *DebugReport) {
	report.Census = map[string]int{}
	for _, table := range r.entities.tables {
		d := table.declaration()
		if report.Census[d.name] = table.count(); d.name != query.EntityType {
			continue
		}
		report.Fields, _ = formatRow(d.schemas[0], wire.Row{})
		var row wire.Row
		table.each(func(e *entity) {
			owner, controller := PeerID(e.meta.Owner), seatPeer(e.meta.Seat)
			if query.Owner != 0 && query.Owner != owner && query.Owner != controller {
				return
			}
			if report.Matching++; report.Matching <= query.Skip || len(report.Entities) == maxInspected {
				return
			}
			e.record.pack(&row)
			found := EntityReport{ID: e.id, Owner: owner, Controller: controller}
			_, found.Values = formatRow(d.schemas[0], row)
			if p := r.Peer(query.Peer); p != nil && p.conn != nil && p.conn.viewer != nil {
				found.InView = d.shared() && p.conn.viewer.Sees(e.wireID)
			}
			report.Entities = append(report.Entities, found)
		})
	}
}

func formatRow(schema *wire.Schema, row wire.Row) (paths, values []string) {
	for path, value := range schema.Format(row) {
		if paths, values = append(paths, path), append(values, clipText(value, maxValueBytes)); len(paths) == maxInspectedFields {
			break
		}
	}
	return paths, values
}

func (t *serverTable[T]) count() int { return len(t.byID) }

func (t *serverTable[T]) each(visit func(*entity)) {
	for _, e := range t.records {
		if e.alive {
			visit(&e.entity)
		}
	}
}

func (e *record[T]) pack(row *wire.Row) { e.table.codec.Pack(row, &e.value) }
