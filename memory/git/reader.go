package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const largestObject = 64 << 20

// command prepares git with none of the caller's variables, and with the rights of the checkout's owner.
func (c Checkout) command(ctx context.Context, args ...string) *exec.Cmd {
	program, err := exec.LookPath("git")
	if err != nil {
		program = "/usr/bin/git" // a service may have no PATH
	}
	cmd := exec.CommandContext(ctx, program, append([]string{"--no-pager", "-c", "core.fsmonitor=false", "-c", "log.showSignature=false"}, args...)...)
	cmd.Dir, cmd.WaitDelay = c.Top, time.Second
	cmd.Env = []string{
		"GIT_ALLOW_PROTOCOL=", "GIT_NO_LAZY_FETCH=1", // a partial clone fetches what it lacks, by a program of its choice
		"GIT_CEILING_DIRECTORIES=" + filepath.Dir(c.Top), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_OPTIONAL_LOCKS=0", "GIT_NO_REPLACE_OBJECTS=1", "GIT_LITERAL_PATHSPECS=1",
	}
	var owner unix.Stat_t
	if err := unix.Lstat(filepath.Join(c.Top, ".git"), &owner); err != nil {
		cmd.Err = err
	} else if os.Geteuid() == 0 && owner.Uid != 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}}
	}
	return cmd
}

// Reader answers questions about one checkout, as it was when each was first asked. Once anything has failed
// its answers are empty, so check [Reader.Err] before relying on one. It belongs to one goroutine.
type Reader struct {
	Checkout
	start func(args ...string) *exec.Cmd
	stop  func()
	err   error

	batch   *exec.Cmd // cat-file, once an object has been asked for
	asking  io.Writer
	answers *bufio.Reader
	outputs map[string]string // by arguments
	ids     map[string]string // by the name that was asked for
	moved   map[string][]Move // by arguments
}

// Open returns a reader that fails once it has been open for some time.
func (c Checkout) Open(limit time.Duration) *Reader {
	ctx, stop := context.WithTimeout(context.Background(), limit)
	start := func(args ...string) *exec.Cmd { return c.command(ctx, args...) }
	return &Reader{Checkout: c, start: start, stop: stop, outputs: map[string]string{}, ids: map[string]string{}, moved: map[string][]Move{}}
}

// Close ends git.
func (r *Reader) Close() {
	r.stop()
	if r.batch != nil {
		_ = r.batch.Wait() // it was killed
	}
}

// Err returns why the repository could not be read, or nil.
func (r *Reader) Err() error { return r.err }

// rows runs git, and splits each line of its output at NULs.
func (r *Reader) rows(args ...string) (rows [][]string) {
	key := strings.Join(args, "\x00")
	if _, known := r.outputs[key]; !known && r.err == nil {
		var out []byte
		out, r.err = r.start(args...).Output()
		r.outputs[key] = string(out)
	}
	for line := range strings.Lines(r.outputs[key]) {
		rows = append(rows, strings.Split(strings.TrimSuffix(line, "\n"), "\x00"))
	}
	return rows
}

// object returns an object's id and content, or nothing if there is none of that name.
func (r *Reader) object(name string) (id string, content []byte) {
	if r.err == nil {
		id, content, r.err = r.ask(name)
	}
	r.ids[name] = id
	return id, content
}

// id is [Reader.object] that asks only once.
func (r *Reader) id(name string) string {
	if _, known := r.ids[name]; !known {
		r.object(name)
	}
	return r.ids[name]
}

func (r *Reader) startBatch() error {
	batch := r.start("cat-file", "--batch")
	in, inErr := batch.StdinPipe()
	out, outErr := batch.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	if err := batch.Start(); err != nil {
		return err
	}
	r.batch, r.asking, r.answers = batch, in, bufio.NewReader(out)
	return nil
}

