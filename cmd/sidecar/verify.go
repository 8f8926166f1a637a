package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"sidecar/cmd/internal/config"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/exit"
)

func (a *app) verifyCommand() *cobra.Command {
	var checkpointFile string
	command := &cobra.Command{
		Use:   "verify",
		Short: "Check every receipt and every stored version",
		Long: `Check every receipt against the signed head, and read back every stored version.
It trusts no cache and writes nothing. Exits 4 if anything fails.`,
		Example: `  sidecar verify
  cp /mnt/agent-memory/receipts/checkpoint /media/stick/
  sidecar verify --checkpoint /media/stick/checkpoint`,
		Args: cobra.NoArgs,
		RunE: a.tolerant(func(ctx context.Context, _ []string) error {
			checkpoint, err := readCheckpoint(checkpointFile)
			if err != nil {
				return err
			}
			r, err := engine.Verify.In(ctx, &a.session, engine.VerifyRequest{Checkpoint: checkpoint})
			if err != nil {
				return err
			}
			if err := printResult(a, r, func() string { return a.style().Verification(r, checkpointFile) }); err != nil {
				return err
			}
			return exit.With(r.ExitCode())
		}),
	}
	command.Flags().StringVar(&checkpointFile, "checkpoint", "", "also prove that the checkpoint saved in `FILE` is a prefix of the log")
	return command
}

// readCheckpoint returns a saved checkpoint as it was signed, however it has
// been saved since. It returns nil if there is no path.
func readCheckpoint(path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, exit.Usagef("cannot read the checkpoint: %v", err)
	}
	defer file.Close()
	const limit = 64 << 10
	saved, err := io.ReadAll(io.LimitReader(file, limit+1))
	if err == nil && len(saved) > limit {
		err = errors.New("it is longer than 64 KiB, the limit")
	}
	if err == nil {
		saved, err = config.PlainText(saved)
	}
	if err != nil {
		return nil, exit.Usagef("cannot read the checkpoint %s: %v", path, err)
	}
	var signed strings.Builder
	for line := range strings.Lines(strings.TrimSpace(string(saved))) {
		signed.WriteString(strings.TrimSpace(line) + "\n")
	}
	return []byte(cmp.Or(signed.String(), "\n")), nil
}
