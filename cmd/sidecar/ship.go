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
	url, name, collector string
	wait                 time.Duration
}

func (f *shipFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.Var(nameFlag{&f.url}, "ship", "ship receipts, never content, to a collector through the NATS server at `URL`")
	flags.Var(nameFlag{&f.name}, "ship-name", "ship under this `NAME` (default the machine's)")
	flags.Var(nameFlag{&f.collector}, "ship-collector", "believe only the collector that has this `KEY` (default the first that answers)")
	flags.DurationVar(&f.wait, "ship-wait", 10*time.Second, "with --once, wait up to this `TIME` for the collector")
}

func (f *shipFlags) resolve(c config.Config) (daemon.Shipping, error) {
	to, err := c.Destination(f.url, f.name, f.collector)
	switch {
	case err != nil:
	case to == nil && f.name+f.collector != "":
		err = exit.Usagef("--ship-name needs --ship URL, or a url under [ship], and so does --ship-collector")
	case to == nil && c.Ship != config.Ship{}:
		ui.Say("Note: nothing is shipped, since [ship] has no url")
	case f.wait <= 0:
		err = exit.Usagef("--ship-wait takes a time such as 30s")
	}
	return daemon.Shipping{To: to, Wait: f.wait}, err
}
