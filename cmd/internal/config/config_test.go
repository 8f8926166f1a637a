package config

import (
	"fmt"
	"strings"
	"testing"

	"sidecar/memory"
	"sidecar/memory/rule"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const example = `mount = "/mnt/agent-memory"
discover = true
notify = ["/usr/local/bin/tell-me"]   # run with no shell; the alarm is JSON on its stdin

[[root]]
name = "shop"
path = "~/src/shop/memory"
exclude = ["drafts/**"]
pin = ["owner/**"]
on_pin_change = "alarm"               # or "restore"

[history]
max_file = "32MiB"
max_size = "2GiB"

[loss]
files = 5
volatile = ["**/activeContext.md"]    # rewritten by design: kept, but never an incident

[rules]
mode = "solo"
dirs = [".tlc/harness/rules"]

[gates]
test = ["go", "test", "./..."]

[ship]
url = "nats://127.0.0.1:4222"
credentials = "~/.config/sidecar-nats.creds"
`

func TestExampleSetsEveryKey(t *testing.T) {
	home := newHome(t)
	c, err := load(t, home, example)
	require.NoError(t, err)
	assert.Equal(t, "/mnt/agent-memory", c.Mount)
	assert.Equal(t, new(true), c.Discover)
	assert.Equal(t, []string{"/usr/local/bin/tell-me"}, c.Notify)
	assert.Equal(t, []Root{{Name: "shop", Path: home + "/src/shop/memory", Exclude: []Glob{{"drafts/**"}}, Pin: []Glob{{"owner/**"}}}}, c.Roots)
	assert.EqualValues(t, 32<<20, c.History.MaxFile.Bytes)
	assert.Equal(t, int64(2<<30), c.History.MaxSize.Bytes)
	assert.Equal(t, 5, c.Settings().Loss.Files)
	assert.Equal(t, &memory.Globs{"**/activeContext.md"}, c.Settings().Volatile)
	assert.Equal(t, rule.Solo, c.Rules.Mode.mode)
	assert.Equal(t, []string{".tlc/harness/rules"}, c.RuleDirs())
	assert.Equal(t, map[string][]string{"test": {"go", "test", "./..."}}, c.Gates)
	assert.Equal(t, "nats://127.0.0.1:4222", c.Ship.URL)
}

func TestHowTheFileWasSavedDoesNotMatter(t *testing.T) {
	home := newHome(t)
	want, err := load(t, home, example)
	require.NoError(t, err)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(example)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"CRLF": strings.ReplaceAll(example, "\n", "\r\n"), "CR": strings.ReplaceAll(example, "\n", "\r"),
		"BOM": "\ufeff" + example, "UTF-16": utf16,
	} {
		got, err := load(t, home, text)
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

func TestSizesTakeUnitsOrAPlainNumber(t *testing.T) {
	for text, want := range map[string]int64{`"1GiB"`: 1 << 30, `"1.5 MB"`: 1_500_000, `"64kib"`: 64 << 10, `4096`: 4096} {
		c, err := load(t, newHome(t), "[history]\nmax_file = "+text)
		require.NoError(t, err, text)
		assert.Equal(t, want, c.History.MaxFile.Bytes, text)
	}
}

// assertMistake checks the error for a text, which it moves down so that line 1 is never right by luck.
func assertMistake(t *testing.T, text string, line int, says string) {
	t.Helper()
	c, err := load(t, newHome(t), "\ufeff# comment\r\n\r\n"+text+"\n")
	require.Error(t, err, text)
	message := strings.TrimPrefix(err.Error(), c.Path)
	assert.Contains(t, message, fmt.Sprintf(", line %d: ", line+2), text)
	assert.Contains(t, message, says, text)
	assert.NotRegexp(t, `config\.|struct|slice|\[\]\w|map\[|int64|toml:|\bGo\b`, message, text)
	assert.Equal(t, defaults(c.Path, true), c, "half a configuration must not be acted on")
}

func TestMistakesGiveTheirLineInTheFilesOwnTerms(t *testing.T) {
	const root = "[[root]]\npath = '/a'\n"
	for _, tt := range []struct {
		text string
		line int
		says string
	}{
		{"mont = '/m'", 1, `unknown key "mont"`},
		{"[histroy]", 1, `unknown key "histroy"`},
		{root + "pins = []", 3, `unknown key "root.pins"`},
		{"mount = '/m", 1, ""},
		{"mount = '/a'\nmount = '/b'", 2, "mount"},
		{"mount = 5", 1, "expected text in quotes"},
		{"mount = ['/m']", 1, "expected text in quotes"},
		{"discover = 'yes'", 1, "expected true or false"},
		{"notify = 'tell-me'", 1, "expected a list"},
		{"notify = [1]", 1, "expected text in quotes"},
		{"history = 5", 1, "wrong type"},
		{"gates = 5", 1, "wrong type"},
		{"[mount]", 1, "mount"},
		{"[history]\nmax_file = ['1MB']", 2, "max_file"},
		{"[[history]]", 1, "wrong type"},
		{"[loss]\nfiles = 1.5", 2, "expected a whole number"},
		{"[gates]\ntest = 'go test'", 2, "expected a list"},
		{root + "pin = 'a'", 3, "expected a list"},
		{"[history]\nmax_file = 'big'", 2, "is not a size"},
		{"[history]\nmax_file = '1,5MB'", 2, "is not a size"},
		{"[history]\nmax_file = '2GiB'", 2, "more than 1GiB"},
		{root + "exclude = [\n'a',\n'[b',\n]", 5, "not a valid pattern"},
		{root + "pin = ['../a']", 3, "stay inside"},
		{root + "on_pin_change = 'ignore'", 3, "neither"},
		{root + "[[root]]\nname = 'b'", 3, "no path"},
		{root + "[[root]]\npath = '/a/'", 3, "two roots have the path"},
		{root + "name = 'n'\n[[root]]\nname = 'n'\npath = '/b'", 4, "two roots are named"},
		{root + "name = 'sidecar'", 1, "reserved"},
		{root + "name = 'a/b'", 1, "cannot name a root"},
	} {
		t.Run(tt.text, func(t *testing.T) { assertMistake(t, tt.text, tt.line, tt.says) })
	}
}

func TestUnquotedBadSizeGivesItsLine(t *testing.T) {
	for _, setting := range []string{"max_file = 0", "max_size = -1", "max_size = true"} {
		t.Run(setting, func(t *testing.T) { assertMistake(t, "[history]\n"+setting, 2, "is not a size") })
	}
}

func TestSizesAndPatternsRefuseOtherTypes(t *testing.T) {
	for text, line := range map[string]int{
		"[history]\nmax_file = { Bytes = -1 }": 2,
		"[[root]]\npath = '/a'\npin = [{}]":    3,
		"[[root]]\npath = '/a'\npin = [5]":     3,
	} {
		t.Run(text, func(t *testing.T) { assertMistake(t, text, line, "") })
	}
}
