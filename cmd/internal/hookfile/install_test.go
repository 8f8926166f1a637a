package hookfile

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"sidecar/memory/host"
)

const bom = "\ufeff"

func command(t testing.TB, agent string, flags ...string) string {
	line, err := Command("/opt/my tools/sc", agent, flags...)
	require.NoError(t, err)
	return line
}

func installed(t testing.TB, agent, text string) string {
	content, err := Install(agent, []byte(text), command(t, agent))
	require.NoError(t, err, text)
	return string(content)
}

func uninstalled(t testing.TB, agent, text string) string {
	content, err := Uninstall(agent, []byte(text))
	require.NoError(t, err, text)
	return string(content)
}

// author writes settings as differently as people and programs do.
type author struct {
	*rand.Rand
	gaps []string
}

func (a author) pick(choices ...string) string { return choices[a.IntN(len(choices))] }

func (a author) gap() string { return a.pick(a.gaps...) + a.pick(a.gaps...) }

// some encloses a random part of the items, in random order.
func (a author) some(brackets string, items ...string) string {
	a.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	items = items[:a.IntN(len(items)+1)]
	for i := range items {
		items[i] += a.gap()
		items[i] = a.gap() + items[i]
	}
	return brackets[:1] + strings.Join(items, ",") + a.gap() + brackets[1:]
}

func (a author) settings() string {
	var events []string
	for _, name := range []string{"SessionStart", "PreToolUse", "AfterTool", "SessionEnd", "Notification", "SessionEnd"} {
		groups := a.some("[]", `{"matcher":"Bash","hooks":[{"type":"command","command":"lint // é"}]}`, `{"hooks":[]}`, `{}`)
		events = append(events, `"`+name+`"`+a.gap()+":"+a.gap()+groups)
	}
	top := a.some("{}", a.pick(`"hooks"`, `"h\u006foks"`)+":"+a.gap()+a.some("{}", events...), `"n": 1.50e3`, `"env":{"hooks":"\"/*,"}`)
	return a.pick("", "", bom) + a.gap() + a.pick(top, top, top, top, top, "") + a.gap()
}

// requireRoundTrip checks installation on settings that hold none of our hooks.
func requireRoundTrip(t *testing.T, agent, text string) {
	with := installed(t, agent, text)
	require.Len(t, Entries([]byte(with)), len(host.Find(agent).Wire.Events), with)
	require.Equal(t, with, installed(t, agent, with))
	changed, err := Install(agent, []byte(with), command(t, agent, "--rime"))
	require.NoError(t, err)
	require.Equal(t, strings.ReplaceAll(with, " || true", " --rime || true"), string(changed))
	back, err := Uninstall(agent, changed)
	require.NoError(t, err)
	require.NotNil(t, back)
	require.Equal(t, text, string(back), with)
}

func TestUninstallUndoesInstallByteForByte(t *testing.T) {
	for seed := range uint64(600) {
		agent := host.Hooked()[seed%3]
		a := author{rand.New(rand.NewPCG(seed, 1)), []string{"", "", "", " ", "\t", "\n", " \n  ", "\r\n"}}
		if agent == "gemini" {
			a.gaps = append(a.gaps, "// a, \"b\" \n", "//\r\n", "/* ] \n*/")
		}
		text := a.settings()
		requireRoundTrip(t, agent, text)
		if with := installed(t, agent, text); agent != "gemini" {
			require.True(t, json.Valid([]byte(strings.TrimPrefix(with, bom))), with)
		}
	}
}

func FuzzRoundTrip(f *testing.F) {
	for _, text := range []string{"", "// c", "{}", `{"hooks":{"SessionEnd":[ ]}}`, "{\"a\":1 // c \r\n}", Snippet("gemini", command(f, "gemini"))} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		without, err := Uninstall("gemini", []byte(text))
		require.False(t, Installed(without))
		require.True(t, err == nil || !Installed([]byte(text)), "%v", err)
		if _, err := Install("gemini", []byte(text), command(t, "gemini")); err == nil && !strings.Contains(text, "true") && !Installed([]byte(text)) {
			requireRoundTrip(t, "gemini", text)
		}
	})
}

func TestAFileThatInstallMadeGoes(t *testing.T) {
	content, err := Install("codex", nil, command(t, "codex"))
	require.NoError(t, err)
	content, err = Uninstall("codex", content)
	require.NoError(t, err)
	require.Nil(t, content)
}

func TestInstallFollowsTheLayout(t *testing.T) {
	with := installed(t, "gemini", "{\r\n\t\"theme\": \"dark\" // mine\r\n}\r\n")
	require.True(t, strings.HasPrefix(with, "{\r\n\t\"theme\": \"dark\", // mine\r\n\t\"hooks\": {\r\n\t\t\"SessionStart\": [\r\n\t\t\t{\r\n"), with)
	require.True(t, strings.HasSuffix(with, "\r\n\t\t]\r\n\t}\r\n}\r\n"), with)
	require.Equal(t, strings.Count(with, "\n"), strings.Count(with, "\r\n"))
}

