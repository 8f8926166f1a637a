package durable

import "golang.org/x/sys/unix"

// HasRoom reports whether a folder's disk has some bytes free. One that does not say is taken to.
func HasRoom(dir string, bytes int64) bool {
	var disk unix.Statfs_t
	err := unix.Statfs(dir, &disk)
	return err != nil || disk.Blocks == 0 || float64(disk.Bavail)*float64(disk.Bsize) >= float64(bytes)
}
