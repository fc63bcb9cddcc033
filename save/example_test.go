package save_test

import (
	"fmt"
	"os"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/save"
)

func ExampleFolder() {
	dir, _ := os.MkdirTemp("", "saves")
	defer os.RemoveAll(dir)
	store := save.Folder(dir)
	game := tickwire.NewGame("quest")
	chests := tickwire.Entity[struct{ Gold int32 }](game, "chest")

	room, _ := tickwire.NewRoom(game, tickwire.RoomConfig{Saving: true})
	id := chests.Spawn(room, struct{ Gold int32 }{40})
	fmt.Println(<-room.Save(store, "slot 1"))

	later, _ := tickwire.NewRoom(game, tickwire.RoomConfig{Saving: true})
	fmt.Println(later.Load(store, "slot 1"))
	fmt.Println(chests.Get(later, id).Gold)
	// Output:
	// <nil>
	// <nil>
	// 40
}
