package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"sidecar/cmd/internal/config"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/exit"
)

func (a *app) verifyCommand() *cobra.Command {
	var checkpointFile string
	var command *cobra.Command
	command = &cobra.Command{
		Use:   "verify",
		Short: "Check every receipt and every stored version",
		Long: `Check every receipt against the signed head, and read back every stored version.
It trusts no cache and writes nothing. Exits 4 if anything fails.`,
		Example: `  sidecar verify
  sidecar checkpoint > /media/stick/checkpoint
  sidecar verify --checkpoint /media/stick/checkpoint`,
		Args: cobra.NoArgs,
		RunE: a.tolerant(func(ctx context.Context, _ []string) error {
			if checkpointFile == "" && command.Flags().Changed("checkpoint") {
				return exit.Usagef("--checkpoint needs the name of a file") // a script's unset variable must not pass
			}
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

// readCheckpoint returns a saved checkpoint, or nil if there is no path.
func readCheckpoint(path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	return readSigned("checkpoint", path, 64<<10)
}

// readSigned returns a file as sidecar printed it, however it has been saved
// since. If it was printed with --json, what is also its key. The path "-" is standard input.
func readSigned(what, path string, limit int) (_ []byte, err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return nil, exit.Usagef("cannot read the %s: %v", what, err)
		}
		defer file.Close()
	}
	saved, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if err == nil && len(saved) > limit {
		err = fmt.Errorf("it is longer than %d KiB, the limit", limit>>10)
	}
	if err == nil {
		saved, err = config.PlainText(saved)
	}
	if err != nil {
		return nil, exit.Usagef("cannot read the %s %s: %v", what, path, err)
	}
	if inJSON := gjson.GetBytes(saved, what); gjson.ValidBytes(saved) && inJSON.Type == gjson.String {
		saved = []byte(inJSON.Str)
	}
	var signed strings.Builder
	for line := range strings.Lines(strings.TrimSpace(string(saved))) {
		signed.WriteString(strings.TrimSpace(line) + "\n")
	}
	return []byte(cmp.Or(signed.String(), "\n")), nil
}
