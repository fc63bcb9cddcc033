// Command api compares Tickwire's public API with record.txt, and fails on an incompatible
// change. With -write it rewrites that record. It is a module of its own so that games do
// not require apidiff.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
)

const recordFile = "record.txt"

func main() {
	write := flag.Bool("write", false, "rewrite the record")
	flag.Parse()
	if err := run(*write); err != nil {
		fmt.Fprintln(os.Stderr, "api:", err)
		os.Exit(1)
	}
}

func run(write bool) error {
	m, err := load("../..")
	if err != nil {
		return err
	}
	if write {
		return os.WriteFile(recordFile, m.record(), 0o644)
	}
	old, err := os.ReadFile(recordFile)
	if err != nil {
		return err
	}
	broken, added, err := m.compare(old)
	if err != nil {
		return err
	}
	for _, change := range added {
		fmt.Println("compatible, and not yet recorded:", change)
	}
	for _, change := range broken {
		fmt.Println("INCOMPATIBLE:", change)
	}
	if len(broken) > 0 {
		return errors.New("the API has changed in a way that breaks games; see docs/compatibility.md")
	}
	fmt.Printf("the API of %d packages keeps its promise\n", len(m.public))
	return nil
}
