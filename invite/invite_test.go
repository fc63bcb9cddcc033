package invite

import (
	"bytes"
	"encoding/json"
	"errors"
	"log/slog"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func seeded(t testing.TB, seed byte) Code {
	code, err := NewCodeFrom(rand.NewChaCha8([32]byte{seed}))
	if err != nil {
		t.Fatal(err)
	}
	return code
}

func TestCodeReadsAsPeopleTypeIt(t *testing.T) {
	wide := func(r rune) rune { return r - '!' + '！' }
	for seed := range byte(50) {
		code := seeded(t, seed)
		text := code.String()
		for _, typed := range []string{
			text,
			strings.ToLower(text),
			strings.ReplaceAll(text, "-", ""),
			strings.ReplaceAll(text, "-", " – "),
			strings.ReplaceAll(text, "-", "\u00a0"),
			strings.NewReplacer("0", "o", "1", "l").Replace(text),
			strings.NewReplacer("0", "O", "1", "I").Replace(text),
			"\ufeff “" + text + "”.\r\n",
			"`" + text + "`",
			strings.Map(wide, text),
		} {
			if got, err := ParseCode(typed); err != nil || got != code {
				t.Fatalf("ParseCode(%q) = %v, %v; want %v", typed, got, err, code)
			}
		}
	}
}

func TestEverySlipOfOneSymbolOrSwapIsCaught(t *testing.T) {
	for seed := range byte(20) {
		right := seeded(t, seed).symbols
		mustFail := func(wrong [codeSymbols]byte) {
			if _, err := ParseCode(string(wrong[:])); wrong != right && !errors.Is(err, ErrBadCode) {
				t.Fatalf("%s passed for %s", wrong[:], right[:])
			}
		}
		for i := range right {
			for _, symbol := range []byte(alphabet) {
				wrong := right
				wrong[i] = symbol
				mustFail(wrong)
			}
			if i > 0 {
				wrong := right
				wrong[i-1], wrong[i] = wrong[i], wrong[i-1]
				mustFail(wrong)
			}
		}
	}
}

func TestCodeErrorsNameTheCause(t *testing.T) {
	text := seeded(t, 1).String()
	for typed, want := range map[string]string{
		"":             "it has 0 letters",
		text[:28]:      "it has 24 letters",
		text + "A":     "it has 26 letters",
		"U" + text[1:]: `contains 'U'; check symbol 1`,
	} {
		if _, err := ParseCode(typed); !errors.Is(err, ErrBadCode) || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseCode(%q): %v; want %q", typed, err, want)
		}
	}
}

func TestLogsGetNoSecret(t *testing.T) {
	var log bytes.Buffer
	code := seeded(t, 1)
	slog.New(slog.NewTextHandler(&log, nil)).Info("joined", "code", code)
	if !strings.HasSuffix(log.String(), "code="+code.Room()+"\n") {
		t.Fatal(log.String())
	}
}

// Back ends in other languages mint these, so the bytes may not drift.
func TestInvitationGolden(t *testing.T) {
	const golden = `{"code":"A6RZF-X9VER-BK4EJ-7V58E-5S8WJ","ticket":"Ady8GnYJ8UwIyKgOEoqUqUQAAAAAdzWUAD3E3mNw2MEYItJmpBGhfH8","relay":"relay.example.com:7778","founder":true}`
	code := seeded(t, 1)
	expires := time.Unix(2_000_000_000, 0)
	want := Invitation{Code: code, Ticket: NewTicket([32]byte{1}, code, expires), Relay: "relay.example.com:7778", Founder: true}
	if text, err := json.Marshal(want); err != nil || string(text) != golden {
		t.Fatalf("%s %v", text, err)
	}
	var got Invitation
	if err := json.Unmarshal([]byte(golden), &got); err != nil || got != want {
		t.Fatal(got, err)
	}
	if !got.Ticket.Expires().Equal(expires) || !got.Ticket.For(code) || got.Ticket.For(seeded(t, 2)) {
		t.Fatal("the ticket names the wrong time or room")
	}
}

func FuzzParse(f *testing.F) {
	code := seeded(f, 1)
	f.Add(code.String())
	f.Add(NewTicket([32]byte{}, code, time.Unix(1, 0)).String())
	f.Fuzz(func(t *testing.T, text string) {
		if code, err := ParseCode(text); err == nil {
			if again, err := ParseCode(code.String()); err != nil || again != code {
				t.Fatal(code, again, err)
			}
		}
		if ticket, err := ParseTicket(text); err == nil {
			if again, err := ParseTicket(ticket.String()); err != nil || again != ticket {
				t.Fatal(ticket, again, err)
			}
		}
	})
}
