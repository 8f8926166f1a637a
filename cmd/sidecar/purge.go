package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"sidecar/chain/event"
	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/query"
	"sidecar/cmd/internal/ui"
	"sidecar/memory/plain"
	"sidecar/watch/purge"
)

func purgeCommand(a *app) *cobra.Command {
	var yes, byText bool
	command := &cobra.Command{
		Use:   "purge [NAME]",
		Short: "Destroy stored versions, for a secret that got into memory",
		Long: `Destroy the stored versions of a file, or of all in a folder, for good, under
every name that it has had. Their receipts stay, and still verify.

With --text, destroy every version of any file that holds some text, and spare the
others. The text is asked for, or read from a pipe, so that no shell remembers it.

Content that is on disk now or approved is spared, so take the secret out of the
file first. Another file that has had the same content loses that version too.`,
		Example: "  sidecar purge shop/memory/deploys.md\n  sidecar purge --text\n  sidecar purge --text --yes < token.txt",
		Args: func(command *cobra.Command, names []string) error {
			if byText && len(names) > 0 {
				return errors.New("--text takes no argument: it asks for the text, or reads it from a pipe, and looks in every file")
			}
			if !byText && len(names) == 0 {
				return errors.New("purge needs its NAME, or --text, as in: " + firstExample(command))
			}
			return argsFromUsage(command, names)
		},
		RunE: a.tolerant(func(ctx context.Context, names []string) (err error) {
			var request query.PurgeRequest
			switch {
			case a.isGuest():
				return engine.ErrNeedsRoot
			case byText:
				request.Text, err = readSecret()
			default:
				request.Name = query.NewArg(names[0])
			}
			if err != nil {
				return err
			}
			return runPurge(ctx, a, request, yes)
		}),
	}
	command.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	command.Flags().BoolVar(&byText, "text", false, "destroy the versions that hold a text, which is read from the terminal or stdin")
	return command
}

// readSecret returns the text to purge, less the space round it.
func readSecret() (text []byte, err error) {
	const shortest, longest = 6, 64 << 10
	if ui.IsTerminal(os.Stdin) {
		text, err = ui.AskSecret("Text to purge (it is not shown):")
	} else {
		text, err = io.ReadAll(io.LimitReader(os.Stdin, longest+1))
	}
	if err != nil {
		return nil, err
	}
	if len(text) > longest {
		return nil, exit.Usagef("the text may have at most 64 KiB; give a part of it")
	}
	text = bytes.TrimSpace(plain.Text(text))
	if len(text) < shortest {
		return nil, exit.Usagef("the text needs at least %d characters, since a shorter one may be anywhere by chance", shortest)
	}
	return text, nil
}

func runPurge(ctx context.Context, a *app, request query.PurgeRequest, yes bool) error {
	plan, err := client.Ask(ctx, &a.session, engine.PlanPurge, request)
	if err != nil {
		return err
	}
	if err := a.needTerminal(yes || len(plan.Doomed) == 0); err != nil {
		return err
	}
	asking := !yes && len(plan.Doomed) > 0
	if out, style := a.preview(asking); asking {
		fmt.Fprint(out, style.Purge(plan.Target, plan.Plan))
		if !a.ask("Destroy " + ui.Count(len(plan.Doomed), "version") + " for good?") {
			return errDeclined
		}
	}
	done, err := client.Ask(ctx, &a.session, engine.Purge, plan)
	if err != nil {
		return err
	}
	var result struct {
		Shredded query.List[event.Digest] `json:"shredded"`
		Spared   query.List[purge.Spared] `json:"spared"`
		Shared   query.List[event.Text]   `json:"shared"`
		Renamed  query.List[event.Text]   `json:"renamed"`
	}
	result.Spared, result.Shared, result.Renamed = done.Spared, texts(done.Shared), texts(done.Renamed)
	for _, file := range done.Doomed {
		result.Shredded = append(result.Shredded, file.Ref.Hash)
	}
	err = printResult(a, result, func() string {
		if asking {
			return purgeSummary(done.Plan)
		}
		return a.style().Purge(plan.Target, done.Plan) + purgeSummary(done.Plan)
	})
	switch {
	case err != nil:
		return err
	case len(done.Doomed) > 0:
		tellOfCopies(a)
		return nil
	case request.Text != nil && len(done.Spared) > 0:
		return errors.New("nothing was shredded: each version that holds the text is still in use")
	case request.Text != nil:
		return errors.New("nothing was shredded: no stored version holds the text")
	case len(done.Spared) > 0:
		return errors.New("nothing was shredded: all that is stored of " + request.Name.Text + " is still in use")
	}
	return errors.New("nothing was shredded: " + request.Name.Text + " has no stored version")
}

func purgeSummary(done purge.Plan) string {
	if len(done.Doomed) == 0 {
		return ""
	}
	text := "Shredded " + ui.Count(len(done.Doomed), "version")
	if len(done.Spared) > 0 {
		text += ", and spared " + ui.Count(len(done.Spared), "version") + " still in use"
	}
	return text + ".\n"
}
