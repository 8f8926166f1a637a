package replay

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"sidecar/chain/event"
)

func TestALogReadsHoweverItWasSaved(t *testing.T) {
	a, b := started("é", 0), started("b", 1)
	var indented bytes.Buffer
	require.NoError(t, json.Indent(&indented, []byte("["+a+","+b+"]"), "", "\t"))
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(a + b)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"no last LF":      strings.TrimSpace(a + b),
		"CRLF":            strings.ReplaceAll("\n"+a+" \n"+b+"\n", "\n", "\r\n"),
		"CR":              strings.ReplaceAll(a+b, "\n", "\r"),
		"two files, each": "\ufeff" + a + "\ufeff" + b,
		"UTF-16":          wide,
		"array":           "\ufeff\n" + indented.String() + "\r\n\r\n",
		"a long line":     a + strings.Replace(b, `"at"`, `"x":"`+strings.Repeat("x", 2<<20)+`","at"`, 1),
	} {
		r := mustReplay(t, text)
		assert.Equal(t, []string{"é", "b"}, r.Order, name)
		assert.Empty(t, r.Torn, name)
	}
}

func TestEveryCutOfTheLastLineIsATear(t *testing.T) {
	last := strings.TrimSpace(started("é", 1))
	for length := 1; length < len(last); length++ {
		for _, after := range []string{"", "\r\n\n", "\x00\x00"} {
			r := mustReplay(t, started("a", 0)+"\n"+last[:length]+after, started("c", 2))
			require.Equal(t, []Torn{{"file0", 3}}, r.Torn)
			require.Equal(t, []string{"a", "c"}, r.Order)
		}
	}
	require.Len(t, mustReplay(t, started("a", 0)+"\x00\x00").Torn, 1)
	require.Len(t, mustReplay(t, last[:9]).Torn, 1)
}

func TestABadLineIsNamed(t *testing.T) {
	a, b := started("a", 0), started("b", 1)
	for text, want := range map[string]string{
		a + b[:20] + "\n\n" + b:             "JSON_SYNTAX: file0, line 2",
		"\n" + a + "prose\n":                "JSON_SYNTAX: file0, line 3",
		"prose":                             "JSON_SYNTAX: file0, line 1",
		a + strings.Repeat("[", 300) + "\n": "JSON_SYNTAX: file0, line 2: values are nested more than 256 deep",
		a + "null\n" + "{\n" + b:            "JSON_SYNTAX: file0, line 3",
		a + started("a", 5) + "7\n{}":       "SHAPE: file0, line 3",
		a + "[]":                            "VERSION: file0, line 2",
		"[\n" + a + ",{\n}\n]":              "VERSION: file0, line 3",
		"[\n" + a + ",\n{oops}]":            "JSON_SYNTAX: file0, line 4",
		"[\n" + a:                           "JSON_SYNTAX: file0, line 3",
		"[]\n" + a:                          "JSON_SYNTAX: file0, line 2: more follows",
	} {
		_, err := replayFiles(nil, text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestAFailedReadIsNeitherATearNorBadJSON(t *testing.T) {
	failure := errors.New("the disk failed")
	for _, start := range []string{"", started("a", 0) + `{"v"`, `[{"v"`} {
		require.ErrorIs(t, new(Log).Read(io.MultiReader(strings.NewReader(start), iotest.ErrReader(failure)), "f"), failure)
	}
}

func TestWhatCannotBeJSONIsRefusedUnread(t *testing.T) {
	zeros := io.MultiReader(bytes.NewReader(make([]byte, 1<<20)), iotest.ErrReader(errors.New("read too far")))
	require.ErrorContains(t, new(Log).Read(zeros, "f"), "JSON_SYNTAX: f, line 1")
}

// FuzzReplay requires a report or a coded error of any file, and no more of two copies of it.
func FuzzReplay(f *testing.F) {
	paths, err := filepath.Glob(vectors + "*.jsonl")
	require.NoError(f, err)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(f, err)
		f.Add(string(text[:min(len(text), 5000)]))
	}
	f.Add("[" + started("a", 0) + "]")
	store := Folder(f.TempDir())
	f.Fuzz(func(t *testing.T, text string) {
		once, err := replayFiles(store, text)
		if err != nil {
			var coded *event.Error
			require.ErrorAs(t, err, &coded)
			_, err = event.Marshal(coded)
			require.NoError(t, err)
			return
		}
		require.True(t, once.Stable)
		for _, err := range once.Blocks(AnySeq) {
			require.NoError(t, err)
		}
		twice, err := replayFiles(store, text, text)
		require.NoError(t, err)
		twice.Torn = once.Torn
		want, err := event.Marshal(once)
		require.NoError(t, err)
		got, err := event.Marshal(twice)
		require.NoError(t, err)
		require.Equal(t, string(want), string(got))
	})
}
