package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"sidecar/chain/event"
	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/query"
	"sidecar/cmd/internal/report"
	"sidecar/cmd/internal/ui"
	"sidecar/watch/restore"
)

func restoreCommand(a *app) *cobra.Command {
	var (
		request query.RestoreRequest
		consent planFlags
		to      string
	)
	command := &cobra.Command{
		Use:        "restore [NAME...]",
		Short:      "Put files back",
		SuggestFor: []string{"undo"},
		Long: `Put a pin back to its approved version, a deleted file to its last, and any other
file to its previous one. With no NAME, undo all that needs attention: every pin
that differs and every open incident.

What a restore replaces is recorded, so it can be undone. It deletes nothing,
except that --undo removes the files which that restore made.

With --to, write the files into DIR as they would be after that, each under its
whole name. Nothing that is there is replaced.

` + pointHelp,
		Example: `  sidecar restore
  sidecar restore --incident 3
  sidecar restore shop/CLAUDE.md
  sidecar restore shop/memory --at 2d --dry-run
  sidecar restore shop --to ~/shop-files`,
		RunE: a.tolerant(func(ctx context.Context, names []string) error {
			request.Names = query.NewArgs(names)
			if to != "" {
				return restoreTo(ctx, a, request, to, consent.dryRun)
			}
			plan, err := client.Ask(ctx, &a.session, engine.PlanRestore, request)
			if err != nil {
				return err
			}
			return carryOut(ctx, a, plan, "Restore", consent)
		}),
	}
	flags := command.Flags()
	flags.Var(pointFlag{&request.At}, "at", "put back the files as they were at this point, keeping those made since")
	flags.Var(idFlag[int]{&request.Incident}, "incident", "put back what this incident lost, keeping newer lines")
	flags.Var(idFlag[int64]{&request.Undo}, "undo", "take back the restore that has this number")
	flags.Var(nameFlag{&to}, "to", "write plain files into `DIR`, and leave the roots alone")
	consent.addTo(command)
	atMostOneOf(command, "at", "incident", "undo")
	atMostOneOf(command, "to", "undo")
	return command
}

// planFlags are those of each command that changes files by a plan.
type planFlags struct{ yes, dryRun bool }

func (f *planFlags) addTo(command *cobra.Command) {
	command.Flags().BoolVarP(&f.dryRun, "dry-run", "n", false, "only say what would be done")
	command.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask")
}

// carryOut shows a plan, asks with a verb, and reports what was done.
func carryOut(ctx context.Context, a *app, plan query.RestorePlan, verb string, consent planFlags) (err error) {
	done, shown := restore.Result{Steps: plan.Steps}, false
	if doable := countDoable(plan.Steps); doable > 0 && !consent.dryRun {
		if err := a.needTerminal(consent.yes); err != nil {
			return err
		}
		shown = !consent.yes
		if shown {
			out, style := a.preview(true)
			fmt.Fprint(out, style.RestoreSteps(plan.Steps)+style.Kept(plan.Kept))
			if !a.ask(verb + " " + ui.Count(doable, "file") + "?") {
				return errDeclined
			}
		}
		if done, err = client.Ask(ctx, &a.session, engine.Restore, plan); err != nil {
			return err
		}
	}
	result := struct {
		Restore int64                          `json:"restore,omitempty"` // its number, for --undo
		Files   query.List[report.RestoreStep] `json:"files"`
		Kept    query.List[event.Text]         `json:"kept"`
	}{Restore: done.ID, Kept: texts(plan.Kept)}
	for _, step := range done.Steps {
		result.Files = append(result.Files, report.NewRestoreStep(step))
	}
	if err := printResult(a, result, func() string {
		if len(done.Steps) == 0 {
			return a.style().NothingToRestore(plan)
		}
		return restoreWords(a, done, plan.Kept, shown)
	}); err != nil {
		return err
	}
	if skipped := len(done.Steps) - countDoable(done.Steps); skipped > 0 {
		first := done.Steps[slices.IndexFunc(done.Steps, func(s restore.Step) bool { return s.Refusal != "" })]
		return fmt.Errorf("%s left alone; %s: %s", ui.Count(skipped, "file"), first.Name, first.Refusal)
	}
	return nil
}

func countDoable(steps []restore.Step) (n int) {
	for _, step := range steps {
		if step.Refusal == "" {
			n++
		}
	}
	return n
}

func restoreWords(a *app, done restore.Result, kept []string, planShown bool) string {
	style, steps := a.style(), done.Steps
	if planShown {
		steps = slices.DeleteFunc(slices.Clone(steps), func(s restore.Step) bool { return s.Refusal == "" })
		kept = nil
	}
	text := style.RestoreSteps(steps) + style.Kept(kept)
	if done.ID != 0 {
		undo := style.Command("restore", "--undo", fmt.Sprint(done.ID))
		verb := "Restored"
		if slices.ContainsFunc(done.Steps, func(s restore.Step) bool { return s.To.Deleted }) {
			verb = "Changed"
		}
		text += fmt.Sprintf("%s %s. To take that back: %s\n", verb, ui.Count(countDoable(done.Steps), "file"), style.Paint(ui.Action, undo))
	}
	return text
}

func texts(names []string) (list query.List[event.Text]) {
	for _, name := range names {
		list = append(list, event.Text(name))
	}
	return list
}
