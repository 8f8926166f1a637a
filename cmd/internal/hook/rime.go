package hook

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"sidecar/memory/host"
	"sidecar/watch/reflection"
)

// AppendLevel adds a rime level for a response to the session's folder, where a run discovers it.
func AppendLevel(session, response string) error {
	const longest = 128
	sessions := host.RimeSessions()
	if sessions == "" {
		return errors.New("neither HOME nor CODEX_HOME is set")
	}
	isOdd := func(r rune) bool {
		return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-", r)
	}
	if session == "" || len(session) > longest || strings.ContainsFunc(session, isOdd) {
		session = fmt.Sprintf("%.16x", sha256.Sum256([]byte(session)))
	}
	_, _, err := reflection.Append(filepath.Join(sessions, "session-"+session), strings.NewReader(response))
	return err
}
