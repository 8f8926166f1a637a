package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"sidecar/chain"
	"sidecar/chain/backup"
	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/adoption"
	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/config"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/ui"
)

type adoptFlags struct {
	identity, copy string
	maps           []string
	partial, yes   bool
}

func adoptCommand(a *app) *cobra.Command {
	var flags adoptFlags
	command := &cobra.Command{
		Use:   "adopt SOURCE",
		Short: "Make this machine's record from a copy",
		Long: `Verify a copy, and make it this machine's record, with all its history and
approvals, under a new key. What was below the old home moves to this one. No file
of yours is changed: restore then puts the memory where the agents will look.

SOURCE is ` + destinationHelp,
		Example: `  sidecar adopt /media/usb/sidecar --identity ~/sidecar-identity.txt
  sidecar adopt s3://my-bucket/sidecar --identity id.txt --map /srv/work=~/work`,
		Args: argsFromUsage,
		RunE: a.action(a.asOwner(func(ctx context.Context, args []string) error { return runAdopt(ctx, a, args[0], flags) })),
	}
	command.Flags().Var(nameFlag{&flags.identity}, "identity", "decrypt with the age identity in `FILE`")
	command.Flags().StringArrayVar(&flags.maps, "map", nil, "what was in one folder is now in another, as `OLD=NEW`; repeatable")
	command.Flags().Var(nameFlag{&flags.copy}, "copy", "of several copies, take the one with this `ID`")
	command.Flags().BoolVar(&flags.partial, "partial", false, "take a damaged copy as far as its last complete point")
	command.Flags().BoolVarP(&flags.yes, "yes", "y", false, "do not ask before setting aside a record that is here already")
	_ = command.MarkFlagRequired("identity") // it has just been defined
	return command
}

func runAdopt(ctx context.Context, a *app, address string, flags adoptFlags) error {
	moves, err := parseMoves(flags.maps)
	if err != nil {
		return err
	}
	source, err := openSource(ctx, address, flags.identity)
	if err != nil {
		return err
	}
	chosen, err := chooseCopy(ctx, source, flags.copy)
	if err != nil {
		return err
	}
	if err := confirmReplacing(a, flags.yes); err != nil {
		return err
	}
	lock, err := client.AcquireAlone(ctx, a.session.State)
	if err != nil {
		return err
	}
	request := adoption.Request{
		Source: source, Copy: chosen, Moves: moves, Here: thisMachine(), Partial: flags.partial,
		Settings: a.session.Config.Settings(), Actor: engine.Owner(),
	}
	result, err := adoption.Run(ctx, lock, request)
	err = errors.Join(err, lock.Close())
	if err != nil {
		return err
	}
	a.session.Writing.Committed = nil // that nothing is here yet is no alarm to pass on
	if _, err := client.Ask(ctx, &a.session, engine.Sync, engine.SyncRequest{}); err != nil {
		return err
	}
	return printResult(a, result, func() string { return a.style().Adoption(result, address, flags.identity) })
}

func parseMoves(maps []string) (moves []history.Move, err error) {
	for _, text := range maps {
		from, to, found := strings.Cut(text, "=")
		if !found || !filepath.IsAbs(from) || filepath.Clean(from) == "/" || to == "" {
			return nil, exit.Usagef("--map takes OLD=NEW, where OLD is a folder's full path on the other machine, and was given %q", text)
		}
		to, err = config.Absolute(to)
		if err != nil {
			return nil, err
		}
		moves = append(moves, history.Move{From: event.Text(filepath.Clean(from)), To: event.Text(to)})
	}
	return moves, nil
}

func openSource(ctx context.Context, address, identityFile string) (*backup.Source, error) {
	identities, err := readIdentities(identityFile)
	if err != nil {
		return nil, err
	}
	from, err := destinationAt(address)
	if err != nil {
		return nil, err
	}
	return backup.Open(ctx, from, identities)
}

func chooseCopy(ctx context.Context, source *backup.Source, id string) (backup.Copy, error) {
	copies, err := source.Copies(ctx)
	if err != nil {
		return backup.Copy{}, err
	}
	chosen, isClear := backup.Choose(copies)
	if id != "" {
		i := slices.IndexFunc(copies, func(c backup.Copy) bool { return c.ID == strings.ToLower(id) })
		chosen, isClear = copies[max(i, 0)], i >= 0
	}
	if isClear && (id != "" || len(copies) == 1) {
		return chosen, nil
	}
	ui.Say("The identity opens these copies:")
	for _, c := range copies {
		machine := fmt.Sprintf("%s, %s", c.Machine.Name, c.Machine.Home)
		ui.Say("  %s  %s  %s of %s", c.ID, c.At.Local().Format(time.DateTime), ui.Count(c.Receipts, "receipt"), ui.Escape(machine))
	}
	isNewer := func(c backup.Copy) bool { return c.At.After(chosen.At) }
	switch {
	case id != "":
		return chosen, exit.Usagef("none of them is %s", id)
	case !isClear:
		return chosen, exit.Usagef("choose one of them with --copy ID")
	case slices.ContainsFunc(copies, isNewer):
		ui.Say("Taking %s, the fullest. It lacks what a newer one has recorded since. For another, give --copy ID.", chosen.ID)
	default:
		ui.Say("Taking %s. For another, give --copy ID.", chosen.ID)
	}
	return chosen, nil
}

// confirmReplacing asks only if there is a sound record here.
func confirmReplacing(a *app, yes bool) error {
	report, err := chain.VerifyHead(a.session.State)
	if err != nil || report.Err() != nil || yes {
		return nil //nolint:nilerr // taking the lock says what is wrong with the folder, if anything is
	}
	ui.Say("This machine has a record already, of %s. It would be set aside, whole.", ui.Count(report.Head.Size, "receipt"))
	if err := a.needTerminal(false); err != nil {
		return err
	}
	if !a.ask("Replace it with the copy?") {
		return errDeclined
	}
	return nil
}
