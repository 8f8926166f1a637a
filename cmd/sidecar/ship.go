package main

import (
	"time"

	"github.com/spf13/cobra"

	"sidecar/cmd/internal/config"
	"sidecar/cmd/internal/daemon"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/ui"
)

// shipFlags are the flags of run that concern shipping.
type shipFlags struct {
	url, name string
	wait      time.Duration
}

func (f *shipFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.Var(nameFlag{&f.url}, "ship", "ship receipts, never content, to a collector through the NATS server at `URL`")
	flags.Var(nameFlag{&f.name}, "ship-name", "ship under this `NAME` (default the machine's)")
	flags.DurationVar(&f.wait, "ship-wait", 10*time.Second, "with --once, wait up to this `TIME` for the collector")
}

func (f *shipFlags) resolve(c config.Config) (daemon.Shipping, error) {
	to, err := c.Destination(f.url, f.name)
	switch {
	case err != nil:
	case to == nil && f.name != "":
		err = exit.Usagef("--ship-name needs --ship URL, or a url under [ship]")
	case to == nil && c.Ship != config.Ship{}:
		ui.Say("Note: nothing is shipped, since [ship] has no url")
	case f.wait <= 0:
		err = exit.Usagef("--ship-wait takes a time such as 30s")
	}
	return daemon.Shipping{To: to, Wait: f.wait}, err
}
