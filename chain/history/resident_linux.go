package history

import (
	bolt "go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

// shedPages leaves the index's pages to the kernel's cache. The kernel maps sixteen for each that is
// read, so a daemon that has been through one table would otherwise seem to hold the whole file.
func shedPages(tx *bolt.Tx) {
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, tx.DB().Info().Data, uintptr(tx.Size()), unix.MADV_DONTNEED)
}
