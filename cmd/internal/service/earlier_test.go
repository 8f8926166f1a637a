package service

import (
	"testing"

	"github.com/stretchr/testify/require"
	"howett.net/plist"
)

func TestAUnitsSettingsAreReadAsTheyWereGiven(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	const odd = `/a b/100%/$x/"q";\z</string>&`
	for _, by := range []supervisor{systemd{}, launchd{}} {
		text, err := by.text(Unit{
			Program: "/opt/my tools/sidecar", Flags: []string{"--state", odd}, RunFlags: []string{"--allow", "ann"},
			Environment: []string{"CODEX_HOME=" + odd, "HERMES_HOME=/h=1"},
		})
		require.NoError(t, err)
		require.Equal(t, by.mark(), text[:len(by.mark())])
		require.Equal(t, Settings{
			Flags:       map[string]string{"--state": odd, "--allow": "ann"},
			Environment: map[string]string{"CODEX_HOME": odd, "HERMES_HOME": "/h=1"},
		}, by.settings(text))
	}
}

func TestALaunchdAgentRunsForAsLongAsItsProgramIsThere(t *testing.T) {
	t.Setenv("HOME", "/Users/u")
	text, err := launchd{}.text(Unit{Program: "/usr/local/bin/sidecar"})
	require.NoError(t, err)
	var job map[string]any
	_, err = plist.Unmarshal([]byte(text), &job)
	require.NoError(t, err)
	require.Equal(t, map[string]any{
		"Label": "sidecar", "ProgramArguments": []any{"/usr/local/bin/sidecar", "run"}, "RunAtLoad": true,
		"KeepAlive":         map[string]any{"PathState": map[string]any{"/usr/local/bin/sidecar": true}},
		"StandardErrorPath": "/Users/u/Library/Logs/sidecar.log",
	}, job)
}
