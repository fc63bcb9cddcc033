package netsim

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// The limits of a spec.
const (
	maxSpecBytes = 4096
	maxDelay     = time.Minute
	maxTime      = 365 * 24 * time.Hour
	maxBurst     = 10_000
	maxRate      = 1e12
	minRate      = 8
	maxMTU       = 65535
)

// Parse reads a spec: presets and settings joined by commas, then later phases,
// each after a semicolon, which change only what they name.
//
//	rtt=100ms         half of it as delay in each direction
//	jitter=10ms       the delay varies evenly by up to this much either way
//	loss=5%,burst=3   the share dropped, in runs of this mean length
//	dup=1%            the share sent twice
//	reorder=1%        the share held back a further 10 to 50 ms
//	rate=128kbit      a bottleneck
//	queue=200ms       the longest that a packet may wait at it
//	mtu=1232          larger packets vanish
//	blackout=10s+3s   everything vanishes from then, for that long
//	up=FILE,down=FILE capacity from a [Trace]
//
// For example, "wifi;@10s rtt=200ms;@20s rtt=30ms". Parse opens the files that
// the spec names, so use [ParseUntrusted] for text from another machine.
func Parse(spec string) (Spec, error) { return ParseWith(spec, loadTrace) }

// ParseUntrusted is Parse without file access: it refuses traces.
func ParseUntrusted(spec string) (Spec, error) {
	return ParseWith(spec, func(string) (*Trace, error) {
		return nil, errors.New("trace files cannot be used here; set rate= instead")
	})
}

// MustParse is Parse for a constant spec. It panics on an error.
func MustParse(spec string) Spec {
	s, err := Parse(spec)
	if err != nil {
		panic(err)
	}
	return s
}

// ParseWith is Parse with the caller's own way to find a trace by name.
func ParseWith(spec string, load func(name string) (*Trace, error)) (Spec, error) {
	if len(spec) > maxSpecBytes {
		return Spec{}, fmt.Errorf("network spec is %d bytes long; the limit is %d", len(spec), maxSpecBytes)
	}
	p := parser{load: load}
	p.spec.text = strings.TrimSpace(spec)
	for text := range strings.SplitSeq(spec, ";") {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		if err := p.phase(text); err != nil {
			return Spec{}, fmt.Errorf("network spec: %w", err)
		}
	}
	return p.spec, nil
}

type parser struct {
	spec Spec
	now  Settings
	load func(string) (*Trace, error)
}

func (p *parser) phase(text string) error {
	var from time.Duration
	items := text
	if rest, timed := strings.CutPrefix(text, "@"); timed {
		rest = strings.TrimSpace(rest)
		end := strings.IndexAny(rest, " \t,")
		if end < 0 {
			return fmt.Errorf("phase %q changes nothing; write it like \"@10s rtt=200ms\"", text)
		}
		var err error
		if from, err = parseDuration(rest[:end], maxTime); err != nil {
			return fmt.Errorf("phase %q: %w", text, err)
		}
		items = rest[end:]
	} else if len(p.spec.phases) > 0 {
		return fmt.Errorf("phase %q has no start time; write \"@10s %s\", or join settings with commas", text, text)
	}
	if len(p.spec.phases) == 0 && from > 0 {
		p.spec.phases = append(p.spec.phases, phase{})
	}
	if n := len(p.spec.phases); n > 0 && from < p.spec.phases[n-1].from {
		return fmt.Errorf("phase %q starts before the one ahead of it; put phases in time order", text)
	}
	if err := p.items(items); err != nil {
		return err
	}
	p.spec.phases = append(p.spec.phases, phase{from, p.now})
	return nil
}

func (p *parser) items(text string) error {
	for item := range strings.SplitSeq(text, ",") {
		name, value, isSetting := strings.Cut(item, "=")
		name = strings.ToLower(strings.TrimSpace(name))
		var err error
		if isSetting {
			err = p.set(name, strings.TrimSpace(value))
		} else if name != "" {
			err = p.preset(name)
		}
		if err != nil {
			return fmt.Errorf("%q: %w", strings.TrimSpace(item), err)
		}
	}
	return nil
}

