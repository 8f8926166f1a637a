package chain

// F_OFD_SETLK and F_OFD_GETLK, which x/sys does not name for macOS.
const (
	setLock = 90
	getLock = 92
)
