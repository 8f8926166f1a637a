package fs

import (
	"fmt"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/stretchr/testify/require"
)

func TestTheKernelIsAskedToForgetTheOldestFilesOfThePastAlone(t *testing.T) {
	table, evicted := newInodes(), make(chan []*inode, 1)
	table.evict = func(files []*inode) { evicted <- files }
	var dir *inode
	for _, name := range []string{currentDir, historyDir} {
		dir = table.hand(table.byID[fuse.FUSE_ROOT_ID], name, folderNode(top{}))
		for i := range maxPastFiles {
			require.Empty(t, evicted)
			table.hand(dir, fmt.Sprint(i), node{})
		}
	}
	require.Less(t, len(table.past), maxPastFiles)
	for i, in := range <-evicted {
		require.Same(t, dir.children[fmt.Sprint(i)], in)
	}
}
