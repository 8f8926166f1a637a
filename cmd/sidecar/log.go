package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/query"
	"sidecar/cmd/internal/report"
)

// logFlags are those that only say how to print.
type logFlags struct{ follow, patch, stat bool }

func logCommand(a *app) *cobra.Command {
	var (
		request query.LogRequest
		f       logFlags
		command *cobra.Command
	)
	command = &cobra.Command{
		Use:        "log [NAME...]",
		Short:      "Say what happened, oldest first",
		SuggestFor: []string{"history"},
		Long: `Say what happened, oldest first. With --json, print the receipts' exact lines,
to which --patch and --stat each add a key of that name.

` + pointHelp,
		Example: `  sidecar log --since 2h
  sidecar log -n 20 --stat --writer codex
  sidecar log shop/CLAUDE.md --patch`,
		Args: argsFromUsage,
		RunE: a.tolerant(func(ctx context.Context, names []string) error {
			request.Names, request.Unrecorded = query.NewArgs(names), f.follow
			request.Patch = f.patch || f.stat
			request.Limited = command.Flags().Changed("max-count")
			if request.Last < 0 {
				return exit.Usagef("--max-count needs a number of receipts, and was given %d", request.Last)
			}
			return runLog(ctx, a, request, f)
		}),
	}
	flags := command.Flags()
	flags.Var(pointFlag{&request.Since}, "since", "only what came after this point")
	flags.Var(pointFlag{&request.Until}, "until", "only what had happened by this point")
	flags.Var(nameFlag{&request.Writer}, "writer", "only the edits of the agent, program or session that has this `NAME`, or of an unknown one")
	flags.IntVarP(&request.Last, "max-count", "n", 0, "only the last `N` receipts")
	flags.BoolVarP(&f.follow, "follow", "f", false, "go on printing receipts as they are written")
	flags.BoolVarP(&f.patch, "patch", "p", false, "show what each change did")
	flags.BoolVar(&f.stat, "stat", false, "count the lines that each change added and removed")
	return command
}

func runLog(ctx context.Context, a *app, request query.LogRequest, f logFlags) error {
	for {
		page, err := client.Ask(ctx, &a.session, engine.Log, request)
		if err != nil {
			return err
		}
		if err := printPage(a, page, f); err != nil {
			return err
		}
		request.From, request.Limited = page.Next, false
		if page.More {
			continue
		}
		if !f.follow || page.Closed {
			return nil
		}
		if err := awaitReceipt(ctx, a, page.Next); err != nil {
			return err
		}
	}
}

func printPage(a *app, page query.LogPage, f logFlags) error {
	out, style := bufio.NewWriter(os.Stdout), a.style()
	for _, entry := range page.Entries {
		format := f.words
		if a.json {
			format = f.jsonLine
		}
		text, err := format(style, entry)
		if err != nil {
			return err
		}
		_, _ = out.WriteString(text) // Flush reports the first error
	}
	return out.Flush()
}

func (f logFlags) words(style report.Style, entry query.LogEntry) (string, error) {
	receipt, err := history.Decode(entry.Line)
	if err != nil {
		return "", err
	}
	text := style.Receipt(receipt) + "\n"
	if entry.Diff != nil && f.stat {
		text += style.Stat(*entry.Diff)
	}
	if entry.Diff != nil && f.patch {
		text += style.Diff(*entry.Diff)
	}
	return text, nil
}

// jsonLine leaves the receipt's own bytes as they are, and puts further keys after them.
func (f logFlags) jsonLine(_ report.Style, entry query.LogEntry) (string, error) {
	if entry.Diff == nil {
		return string(entry.Line.Bytes) + "\n", nil
	}
	type stat struct {
		Added   int `json:"added"`
		Removed int `json:"removed"`
	}
	var more struct {
		Patch *event.Text `json:"patch,omitempty"`
		Stat  *stat       `json:"stat,omitempty"`
		Note  event.Text  `json:"note,omitempty"`
	}
	more.Note = entry.Diff.Note
	if f.patch {
		more.Patch = &entry.Diff.Patch
	}
	if f.stat {
		more.Stat = &stat{}
		more.Stat.Added, more.Stat.Removed = entry.Diff.Stat()
	}
	keys, err := event.Marshal(more)
	if err != nil {
		return "", err
	}
	return strings.TrimSuffix(string(entry.Line.Bytes), "}") + "," + string(keys[1:]) + "\n", nil
}

// awaitReceipt waits for the head to sign a receipt. It holds nothing open
// meanwhile, so that daemons can come and go.
func awaitReceipt(ctx context.Context, a *app, seq int64) error {
	if err := a.session.Close(); err != nil {
		return err
	}
	for host := ""; ; {
		head, err := client.Ask(ctx, &a.session, engine.Head, true)
		time.Sleep(50 * time.Millisecond)
		if errors.Is(err, client.ErrServiceStopped) {
			continue
		} else if err != nil {
			return err
		}
		host = cmp.Or(host, head.Host)
		if head.Host != host || head.Size < seq {
			return errors.New("the record was replaced while it was being followed")
		} else if head.Size > seq {
			return nil
		}
	}
}
