package member

import (
	"bytes"
	"errors"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/route"
)

const resumeMagic = "TWP\x01"

// ParseResume returns the route.Config.Identity inside a guest's resume token.
func ParseResume(token []byte) (identity [32]byte, err error) {
	key, ok := bytes.CutPrefix(token, []byte(resumeMagic))
	if len(token) > 0 && (!ok || len(key) != len(identity)) {
		return identity, errors.New("not the resume token of a player-hosted room; join without one")
	}
	copy(identity[:], key)
	return identity, nil
}

// guest is a client's line to the founder of a star.
type guest struct {
	*Member
	host   drive.ID
	closed bool
}

// Guest returns the line of a client that plays in another member's room.
func (m *Member) Guest() drive.Line { return &guest{Member: m} }

func (g *guest) Poll() (drive.Event, bool) {
	for {
		ev, ok := g.Member.Poll()
		if !ok || g.closed {
			return drive.Event{}, false
		}
		if ev.Kind == drive.Opened && g.host == 0 {
			g.host = ev.From
		}
		if ev.From != g.host && ev.From != 0 {
			continue
		}
		if ev.Kind == drive.Closed {
			g.Close()
		}
		return ev, true
	}
}

func (g *guest) Close() {
	g.closed = true
	g.Member.Close()
}

func (g *guest) Send(payload []byte)    { g.Member.Send(g.host, payload) }
func (g *guest) Transport() string      { return g.Path(g.host) }
func (g *guest) Traffic() drive.Traffic { return g.peer(g.host).Traffic }

func (g *guest) ResumeToken() (token []byte) {
	g.With(func(_ time.Duration, node *route.Node) {
		identity := node.Identity()
		token = append([]byte(resumeMagic), identity[:]...)
	})
	return token
}
