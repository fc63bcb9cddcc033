package wire_test

import (
	"fmt"
	"log"

	"github.com/tickwire/tickwire/wire"
)

type Soldier struct {
	X, Y     float32 `wire:"range=0..<1024,step=1/64,pos"`
	Facing   float32 `wire:"angle"`
	Health   uint8   `wire:"range=0..127"`
	Weapon   uint8   `wire:"bits=4"`
	Crouched bool
}

func Example() {
	codec, err := wire.Compile[Soldier]()
	if err != nil {
		log.Fatal(err)
	}
	var w wire.Writer
	clamped := codec.Encode(&w, &Soldier{X: 100.26, Y: 7, Health: 200, Weapon: 3})
	fmt.Println(w.Len(), "bits,", clamped, "clamped")

	var r wire.Reader
	var got Soldier
	r.Reset(w.Bytes())
	if err := codec.Decode(&r, &got); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", got)
	// Output:
	// 52 bits, 1 clamped
	// {X:100.265625 Y:7 Facing:0 Health:127 Weapon:3 Crouched:false}
}

// A tool that has only the description can still show a value.
func ExampleParseSchema() {
	type Route struct {
		Name  string                 `wire:"max=20"`
		Stops []struct{ X, Y int16 } `wire:"max=8,range=0..500"`
	}
	codec, err := wire.Compile[Route]()
	if err != nil {
		log.Fatal(err)
	}
	description, _ := codec.Schema().MarshalBinary()
	var w wire.Writer
	codec.Encode(&w, &Route{Name: "patrol", Stops: []struct{ X, Y int16 }{{1, 2}, {30, 40}}})

	schema, err := wire.ParseSchema(description)
	if err != nil {
		log.Fatal(err)
	}
	var r wire.Reader
	var row wire.Row
	r.Reset(w.Bytes())
	if err := schema.Decode(&r, &row); err != nil {
		log.Fatal(err)
	}
	for path, text := range schema.Format(row) {
		fmt.Println(path, "=", text)
	}
	// Output:
	// Name = patrol
	// Stops = [{X:1 Y:2} {X:30 Y:40}]
}

func ExampleTag() {
	type Ship struct{ Pos struct{ X, Y float64 } }
	mapSize := 500
	codec, err := wire.Compile[Ship](wire.Tag("Pos", fmt.Sprintf("range=0..%d,step=0.01,pos", mapSize)))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(codec.Schema().MaxBits(), "bits")
	// Output: 32 bits
}
