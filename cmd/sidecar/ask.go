package main

import (
	"os"

	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/report"
	"sidecar/cmd/internal/ui"
)

// needTerminal refuses to ask a question that nobody can answer. Call it once there is something to ask about.
func (a *app) needTerminal(yes bool) error {
	if !yes && !ui.IsTerminal(os.Stdin) {
		return exit.Usagef("%s asks before it acts, and there is no terminal to ask on; add --yes", a.command)
	}
	return nil
}

// ask lets go of the state, so that nobody waits for the lock while the owner thinks, and asks.
func (a *app) ask(question string) bool {
	if err := a.session.Close(); err != nil {
		ui.Say("sidecar: %s", ui.Escape(err.Error()))
	}
	return ui.Confirm(question)
}

// preview returns where to show what a question is about, which is where the question goes.
func (a *app) preview(asking bool) (*os.File, report.Style) {
	style := a.style()
	if a.json || asking && !ui.IsTerminal(os.Stdout) {
		style.Palette = ui.PaletteFor(os.Stderr)
		return os.Stderr, style
	}
	return os.Stdout, style
}

var errDeclined = &exit.Error{Code: exit.Attention, Message: "nothing was changed"}
