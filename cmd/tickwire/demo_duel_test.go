//go:build !js

package main

import (
	"bytes"
	"strings"
	"testing"
)

// Package examples/duel/site plays the demo itself.
func TestDemoDuelRefusesFlagsThatItCannotHonour(t *testing.T) {
	for args, want := range map[string]string{"--bots 4": "room for 3", "--tick-rate 30": "is for the arena", "--listen 7777": "host:port"} {
		var out bytes.Buffer
		if status := run(t.Context(), strings.Fields("demo duel --open=false "+args), &out, &out); status != exitUsage || !strings.Contains(out.String(), want) {
			t.Errorf("%s: status %d, %s", args, status, &out)
		}
	}
}
