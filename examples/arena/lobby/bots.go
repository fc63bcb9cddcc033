package lobby

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/examples/arena/bot"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/matchmaker"
	"github.com/tickwire/tickwire/token"
)

const (
	botCount  = 12
	botPrefix = "bot:"
	// botPatience is how long a bot queues after the player who called it has gone.
	botPatience = 15 * time.Second
)

// Bots returns a handler that sends a free bot to the queue in its parameter
// "mode", or to the lobby in "code". The bots keep their ratings, and last until
// ctx ends.
func Bots(ctx context.Context, service *matchmaker.Service, s *host.Server) http.Handler {
	free := make(chan int, botCount)
	for n := range botCount {
		free <- n
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var n int
		select {
		case n = <-free:
		default:
			http.Error(w, "every bot is busy", http.StatusConflict)
			return
		}
		client := service.Client(match.Player{ID: fmt.Sprint(botPrefix, n), Name: bot.Name(n)})
		var err error
		if code := r.URL.Query().Get("code"); code != "" {
			_, err = client.JoinLobby(ctx, code)
		} else {
			_, err = client.Queue(ctx, match.Request{Mode: r.URL.Query().Get("mode")})
		}
		if err != nil {
			free <- n
			http.Error(w, err.Error(), http.StatusConflict)
			return
		}
		go func() {
			defer func() { free <- n }()
			for ctx.Err() == nil && attend(ctx, client, s) {
			}
		}()
	})
}

// attend does what a bot's status calls for, and reports whether more may follow.
func attend(ctx context.Context, client *match.Client, s *host.Server) (busy bool) {
	watching, stop := context.WithTimeout(ctx, botPatience)
	defer stop()
	queued := false
	for status, err := range client.Watch(watching) {
		switch l := status.Lobby; {
		case err != nil:
			if queued {
				_ = client.Cancel(ctx)
			}
			return true
		case status.Match != nil:
			stop()
			play(ctx, client, s, status)
			return true
		case l == nil && status.Ticket == nil:
			return false
		case l != nil && l.Owner == status.Player.ID:
			_ = client.LeaveLobby(ctx) // which hands it on, to a person or to nobody
		case l != nil && l.State == match.LobbyOpen && !slices.ContainsFunc(l.Members, func(m match.Member) bool { return m.ID == status.Player.ID && m.Ready }):
			_, _ = client.Choose(ctx, match.Choice{Ready: true})
		}
		queued = status.Ticket != nil && status.Lobby == nil
	}
	return false
}

func play(ctx context.Context, client *match.Client, s *host.Server, status match.Status) {
	_, team := status.Match.Find(status.Player.ID)
	claims := token.Claims{Player: status.Player.ID, Room: status.Match.ID, Data: match.Seat{Team: team, Name: status.Player.Name}.Bytes()}
	if game, err := (&host.Dialer{Client: bot.Config(0)}).Dial(ctx, arena.Game, s.Local(claims)); err == nil {
		_ = bot.New(game, rand.Uint64()).Run(ctx, 60) // until the room closes
		game.Close()
	}
	_ = client.Leave(ctx, claims.Room) // it does nothing if the match is over
}
