//go:build !js

package listen

import (
	"errors"
	"strconv"
	"testing"
)

// Windows hands out ports in sequence, and keeps blocks of them from each protocol.
func TestTheSearchLeavesAReservedBlock(t *testing.T) {
	next := 50000
	err := searchPort(func(port string) error {
		number, _ := strconv.Atoi(port)
		if number == 0 {
			next++
			number = next
		}
		if number >= 50000 && number < 52000 || number/100%4 == 0 {
			return errors.New("reserved")
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func TestAPortThatWasAskedForIsNotSwappedForAnother(t *testing.T) {
	first, err := Both(t.Context(), "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer first.Close()
	_ = first.UDP[0].Close()
	if second, err := Both(t.Context(), first.TCP[0].Addr().String()); err == nil {
		t.Errorf("opened %v", second.TCP[0].Addr())
		second.Close()
	}
}
