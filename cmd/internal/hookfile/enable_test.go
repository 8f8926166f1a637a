package hookfile

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"sidecar/memory/conf"
)

const pluginKey = "plugins.entries.sidecar.enabled"

var json5Settings = []string{
	"{}", "{\n}\n", "\ufeff{\r\n\t\"a\": 1\r\n}\r\n", `{"plugins":{}}`, `{"plugins":{"entries":{"other":{"enabled":false}}}}`,
	"// mine\n{ // plugins: {\n  token: 'a \"}\\' b', /* { */ list: [1, -.5, 0x1F, {plugins: 1},],\n  plugins: { entries: { // none yet\n }, },\n}\n",
	"{\n  'plugins': {\n    entries: {\n      sidecar: { hooks: { timeoutMs: 9000 } }\n    }\n  }\n}\n", "{ url: 'http://a/*' }",
}

func TestEnableIsUndoneToTheByte(t *testing.T) {
	for _, text := range append(json5Settings, "") {
		content := []byte(text)
		if text == "" {
			content = nil
		}
		enabled, err := Enable(content, pluginKey)
		require.NoError(t, err, text)
		require.Equal(t, gjson.True, gjson.GetBytes(conf.JSON("openclaw.json", enabled), pluginKey).Type, "%s", enabled)
		require.Equal(t, text == "" || json.Valid(content), json.Valid(enabled), "%s", enabled)
		again, err := Enable(enabled, pluginKey)
		require.NoError(t, err)
		require.Equal(t, enabled, again)
		disabled, err := Disable(enabled, pluginKey)
		require.NoError(t, err)
		require.True(t, Same(content, disabled), "%q became %q", content, disabled)
	}
}

func TestDisableOnceTheHostHasRewrittenTheFile(t *testing.T) {
	const ours = "\"sidecar\": {\n\"enabled\": true\n}"
	for text, want := range map[string]string{
		"{\n\"a\": 1,\n\"plugins\": {\n\"entries\": {\n" + ours + "\n}\n}\n}": "{\n\"a\": 1\n}",
		"{plugins: {entries: {a: 1, // mine\n" + ours + ", b: 2}}}":           "{plugins: {entries: {a: 1, // mine\n b: 2}}}",
	} {
		got, err := Disable([]byte(text), pluginKey)
		require.NoError(t, err)
		require.Equal(t, want, string(got))
	}
}

func TestEnableFollowsTheLayout(t *testing.T) {
	got, err := Enable([]byte("// mine\n{\n\ta: 1,\n}\n"), "b.c")
	require.NoError(t, err)
	require.Contains(t, string(got), "\n\t\"b\": {\n\t\t\"c\": true\n\t},\n\ta: 1,\n")
}

func TestEnableRefusesWhatItCannotRead(t *testing.T) {
	for text, cause := range map[string]string{
		"": "line 1 is not valid", "{\ntoken: 'hunter2": "line 2 is not valid", "{a: hunter2 b}": "not valid", "{} hunter2": "not valid", "[]": "not a JSON object",
		"{plugins: []}": `"plugins" on line 1 is not an object`, strings.Repeat("[", maxSize/8): "not valid", "{a: 1,,}": "not valid",
	} {
		_, err := Enable([]byte(text), pluginKey)
		require.ErrorContains(t, err, cause)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func FuzzEnable(f *testing.F) {
	for _, text := range json5Settings {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		enabled, err := Enable([]byte(text), pluginKey)
		if err != nil || string(enabled) == text {
			return
		}
		disabled, err := Disable(enabled, pluginKey)
		require.NoError(t, err)
		require.Equal(t, text, string(disabled))
	})
}
