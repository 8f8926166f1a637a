package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"filippo.io/age"
	"github.com/spf13/cobra"

	"sidecar/chain"
	"sidecar/chain/backup"
	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/config"
	"sidecar/cmd/internal/doctor"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/ui"
	"sidecar/memory/account"
	"sidecar/watch/roots"
)

const destinationHelp = `a folder, such as on another disk or a NAS, or s3://BUCKET/PREFIX.
A bucket is reached with the usual AWS variables and profiles; AWS_ENDPOINT_URL
names a store that is not Amazon's.`

func backupInitCommand(a *app) *cobra.Command {
	var identity string
	command := &cobra.Command{
		Use:   "init DEST",
		Short: "Set up the copy, and make the first",
		Long: "DEST is " + destinationHelp + `

The copy is encrypted for the age identity in FILE, which is made if there is none.
sidecar keeps only its public half. Keep FILE elsewhere: nothing else opens the copy.`,
		Example: "  sidecar backup init /media/usb/sidecar --identity ~/sidecar-identity.txt\n  sidecar backup init s3://my-bucket/sidecar --identity ~/sidecar-identity.txt",
		Args:    argsFromUsage,
		RunE:    a.tolerant(a.asOwner(func(ctx context.Context, args []string) error { return initBackup(ctx, a, args[0], identity) })),
	}
	command.Flags().Var(nameFlag{&identity}, "identity", "encrypt for the age identity in `FILE`")
	_ = command.MarkFlagRequired("identity") // it has just been defined
	return command
}

func initBackup(ctx context.Context, a *app, address, identityFile string) error {
	to, err := destinationAt(address)
	if err != nil {
		return err
	}
	identityFile, err = config.Absolute(identityFile)
	if err != nil {
		return err
	}
	hasRecord, err := checkPlaces(ctx, a, to, identityFile)
	if err != nil {
		return err
	}
	if err := to.Mark(ctx); err != nil {
		return err
	}
	recipient, made, err := backup.RecipientOf(identityFile)
	if err != nil {
		return exit.Usagef("%v", err)
	}
	setup := backup.Setup{Destination: to, Recipient: recipient, Machine: thisMachine(), Since: time.Now().UTC()}
	if err := backup.Init(ctx, a.session.State, setup); err != nil {
		return err
	}
	verb := "is in"
	if made {
		verb = "has been written to"
	}
	ui.Say("The identity %s %s.", verb, ui.Escape(identityFile))
	ui.Say("%s, as in a password manager. Nothing else can open the copy,\nand sidecar does not need it here.", ui.PaletteFor(os.Stderr).Paint(ui.Warning, "Keep it somewhere other than this machine"))
	if backup.IsS3(to.Address) && backup.KeysAreInEnvironment() {
		ui.Say("The S3 keys are not kept. A sidecar that runs without these variables uses the AWS profile %q.", to.S3.Profile)
	}
	if !backup.IsS3(to.Address) && doctor.IsOneDisk(to.Address, a.session.State) {
		ui.Say("%s is on the same disk as the record. If it was meant to be on another, mount that and run this again.", ui.Escape(to.Address))
	}
	if !hasRecord {
		ui.Say("Nothing is recorded yet. The copy begins with the first run.")
		return printResult(a, struct {
			Destination event.Text `json:"destination"`
		}{event.Text(to.Address)}, func() string { return "" })
	}
	return runBackup(ctx, a)
}

func destinationAt(address string) (_ backup.Destination, err error) {
	if !backup.IsS3(address) {
		address, err = folderAt(address)
	}
	if err != nil {
		return backup.Destination{}, err
	}
	to, err := backup.NewDestination(address)
	if err != nil {
		return to, exit.Usagef("%v", err)
	}
	return to, nil
}

func folderAt(address string) (string, error) {
	if address == "" || looksRemote(address) {
		return "", exit.Usagef("%q is neither a folder nor s3://BUCKET/PREFIX; mount a remote folder, and give its path", address)
	}
	return config.Absolute(address)
}

// looksRemote reports whether an address starts as a URL or as scp's host:path does.
func looksRemote(address string) bool {
	first, _ := history.Split(address)
	return strings.Contains(first, ":")
}

// checkPlaces keeps the identity out of what is copied, and makes the state's folder if there is none.
func checkPlaces(ctx context.Context, a *app, to backup.Destination, identityFile string) (hasRecord bool, err error) {
	identity, state, folder := roots.Resolved(identityFile), roots.Resolved(a.session.State), roots.Resolved(to.Address)
	isFolder := !backup.IsS3(to.Address)
	switch {
	case isFolder && (history.Within(folder, state) || history.Within(state, folder) && folder != "/"):
		return false, exit.Usagef("the copy must be apart from the record, which is in %s", a.session.State)
	case isFolder && history.Within(identity, folder), history.Within(identity, state):
		return false, exit.Usagef("the identity must be kept apart from the copy and the record, and %s is not", identityFile)
	}
	name, err := client.Ask(ctx, &a.session, engine.RecordedAs, identity)
	switch {
	case errors.Is(err, chain.ErrNoRecord):
		lock, err := client.AcquireAlone(ctx, a.session.State)
		if err != nil {
			return false, err
		}
		return false, lock.Close()
	case name != "":
		return false, exit.Usagef("the identity would be recorded, as %s; keep it outside the roots", name)
	}
	return true, err
}

func readIdentities(file string) ([]age.Identity, error) {
	file, err := config.Absolute(file)
	if err != nil {
		return nil, err
	}
	identities, err := backup.ReadIdentities(file)
	if err != nil {
		return nil, exit.Usagef("%v", err)
	}
	return identities, nil
}

func thisMachine() backup.Machine {
	name, _ := os.Hostname()
	home := filepath.Clean(account.Home())
	return backup.Machine{Name: name, Home: event.Text(home), RealHome: event.Text(roots.Resolved(home))}
}
