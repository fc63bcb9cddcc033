// Package invite makes what a player needs to enter a peer match: a join code,
// and for a relay that has a key, a ticket.
//
// Players pass a code to each other, or a back end hands each of them an
// Invitation. The code is the match's only secret. A relay sees a one-way function
// of it and nothing more.
package invite

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"unicode"
)

// The alphabet has no I, L, O or U, so no two of its symbols look alike.
const alphabet = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"

const (
	roomSymbols   = 5
	secretSymbols = 18 // 90 bits
	dataSymbols   = roomSymbols + secretSymbols
	codeSymbols   = dataSymbols + 2
	groupSymbols  = 5
)

// ErrBadCode is wrapped by every error of ParseCode.
var ErrBadCode = errors.New("not a join code")

// Code is a join code: five groups of five symbols, which hold a room's name, a
// secret of 90 bits and a check against typing mistakes. Whoever has it can join
// the match. The zero value is no code.
type Code struct{ symbols [codeSymbols]byte }

// NewCode returns a random code.
func NewCode() Code {
	code, _ := NewCodeFrom(rand.Reader) // crypto/rand never fails
	return code
}

// NewCodeFrom draws a code from entropy, for simulations that must repeat.
func NewCodeFrom(entropy io.Reader) (Code, error) {
	var c Code
	data := c.symbols[:dataSymbols]
	if _, err := io.ReadFull(entropy, data); err != nil {
		return Code{}, fmt.Errorf("drawing a join code: %w", err)
	}
	for i, b := range data {
		data[i] = alphabet[b%32]
	}
	c.symbols[dataSymbols], c.symbols[dataSymbols+1] = check(data)
	return c, nil
}

// check returns the data as a number in base 32, modulo the prime 1021. That
// changes with any one symbol, and with any swap of neighbours.
func check(data []byte) (high, low byte) {
	sum := 0
	for _, symbol := range data {
		sum = (sum*32 + strings.IndexByte(alphabet, symbol)) % 1021
	}
	sum = sum * 1024 % 1021
	sum = (1021 - sum) % 1021
	return alphabet[sum/32], alphabet[sum%32]
}

// ParseCode reads a code as a person typed or pasted it. Letter case, spaces,
// dashes, quotes and other punctuation make no difference, O reads as 0, and I and
// L read as 1.
func ParseCode(text string) (Code, error) {
	var c Code
	n := 0
	for _, r := range text {
		if r >= '！' && r <= '～' {
			r -= '！' - '!' // the full-width forms of East Asian keyboards
		}
		if unicode.IsSpace(r) || unicode.In(r, unicode.P, unicode.Cf) || r == '`' || r == '−' {
			continue
		}
		symbol := unicode.ToUpper(r)
		switch symbol {
		case 'O':
			symbol = '0'
		case 'I', 'L':
			symbol = '1'
		}
		if !strings.ContainsRune(alphabet, symbol) {
			return Code{}, fmt.Errorf("%w: no code contains %q; check symbol %d", ErrBadCode, r, n+1)
		}
		if n < codeSymbols {
			c.symbols[n] = byte(symbol)
		}
		n++
	}
	if n != codeSymbols {
		return Code{}, fmt.Errorf("%w: it has %d letters and digits, and a code has %d", ErrBadCode, n, codeSymbols)
	}
	if high, low := check(c.symbols[:dataSymbols]); high != c.symbols[dataSymbols] || low != c.symbols[dataSymbols+1] {
		return Code{}, fmt.Errorf("%w: a symbol is mistyped; compare it with the original", ErrBadCode)
	}
	return c, nil
}

// IsZero reports whether c is no code.
func (c Code) IsZero() bool { return c == Code{} }

// Room returns the first group, which names the match and is safe to log or list.
func (c Code) Room() string {
	if c.IsZero() {
		return ""
	}
	return string(c.symbols[:roomSymbols])
}

// String returns the whole code, secret included, for showing to a player.
func (c Code) String() string {
	if c.IsZero() {
		return ""
	}
	groups := make([]string, 0, codeSymbols/groupSymbols)
	for i := 0; i < codeSymbols; i += groupSymbols {
		groups = append(groups, string(c.symbols[i:i+groupSymbols]))
	}
	return strings.Join(groups, "-")
}

// LogValue keeps the secret out of logs.
func (c Code) LogValue() slog.Value { return slog.StringValue(c.Room()) }

// MarshalText returns what String does.
func (c Code) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText reads a code as ParseCode does. Empty text is the zero Code.
func (c *Code) UnmarshalText(text []byte) (err error) {
	if len(text) == 0 {
		*c = Code{}
		return nil
	}
	*c, err = ParseCode(string(text))
	return err
}
