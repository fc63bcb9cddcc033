package tickwire

import "testing"

func TestAnOvertakenPacketCannotBringBackInputsThatWereTakenBack(t *testing.T) {
	for _, c := range []struct {
		name   string
		newest uint64
		read   bool
	}{
		{"it is from before the client went back", 200, false},
		{"it is merely late", 99, true},
	} {
		const late = 9
		w := inputWindow{sequence: late + 1, newest: 100}
		if w.follow(late, c.newest); (late >= w.wentBack) != c.read {
			t.Errorf("%s: packets are read from number %d on", c.name, w.wentBack)
		}
	}
}
