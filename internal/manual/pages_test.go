// Package manual_test holds the README and the pages under docs to the code: their Go
// compiles, their links lead somewhere, and the tutorial works.
package manual_test

import (
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/internal/testenv"
)

const tutorial = "docs/tutorial.md"

// page is a Markdown file, named from the module's root.
type page struct {
	name   string
	prose  []string // by line, with the fenced lines empty
	blocks []block
}

// block is fenced text, whose first line has the number line.
type block struct {
	language, text string
	line           int
}

func (b block) isGo() bool { return b.language == "go" || b.language == "golang" }

func parsePage(name, text string) page {
	p := page{name: name}
	var open *block
	for line := range strings.Lines(text) {
		info, fence := strings.CutPrefix(strings.TrimSpace(line), "```")
		prose := ""
		switch {
		case fence && open == nil:
			language, _, _ := strings.Cut(info, " ")
			open = &block{language: strings.ToLower(language), line: len(p.prose) + 2}
		case fence:
			p.blocks, open = append(p.blocks, *open), nil
		case open != nil:
			open.text += line
		default:
			prose = strings.TrimRight(line, "\r\n")
		}
		p.prose = append(p.prose, prose)
	}
	if open != nil {
		p.blocks = append(p.blocks, *open)
	}
	return p
}

func readPage(t *testing.T, name string) page {
	t.Helper()
	text, err := fs.ReadFile(os.DirFS(testenv.Root(t)), name)
	if err != nil {
		t.Fatal(err)
	}
	return parsePage(name, string(text))
}

func readPages(t *testing.T) []page {
	t.Helper()
	pages := []page{readPage(t, "README.md")}
	err := fs.WalkDir(os.DirFS(testenv.Root(t)), "docs", func(name string, _ fs.DirEntry, err error) error {
		if path.Ext(name) == ".md" {
			pages = append(pages, readPage(t, name))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return pages
}
