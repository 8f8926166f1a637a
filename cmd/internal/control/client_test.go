package control

import (
	"encoding/gob"
	"net"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheDaemonOfFormat1IsNotSpokenTo(t *testing.T) {
	dir := t.TempDir()
	listener, err := net.Listen("unix", filepath.Join(dir, socketName))
	require.NoError(t, err)
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = gob.NewEncoder(conn).Encode(greeting{Protocol: 1, PID: 42})
			_ = conn.Close()
		}
	}()

	_, err = Dial(dir, 0)
	require.EqualError(t, err, "the running sidecar (pid 42) is another version; restart it")
	require.Equal(t, 42, RunningPID(dir))
}
