package discover

import (
	"context"
	"encoding/hex"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Checkout returns the top of the git work tree that an absolute directory is in, or "".
func Checkout(dir string) string {
	c, _ := checkoutAt(dir)
	return c.top
}

// Head returns the commit that is checked out in an absolute directory, or "" if there is none.
func Head(ctx context.Context, dir string) string {
	c, found := checkoutAt(dir)
	if !found {
		return ""
	}
	const mostHops = 5
	value := firstLine(filepath.Join(c.own, "HEAD"))
	for range mostHops {
		ref, symbolic := strings.CutPrefix(value, "ref: ")
		if !symbolic || !filepath.IsLocal(ref) {
			break
		}
		value = firstLine(filepath.Join(c.common, ref))
	}
	if !isCommit(value) {
		value = askGit(ctx, dir) // the ref is packed, in a reftable, or unborn
	}
	if !isCommit(value) {
		return ""
	}
	return value
}

func isCommit(text string) bool {
	id, err := hex.DecodeString(text)
	return err == nil && (len(id) == 20 || len(id) == 32)
}

func askGit(ctx context.Context, dir string) string {
	git := exec.CommandContext(ctx, "git", "-C", dir, "rev-parse", "--verify", "--quiet", "HEAD")
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "GIT_DIR=") { // the directory decides, as it does above
			git.Env = append(git.Env, variable)
		}
	}
	out, _ := git.Output()
	return strings.TrimSpace(string(out))
}