func TestUninstallKeepsWhatCameLater(t *testing.T) {
	ours := `{"type":"command","command":` + quote(command(t, "gemini")) + `}`
	for text, want := range map[string]string{
		`{"hooks":{"A":[{"hooks":[OURS]}]},"b":1}`:                    `{"b":1}`,
		`{"hooks":{"A":[{"hooks":[OURS,{"command":"x"}]}]}}`:          `{"hooks":{"A":[{"hooks":[{"command":"x"}]}]}}`,
		`{"hooks":{"A":[{},{"matcher":"*","hooks":[OURS]},{"b":1}]}}`: `{"hooks":{"A":[{},{"b":1}]}}`,
		"{\"hooks\":{\"A\":[// why \n{\"hooks\":[OURS]}]}}":           "{\"hooks\":{\"A\":[// why \n]}}",
		"// why\n{\"hooks\":{\"A\":[{\"hooks\":[OURS]}]}}\n":          "// why\n{}\n",
	} {
		require.Equal(t, want, uninstalled(t, "gemini", strings.ReplaceAll(text, "OURS", ours)))
	}
}

func TestInstallMendsAHookWrittenByHand(t *testing.T) {
	plain := `{"type":"command","command":"/usr/bin/sidecar hook claude","timeout":9}`
	with := installed(t, "claude", `{"hooks":{"PreToolUse":[{"matcher":"Bash","hooks":[`+plain+`]}],"Stop":[{"hooks":[`+plain+`,`+plain+`]}]}}`)
	require.Len(t, Entries([]byte(with)), 7)
	require.JSONEq(t, `["*"]`, gjson.Get(with, "hooks.PreToolUse.#.matcher").Raw)
	require.JSONEq(t, `[9]`, gjson.Get(with, "hooks.Stop.0.hooks.#.timeout").Raw)
}

func TestOthersHooksAreNotOurs(t *testing.T) {
	for _, line := range []string{
		"other hook claude", "echo sidecar hook claude", "sidecar hook claude; notify", "sidecar status", "sidecar hook vim",
		"test -x a && b hook claude || true", "test -x  || true",
	} {
		require.Empty(t, host.ParseHookLine(line).Agent, line)
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	for text, cause := range map[string]string{
		"{\n\"a\":1,\n}": "line 3 is not valid JSON", "{": "line 1", "[]": "not a JSON object", "{}/*": "not valid JSON",
		"{\n// c\n}": "line 2 has a comment", "\xff\xfe{\x00}\x00": "UTF-16",
		`{"hooks":[]}`: `"hooks" on line 1 is not an object`, `{"hooks":{"Stop":null}}`: `"Stop" on line 1 is not a list`,
		strings.Repeat("[", 1<<20): "not valid JSON", strings.Repeat(" ", maxSize+1): "1 MiB",
		`{"hooks":{"Stop":[` + strings.Repeat(`{"hooks":[{"command":"sidecar hook claude"}]},`, 101) + `{}]}}`: "more than 100",
	} {
		_, err := Install("claude", []byte(text), command(t, "claude"))
		require.ErrorContains(t, err, cause)
	}
}

func TestEntriesChangeOnlyWhenTheHooksDo(t *testing.T) {
	with := installed(t, "claude", `{"model":"a"}`)
	entries := Entries([]byte(with))
	var decoded map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(with), &decoded))
	rewritten, err := json.Marshal(decoded)
	require.NoError(t, err)
	require.Equal(t, entries, Entries(rewritten))
	require.Equal(t, entries, Entries([]byte(strings.Replace(with, `"Stop": [`, `"Stop": [{"hooks":[{"command":"mine"}]},`, 1))))
	for _, edit := range [][2]string{
		{`"*"`, `"Read"`}, {`"timeout": 5`, `"timeout": 0`}, {`"timeout": 5`, `"async": true, "timeout": 5`}, {`"Stop"`, `"Stopped"`},
		{"hook claude", "hook claude --state /tmp"}, {`"model"`, `"disableAllHooks":true,"model"`}, {`"model"`, `"hooksConfig":{"enabled":false},"model"`},
		{`"model"`, `/**/"model"`}, {`"model"`, `model`}, {"}}", `},"hooks":{}}`}, {`"SessionEnd"`, `"Stop":[],"SessionEnd"`},
	} {
		require.NotEqual(t, entries, Entries([]byte(strings.Replace(with, edit[0], edit[1], 1))), edit[1])
	}
}
