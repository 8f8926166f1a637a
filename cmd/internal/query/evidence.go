package query

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"sidecar/chain"
	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/chain/replay"
	"sidecar/cmd/internal/exit"
)

// isCopy reports whether a state is only another's log and head, as collect
// keeps them. A state that has lost its key still has its versions or its index.
func isCopy(state string) bool {
	return !slices.ContainsFunc([]string{"key", "blobs", "cache/index"}, func(name string) bool {
		_, err := os.Lstat(filepath.Join(state, name))
		return !errors.Is(err, fs.ErrNotExist)
	})
}

// verifiedHead verifies a state's log, and fails if it is held.
func verifiedHead(state string) (chain.Report, error) {
	report, err := chain.Verify(state)
	switch {
	case err != nil:
		return report, err
	case report.Verdict.ForbidsWriting() && isCopy(state):
		return report, &exit.Error{Code: exit.Broken, Message: report.Err().Error()} // recovering is for the log's own host
	}
	return report, report.Err()
}

// ReplayReport is what replay --json prints.
type ReplayReport struct {
	*replay.Report
	Chain   *ChainState    `json:"chain,omitempty"`   // only for a state's own log
	Context []replay.Block `json:"context,omitzero"`  // only if it was asked for
	Waiting int            `json:"waiting,omitempty"` // blocks that were given and have no receipt yet

	Resolved bool `json:"-"` // there was a store to look in
	Copy     bool `json:"-"` // it is a copy's, and so empty
}

// ExitCode judges the report.
func (r ReplayReport) ExitCode() int {
	switch {
	case !r.OK:
		return exit.Attention
	case len(r.Torn) > 0:
		return exit.Degraded
	case r.Chain != nil:
		return exit.For(r.Chain.Severity())
	}
	return exit.OK
}

// ReplayFiles replays event logs from any writer. The name "-" is standard input.
func ReplayFiles(paths []string, options replay.Options) (r ReplayReport, err error) {
	var log replay.Log
	for _, path := range paths {
		if err := readEvents(&log, path); err != nil {
			return r, err
		}
	}
	r.Resolved = options.Store != nil
	r.Report, err = log.Replay(options)
	return r, err
}

func readEvents(log *replay.Log, path string) error {
	if path == "-" {
		return log.Read(os.Stdin, "standard input")
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return log.Read(file, path)
}

// ReplayState replays a state's signed receipts, against its stored versions unless the options have a store.
func ReplayState(state string, options replay.Options) (r ReplayReport, err error) {
	verdict, err := verifiedHead(state)
	if err != nil {
		return r, err
	}
	var log replay.Log
	for line, err := range chain.Lines(state, chain.Position{}, verdict.Head.Size) {
		if err == nil {
			err = log.Add(string(line.Bytes), "the log", int(line.Seq)+1)
		}
		if err != nil {
			return r, err
		}
	}
	if options.Store == nil {
		contents, err := history.OpenContents(state)
		if err != nil {
			return r, err
		}
		r.Copy = isCopy(state)
		options.Store = func(digest event.Digest) (io.ReadCloser, error) {
			content, err := contents.Read(digest)
			return io.NopCloser(bytes.NewReader(content)), err
		}
	}
	r.Chain, r.Resolved, r.Waiting = new(ChainOf(verdict)), true, history.SpooledBlocks(state)
	r.Report, err = log.Replay(options)
	return r, err
}
