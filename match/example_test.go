package match_test

import (
	"context"
	"fmt"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/matchmaker"
)

func Example() {
	ctx := context.Background()
	service, _ := matchmaker.New(ctx, matchmaker.Config{})
	defer service.Close()
	// Over a network, these would be &match.Client{URL: ..., Token: ...}.
	owner, friend := service.Client(match.Player{ID: "red"}), service.Client(match.Player{ID: "blue"})

	lobby, _ := owner.CreateLobby(ctx, match.LobbySettings{Private: true})
	_, _ = friend.JoinLobby(ctx, lobby.Code)
	fmt.Println(owner.StartLobby(ctx))
	// Output: matchmaker: blue is not ready (not_ready)
}
