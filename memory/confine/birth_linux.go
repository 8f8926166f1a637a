package confine

import (
	"time"

	"golang.org/x/sys/unix"
)

// stampAndBirth returns an open file's [Info.Stamp], and when it was made: 0 if its filesystem does not say.
func stampAndBirth(fd int) (stamp uint64, born int64, err error) {
	var st unix.Statx_t
	_, err = ignoringEINTR(func() (int, error) {
		return 0, unix.Statx(fd, "", unix.AT_EMPTY_PATH, unix.STATX_BASIC_STATS|unix.STATX_BTIME, &st)
	})
	if err != nil {
		info, err := statOpen(fd) // old kernels and some containers refuse statx
		return info.Stamp(), 0, err
	}
	if st.Mask&unix.STATX_BTIME != 0 {
		born = timeOf(st.Btime).UnixNano()
	}
	info := Info{ID: ID{Inode: st.Ino}, Size: int64(st.Size), ModTime: timeOf(st.Mtime), ChangeTime: timeOf(st.Ctime)}
	return info.Stamp(), born, nil
}

func timeOf(t unix.StatxTimestamp) time.Time { return time.Unix(t.Sec, int64(t.Nsec)) }
