package testenv

import (
	"encoding/binary"
	"strings"
	"unicode/utf16"
)

// SavedForms returns a text file as editors and shells save it, by the name of each form.
func SavedForms(clean string) map[string]string {
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	wide := func(order binary.AppendByteOrder) string {
		var b []byte
		for _, unit := range utf16.Encode([]rune("\uFEFF" + crlf)) {
			b = order.AppendUint16(b, unit)
		}
		return string(b)
	}
	return map[string]string{
		"clean":            clean,
		"no final newline": strings.TrimSuffix(clean, "\n"),
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"CRLF":             crlf,
		"UTF-8 with mark":  "\uFEFF" + crlf,
		"UTF-16LE":         wide(binary.LittleEndian),
		"UTF-16BE":         wide(binary.BigEndian),
	}
}
