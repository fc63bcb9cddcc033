//go:build !js

package host_test

import (
	"strings"
	"testing"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/host/internal/trial"
)

func TestARoomIsServedOnce(t *testing.T) {
	server, err := host.NewServer(host.Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	var rooms [2]*tickwire.Room
	for i := range rooms {
		if rooms[i], err = trial.NewRoom(tickwire.RoomConfig{}); err != nil {
			t.Fatal(err)
		}
	}
	if err := server.AddRoom("a", rooms[0]); err != nil {
		t.Fatal(err)
	}
	if err := server.AddRoom("b", rooms[0]); err == nil || !strings.Contains(err.Error(), "NewRoom") {
		t.Errorf("serving a room twice gave %v", err)
	}
	if server.AddRoom("a", rooms[1]) == nil || server.AddRoom("b", rooms[1]) != nil {
		t.Error("a room that was refused for its name should be taken under another")
	}
}
