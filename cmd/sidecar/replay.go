package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"sidecar/chain/event"
	"sidecar/chain/replay"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/query"
)

type replayFlags struct {
	blobs          string
	budget         int
	seq            int64
	order, context bool
}

func replayCommand(a *app) *cobra.Command {
	var flags replayFlags
	command := &cobra.Command{
		Use:   "replay [FILE...]",
		Short: "Order event logs without clocks, and check their invariants",
		Long: `Put events in one order by their causes, check invariants I1 to I7, and resolve
their refs. A FILE holds JSON lines or a JSON array in the format of
@chatpanel/events, from any writer; "-" is standard input. With no FILE, replay
this record against its stored versions.

Exits 1 if the events fail, and 3 if they pass but a last line is torn.`,
		Example: `  sidecar replay
  sidecar replay --context --seq 24
  sidecar replay laptop.jsonl server.jsonl --blobs ./blobs --order`,
	}
	command.RunE = func(_ *cobra.Command, files []string) error {
		a.command = command.Name()
		switch {
		case !command.Flags().Changed("seq"):
			flags.seq = replay.AnySeq
		case flags.seq < 0 || !flags.context:
			return exit.Usagef("--seq goes with --context, and is an event's number, as sidecar log shows it")
		}
		options, err := flags.options(command.Flags().Changed("blobs"))
		if err != nil {
			return err
		}
		if len(files) > 0 { // they need no state, and no home to look for one in
			r, err := query.ReplayFiles(files, options)
			return printReplay(a, r, err, flags)
		}
		return a.tolerant(func(context.Context, []string) error {
			if a.isGuest() { // it holds the whole log in memory, which is too much to ask of the service
				return &exit.Error{Code: exit.Attention, NeedsRoot: true,
					Message: "only root can replay the system service's stored versions; for the receipts alone: sidecar log --json | sidecar replay -"}
			}
			r, err := query.ReplayState(a.session.State, options)
			return printReplay(a, r, err, flags)
		})(command, nil)
	}
	command.Flags().StringVar(&flags.blobs, "blobs", "", "resolve refs against the files in `DIR`, each named by its SHA-256 in hex")
	command.Flags().BoolVar(&flags.context, "context", false, "print the text that each context.assembled gave to an agent")
	command.Flags().Int64Var(&flags.seq, "seq", 0, "with --context, only the text of the event numbered `N`")
	command.Flags().BoolVar(&flags.order, "order", false, "list the events in order")
	command.Flags().IntVar(&flags.budget, "ephemeral-budget", replay.DefaultEphemeralBudget, "let one stream have `N` events (I5)")
	return command
}

func (f replayFlags) options(hasBlobs bool) (replay.Options, error) {
	options := replay.Options{EphemeralBudget: f.budget}
	if f.budget < 0 {
		return options, exit.Usagef("--ephemeral-budget must be 0 or more")
	}
	if !hasBlobs {
		return options, nil
	}
	if info, err := os.Stat(f.blobs); err != nil {
		return options, exit.Usagef("--blobs needs a folder: %v", err)
	} else if !info.IsDir() {
		return options, exit.Usagef("--blobs needs a folder, and %s is not one", f.blobs)
	}
	options.Store = replay.Folder(f.blobs)
	return options, nil
}

func printReplay(a *app, r query.ReplayReport, err error, flags replayFlags) error {
	if err == nil && flags.seq != replay.AnySeq && !r.GaveContext(flags.seq) {
		return fmt.Errorf("no event numbered %d records a text that was given to an agent", flags.seq)
	}
	if err == nil && a.json {
		err = printReplayJSON(a, r, flags)
	} else if err == nil {
		err = printReplayWords(a, r, flags)
	}
	var (
		unfit      *event.Error
		unreadable *fs.PathError
	)
	switch {
	case err == nil:
		return exit.With(r.ExitCode())
	case !a.json:
		return err
	case errors.As(err, &unfit):
	case errors.As(err, &unreadable):
		unfit = &event.Error{Code: "READ", Message: err.Error()}
	default:
		return err
	}
	if err := printResult(a, map[string]*event.Error{"error": unfit}, nil); err != nil {
		return err
	}
	return exit.With(exit.Attention)
}

func printReplayJSON(a *app, r query.ReplayReport, flags replayFlags) error {
	if flags.context {
		r.Context = []replay.Block{}
		for block, err := range r.Blocks(flags.seq) {
			if err != nil {
				return err
			}
			r.Context = append(r.Context, block)
		}
	}
	return printResult(a, r, nil)
}

// printReplayWords puts the verdict last, where long lists leave it on the screen.
func printReplayWords(a *app, r query.ReplayReport, flags replayFlags) error {
	style, out := a.style(), bufio.NewWriter(os.Stdout)
	say := func(text string) { _, _ = out.WriteString(text) } // Flush reports a failure
	if flags.order {
		for step := range r.Steps() {
			say(style.ReplayStep(step) + "\n")
		}
		say("\n")
	}
	if flags.context {
		shown := false
		for block, err := range r.Blocks(flags.seq) {
			if err != nil {
				return errors.Join(err, out.Flush())
			}
			say(style.ReplayBlock(block) + "\n")
			shown = true
		}
		if !shown {
			say("No event records a text that was given to an agent.\n\n")
		}
	}
	say(style.Replay(r))
	return out.Flush()
}
