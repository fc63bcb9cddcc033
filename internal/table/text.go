package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"
)

// readText returns a file as composed UTF-8 with "\n" line endings.
func readText(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if err != nil {
		return "", err
	}
	starts := func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
	coding := encoding.Nop
	switch {
	case len(data) > MaxBytes:
		return "", fmt.Errorf("the file is over %d MiB; split it", MaxBytes>>20)
	case starts("PK\x03\x04"), starts("\xD0\xCF\x11\xE0"):
		return "", errors.New("the file is a workbook or an archive; save the sheet as CSV")
	case starts("\x1F\x8B"):
		return "", errors.New("the file is compressed; unpack it first")
	case starts("\xFF\xFE"), len(data) > 1 && data[0] != 0 && data[1] == 0:
		coding = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case starts("\xFE\xFF"), len(data) > 1 && data[0] == 0:
		coding = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case !utf8.Valid(data):
		coding = charmap.Windows1252
	}
	if data, err = coding.NewDecoder().Bytes(data); err != nil {
		return "", err
	}
	text := strings.TrimRight(strings.TrimPrefix(string(data), "\uFEFF"), "\x00\x1A")
	if strings.Contains(text, "\x00") {
		return "", errors.New("the file is not text; save it as CSV in UTF-8")
	}
	return norm.NFC.String(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)), nil
}
