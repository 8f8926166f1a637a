package ui

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEscapeShowsWhatCouldHideOrMoveText(t *testing.T) {
	for text, want := range map[string]string{
		"café 記憶.md":         "café 記憶.md",
		"👩\u200d💻":           "👩\u200d💻",
		"a\r\n\tb":           `a\r\n\tb`,
		"\x1b[2J\x00\x7f":    `\x1b[2J\x00\x7f`,
		"\u009b":             `\u009b`,
		"\u202edm.exe":       `\u202edm.exe`,
		"\u200b\u2028\ufeff": `\u200b\u2028\ufeff`,
		"\U000e0041":         `\U000e0041`,
		"caf\xe9 \ufffd":     "caf\\xe9 \ufffd",
	} {
		assert.Equal(t, want, Escape(text))
	}
	assert.Equal(t, "a\tb\\r", EscapeKeepingTabs("a\tb\r"))
}

func TestQuotedWordsReachACommandUnchanged(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Skip("bash is not installed")
	}
	words := []string{
		"", "a b", "it's", "~/a", "$HOME", "$(echo x)", "`echo x`", "{a,b}", "[a]", "-n", "記憶",
		`\n`, "it's\n\\", "\x017", "\u202e", "caf\xe9",
	}
	for b := 1; b < 256; b++ { // no argument can hold a NUL
		words = append(words, string([]byte{byte(b)}), string([]byte{'a', byte(b), 'b'}))
	}
	script := `printf '%s\0'`
	for _, word := range words {
		require.Equal(t, Escape(Quote(word)), Quote(word), "a quoted word is safe to print")
		script += " " + Quote(word)
	}
	home := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(home, "a"), nil, 0o600)) // for an unquoted glob to match
	for _, locale := range []string{"C", "C.UTF-8"} {
		cmd := exec.CommandContext(t.Context(), bash, "--norc", "-c", script)
		cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=" + home, "LC_ALL=" + locale}
		out, err := cmd.Output()
		require.NoError(t, err)
		assert.Equal(t, words, strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"), locale)
	}
}

func TestSuggestedCommandsCanBePasted(t *testing.T) {
	in := Invocation{Program: "bin/sidecar", Flags: []string{"--state", "/my state"}}
	assert.Equal(t, "bin/sidecar diff shop/a.md --json --state '/my state'", in.On("shop/a.md", "diff", "--json"))
	assert.Equal(t, "bin/sidecar diff --json --state '/my state' -- -x/a.md", in.On("-x/a.md", "diff", "--json"))
}
