//go:build !js

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/determinism"
	arenaload "github.com/tickwire/tickwire/examples/arena/workload"
	duelload "github.com/tickwire/tickwire/examples/duel/workload"
	frontierload "github.com/tickwire/tickwire/examples/frontier/workload"
	swarmload "github.com/tickwire/tickwire/examples/swarm/workload"
	"github.com/tickwire/tickwire/token"
)

var promise = flag.Bool("promise", false, "rewrite the list of promised flags and keys")

// reports has what each command prints with --json.
var reports = map[string]any{
	"bind": bindReport{}, "bots": botsReport{}, "keygen": keygenReport{}, "proxy": proxyTotals{}, "ratings": ratingsReport{},
	"replay info": replayDescription{}, "replay verify": replayVerdict{},
	"sim arena": arenaload.Report{}, "sim duel": duelload.Result{}, "sim faults": faultsReport{}, "sim frontier": frontierload.Report{}, "sim queue": queueReport{}, "sim swarm": swarmload.Result{},
	"token": token.Grant{}, "version": versionReport{}, "vet": determinism.Report{},
}

// jsonKeys lists the paths of a type's keys. Those of a type within itself are left out.
func jsonKeys(prefix string, t reflect.Type, within ...reflect.Type) (keys []string) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || slices.Contains(within, t) {
		return nil
	}
	for _, field := range reflect.VisibleFields(t) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key == "" && !field.Anonymous {
			key = field.Name
		}
		if field.IsExported() && key != "" && key != "-" {
			keys = append(append(keys, prefix+key), jsonKeys(prefix+key+".", field.Type, append(within, t)...)...)
		}
	}
	return keys
}

func streamedKeys(t *testing.T, prefix string) (keys []string) {
	var out bytes.Buffer
	var object map[string]any
	if err := errors.Join(writeJSONRows(&out, nil, slices.Values([][]string{}), 0), json.Unmarshal(out.Bytes(), &object)); err != nil {
		t.Fatal(err)
	}
	for key := range object {
		keys = append(keys, prefix+key)
	}
	return keys
}

func TestPromisedFlagsAndKeysRemain(t *testing.T) {
	simulates(t)
	const path = "testdata/promised.txt"
	var now []string
	for _, c := range commands {
		var help bytes.Buffer
		run(t.Context(), append(strings.Fields(c.name), "--help"), &help, &help)
		now = append(now, c.name)
		for _, found := range regexp.MustCompile(`(?m)^  (--\S+)`).FindAllStringSubmatch(help.String(), -1) {
			now = append(now, c.name+" "+found[1])
		}
		if report, ok := reports[c.name]; ok {
			now = append(now, jsonKeys(c.name+" prints ", reflect.TypeOf(report))...)
		} else if c.name == "replay inputs" {
			now = append(now, streamedKeys(t, c.name+" prints ")...)
		} else if slices.Contains(now, c.name+" --json") {
			t.Errorf("add what %q prints to this test's reports", c.name)
		}
	}
	slices.Sort(now)
	if *promise {
		if err := os.WriteFile(path, []byte(strings.Join(now, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	promised, err := os.ReadFile(path)
	if err != nil || len(promised) == 0 {
		t.Fatalf("reading %s: %v", path, err)
	}
	for line := range strings.Lines(string(promised)) {
		if line = strings.TrimSpace(line); !slices.Contains(now, line) {
			t.Errorf("%q is promised, and has gone; see docs/compatibility.md", line)
		}
	}
}
