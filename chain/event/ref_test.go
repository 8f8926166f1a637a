package event

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDigestReadsOnlyItsOwnForm(t *testing.T) {
	const abc = "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
	var d Digest
	require.NoError(t, d.UnmarshalText([]byte(abc)))
	assert.Equal(t, Sum([]byte("abc")), d)
	assert.Equal(t, abc, d.String())
	for _, bad := range []string{"", abc[7:], abc[:69], abc + "00", strings.Replace(abc, "b", "g", 1)} {
		assert.Error(t, d.UnmarshalText([]byte(bad)), bad)
	}
}
