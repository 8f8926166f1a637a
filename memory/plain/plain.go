// Package plain is where the bytes of a file that someone saved become text.
package plain

import (
	"bytes"
	"io"
	"os"
	"strings"
	"syscall"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text returns a file as UTF-8 with LF and no BOM, for reading it.
func Text(saved []byte) []byte { return []byte(String(saved)) }

// String is [Text] as a string.
func String(saved []byte) string { return strings.ReplaceAll(decode(saved), "\r", "\n") }

// TextKeepingCR is for a format in which a lone CR ends no line. It is otherwise [Text], with U+FFFD for what is not UTF-8.
func TextKeepingCR(saved []byte) string {
	text, _ := unicode.UTF8.NewDecoder().String(decode(saved)) // it replaces, and so cannot fail
	return text
}

func decode(saved []byte) string {
	text, _, _ := transform.Append(unicode.BOMOverride(transform.Nop), make([]byte, 0, len(saved)), saved) // it replaces what it cannot decode
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// CutBOM parts a UTF-8 byte order mark, which may be empty, from the rest.
// It is for code that must keep the other bytes: to edit or hash a file, or to read it as an agent does.
func CutBOM[T string | []byte](saved T) (mark, rest T) {
	const bom = "\ufeff"
	if len(saved) >= len(bom) && string(saved[:len(bom)]) == bom {
		return saved[:len(bom)], saved[len(bom):]
	}
	return saved[:0], saved
}

// IsUTF16 reports whether a file is marked as UTF-16.
func IsUTF16[T string | []byte](saved T) bool { return utf16Of(saved) != nil }

func utf16Of[T string | []byte](saved T) encoding.Encoding {
	switch string(saved[:min(len(saved), 2)]) {
	case "\xff\xfe":
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case "\xfe\xff":
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return nil
}

// UTF8 returns a UTF-16 file as UTF-8, with its line ends and no BOM. Any other file
// is returned as it is, and so is one that [SavedLike] could not give back.
func UTF8(saved []byte) []byte {
	utf16 := utf16Of(saved)
	if utf16 == nil {
		return saved
	}
	text, _ := utf16.NewDecoder().Bytes(saved) // it replaces what it cannot decode
	if bytes.ContainsRune(text, utf8.RuneError) && !bytes.Equal(SavedLike(saved, text), saved) {
		return saved
	}
	return text
}

// SavedLike is the inverse of [UTF8]: it returns a text in the encoding of a file.
func SavedLike(file, text []byte) []byte {
	utf16 := utf16Of(file)
	if utf16 == nil {
		return text
	}
	_, text = CutBOM(text)
	saved, _ := utf16.NewEncoder().Bytes(text) // it replaces what is not UTF-8
	return saved
}

// ReadSmall returns a regular file of a modest size, or nil.
func ReadSmall(path string) []byte {
	const longest = 4 << 20
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > longest {
		return nil
	}
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	text, _ := io.ReadAll(io.LimitReader(f, longest))
	return text
}
