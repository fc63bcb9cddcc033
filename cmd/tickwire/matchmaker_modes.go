package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tickwire/tickwire/match/matchmaker"
)

const modeSyntax = "NAME=SHAPE and settings joined by commas, as squads=5v5,max-wait=90s; " +
	"a shape is 1v1, 2v2v2, or teams x size, as 8x1; settings are peer, unrated, rate-lobbies, " +
	"pools (as v1+v2), min-players, max-gap, max-ping-gap, max-wait, max-ping, min-quality, max-gain, arrival-time and max-duration"

// parseMode reads a mode as modeSyntax describes. The name defaults to the shape.
func parseMode(text string) (mode matchmaker.Mode, err error) {
	parts := strings.Split(text, ",")
	name, shape, named := strings.Cut(parts[0], "=")
	if mode.Name = strings.TrimSpace(name); !named {
		shape = name
	}
	if mode.Teams, mode.TeamSize, err = parseShape(strings.ToLower(strings.TrimSpace(shape))); err != nil {
		return mode, err
	}
	return mode, parseSettings(parts[1:], map[string]any{
		"peer": &mode.Peer, "unrated": &mode.Unrated, "rate-lobbies": &mode.RateLobbies, "min-players": &mode.MinPlayers,
		"max-gap": &mode.MaxGap, "max-ping-gap": &mode.MaxPingGap, "max-wait": &mode.MaxWait, "max-ping": &mode.MaxPing,
		"min-quality": &mode.MinQuality, "max-duration": &mode.MaxDuration, "pools": &mode.Pools,
		"max-gain": &mode.MaxGain, "arrival-time": &mode.ArrivalTime,
	})
}

func parseShape(shape string) (teams, size int, err error) {
	if a, b, ok := strings.Cut(shape, "x"); ok {
		teams, _ = strconv.Atoi(a)
		size, _ = strconv.Atoi(b)
	} else if sides := strings.Split(shape, "v"); len(sides) > 1 && len(slices.Compact(slices.Clone(sides))) == 1 {
		teams = len(sides)
		size, _ = strconv.Atoi(sides[0])
	}
	if teams < 1 || size < 1 {
		err = fmt.Errorf("%q is not a shape; give equal teams, as 5v5, or teams x size, as 8x1", shape)
	}
	return teams, size, err
}

// parseSettings stores each "key=value" through the pointer of that key.
func parseSettings(settings []string, targets map[string]any) error {
	for _, setting := range settings {
		key, value, hasValue := strings.Cut(setting, "=")
		key, value = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
		var err error
		want, positive := "a number above 0", true
		switch target := targets[key].(type) {
		case *string:
			*target = value
		case *[]string:
			*target = strings.Split(value, "+")
			want, positive = "names joined by +", value != ""
		case *bool:
			if *target, want = true, "true or false"; hasValue {
				*target, err = strconv.ParseBool(value)
			}
		case *int:
			*target, err = strconv.Atoi(value)
			positive = *target > 0
		case *float64:
			*target, err = strconv.ParseFloat(value, 64)
			positive = *target > 0
		case *time.Duration:
			*target, err = time.ParseDuration(value)
			want, positive = "a time above 0 with its unit, as 90s", *target > 0
		default:
			if key != "" {
				return errors.New("there is no setting " + strconv.Quote(key))
			}
		}
		if err != nil || !positive {
			return fmt.Errorf("%s wants %s, not %q", key, want, value)
		}
	}
	return nil
}
