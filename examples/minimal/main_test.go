//go:build !js

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tickwire/tickwire/internal/testenv"
)

// The test binary stands in for the program, on a port that is free.
func TestMain(m *testing.M) {
	if addr = os.Getenv("MINIMAL_ADDR"); addr != "" {
		main()
	}
	m.Run()
}

func TestTwoPlayersSeeEachOtherMove(t *testing.T) {
	start := func(addr string, args ...string) *testenv.Process {
		cmd := exec.Command(os.Args[0], args...)
		cmd.Env = append(cmd.Environ(), "MINIMAL_ADDR="+addr)
		return testenv.StartCommand(t, cmd)
	}
	server := start("localhost:0", "serve").Addr()
	for _, client := range []*testenv.Process{start(server), start(server)} {
		client.Match(`player \d+ at [1-9][\d.]+, [1-9][\d.]+   player \d+ at [1-9]`)
	}
}

func TestItIsShortAndTheReadmeShowsIt(t *testing.T) {
	source, err := os.ReadFile("main.go")
	if err != nil {
		t.Fatal(err)
	}
	if lines := bytes.Count(source, []byte("\n")); lines > 60 {
		t.Errorf("main.go has %d lines, over 60", lines)
	}
	readme, err := os.ReadFile(filepath.Join(testenv.Root(t), "README.md"))
	if err != nil {
		t.Fatal(err)
	}
	if _, body, _ := bytes.Cut(source, []byte("\n)\n\n")); !bytes.Contains(readme, body) {
		t.Error("README.md does not show main.go as it is")
	}
}
