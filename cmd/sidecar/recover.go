package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"sidecar/chain"
	"sidecar/chain/backup"
	"sidecar/chain/history"
	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/ui"
)

func recoverCommand(a *app) *cobra.Command {
	var (
		yes                     bool
		checkpointFile, session string
	)
	command := &cobra.Command{
		Use:   "recover",
		Short: "Set a damaged record aside, and start afresh",
		Long: `Move a record that fails verification, whole, to a folder for review, and start a
new one that cites it. Stored versions that still verify, and open incidents, are
carried over. Every pin then waits for your approval. Stop sidecar first.
It also starts afresh where a record has been deleted.

With --session, do so for one session's reflection alone. sidecar may be running.`,
		Example: "  sidecar recover\n  sidecar recover --session session-a1",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("recover takes no argument; for one session, use --session %s", ui.Quote(args[0]))
			}
			return nil
		},
		RunE: a.tolerant(func(ctx context.Context, _ []string) error {
			checkpoint, err := readCheckpoint(checkpointFile)
			if err != nil {
				return err
			}
			if a.isGuest() {
				return engine.ErrNeedsRoot
			}
			if session != "" {
				return recoverSession(ctx, a, session, yes)
			}
			return runRecover(ctx, a, checkpoint, yes)
		}),
	}
	command.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	command.Flags().Var(nameFlag{&checkpointFile}, "checkpoint", "count it as damage if the checkpoint saved in `FILE` is not a prefix")
	command.Flags().Var(nameFlag{&session}, "session", "set aside only the reflection of the held session `NAME`")
	atMostOneOf(command, "session", "checkpoint")
	return command
}

func runRecover(ctx context.Context, a *app, checkpoint []byte, yes bool) error {
	if _, err := chain.VerifyHead(a.session.State); err != nil {
		return err
	}
	lock, err := client.AcquireAlone(ctx, a.session.State)
	if err != nil {
		return err
	}
	noTerminal := a.needTerminal(yes)
	result, err := history.Recover(lock, checkpoint, func(damage string) bool {
		ui.Say("The record is damaged: %s.", damage)
		if setup, err := backup.ReadSetup(a.session.State); err == nil {
			adopt := a.style().Command("adopt", setup.Destination.Address, "--identity", "FILE")
			ui.Say("A copy was kept, and stays as it is. It has the approvals too. To go back to it: %s", adopt)
		}
		return yes || noTerminal == nil && ui.Confirm("Set it aside, and start a new one in which every pin waits for approval?")
	})
	if err != nil {
		return errors.Join(err, lock.Close())
	}
	if result.Evidence == "" {
		return errors.Join(cmp.Or(noTerminal, error(errDeclined)), lock.Close())
	}
	// The new chain gets its index, and whatever the old one had lost from the disk's present.
	e, err := engine.OpenWriter(lock, a.session.Config, a.session.Writing)
	if err == nil {
		err = errors.Join(e.Recorder.Sync(ctx), e.Close())
	}
	if err != nil {
		return err
	}
	return printResult(a, result, func() string { return a.style().Recovery(result) })
}

func recoverSession(ctx context.Context, a *app, name string, yes bool) error {
	if err := a.needTerminal(yes); err != nil {
		return err
	}
	if !yes && !a.ask("Set the reflection of "+ui.Escape(name)+" aside, and start a new chain?") {
		return errDeclined
	}
	result, err := client.Ask(ctx, &a.session, engine.ResetSession, name)
	if err != nil {
		return err
	}
	err = printResult(a, result, func() string { return a.style().SessionReset(result) })
	now := result.Session
	if err != nil || now == nil || !now.IsHeld() {
		return err
	}
	held := &exit.Error{Code: exit.Attention, Message: "the new chain is held too; mend the source, and recover again: " + string(now.Reason)}
	if now.Restore != "" {
		held.Next = []string{"restore", string(now.Restore)}
	}
	return held
}
