package memory

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCleanGlobTidiesOrRefuses(t *testing.T) {
	for typed, want := range map[string]string{"./a/*.md": "a/*.md", "drafts/": "drafts", "a//**": "a/**", ".": "**", "..a": "..a"} {
		got, err := CleanGlob(typed)
		require.NoError(t, err, typed)
		assert.Equal(t, want, got)
	}
	for _, typed := range []string{"", "[a", "{a,b", "/etc/*", "..", "../a", "a/../../b", "~/a"} {
		_, err := CleanGlob(typed)
		assert.Error(t, err, typed)
	}
}

func TestLiteralMatchesOnlyItsOwnPath(t *testing.T) {
	paths := []string{"a", "b", "*", "**", "?", "[ab]", "{a,b}", `\a`, "a/b", "*/b", "[a]/{b}"}
	for _, literal := range paths {
		s := alone(Root{Dir: "/p", Only: Globs{Literal(literal)}})
		for _, path := range paths {
			assert.Equal(t, path == literal, records(s, path), "%s against %s", literal, path)
		}
	}
}
