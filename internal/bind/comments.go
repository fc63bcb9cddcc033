package bind

import (
	"regexp"
	"strings"

	"github.com/tickwire/tickwire/internal/boundary"
)

// renamed changes the Go name that a doc comment starts with.
func renamed(doc, goName, name string) string {
	if rest, ok := strings.CutPrefix(doc, goName+" "); ok {
		return name + " " + rest
	}
	return doc
}

// withoutGo rewords what the library's comments say that is true only in Go.
var withoutGo = strings.NewReplacer(
	" or nil if", " or nothing if", "ctx ends", "the call is given up", "the zero value", "all zeros", "The zero value", "The default",
	" Config.", " ", "Client.Err ", "Client.Error ", " Err ", " Error ", "a slice", "a list",
)

var (
	capitalised = regexp.MustCompile(`\b[A-Z][a-z]\w*`)
	sentenceEnd = regexp.MustCompile(`(^|[.:]\s+)$`)
	// A word that starts a sentence, such as Call, is a name only if it is the subject.
	afterSubject = regexp.MustCompile(`^(,|\s(is|and|counts|says|may)\s)`)
)

// noteNames lists the fields, methods and events that a comment may mention.
func (m *model) noteNames() {
	m.mentionable = map[string]bool{}
	note := func(s boundary.Scope) {
		for _, method := range s.Methods {
			m.mentionable[method.Name] = true
		}
		for _, e := range s.Events {
			m.mentionable["On"+e.Name] = true
		}
	}
	for _, c := range m.Classes {
		note(c.Scope)
		for _, member := range c.Members {
			note(member.Scope)
		}
	}
	for _, t := range m.types {
		for _, f := range t.fields {
			m.mentionable[f.Name] = true
		}
	}
	// A type, an enum's value or a constant keeps its capital.
	for _, t := range m.types {
		delete(m.mentionable, t.name)
		for _, v := range t.values {
			if t.name != "ErrorCode" {
				delete(m.mentionable, v.name)
			}
		}
	}
	for _, v := range m.values {
		delete(m.mentionable, v.name)
	}
}

// restyle spells the names that a comment mentions as a language does.
func (m *model) restyle(doc string, style func(string) string) string {
	var out strings.Builder
	done := 0
	for _, at := range capitalised.FindAllStringIndex(doc, -1) {
		word := doc[at[0]:at[1]]
		parts := words(word)
		prose := len(parts) == 1 && sentenceEnd.MatchString(doc[:at[0]]) && !afterSubject.MatchString(doc[at[1]:])
		switch {
		case m.mentionable[word] && !prose:
			word = style(word)
		case len(parts) > 1 && parts[0] == "err":
			word = "the error " + style(strings.TrimPrefix(word, "Err"))
		}
		out.WriteString(doc[done:at[0]] + word)
		done = at[1]
	}
	return out.String() + doc[done:]
}
