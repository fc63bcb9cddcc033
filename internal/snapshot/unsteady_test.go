package snapshot

import "testing"

// checkHolders counts who holds each record, and returns the most that hold any one.
func checkHolders(t *testing.T, w *World) (most int32) {
	t.Helper()
	holders := map[*record]int32{}
	for _, body := range w.unsteady.bodies {
		holders[body.against]++
		holders[body.logged]++
	}
	for _, v := range w.viewers {
		for i := v.sent.records.first(); i <= v.sent.records.last(); i++ {
			holders[v.sent.records.at(i).record]++
		}
		for _, l := range v.links {
			holders[l.kept[0]]++
			holders[l.kept[1]]++
		}
	}
	delete(holders, nil)
	for r, n := range holders {
		if r.holders != n {
			t.Fatalf("a record counts %d holders, and has %d", r.holders, n)
		}
		most = max(most, n)
	}
	inUse := 0
	for _, pool := range w.spareRecords {
		inUse += pool.made - len(pool.free)
	}
	if inUse != len(holders) {
		t.Fatalf("%d records are in use, and %d are held", inUse, len(holders))
	}
	return most
}

func TestClientsThatPredictOneEntityShareItsRecords(t *testing.T) {
	r := newRig(t, WorldConfig{})
	r.world.SetBusy(0)
	const clients = 5
	for i := range 120 {
		if i%7 == 0 && len(r.clients) < clients {
			r.join("rtt=60ms", ViewerConfig{}, 0).viewer.SetPrediction(func(int, Meta) Prediction { return Shared })
		}
		r.put(1, Meta{}, unit{X: float32(i*i) / 17})
		r.step()
	}
	r.run(60)
	for _, c := range r.clients {
		if got, _ := c.latestUnit(1); got.X != float32(119*119)/17 {
			t.Errorf("a client has %v", got.X)
		}
	}
	if most := checkHolders(t, r.world); most < clients {
		t.Errorf("at most %d of %d clients share a record", most, clients)
	}
}