func (r *Reader) ask(name string) (id string, content []byte, err error) {
	if strings.ContainsAny(name, "\r\n") {
		return "", nil, fmt.Errorf("git cannot be asked for %q", name)
	}
	if r.batch == nil {
		if err := r.startBatch(); err != nil {
			return "", nil, err
		}
	}
	if _, err := io.WriteString(r.asking, name+"\n"); err != nil {
		return "", nil, err
	}
	header, err := r.answers.ReadString('\n')
	if err != nil || header == name+" missing\n" {
		return "", nil, err
	}
	var (
		kind string
		size int
	)
	if _, err := fmt.Sscan(header, &id, &kind, &size); err != nil || size < 0 || size > largestObject {
		return "", nil, fmt.Errorf("git answers %q", header)
	}
	content = make([]byte, size+1) // a line end follows it
	_, err = io.ReadFull(r.answers, content)
	return id, content[:size], err
}

// Blob is a file's content as git keeps it. Its zero value is the file's absence.
type Blob struct {
	ID      string
	Content []byte
}

// Is reports whether a file with some content, or its absence, is this blob checked out.
func (b Blob) Is(content []byte, exists bool) bool {
	return exists == (b.ID != "") && (bytes.Equal(b.Content, content) || bytes.Equal(b.Content, bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))))
}

// BlobID returns that of a path in a commit, or "". Many paths in many commits cost only as much as their folders differ.
func (r *Reader) BlobID(commit, rel string) string {
	dir, base := path.Split(rel)
	tree := r.id(commit + ":" + strings.TrimSuffix(dir, "/"))
	if tree == "" {
		return ""
	}
	return r.id(tree + ":" + base)
}

// At returns what a path holds in a commit.
func (r *Reader) At(commit, rel string) Blob { return r.blob(commit + ":" + rel) }

// Contents yields each content that a path has in some commits, once.
func (r *Reader) Contents(commits []string, rel string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		seen := map[string]bool{"": true}
		for _, commit := range commits {
			id := r.BlobID(commit, rel)
			if !seen[id] && !yield(r.At(commit, rel).Content) {
				return
			}
			seen[id] = true
		}
	}
}

// Staged returns what a path holds in the index.
func (r *Reader) Staged(rel string) Blob { return r.blob(":0:" + rel) }

func (r *Reader) blob(name string) Blob {
	id, content := r.object(name)
	return Blob{id, content}
}

// Sizes returns those of the files in a commit, by path.
func (r *Reader) Sizes(commit string) map[string]int64 {
	sizes := map[string]int64{}
	for _, entry := range slices.Concat(r.rows("ls-tree", "-r", "-l", "-z", commit)...) {
		facts, rel, _ := strings.Cut(entry, "\t")
		sizes[rel], _ = strconv.ParseInt(facts[strings.LastIndexByte(facts, ' ')+1:], 10, 64)
	}
	return sizes
}

// Readers opens each checkout once.
type Readers struct {
	Limit time.Duration // for each
	byDir map[string]*Reader
	byTop map[string]*Reader
}

// For returns the reader for the checkout that a file is in, or nil.
func (all *Readers) For(file string) *Reader {
	dir := filepath.Dir(file)
	if r, known := all.byDir[dir]; known {
		return r
	}
	if all.byDir == nil {
		all.byDir, all.byTop = map[string]*Reader{}, map[string]*Reader{}
	}
	c, found := Find(dir)
	if found && all.byTop[c.Top] == nil {
		all.byTop[c.Top] = c.Open(all.Limit)
	}
	all.byDir[dir] = all.byTop[c.Top]
	return all.byDir[dir]
}

// Has is [Reader.Has] for the checkout at some top, which may be "".
func (all *Readers) Has(top string, content []byte) bool {
	if top == "" {
		return false
	}
	r := all.For(filepath.Join(top, ".git"))
	return r != nil && r.Has(content)
}

// Close closes them all.
func (all *Readers) Close() {
	for _, r := range all.byTop {
		r.Close()
	}
}
