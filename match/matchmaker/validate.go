package matchmaker

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tickwire/tickwire/match"
)

const (
	maxPlayerID = 128
	maxLabel    = 64 // names of players, lobbies, modes, regions, pools and keys
	maxValue    = 256
	maxTags     = 16
	maxDetails  = 64
	maxRegions  = 32
	maxPingMS   = 60_000
)

// isText reports whether s can be stored, logged and shown as it is.
func isText(s string, limit int) bool {
	return len(s) <= limit && utf8.ValidString(s) && !strings.ContainsFunc(s, isControl)
}

func isControl(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

func checkText(what, s string, limit int) error {
	if !isText(s, limit) {
		return refuse(match.ErrInvalid, "%s must be at most %d bytes of text, without control characters", what, limit)
	}
	return nil
}

// displayName makes a name from a login fit to show. The player may be unable to
// change it, so it is never refused.
func displayName(name string) string {
	name = strings.TrimSpace(strings.Map(func(r rune) rune {
		if isControl(r) {
			return -1
		}
		return r
	}, name))
	return strings.ToValidUTF8(name[:min(len(name), maxLabel)], "")
}

func checkTags(what string, tags map[string]string, limit int) error {
	if len(tags) > limit {
		return refuse(match.ErrInvalid, "%s has %d entries, and the limit is %d", what, len(tags), limit)
	}
	for key, value := range tags {
		if key == "" || strings.Contains(key, "=") {
			return refuse(match.ErrInvalid, "a key of %s is empty or holds '='", what)
		}
		if err := firstError(checkText("a key of "+what, key, maxLabel), checkText("a value of "+what, value, maxValue)); err != nil {
			return err
		}
	}
	return nil
}

func checkPings(pings match.Pings) error {
	if len(pings) > maxRegions {
		return refuse(match.ErrInvalid, "pings has %d regions, and the limit is %d", len(pings), maxRegions)
	}
	for region, ms := range pings {
		if err := checkText("a region", region, maxLabel); err != nil {
			return err
		}
		if ms < 0 || ms > maxPingMS {
			return refuse(match.ErrInvalid, "the ping to %q must be from 0 to %d milliseconds", region, maxPingMS)
		}
	}
	return nil
}

func checkResult(r match.Result, teams int) error {
	if r.Void {
		teams = 0
	}
	if len(r.Scores) != teams {
		return refuse(match.ErrInvalid, "the result has %d scores and needs %d: one for each team, or none if it is void", len(r.Scores), teams)
	}
	return checkTags("details", r.Details, maxDetails)
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

func firstError(errs ...error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}
