package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"sidecar/chain"
	"sidecar/cmd/internal/hook"
	"sidecar/cmd/internal/query"
	"sidecar/cmd/internal/ui"
)

// needNoFallback are the commands that use none of the configuration's settings, and so need not
// open the record to look for them. A hook asks for them along with all else, to save a call.
var needNoFallback = []string{"hook", "hooks", "service", "log", "show", "ls", "grep", "blame", "verify", "replay", "checkpoint", "proof", "collect", "fleet", "adopt", "version"}

// How long the record may take to give the approved configuration.
const (
	fallbackTime      = time.Minute
	sweepFallbackTime = 250 * time.Millisecond // its command starts at once, whatever state sidecar is in
)

// fallBack has the last approved configuration stand in for a file that is unusable or gone.
// The defaults would shred history, and drop exclusions and the notify command.
func (a *app) fallBack(command *cobra.Command) {
	if a.session.Config.Exists || a.stateIsEmpty() {
		return
	}
	limit := fallbackTime
	if command.Name() == "sweep" {
		limit = sweepFallbackTime
	}
	session := a.session // of its own, since it may be left behind
	session.Patience = hookPatience
	approved, err := hook.Within(command.Context(), limit, func(ctx context.Context) (query.ApprovedConfig, error) {
		defer session.Close()
		return session.ApprovedConfig(ctx)
	})
	a.session.Config, a.standsIn = approved.InPlaceOf(a.session.Config)
	unknown := a.configErr != nil || err != nil && !errors.Is(err, chain.ErrNoRecord)
	if unknown && !a.standsIn {
		a.session.Config = a.session.Config.KeepingAll()
	}
}

func (a *app) warnOfConfig() {
	switch {
	case a.configErr != nil && a.standsIn:
		ui.Say("sidecar: going on with the last approved configuration: %s", ui.Escape(a.configErr.Error()))
	case a.configErr != nil:
		ui.Say("sidecar: going on without the configuration: %s", ui.Escape(a.configErr.Error()))
	case a.standsIn:
		ui.Say("sidecar: going on with the last approved configuration: %s is gone", ui.Escape(a.session.Config.Path))
	}
}
