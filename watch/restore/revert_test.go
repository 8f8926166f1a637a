package restore

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAChangeIsTakenOutOfWhatCameLater(t *testing.T) {
	stamp := func(day string) string { return "---\nmodified: " + day + "\n---\n" }
	for name, c := range map[string]struct{ before, made, now, want string }{
		"an append":          {"a\n", "a\nbad\n", "a\nbad\nc\n", "a\nc\n"},
		"its neighbour edit": {"a\nb\n", "a\nbad\nb\n", "A\nbad\nB\n", "A\nB\n"},
		"a replacement":      {"a\nb\nc\n", "a\nbad\nc\n", "top\na\nbad\nc\n", "top\na\nb\nc\n"},
		"a cut":              {"a\nb\nc\n", "a\nc\n", "a\nc\nd\n", "a\nb\nc\nd\n"},
		"a creation":         {"", "bad\n", "bad\ngood\n", "good\n"},
		"reverted already":   {"", "bad\n", "good\n", "good\n"},
		"moved since":        {"a\nb\nc\n", "a\nb\nc\nbad\n", "bad\na\nb\nc\n", "a\nb\nc\n"},
		"gone since":         {"a\nb\n", "a\nbad\nb\n", "a\nb\nc\n", "a\nb\nc\n"},
		"gone with others":   {"a\nb\nc\n", "a\nbad\nb\nc\n", "a\nc\n", "a\nc\n"},
		"said again since":   {"a\n", "a\n- done\n", "a\n- done\nb\n- done\n", "a\nb\n- done\n"},
		"stamped each time":  {stamp("1") + "a\n", stamp("2") + "a\nbad\n", stamp("3") + "a\nbad\nc\n", stamp("3") + "a\nc\n"},
		"a stamp alone":      {stamp("1") + "a\n", stamp("2") + "a\n", stamp("2") + "a\nb\n", stamp("1") + "a\nb\n"},
		"CRLF since":         {"a\nb\n", "a\nbad\nb\n", "\ufeffa\r\nbad\r\nb\r\nc\r\n", "\ufeffa\r\nb\r\nc\r\n"},
		"no last line end":   {"a", "a\nbad", "a\nbad\nc", "a\nc"},
	} {
		got, err := withoutChange([]byte(c.before), []byte(c.made), []byte(c.now))
		require.NoError(t, err, name)
		require.Equal(t, c.want, string(got), name)
	}
	_, err := withoutChange([]byte("a\n"), []byte("a\nhalf a"), []byte("a\nhalf a line\n"))
	require.ErrorIs(t, err, errConflict)
	_, err = withoutChange([]byte("a\nb\n"), []byte("a\nbad\n"), []byte("a\nworse\n"))
	require.ErrorIs(t, err, errConflict)
	_, err = withoutChange([]byte("a\nb\n"), []byte("a\nbad\nb\n"), []byte("a\nbad, reworded\nb\n"))
	require.ErrorIs(t, err, errConflict)
}
