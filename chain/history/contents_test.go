package history

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestContentsFollowAWriterThatShredsAndCompacts(t *testing.T) {
	w, _ := withSecret(t)
	contents, err := OpenContents(w.dir)
	require.NoError(t, err)
	listed, end := contents.listed()

	w.purge(purgeSecret)
	content, err := contents.Read(sum("b"))
	require.NoError(t, err)
	require.Equal(t, "b", string(content))
	require.NotEqual(t, listed[sum("b")], contents.keys[sum("b")], "the content did move")

	contents.keys, contents.end = listed, end
	_, err = contents.Read(sum(secret))
	require.ErrorIs(t, err, fs.ErrNotExist)
}