func (p *parser) preset(name string) error {
	var names []string
	for _, preset := range Presets() {
		if preset.Name == name {
			// A preset names all of these, so that "awful;@5s lan" is a LAN.
			s := &p.now
			s.RTT, s.Jitter, s.Loss, s.Burst, s.Dup, s.Reorder = 0, 0, 0, 0, 0, 0
			return p.items(preset.Spec)
		}
		names = append(names, preset.Name)
	}
	return fmt.Errorf("not a preset (%s) or a setting such as rtt=100ms", strings.Join(names, ", "))
}

func (p *parser) set(name, value string) (err error) {
	s := &p.now
	switch name {
	case "rtt":
		s.RTT, err = parseDuration(value, maxDelay)
	case "jitter":
		s.Jitter, err = parseDuration(value, maxDelay)
	case "queue":
		s.Queue, err = parseDuration(value, maxDelay)
	case "loss":
		s.Loss, err = parseShare(value)
	case "dup":
		s.Dup, err = parseShare(value)
	case "reorder":
		s.Reorder, err = parseShare(value)
	case "burst":
		if s.Burst, err = strconv.ParseFloat(value, 64); err != nil || !isOff(value) && !within(s.Burst, 1, maxBurst) {
			err = fmt.Errorf("want a mean run of 1 to %d packets, such as 3", maxBurst)
		}
	case "rate":
		s.Rate, err = parseRate(value)
	case "mtu":
		if s.MTU, err = strconv.Atoi(value); err != nil || s.MTU < 0 || s.MTU > maxMTU {
			err = fmt.Errorf("want a number of bytes up to %d, such as 1232", maxMTU)
		}
	case "blackout":
		err = p.blackout(value)
	case "up":
		s.Traces[Up], err = p.trace(value)
	case "down":
		s.Traces[Down], err = p.trace(value)
	default:
		err = errors.New("no such setting; use rtt, jitter, loss, burst, dup, reorder, rate, queue, mtu, blackout, up or down")
	}
	return err
}

func (p *parser) trace(name string) (*Trace, error) {
	switch {
	case name == "":
		return nil, errors.New("want the name of a trace file")
	case isOff(name):
		return nil, nil
	}
	return p.load(name)
}

func (p *parser) blackout(value string) error {
	start, length, ok := strings.Cut(value, "+")
	if !ok {
		return errors.New("want a start and a length, such as 10s+3s")
	}
	from, err := parseDuration(start, maxTime)
	if err != nil {
		return err
	}
	d, err := parseDuration(length, maxTime)
	p.spec.blackouts = append(p.spec.blackouts, span{from, from + d})
	return err
}

func isOff(value string) bool { return value == "0" || strings.EqualFold(value, "off") }

// within is false for NaN.
func within(v, low, high float64) bool { return v >= low && v <= high }

func squeeze(value string) string { return strings.ToLower(strings.ReplaceAll(value, " ", "")) }

func parseDuration(value string, most time.Duration) (time.Duration, error) {
	d, err := time.ParseDuration(squeeze(value))
	if err != nil || d < 0 || d > most {
		return 0, fmt.Errorf("want a time with its unit, such as 100ms, from 0 to %v", most)
	}
	return d, nil
}

func parseShare(value string) (float64, error) {
	if isOff(value) {
		return 0, nil
	}
	number, ok := strings.CutSuffix(squeeze(value), "%")
	percent, err := strconv.ParseFloat(number, 64)
	if !ok || err != nil || !within(percent, 0, 100) {
		return 0, errors.New("want a share from 0% to 100%, with its % sign")
	}
	return percent / 100, nil
}

func parseRate(value string) (int64, error) {
	if isOff(value) {
		return 0, nil
	}
	number, ok := strings.CutSuffix(strings.TrimSuffix(squeeze(value), "/s"), "bit")
	scale := 1.0
	for i, prefix := range []string{"k", "m", "g"} {
		if rest, found := strings.CutSuffix(number, prefix); found {
			number, scale = rest, math.Pow10(3*(i+1))
			break
		}
	}
	v, err := strconv.ParseFloat(number, 64)
	if v *= scale; !ok || err != nil || v != 0 && !within(v, minRate, maxRate) {
		return 0, errors.New("want a rate in bit, kbit, mbit or gbit, such as 128kbit, or off")
	}
	return int64(math.Round(v)), nil
}
