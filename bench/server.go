package main

import (
	"context"
	"math"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
)

// This is a whole game, which peers/colyseus_server.mjs has too.
const (
	roomSize   = 8
	playSpeed  = 20 // units a second
	playMiddle = 512
)

type stick struct {
	X, Y int8
}

var (
	playGame = tickwire.NewGame("play")
	sticks   = tickwire.Input[stick](playGame, "stick")
	players  = tickwire.Entity[dot](playGame, "player")
)

func init() {
	tickwire.Control(players, sticks, func(s *tickwire.Step, p *dot, in stick) {
		p.X += float32(in.X) / 127 * playSpeed * s.Dt
		p.Y += float32(in.Y) / 127 * playSpeed * s.Dt
	})
}

func serverCPU(ctx context.Context, s settings) ([]*figure, error) {
	cpu := &figure{Name: "a whole server with 16 rooms of 8 at 60 Hz: CPU for a player's tick, µs"}
	all, err := contenders(ctx, s, []string{ours, colyseus, batchedSocket}, cpu)
	if err != nil {
		return nil, err
	}
	// The warm-up is long enough for Node.js to compile what is hot.
	play := trial{mode: playMode, clients: max(16/s.shrink, 1) * roomSize, warmUp: 2 * s.window, window: s.window, least: 0.8}
	for range s.turns {
		for _, c := range all {
			t := play
			if c.name == batchedSocket {
				// This is the floor: a packet each way for each player's tick, and no game.
				t.mode, t.warmUp = echoMode, s.window/3
			}
			o, err := t.run(ctx, c)
			if err == nil {
				cpu.add(c.name, o.micros*o.share)
			} else if err := excuse(c.name, err, cpu); err != nil {
				return nil, err
			}
		}
	}
	return []*figure{cpu}, nil
}

func serveGame(mode) (int, error) {
	_, port, err := listen(host.Config{Open: func(string) (*tickwire.Room, error) {
		room, err := tickwire.NewRoom(playGame, tickwire.RoomConfig{TickRate: 60, MaxPlayers: roomSize, Log: quiet})
		if err == nil {
			room.OnJoin(func(p *tickwire.Peer) { players.SpawnFor(p, dot{playMiddle, playMiddle}) })
		}
		return room, err
	}})
	return port, err
}

var dialled atomic.Int64

// dialGame returns a player who runs in circles.
func dialGame(_ mode, addr string, receive func([]byte)) (client, error) {
	n := dialled.Add(1) - 1
	c, err := dial(playGame, addr, strconv.FormatInt(n/roomSize, 10))
	if err != nil {
		return client{}, err
	}
	began, message := time.Now(), make([]byte, echoSize)
	var seen dot
	return client{poll: func() {
		sin, cos := math.Sincos(time.Since(began).Seconds() + float64(n))
		sticks.Set(c, stick{int8(127 * cos), int8(127 * sin)})
		c.Update()
		count, sum := 0, dot{}
		for _, p := range players.Latest(c) {
			count, sum = count+1, dot{sum.X + p.X, sum.Y + p.Y}
		}
		if count == roomSize && sum != seen {
			seen = sum
			receive(stamp(message, 0))
		}
	}}, nil
}
