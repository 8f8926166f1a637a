package main

import (
	"context"
	"errors"
	"fmt"

	"filippo.io/age"
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"sidecar/chain/backup"
	"sidecar/chain/event"
	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/ui"
)

func backupCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "backup",
		Short: "Keep an encrypted copy of the record elsewhere",
		Long: `Record the files as they are, and return once all that is recorded is durable in
the copy. A running sidecar keeps the copy within a minute of the record by itself.`,
		Example: "  sidecar backup init /media/usb/sidecar --identity ~/sidecar-identity.txt\n  sidecar backup",
		Args:    argsFromUsage,
		RunE:    a.tolerant(a.asOwner(func(ctx context.Context, _ []string) error { return runBackup(ctx, a) })),
	}
	command.AddCommand(backupInitCommand(a), backupCheckCommand(a), backupStopCommand(a))
	return command
}

// asOwner refuses work on the state's own files to the user of a system service.
func (a *app) asOwner(work func(context.Context, []string) error) func(context.Context, []string) error {
	return func(ctx context.Context, args []string) error {
		if a.isGuest() {
			return engine.ErrNeedsRoot
		}
		return work(ctx, args)
	}
}

func runBackup(ctx context.Context, a *app) error {
	if _, err := backup.ReadSetup(a.session.State); err != nil {
		return err
	}
	copier := &backup.Copier{State: a.session.State}
	stop := ui.Counting("Copying", &copier.Total, &copier.Done)
	done, err := copier.CatchUp(ctx, func() ([]byte, error) {
		checkpoint, err := client.Ask(ctx, &a.session, engine.Settle, true)
		return checkpoint, errors.Join(err, a.session.Close()) // others may write while this copies
	})
	stop()
	if err != nil {
		return err
	}
	result := struct {
		Destination event.Text `json:"destination"`
		Copy        string     `json:"copy"`
		Receipts    int64      `json:"receipts"`
		Sent        int64      `json:"sent"`
	}{event.Text(done.Destination.Address), done.Copy.ID, done.Copy.End.Seq, done.Sent}
	return printResult(a, result, func() string {
		text := fmt.Sprintf("The copy in %s has all %s", ui.Escape(result.Destination), ui.Count(result.Receipts, "receipt"))
		if done.Sent == 0 {
			return text + " already.\n"
		}
		return text + "; " + humanize.Bytes(uint64(done.Sent)) + " was sent.\n"
	})
}

func backupCheckCommand(a *app) *cobra.Command {
	var identity string
	command := &cobra.Command{
		Use:   "check",
		Short: "Check the copy against this record",
		Long: `Read every object of the copy, and check that none is missing or changed. With
--identity, also decrypt them and read every version back, as adopt would.
A copy that is damaged is replaced by the next backup.`,
		Example: "  sidecar backup check --identity /media/key/sidecar-identity.txt",
		Args:    argsFromUsage,
		RunE:    a.tolerant(a.asOwner(func(ctx context.Context, _ []string) error { return checkBackup(ctx, a, identity) })),
	}
	command.Flags().Var(nameFlag{&identity}, "identity", "decrypt with the age identity in `FILE`")
	return command
}

func checkBackup(ctx context.Context, a *app, identityFile string) (err error) {
	var identities []age.Identity
	if identityFile != "" {
		identities, err = readIdentities(identityFile)
	}
	if err != nil {
		return err
	}
	copier := &backup.Copier{State: a.session.State}
	stop := ui.Counting("Checking", &copier.Total, &copier.Done)
	checked, err := copier.Check(ctx, identities)
	stop()
	if errors.As(err, new(*backup.DamageError)) {
		return &exit.Error{Code: exit.Broken, Message: err.Error(), Next: []string{"backup"}}
	} else if err != nil {
		return err
	}
	result := struct {
		Destination event.Text `json:"destination"`
		Copy        string     `json:"copy"`
		Receipts    int64      `json:"receipts"`
		Behind      int64      `json:"behind"`
		Versions    int        `json:"versions"`
	}{event.Text(checked.Destination.Address), checked.Copy.ID, checked.Receipts, checked.Behind, checked.Versions}
	return printResult(a, result, func() string {
		text := fmt.Sprintf("the copy in %s is as it was written, with %s", ui.Escape(result.Destination), ui.Count(result.Receipts, "receipt"))
		if identities != nil {
			text += " and " + ui.Count(result.Versions, "version") + " read back"
		}
		if result.Behind > 0 {
			text += "; it is " + humanize.Comma(result.Behind) + " behind"
		}
		return a.style().Paint(ui.Good, "OK") + "  " + text + "\n"
	})
}

func backupStopCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "stop",
		Short:   "Keep the copy no longer, and leave it as it is",
		Example: "  sidecar backup stop",
		Args:    argsFromUsage,
		RunE: a.tolerant(a.asOwner(func(ctx context.Context, _ []string) error {
			setup, err := backup.Stop(ctx, a.session.State)
			if err != nil {
				return err
			}
			result := struct {
				Destination event.Text `json:"destination"`
			}{event.Text(setup.Destination.Address)}
			return printResult(a, result, func() string {
				return "Nothing more is copied. What is in " + ui.Escape(result.Destination) + " stays, and no purge will reach it.\n"
			})
		})),
	}
}

// tellOfCopies says, after a purge, which copies still have what it shredded.
func tellOfCopies(a *app) {
	setup, err := backup.ReadSetup(a.session.State)
	if err != nil {
		return
	}
	ui.Say("The copy in %s has them until it next catches up. To do that now: %s", ui.Escape(setup.Destination.Address), a.style().Command("backup"))
	for _, place := range setup.Abandoned {
		ui.Say("The older copy %s is no longer kept, so no purge reaches it. Delete it if it may have them.", ui.Escape(place))
	}
}
