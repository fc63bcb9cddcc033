package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/examples/arena/bot"
	"github.com/tickwire/tickwire/examples/frontier"
	settler "github.com/tickwire/tickwire/examples/frontier/bot"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/token"
)

func init() {
	register(&command{
		name:    "bots",
		summary: "play a running arena or frontier with bots, over real sockets",
		example: "tickwire bots --server localhost:7777 --count 32 --seconds 30 --net mobile",
		run:     runBots,
	})
}

// botRoomPrefix starts the names of the rooms that "tickwire bots --room-size" opens.
const botRoomPrefix = "bots-"

type botsReport struct {
	Connected   int     `json:"connected"`
	Disconnects int     `json:"disconnects"`
	NeverJoined int     `json:"never_joined"`
	Resumes     uint64  `json:"resumes"`
	Restores    int     `json:"restores"`
	RTT         float64 `json:"rtt_ms"`
	Loss        float64 `json:"loss_percent"`
	Snapshots   uint64  `json:"snapshots"`
	Down        float64 `json:"down_bytes_per_second"`
	Up          float64 `json:"up_bytes_per_second"`
	// Transports counts the bots on each.
	Transports map[string]int `json:"transports"`
}

// botSquad is the settings that all bots share.
type botSquad struct {
	server, net         string
	only                []string
	roomSize, frameRate int
	duration            time.Duration
	// dialling bounds the handshakes in flight.
	dialling chan struct{}
	// inFrontier says that the server has refused the arena's bots.
	inFrontier atomic.Bool
}

// runner is a bot of either game.
type runner interface {
	Run(ctx context.Context, frameRate int) error
}

// botResult is how one bot fared.
type botResult struct {
	joined   bool
	playing  bool
	err      error
	stats    tickwire.ClientStats
	played   time.Duration
	restores int
}

func runBots(ctx context.Context, in *invocation) error {
	squad := botSquad{dialling: make(chan struct{}, 32)}
	in.flags.StringVar(&squad.server, "server", "localhost:7777", "the `address` of a running \"tickwire demo\"")
	in.flags.StringVar(&squad.net, "net", "", "a simulated network for each bot, as a `spec` such as mobile")
	in.flags.IntVar(&squad.roomSize, "room-size", 0, "put this `number` of bots in each of many rooms, instead of all in the main one")
	in.flags.IntVar(&squad.frameRate, "frame-rate", 60, "each bot's frames a second, in `Hz`")
	in.flags.Func("transport", "use only this `transport`, udp or websocket, instead of falling back", func(name string) error {
		if squad.only = []string{name}; name != token.UDP && name != token.WebSocket {
			return errors.New("choose udp or websocket")
		}
		return nil
	})
	count := in.flags.Int("count", 8, "the `number` of bots")
	seconds := in.flags.Float64("seconds", 30, "how many `seconds` to play once all have joined; 0 is until interrupted")
	asJSON := in.jsonFlag()
	if _, err := in.parse(0, 0); err != nil {
		return err
	}
	switch {
	case *count < 1 || *count > 100_000:
		return usagef("--count is %d; it must be from 1 to 100000", *count)
	case !(*seconds >= 0 && *seconds < 1e9):
		return usagef("--seconds is %v; it must be 0 or more", *seconds)
	case squad.roomSize < 0:
		return usagef("--room-size is %d; it must be 0 or more", squad.roomSize)
	case squad.frameRate < 1 || squad.frameRate > 1000:
		return usagef("--frame-rate is %d; it must be from 1 to 1000", squad.frameRate)
	}
	if err := checkNet(squad.net); err != nil {
		return err
	}
	squad.duration = time.Duration(*seconds * float64(time.Second))
	report, failure := summariseBots(squad.play(ctx, in, *count))
	if report.NeverJoined == *count {
		return fmt.Errorf("no bot could join %s; is \"tickwire demo\" running there? %w", squad.server, failure)
	}
	if err := in.report(report, *asJSON); err != nil || failure == nil {
		return err
	}
	return fmt.Errorf("%d of %d bots did not play to the end, as with: %w", report.NeverJoined+report.Disconnects, *count, failure)
}

// checkNet checks a --net flag that may be empty.
func checkNet(spec string) error {
	if _, err := netsim.Parse(spec); spec != "" && err != nil {
		return usagef("--net: %w", err)
	}
	return nil
}

func (s *botSquad) play(ctx context.Context, in *invocation, count int) []botResult {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	results := make([]botResult, count)
	var dialled, finished sync.WaitGroup
	dialled.Add(count)
	for n := range results {
		finished.Go(func() {
			client, player, err := s.dial(ctx, n)
			if dialled.Done(); err != nil {
				results[n].err = err
				return
			}
			defer client.Close()
			start, restores := time.Now(), 0
			client.OnRestore(func(tickwire.Restore) { restores++ })
			err = player.Run(ctx, s.frameRate)
			results[n] = botResult{true, client.Status() == tickwire.Playing, err, client.Stats(), time.Since(start), restores}
		})
	}
	dialled.Wait()
	in.log.Info("every bot has dialled", "count", count)
	if s.duration > 0 {
		defer time.AfterFunc(s.duration, stop).Stop()
	}
	finished.Wait()
	return results
}

// dial joins whichever game the server plays.
func (s *botSquad) dial(ctx context.Context, n int) (*tickwire.Client, runner, error) {
	s.dialling <- struct{}{}
	defer func() { <-s.dialling }()
	source := host.DevServer(s.server)
	if s.roomSize > 0 {
		source.Room = fmt.Sprint(botRoomPrefix, n/s.roomSize+1)
	}
	dialer := &host.Dialer{Client: bot.Config(n), Net: s.net, Seed: uint64(n), Only: s.only}
	var refusal error
	if !s.inFrontier.Load() {
		client, err := dialer.Dial(ctx, arena.Game, source)
		if err == nil {
			return client, bot.New(client, uint64(n)), nil
		}
		if refusal = err; !errors.Is(err, tickwire.ErrVersionMismatch) {
			return nil, nil, err
		}
	}
	dialer.Client = settler.Config(n)
	client, err := dialer.Dial(ctx, frontier.Game, source)
	if err != nil {
		return nil, nil, errors.Join(refusal, err)
	}
	s.inFrontier.Store(true)
	return client, settler.New(client, uint64(n)), nil
}

// summariseBots also returns the first error that a bot met.
func summariseBots(results []botResult) (r botsReport, failure error) {
	r.Transports = map[string]int{}
	for _, b := range results {
		if failure == nil && !errors.Is(b.err, context.Canceled) {
			failure = b.err
		}
		switch {
		case !b.joined:
			r.NeverJoined++
			continue
		case b.err != nil:
			r.Disconnects++
		case b.playing:
			r.Connected++
			r.Transports[b.stats.Transport]++
		}
		r.Snapshots, r.Resumes = r.Snapshots+b.stats.Snapshots, r.Resumes+b.stats.Resumes
		r.Restores += b.restores
		r.RTT += 1000 * b.stats.RTT.Seconds()
		r.Loss += 100 * (b.stats.LossIn + b.stats.LossOut) / 2
		r.Down += float64(b.stats.BytesReceived) / max(b.played, time.Millisecond).Seconds()
		r.Up += float64(b.stats.BytesSent) / max(b.played, time.Millisecond).Seconds()
	}
	for _, sum := range []*float64{&r.RTT, &r.Loss, &r.Down, &r.Up} {
		*sum = math.Round(100**sum/float64(max(len(results)-r.NeverJoined, 1))) / 100
	}
	return r, failure
}
