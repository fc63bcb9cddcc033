package replay_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/tickwire/tickwire/replay"
)

func TestANewFileOverwritesNothingAndLeavesNoStray(t *testing.T) {
	dir := t.TempDir()
	for _, text := range []string{"a", "", "b", "c"} {
		file := replay.NewFile(filepath.Join(dir, "match.replay"))
		var err error
		if text != "" {
			_, err = io.WriteString(file, text)
		}
		if err = errors.Join(err, file.Close()); err != nil {
			t.Fatal(err)
		}
	}
	got := map[string]string{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		text, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		got[entry.Name()] = string(text)
	}
	if fmt.Sprint(got) != "map[match.2.replay:b match.3.replay:c match.replay:a]" {
		t.Errorf("the folder has %v", got)
	}
}
