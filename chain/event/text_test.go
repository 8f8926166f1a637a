package event

import (
	"encoding/json"
	"math/rand/v2"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// trickyNames returns every short name made of what could be taken for an
// escape, and some names of arbitrary bytes.
func trickyNames() []Text {
	names := []Text{""}
	for i := 0; len(names[i]) < 5; i++ {
		for _, b := range []Text{`\`, "x", "f", "\xff", "\xc2", "\x85"} {
			names = append(names, names[i]+b)
		}
	}
	names = append(names, `\x5cxff`, `\x5c`, `\xFF`, "\ufffd", "\xed\xa0\x80", "\u2028")
	random := rand.NewChaCha8([32]byte{})
	for i := range 2000 {
		name := make([]byte, i%40)
		_, _ = random.Read(name)
		names = append(names, Text(name))
	}
	return names
}

func TestTextSurvivesJSONAndKeepsNamesApart(t *testing.T) {
	owners := map[string]Text{}
	for _, name := range trickyNames() {
		encoded, err := Marshal(name)
		require.NoError(t, err)
		require.True(t, utf8.Valid(encoded), "%q", name)
		var back Text
		require.NoError(t, json.Unmarshal(encoded, &back))
		require.Equal(t, name, back)

		var seen string // by a reader that knows nothing of the escapes
		require.NoError(t, json.Unmarshal(encoded, &seen))
		if other, taken := owners[seen]; taken {
			require.Equal(t, other, name)
		}
		owners[seen] = name
	}
}

func TestMarshalEscapesOnlyWhatItMust(t *testing.T) {
	for text, want := range map[Text]string{
		"a\x7fb":             `"a\u007fb"`,
		"\u0080\u009b\u009f": `"\u0080\u009b\u009f"`,
		"\x1b[2J\n":          `"\u001b[2J\n"`,
		"~\u00a0£ 記憶":        "\"~\u00a0£ 記憶\"",
		"<a&b>":              `"<a&b>"`,
		`C:\xyz`:             `"C:\\xyz"`,
		"caf\xe9":            `"caf\\xe9"`,
		`caf\xe9`:            `"caf\\x5cxe9"`,
	} {
		got, err := Marshal(text)
		require.NoError(t, err)
		assert.Equal(t, want, string(got))
	}
}
