package confine

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Identity returns what a folder keeps when it is renamed, and no other folder has. Inode
// numbers are soon used again, so it is empty where the filesystem gives no time of birth.
func Identity(dir string) string {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	var st unix.Stat_t
	err = unix.Fstat(fd, &st)
	_, born, _ := stampAndBirth(fd)
	if err != nil || born == 0 {
		return ""
	}
	return fmt.Sprintf("%x-%x", st.Ino, born)
}
