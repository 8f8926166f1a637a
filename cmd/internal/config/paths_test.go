package config

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStateIsFoundByFlagThenVariableThenXDGThenHome(t *testing.T) {
	home := newHome(t)
	t.Chdir(home)
	for _, tt := range []struct{ flag, variable, xdg, want string }{
		{"", "", "", "/.local/state/sidecar"},
		{"", "", "relative", "/.local/state/sidecar"}, // XDG says to ignore it
		{"", "", home + "/xdg", "/xdg/sidecar"},
		{"", "~/variable", home + "/xdg", "/variable"},
		{"flag", "~/variable", home + "/xdg", "/flag"},
	} {
		t.Setenv("SIDECAR_STATE", tt.variable)
		t.Setenv("XDG_STATE_HOME", tt.xdg)
		got, err := StateDir(tt.flag)
		require.NoError(t, err)
		assert.Equal(t, home+tt.want, got)
	}
}

func TestConfigurationNeedNotExistUnlessAFlagNamesIt(t *testing.T) {
	home := newHome(t)
	for _, tt := range []struct{ variable, xdg, want string }{
		{"", "", "/.config/sidecar/sidecar.toml"},
		{"", "relative", "/.config/sidecar/sidecar.toml"},
		{"", home + "/xdg", "/xdg/sidecar/sidecar.toml"},
		{"~/own.toml", home + "/xdg", "/own.toml"},
	} {
		t.Setenv("SIDECAR_CONFIG", tt.variable)
		t.Setenv("XDG_CONFIG_HOME", tt.xdg)
		got, err := Load("")
		require.NoError(t, err)
		assert.Equal(t, defaults(home+tt.want, tt.variable != ""), got)
	}
	_, err := Load("~/missing.toml")
	require.ErrorContains(t, err, "does not exist")
	_, err = Load(home)
	require.ErrorContains(t, err, "not a regular file")
}

func TestMissingHomeSaysWhatToSet(t *testing.T) {
	newHome(t)
	require.NoError(t, os.Unsetenv("HOME"))
	_, err := StateDir("")
	require.ErrorContains(t, err, "XDG_STATE_HOME")
}

func TestRelativePathsStartFromTheFilesFolder(t *testing.T) {
	home := newHome(t)
	c, err := load(t, home, "mount = 'view'\n[[root]]\npath = '../notes'")
	require.NoError(t, err)
	assert.Equal(t, []string{home + "/etc/view"}, c.MountPoints())
	assert.Equal(t, home+"/notes", c.Roots[0].Path)
}

func TestMountFallsBackToTheRuntimeFolder(t *testing.T) {
	home := newHome(t)
	assert.Equal(t, []string{"/mnt/agent-memory"}, Config{}.MountPoints())
	t.Setenv("XDG_RUNTIME_DIR", home)
	assert.Equal(t, []string{"/mnt/agent-memory", home + "/agent-memory"}, Config{}.MountPoints())
}
