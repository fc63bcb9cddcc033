//go:build unix

package relay_test

import (
	"fmt"
	"os"
	"testing"
)

// Tests that need other processes run this binary again, in one of these roles.
var roles = map[string]func() error{}

const roleVariable = "TICKWIRE_TEST_ROLE"

func TestMain(m *testing.M) {
	role := roles[os.Getenv(roleVariable)]
	if role == nil {
		m.Run()
	} else if err := role(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
