package text_test

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/internal/text"
)

func TestEveryWayOfSavingReadsTheSame(t *testing.T) {
	const clean = "Иван 上\n\n🎲\n"
	forms := testenv.SavedForms(clean)
	forms["Ctrl-Z"] = strings.TrimSuffix(clean, "\n") + "\x1A"
	for name, file := range forms {
		var got string
		lines := text.NewScanner(iotest.OneByteReader(strings.NewReader(file)))
		for lines.Scan() {
			got += string(lines.Bytes()) + "\n"
		}
		if got != clean || lines.Err() != nil {
			t.Errorf("%s: %q, %v", name, got, lines.Err())
		}
	}
}

func TestOtherEncodingsAreRefusedAtTheirLine(t *testing.T) {
	for file, want := range map[string]string{
		"a\r\n\xC8\xE2\xE0\xED\r\n":                 "line 2 is not UTF-8 text; save the file as UTF-8",
		"\uFEFFa\n\nCura\xE7ao":                     "line 3 is not UTF-8",
		"a\x00\n\x00":                               "line 1 is not UTF-8",
		"a\n" + strings.Repeat("b", text.MaxLine+1): "line 2 is over 1 MiB",
	} {
		if _, err := text.Decode([]byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", file, err, want)
		}
	}
}

func TestEscaperHoldsHoweverWritesAreCut(t *testing.T) {
	const raw = "a\x1b[2J\r\u009b\x9b\u202e\u2066\u2028\x7f\tИван ن\u200cم 👩\u200d🚀\n"
	const want = `a\u001b[2J\u000d\u009b` + "\uFFFD" + `\u202e\u2066\u2028\u007f` + "\tИван ن\u200cم 👩\u200d🚀\n"
	for cut := range len(raw) {
		var got strings.Builder
		w := text.NewEscaper(&got)
		_, _ = io.WriteString(w, raw[:cut])
		_, _ = io.WriteString(w, raw[cut:])
		if got.String() != want {
			t.Errorf("cut at %d: %q", cut, &got)
		}
	}
}

func TestEscapedJSONMeansTheSame(t *testing.T) {
	const name = "\\\u202e\x1b\u009b"
	encoded, _ := json.Marshal(name)
	var back string
	if err := json.Unmarshal([]byte(text.Escape(string(encoded))), &back); err != nil || back != name {
		t.Errorf("%q, %v", back, err)
	}
}
