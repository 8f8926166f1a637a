package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"sidecar/cmd/internal/config"
	"sidecar/cmd/internal/hook"
	"sidecar/cmd/internal/hookwire"
	"sidecar/cmd/internal/ui"
)

const (
	hookDeadline = 4 * time.Second // the installed timeout is 5
	hookPatience = time.Second     // for a daemon's greeting
)

func (a *app) hookCommand() *cobra.Command {
	var rime bool
	command := &cobra.Command{
		Use:   "hook HOST",
		Short: "Answer one call of an agent's hook",
		Long: `Answer one call of an agent's hook: JSON on stdin, and on stdout any objection.
HOST is claude, codex or gemini; Cursor calls Claude Code's hook. It always exits 0.
If anything goes wrong it abstains, and says why on stderr.`,
		Example:   `  echo '{"hook_event_name":"SessionStart","session_id":"a1"}' | sidecar hook claude`,
		Args:      asInUse,
		ValidArgs: []string{hookwire.Claude, hookwire.Codex, hookwire.Gemini},
	}
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		reply, err := hook.Within(ctx, hookDeadline, func(ctx context.Context) ([]byte, error) { return a.answer(ctx, args[0], rime) })
		if err != nil {
			abstain(err)
		}
		if len(reply) > 0 {
			signal.Ignore(syscall.SIGPIPE)
			_, _ = os.Stdout.Write(reply) // a host that has gone wants no answer
		}
		return nil
	})
	command.Flags().BoolVar(&rime, "rime", false, "append a rime level at each stop")
	return command
}

func (a *app) answer(ctx context.Context, host string, rime bool) ([]byte, error) {
	if host == "install" || host == "uninstall" {
		return nil, fmt.Errorf("agents call this command, and nothing was changed; did you mean: %s", a.invocation().Command("hooks", host))
	} else if ui.IsTerminal(os.Stdin) {
		return nil, errors.New("its input is a terminal, where an agent would send JSON")
	}
	input, err := io.ReadAll(io.LimitReader(os.Stdin, hookwire.MaxInput+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the hook's input: %w", err)
	}
	if len(input) > hookwire.MaxInput {
		_, _ = io.Copy(io.Discard, os.Stdin) // or the host's write would fail
	}
	call, err := hookwire.Decode(host, input)
	if err != nil {
		return nil, err
	}
	if rime && call.Event == hookwire.Stop {
		if err := hook.AppendLevel(call.Session, hookwire.Response(input)); err != nil {
			ui.Say("sidecar: no rime level was added: %s", ui.Escape(err.Error()))
		}
	}
	if a.configErr != nil && !errors.Is(a.configErr, config.ErrMissing) {
		return nil, a.configErr
	}
	a.session.Patience = hookPatience
	reply, err := a.hook().Answer(ctx, call)
	return call.Encode(reply), err
}

// abstain ends a hook at once, whatever is still under way, and lets the agent go on.
func abstain(why error) {
	signal.Ignore(syscall.SIGPIPE)
	ui.Say("sidecar: the hook abstains: %s", ui.Escape(why.Error()))
	os.Exit(0)
}

// isHook reports whether a command line that failed was meant as a hook's, even if a bad flag hid that.
func isHook(command *cobra.Command) bool {
	return command.Name() == "hook" || !command.HasParent() && slices.Contains(os.Args[1:], "hook")
}
