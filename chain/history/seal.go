package history

import (
	"fmt"
	"hash/crc32"
	"io"
	"os"
)

// A writer that ends leaves a checksum of the whole index beside it. That covers
// what the entries' own checksums cannot: the pages that lead to them.

func sealPath(dir string) string { return indexPath(dir) + ".sum" }

func sumIndex(dir string) (string, error) {
	index, err := os.Open(indexPath(dir))
	if err != nil {
		return "", err
	}
	defer index.Close()
	sum := crc32.New(castagnoli)
	_, err = io.Copy(sum, index)
	return fmt.Sprintf("%08x\n", sum.Sum32()), err
}

// seal needs no sync and cannot fail: at worst the index is built again.
func seal(dir string) {
	if sum, err := sumIndex(dir); err == nil {
		_ = os.WriteFile(sealPath(dir), []byte(sum), 0o600)
	}
}

// sealIsBroken reports whether the index has changed since a writer sealed it.
func sealIsBroken(dir string) bool {
	sealed, _ := os.ReadFile(sealPath(dir))
	if len(sealed) == 0 {
		return false
	}
	sum, err := sumIndex(dir)
	return err != nil || sum != string(sealed)
}

// cheapToSum reports whether a hook, which runs before each tool call, has time to check the seal.
func cheapToSum(dir string) bool {
	const most = 4 << 20
	info, err := os.Stat(indexPath(dir))
	return err == nil && info.Size() <= most
}
