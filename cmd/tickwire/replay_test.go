//go:build !js

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/internal/frameinput"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/wire"
)

func TestPlayersTextCannotCommandATerminal(t *testing.T) {
	const said = "a\x1b[2J\u009b\u202e\rb"
	type input struct {
		Chat string `wire:"max=32"`
	}
	codec, err := schema.Compile(reflect.TypeFor[input]())
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	w, err := replay.NewWriter(&file, replay.Header{
		Kind: replay.KindRollback, Game: said, TickRate: 60, Players: 1,
		Schemas: map[string]*wire.Schema{replay.InputSchema: codec.Schema()}, Meta: map[string]string{"name": said},
	})
	if err != nil {
		t.Fatal(err)
	}
	var record wire.Writer
	frameinput.NewCoder(codec, 1).Encode(&record, []schema.Value{schema.Value(&input{said})}, 1)
	if err := errors.Join(w.Frame(record.Bytes()), w.Close()); err != nil {
		t.Fatal(err)
	}
	recording := writeResults(t, file.String())
	name := strings.ReplaceAll(said, "\r", "")
	for _, args := range [][]string{
		{"replay", "inputs", recording},
		{"replay", "info", recording},
		{"replay", "verify", recording},
		{"ratings", writeResults(t, "winner,loser\n"+name+",Bo\n")},
		{"ratings", writeResults(t, "winner,loser\n"+name+","+name+"\n")},
	} {
		for _, format := range []string{"--json=false", "--json"} {
			var out strings.Builder
			run(t.Context(), append(args, format), &out, &out)
			if strings.ContainsAny(out.String(), "\x1b\u009b\u202e\r") || !strings.Contains(out.String(), `\u202e`) {
				t.Errorf("%s %s printed %q", args[:2], format, &out)
			}
		}
	}
	var inputs struct{ Rows [][]any }
	if err := json.Unmarshal([]byte(runKeyCommand(t, 0, "replay", "inputs", recording, "--json")), &inputs); err != nil || inputs.Rows[0][2] != said {
		t.Errorf("JSON gave %q, %v", inputs.Rows, err)
	}
}
