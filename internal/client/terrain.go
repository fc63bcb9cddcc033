package client

import (
	"slices"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/terrain"
)

const (
	// maxTerrainMarks bounds the snapshots whose edits are awaited.
	maxTerrainMarks = 64
	// A predicted edit is undone after unansweredSeconds, even if the server's edits are still held up.
	unansweredSeconds = 10
	// maxSumsQueued is the bytes of chunks' sums that may be on their way, so that they crowd out no input.
	maxSumsQueued = 2 << 10
)

// Grid is a client's part of a grid. It implements proto.Grid.
type Grid struct {
	*terrain.Replica
	OnChange []func(terrain.Region)
	client   *Client
	decl     *proto.Decl
	// askedWhole says that the server has been told that the generators differ.
	askedWhole bool
}

// terrainState relates the grids' messages to the snapshots, which travel apart.
type terrainState struct {
	grids    []*Grid // those that the room has too
	received proto.TerrainMark
	awaited  []awaitedEdits
	// answered is the newest tick of which all the server's edits are here.
	answered uint64
	// replayFrom is the oldest tick that a later replay can start from.
	replayFrom uint64
}

// awaitedEdits says that a snapshot's edits are all here once so many messages are.
type awaitedEdits struct {
	tick uint64
	mark proto.TerrainMark
}

func (c *Client) newGrid(d *proto.Decl) *Grid {
	g := &Grid{Replica: terrain.NewReplica(d.Shape, c.WorldSeed, &c.tileBudget), client: c, decl: d}
	c.allGrids = append(c.allGrids, g)
	return g
}

func (g *Grid) usePatch(p *patch) {
	if p == nil {
		return
	}
	var own schema.Row
	sent := p.down.From().NewRow()
	clampLog := g.client.clampLog(p.decl)
	store := func(tile proto.Value, report func(schema.Misfit)) {
		p.down.Convert(&own, sent, report)
		p.layout.Unpack(tile, own)
	}
	decode := func(r *schema.Reader, tile proto.Value) error {
		err := p.down.From().Decode(r, &sent)
		store(tile, clampLog)
		return err
	}
	g.Convert(p.layout, decode, func(tile proto.Value) { store(tile, nil) })
}

// Grid implements proto.Side.
func (c *Client) Grid(d *proto.Decl) proto.Grid { return c.Part(d).(*Grid) }

// Get implements proto.Grid.
func (g *Grid) Get(at terrain.Point, inStep bool) proto.Value {
	if inStep {
		return g.Replica.Get(at, g.client.step.Tick)
	}
	return g.Replica.Get(at, terrain.Present)
}

// Set predicts an edit, in a rule. Anywhere else it reports false.
func (g *Grid) Set(at terrain.Point, inStep bool) bool {
	if !slices.Contains(g.client.terrain.grids, g) {
		return inStep && g.Contains(at) // no answer will come, so nothing would ever undo the edit
	}
	return inStep && g.Predict(at, g.client.step.Tick)
}

func (g *Grid) announce(region terrain.Region) {
	for _, handle := range g.OnChange {
		handle(region)
	}
}

func (c *Client) takeTerrain(message []byte) {
	id, body := proto.SplitMessage(message)
	d := c.table.Find(id)
	c.tap(false, d, body)
	c.reader.Reset(body)
	err := proto.ErrMalformed
	if d != nil && d.Kind == proto.KindGrid {
		err = c.Part(d).(*Grid).Receive(&c.reader)
	}
	if err != nil {
		c.Fail(drive.Goodbye{Reason: drive.ProtocolError, Text: "the server's terrain: " + err.Error()})
		return
	}
	c.terrain.received++
	c.replayDue = true
}

// askForWholeChunks tells the server of each grid that this build generates differently. What a
// full queue refuses is tried again on the next frame.
func (c *Client) askForWholeChunks() {
	for _, d := range c.table.Grids {
		g := c.Part(d).(*Grid)
		if !g.Differs || g.askedWhole {
			continue
		}
		g.askedWhole = proto.PostMessage(c.link, proto.ChannelTerrain, c.table.MessageID(d), nil, &c.message) == nil
		if !g.askedWhole {
			return
		}
		c.tap(true, d, nil)
		if g.Generate != nil && c.patches[d] == nil {
			c.config.Log.Warn("a grid's generator makes other tiles here than on the server, so its chunks will be downloaded", "grid", d.Name)
		}
	}
}

// sendSums tells a restored room which chunks it need not send again.
func (c *Client) sendSums() {
	for _, d := range c.table.Grids {
		if c.link.Backlog(proto.ChannelTerrain).Queued > maxSumsQueued {
			return
		}
		c.Part(d).(*Grid).WriteSums(&c.outgoing)
		sums := c.outgoing.Bytes()
		// A full queue costs only the download.
		if len(sums) > 0 && proto.PostMessage(c.link, proto.ChannelTerrain, c.table.MessageID(d), sums, &c.message) == nil {
			c.tap(true, d, sums)
		}
	}
}

// unacked counts the reliable messages on their way, but for those about terrain, whose loss is none to the game.
func (c *Client) unacked() int {
	backlog := c.link.Backlog(proto.ChannelTerrain)
	return c.link.Unacked() - int(backlog.Sent-backlog.Delivered)
}

// hasGround reports whether the player has the tiles around them.
func (t *terrainState) hasGround() bool {
	return !slices.ContainsFunc(t.grids, func(g *Grid) bool { return !g.Ready })
}

func (t *terrainState) noteSnapshot(tick uint64, mark proto.TerrainMark) {
	if len(t.grids) == 0 || mark == proto.TerrainBehind {
		return
	}
	i := slices.IndexFunc(t.awaited, func(a awaitedEdits) bool { return a.mark == mark })
	switch {
	case i >= 0:
		t.awaited[i].tick = max(t.awaited[i].tick, tick)
	case len(t.awaited) == maxTerrainMarks:
		t.awaited[maxTerrainMarks-1] = awaitedEdits{tick, mark}
	default:
		t.awaited = append(t.awaited, awaitedEdits{tick, mark})
	}
}

// noteAnswers finds how far the server's edits have come.
func (c *Client) noteAnswers() {
	t, before := &c.terrain, c.terrain.answered
	t.awaited = slices.DeleteFunc(t.awaited, func(a awaitedEdits) bool {
		if a.mark <= t.received {
			t.answered = max(t.answered, a.tick)
		}
		return a.mark <= t.received
	})
	t.answered = max(t.answered, c.settled-min(c.settled, uint64(unansweredSeconds*c.TickRate)))
	for _, g := range t.grids {
		c.replayDue = c.replayDue || t.answered > before && g.Predicting(t.answered)
	}
}

// rewind undoes the predicted edits that a replay from a tick replaces, and those that
// the server has answered. One that it has run, and whose answer is late, stays.
func (t *terrainState) rewind(from uint64) {
	for _, g := range t.grids {
		g.Rewind(t.answered, from)
	}
}

func (c *Client) presentTerrain() {
	for _, g := range c.allGrids {
		g.Present(uint64(c.drawnTick), c.terrain.replayFrom, g.announce)
	}
}

// dropTerrain forgets a room session's tiles.
func (c *Client) dropTerrain() {
	for _, g := range c.allGrids {
		g.Reset()
		g.askedWhole = false
		g.Present(0, 0, g.announce)
	}
}
