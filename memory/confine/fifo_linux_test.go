package confine

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// awaitOpen reports whether a thread comes to wait in openat before it is done.
func awaitOpen(thread int, done <-chan error) bool {
	for len(done) == 0 {
		call, _ := os.ReadFile(fmt.Sprintf("/proc/self/task/%d/syscall", thread))
		if bytes.HasPrefix(call, fmt.Append(nil, unix.SYS_OPENAT, " ")) {
			return true
		}
		runtime.Gosched()
	}
	return false
}

// Any open for reading, however brief, would release the writer and cost it its message.
func TestFIFOIsNotOpenedAndItsRealReaderGetsEveryByte(t *testing.T) {
	if _, err := os.ReadFile("/proc/self/syscall"); err != nil {
		t.Skip("cannot see where a thread waits:", err)
	}
	bothWays(t, func(t *testing.T, f fixture) {
		require.NoError(t, unix.Mkfifo(f.path("pipe"), 0o600))
		thread, done := make(chan int), make(chan error, 1)
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			thread <- unix.Gettid()
			done <- os.WriteFile(f.path("pipe"), []byte("message"), 0o600)
		}()
		writer := <-thread
		require.True(t, awaitOpen(writer, done))

		info, err := f.Stat("pipe")
		require.NoError(t, err)
		assert.Equal(t, Special, info.Kind)
		_, err = f.Read("pipe", maxSize)
		require.ErrorIs(t, err, ErrNotRegular)
		_, _, err = f.statThenOpen("pipe") // as where there is no /proc
		require.ErrorIs(t, err, ErrNotRegular)
		_, err = f.OpenDir("pipe")
		require.ErrorIs(t, err, ErrLink)

		require.True(t, awaitOpen(writer, done), "the writer was released")
		got, err := os.ReadFile(f.path("pipe"))
		require.NoError(t, err)
		assert.Equal(t, "message", string(got))
		require.NoError(t, <-done)
	})
}
