package token

import (
	"fmt"
	"strconv"
	"strings"
)

// Role is a set of permissions. Join several with |.
type Role uint32

// The built-in roles. None implies another.
const (
	Player Role = 1 << iota
	Spectator
	Admin
	// Broadcaster may read all of a room that has a broadcast, secrets included, after its delay.
	Broadcaster
)

// customRoles is how many roles a game can define.
const customRoles = 24

const firstCustomBit = 32 - customRoles

// Custom returns the game's own role number n, counted from 0. It panics unless
// n is below 24, because an empty role would be required of nobody.
func Custom(n int) Role {
	if n < 0 || n >= customRoles {
		panic(fmt.Sprintf("token: custom role %d is outside 0..%d", n, customRoles-1))
	}
	return 1 << (firstCustomBit + n)
}

// Has reports whether r holds every role in all.
func (r Role) Has(all Role) bool { return r&all == all }

// String lists the roles, as in "player,admin,custom3".
func (r Role) String() string {
	if r == 0 {
		return "none"
	}
	var names []string
	for bit := range 32 {
		if r.Has(1 << bit) {
			names = append(names, roleName(bit))
		}
	}
	return strings.Join(names, ",")
}

func roleName(bit int) string {
	builtIn := [...]string{"player", "spectator", "admin", "broadcaster"}
	switch {
	case bit < len(builtIn):
		return builtIn[bit]
	case bit < firstCustomBit:
		return "reserved" + strconv.Itoa(bit)
	}
	return "custom" + strconv.Itoa(bit-firstCustomBit)
}

// ParseRole reads a list of roles as String writes it, in any letter case.
func ParseRole(list string) (Role, error) {
	var roles Role
	isSeparator := func(c rune) bool { return strings.ContainsRune(",;| \t", c) }
	for name := range strings.FieldsFuncSeq(strings.ToLower(list), isSeparator) {
		bit := 0
		for bit < 32 && roleName(bit) != name {
			bit++
		}
		if bit == 32 {
			return 0, fmt.Errorf("token: unknown role %q: use player, spectator, admin, broadcaster, or custom0 to custom%d", name, customRoles-1)
		}
		roles |= 1 << bit
	}
	return roles, nil
}
