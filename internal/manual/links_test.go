package manual_test

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tickwire/tickwire/internal/testenv"
)

var (
	codeSpan    = regexp.MustCompile("`[^`]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`^#+ +(.*)`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchors names a page's headings as GitHub does.
func (p page) anchors() (anchors []string) {
	seen := map[string]int{}
	for _, line := range p.prose {
		if title := heading.FindStringSubmatch(line); title != nil {
			anchor := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-")
			if seen[anchor]++; seen[anchor] > 1 {
				anchor = fmt.Sprint(anchor, "-", seen[anchor]-1)
			}
			anchors = append(anchors, anchor)
		}
	}
	return anchors
}

// followLinks returns the files that a page links to, and its broken links.
func followLinks(files fs.FS, p page) (reached, broken []string) {
	for n, line := range p.prose {
		for _, found := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(line, ""), -1) {
			if strings.Contains(found[1], "://") {
				continue
			}
			relative, anchor, _ := strings.Cut(found[1], "#")
			target := p.name
			if relative != "" {
				target = path.Join(path.Dir(p.name), relative)
				reached = append(reached, target)
			}
			text, _ := fs.ReadFile(files, target)
			if _, err := fs.Stat(files, target); err != nil {
				broken = append(broken, fmt.Sprintf("%s:%d: there is no %s", p.name, n+1, target))
			} else if anchor != "" && !slices.Contains(parsePage(target, string(text)).anchors(), anchor) {
				broken = append(broken, fmt.Sprintf("%s:%d: %s has no heading #%s", p.name, n+1, target, anchor))
			}
		}
	}
	return reached, broken
}

func TestLinksLeadSomewhereAndReachEveryPage(t *testing.T) {
	pages, linked := readPages(t), []string{"README.md"}
	for _, p := range pages {
		reached, broken := followLinks(os.DirFS(testenv.Root(t)), p)
		linked = append(linked, reached...)
		for _, fault := range broken {
			t.Error(fault)
		}
	}
	for _, p := range pages {
		if !slices.Contains(linked, p.name) {
			t.Errorf("no page links to %s", p.name)
		}
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	files := fstest.MapFS{"docs/b.md": {Data: []byte("# The `Dial`, twice\n```sh\n# comment\n```\n")}}
	text := "[a](b.md#the-dial-twice) `f[T](x)`\n[b](b.md#comment)\n[c](c.md)\n"
	_, broken := followLinks(files, parsePage("docs/a.md", text))
	want := []string{"docs/a.md:2: docs/b.md has no heading #comment", "docs/a.md:3: there is no docs/c.md"}
	if !slices.Equal(broken, want) {
		t.Errorf("got %q, want %q", broken, want)
	}
}
