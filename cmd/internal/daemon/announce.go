package daemon

import (
	"context"
	"fmt"
	"os"
	"slices"

	"sidecar/chain"
	"sidecar/chain/history"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/report"
	"sidecar/cmd/internal/ui"
	"sidecar/memory/account"
	"sidecar/memory/host"
	"sidecar/watch/finding"
)

// showRepairs prints the receipts that opening the log wrote.
func (d *daemon) showRepairs(sizeBefore int64) error {
	end, err := history.Ask(&d.engine.Store.Reader, (*history.Snapshot).End)
	if err != nil || end.Seq == sizeBefore {
		return err
	}
	start, err := chain.Seek(d.State, min(sizeBefore, end.Seq))
	if err != nil {
		return err
	}
	for r, err := range history.Receipts(d.State, start, end.Seq) {
		if err != nil {
			return err
		}
		d.printer.receipts([]history.Receipt{r})
	}
	return nil
}

// announce says what the run has found, once the first scan is durable.
func (d *daemon) announce(ctx context.Context) error {
	d.printer.summedUp.Store(true)
	r, err := engine.Status.Run(ctx, d.engine, engine.StatusRequest{Quick: true})
	if err != nil {
		return err
	}
	palette := ui.PaletteFor(os.Stderr)
	say, verb := d.printer.say, "Watching"
	note := func(text string) { say("Note: " + palette.Hang(len("Note: "), ui.Escape(text))) }
	if d.Once {
		verb = "Recorded"
	}
	for _, root := range r.Roots {
		say(fmt.Sprintf("%s %s: %s in %s", verb, ui.Escape(root.Name), ui.Count(root.Files, "file"), ui.Escape(root.Path)))
	}
	worst := r.Findings.Worst()
	if len(r.Roots) == 0 {
		say("Watching for agents: none has files here yet. To watch a folder: " + d.Style.Command("run", "DIR"))
		worst = slices.DeleteFunc(slices.Clone(r.Findings), func(f finding.Finding) bool { return f.Kind == finding.Problem }).Worst()
	}
	if r.Mount != "" {
		say("Mounted read-only at " + ui.Escape(r.Mount))
		_, passedOver := d.mount.current()
		for _, why := range passedOver {
			note("that is the second choice, since " + why)
		}
	}
	if s := d.System; s != nil && !d.Once {
		say(fmt.Sprintf("The user %s may read the record and use hooks.", ui.Escape(s.User.Name)))
		if s.User.Home == "" && d.Wanted.Discover {
			note("that user has no home to look for agents in; name one with --home DIR")
		}
		if d.Config.Exists && account.Closed(d.Config.Path) {
			note("that user cannot read " + d.Config.Path + ", so their hooks use the last approved one; make it readable")
		}
	}
	if d.Wanted.Discover && len(d.Wanted.Given) > 0 {
		for _, home := range host.Present() {
			if r.LeavesOut(home) {
				note(host.Title(host.AgentOf(home.Kind)) + " in " + home.Dir + " is not watched; a run with no DIR adds it")
			}
		}
	}
	for _, notice := range r.Notices {
		note(string(notice))
	}
	if worst == finding.Notice {
		say(fmt.Sprintf("Guarding %s. %s, signed.", ui.Count(r.Pins.Count, "pin"), ui.Count(r.Chain.Receipts, "receipt")))
	} else {
		style := report.Style{Palette: palette.Brief(), Invocation: d.Style.Invocation}
		r.Roots = nil
		r.Findings = slices.DeleteFunc(r.Findings, func(f finding.Finding) bool { return f.Kind == finding.Note })
		say("\n" + style.Status(r))
	}
	if d.Welcome != nil {
		d.printer.print(os.Stdout, d.Welcome(string(r.Mount)))
	} else if !d.Once && ui.IsTerminal(os.Stderr) {
		say(palette.Paint(ui.Faint, "Changes appear here. Ctrl-C stops it."))
	}
	return nil
}
