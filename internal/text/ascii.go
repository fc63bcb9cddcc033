package text

import (
	"bytes"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Joining files leaves byte order marks in the middle, and PowerShell's >> adds UTF-16 to
// a file of any encoding.
var asciiCleaner = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\uFEFF", "", "\x00", "", "\x1A", "")

// ASCII is Decode for a format whose content is ASCII. It checks nothing, since the
// comments around that content may be in any code page.
func ASCII(data []byte) string {
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // it replaces what is invalid
	return asciiCleaner.Replace(string(data))
}

// ReadPEM reads a file of certificates or keys.
func ReadPEM(path string) ([]byte, error) {
	const begin = "-----BEGIN "
	data, err := readWhole(path)
	if err != nil {
		return nil, err
	}
	// Package pem skips, with no error, a block that does not start a line.
	data = []byte(strings.ReplaceAll(ASCII(data), begin, "\n"+begin))
	if !bytes.Contains(data, []byte(begin)) {
		return nil, fmt.Errorf("%s is not PEM text; convert a binary .cer, .der or .pfx file with openssl", path)
	}
	return data, nil
}
