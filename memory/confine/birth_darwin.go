package confine

import "golang.org/x/sys/unix"

// stampAndBirth returns an open file's [Info.Stamp], and when it was made: 0 if its filesystem does not say.
func stampAndBirth(fd int) (stamp uint64, born int64, err error) {
	var st unix.Stat_t
	_, err = ignoringEINTR(func() (int, error) { return 0, unix.Fstat(fd, &st) })
	return newInfo(&st).Stamp(), st.Btim.Nano(), err
}
