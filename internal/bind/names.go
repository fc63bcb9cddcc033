package bind

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// words splits a name in any style, so that "PingURL", "ping-url" and "ping_url" are alike.
func words(name string) (list []string) {
	runes := []rune(name)
	start := 0
	for i := 0; i <= len(runes); i++ {
		if i == len(runes) || !unicode.IsLetter(runes[i]) && !unicode.IsDigit(runes[i]) {
			if start < i {
				list = append(list, strings.ToLower(string(runes[start:i])))
			}
			start = i + 1
		} else if start < i && startsWord(runes, i) {
			list = append(list, strings.ToLower(string(runes[start:i])))
			start = i
		}
	}
	if len(list) == 0 || unicode.IsDigit([]rune(list[0])[0]) {
		list = append([]string{"the"}, list...)
	}
	return list
}

func startsWord(runes []rune, i int) bool {
	if !unicode.IsUpper(runes[i]) {
		return false
	}
	lower := func(j int) bool { return j < len(runes) && unicode.IsLower(runes[j]) }
	plural := lower(i+1) && runes[i+1] == 's' && !lower(i+2) // as in "PlayerIDs"
	return !unicode.IsUpper(runes[i-1]) || lower(i+1) && !plural
}

func title(word string) string {
	runes := []rune(word)
	return string(unicode.ToUpper(runes[0])) + string(runes[1:])
}

func pascal(name string) (joined string) {
	for _, word := range words(name) {
		joined += title(word)
	}
	return joined
}

func camel(name string) string {
	first := words(name)[0]
	return first + pascal(name)[len(title(first)):]
}

func snake(name string) string { return strings.Join(words(name), "_") }

// namespace hands out names that differ in every style.
type namespace map[string]bool

func reserved(names string) namespace {
	n := namespace{}
	for name := range strings.FieldsSeq(names) {
		n.take(name)
	}
	return n
}

// take returns the first of the choices that is free, or else the last with a number.
func (n namespace) take(choices ...string) string {
	last := choices[len(choices)-1]
	for i := 0; ; i++ {
		if i >= len(choices) {
			choices = append(choices, last+strconv.Itoa(i+1))
		}
		if key := strings.Join(words(choices[i]), ""); !n[key] {
			n[key] = true
			return choices[i]
		}
	}
}

// printer writes indented lines.
type printer struct {
	strings.Builder
	unit  string
	depth int
}

func (p *printer) line(format string, args ...any) {
	if format != "" {
		p.WriteString(strings.Repeat(p.unit, p.depth))
		fmt.Fprintf(p, format, args...)
	}
	p.WriteByte('\n')
}

// block writes a first line, what body writes one level in, and a last line.
func (p *printer) block(first, last string, body func()) {
	for text := range strings.SplitSeq(first, "\n") {
		p.line("%s", text)
	}
	p.depth++
	body()
	p.depth--
	p.line("%s", last)
}

// gap leaves a blank line, unless a block has just begun.
func (p *printer) gap() {
	if text := p.String(); text != "" && !strings.HasSuffix(text, "{\n") && !strings.HasSuffix(text, "\n\n") {
		p.line("")
	}
}

// comment writes each line of text after a prefix.
func (p *printer) comment(prefix, text string) {
	for line := range strings.Lines(text) {
		p.line("%s", strings.TrimRight(prefix+line, " \n\\")) // in C, a last backslash would swallow the next line
	}
}
