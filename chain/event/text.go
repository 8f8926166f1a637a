package event

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Text is a string of any bytes, such as a file name, that survives JSON.
//
// A byte that is not UTF-8 is written as the four characters \xNN. So is a
// backslash that would be mistaken for the start of such an escape. All other
// text is left alone.
type Text string

// MarshalText implements [encoding.TextMarshaler].
func (t Text) MarshalText() ([]byte, error) {
	s := string(t)
	if utf8.ValidString(s) && !strings.Contains(s, `\x`) {
		return []byte(s), nil
	}
	var out []byte
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if _, looksEscaped := escapedByte(s); looksEscaped || (r == utf8.RuneError && size == 1) {
			out = fmt.Appendf(out, `\x%02x`, s[0])
		} else {
			out = append(out, s[:size]...)
		}
		s = s[size:]
	}
	return out, nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (t *Text) UnmarshalText(text []byte) error {
	*t = Unescape(string(text))
	return nil
}

// Unescape turns each \xNN in s back into its byte.
func Unescape(s string) Text {
	if !strings.Contains(s, `\x`) {
		return Text(s)
	}
	var out []byte
	for len(s) > 0 {
		if b, ok := escapedByte(s); ok {
			out, s = append(out, b), s[len(`\xNN`):]
		} else {
			out, s = append(out, s[0]), s[1:]
		}
	}
	return Text(out)
}

func escapedByte(s string) (byte, bool) {
	if len(s) < len(`\xNN`) || !strings.HasPrefix(s, `\x`) {
		return 0, false
	}
	b, err := strconv.ParseUint(s[2:4], 16, 8)
	return byte(b), err == nil
}

// Marshal returns v as compact JSON that is safe to print on a terminal:
// unlike [json.Marshal] it escapes DEL and the C1 controls, and not HTML.
func Marshal[T any](v T) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return nil, err
	}
	compact := bytes.TrimSuffix(buf.Bytes(), []byte("\n"))
	const del, firstByteOfC1 = 0x7f, 0xc2
	if bytes.IndexByte(compact, del) < 0 && bytes.IndexByte(compact, firstByteOfC1) < 0 {
		return compact, nil
	}
	var out []byte
	for _, r := range string(compact) {
		if del <= r && r <= 0x9f {
			out = fmt.Appendf(out, `\u%04x`, r)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return out, nil
}
