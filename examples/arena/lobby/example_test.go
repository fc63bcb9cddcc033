package lobby_test

import (
	"context"
	"fmt"

	"github.com/tickwire/tickwire/examples/arena/lobby"
	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/matchmaker"
)

func Example() {
	service, err := matchmaker.New(context.Background(), matchmaker.Config{Modes: lobby.Modes()})
	if err != nil {
		panic(err)
	}
	defer service.Close()
	made, err := service.Client(match.Player{ID: "red"}).CreateLobby(context.Background(), match.LobbySettings{Mode: "3v3"})
	fmt.Println(made.Capacity, err)
	// Output: 6 <nil>
}
