// Sidecar runs beside AI agents and keeps a signed record of their memory.
//
// Each command has one small file here: it parses, calls the engine, and prints.
package main

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/ui"
)

func main() {
	a := &app{}
	command, err := rootFor(a, os.Args[1:]).ExecuteContextC(context.Background())
	err = errors.Join(err, a.close())
	if err != nil && isHook(command) {
		abstain(err)
	} else if err != nil {
		os.Exit(complain(a, command, err))
	}
}

// The headings of the help that need more than a word.
const (
	forScripts = "For agents and scripts:"
	aboutRooms = "Rooms, which are project folders whose sections are summed up for an agent:"
	aboutRime  = "Rime, which is a chain of hashes that an agent adds to with each response:"
	aboutFleet = "The fleet, which is many machines that send their receipts to one:"
)

// commands are in the order of the help. Each is built only if it may be needed.
var commands = []struct {
	group, name string
	build       func(*app) *cobra.Command
}{
	{"Every day:", "run", runCommand},
	{"Every day:", "status", statusCommand},
	{"Every day:", "digest", digestCommand},
	{"Every day:", "view", viewCommand},
	{"Every day:", "restore", restoreCommand},
	{"Every day:", "approve", approveCommand},
	{"Every day:", "ack", ackCommand},
	{"Look back:", "log", logCommand},
	{"Look back:", "diff", diffCommand},
	{"Look back:", "show", showCommand},
	{"Look back:", "ls", lsCommand},
	{"Look back:", "grep", grepCommand},
	{"Look back:", "blame", blameCommand},
	{"Put right:", "revert", revertCommand},
	{"Put right:", "purge", purgeCommand},
	{"Put right:", "move", moveCommand},
	{"Put right:", "recover", recoverCommand},
	{"Put right:", "adopt", adoptCommand},
	{"Set up:", "service", serviceCommand},
	{"Set up:", "hooks", hooksCommand},
	{"Set up:", "backup", backupCommand},
	{"Set up:", "notify", notifyCommand},
	{"Set up:", "doctor", doctorCommand},
	{"Set up:", "pin", pinCommand},
	{"Set up:", "unpin", unpinCommand},
	{"Set up:", "forget", forgetCommand},
	{forScripts, "sync", syncCommand},
	{forScripts, "sweep", sweepCommand},
	{forScripts, "rules", rulesCommand},
	{forScripts, "gate", gateCommand},
	{forScripts, "hook", hookCommand},
	{"Evidence:", "verify", verifyCommand},
	{"Evidence:", "checkpoint", checkpointCommand},
	{"Evidence:", "proof", proofCommand},
	{"Evidence:", "replay", replayCommand},
	{aboutRooms, "context", contextCommand},
	{aboutRime, "reflect", reflectCommand},
	{aboutFleet, "collect", collectCommand},
	{aboutFleet, "fleet", fleetCommand},
	{"", "version", versionCommand},
}

// rootFor returns as much of the tree of commands as some arguments can reach.
func rootFor(a *app, args []string) *cobra.Command {
	for _, c := range commands {
		if len(args) > 0 && args[0] == c.name {
			root := bareRoot(a)
			root.CompletionOptions.DisableDefaultCmd = true
			root.AddCommand(c.build(a))
			return root
		}
	}
	return rootCommand(a)
}

// rootCommand returns the whole tree.
func rootCommand(a *app) *cobra.Command {
	root := bareRoot(a)
	root.Version = version()
	for _, c := range commands {
		if c.group != "" && !root.ContainsGroup(c.group) {
			root.AddGroup(&cobra.Group{ID: c.group, Title: c.group})
		}
		command := c.build(a)
		command.GroupID = c.group
		completeNames(a, command)
		root.AddCommand(command)
	}
	refuseUnknownTopics(root)
	return root
}

func bareRoot(a *app) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "sidecar",
		Short: "Keep every version of your agents' memory, and guard their standing instructions",
		Long: `sidecar keeps every version of your agents' memory under a signed receipt, raises
an alarm when a pinned file changes or memory is lost, and puts it back.`,
		Example: `  sidecar run --demo        try it on a sample
  sidecar run ~/notes       watch a folder, and mount its record
  sidecar status            see what needs attention
  sidecar digest            read what your agents learnt this week`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetHelpFunc(printHelp)
	flags := root.PersistentFlags()
	flags.StringVar(&a.stateFlag, "state", "", "keep the record in `DIR` (default $XDG_STATE_HOME/sidecar)")
	flags.StringVar(&a.configFlag, "config", "", "read the configuration from `FILE` (default $XDG_CONFIG_HOME/sidecar/sidecar.toml)")
	flags.BoolVar(&a.json, "json", false, "print JSON")
	return root
}

// complain prints an error and returns its exit code.
func complain(a *app, command *cobra.Command, err error) int {
	failure := exit.Of(err)
	palette, lines := ui.PaletteFor(os.Stderr), []string{failure.Message}
	if a.command == "" {
		// Cobra refused the command line, in words that may run over several lines.
		failure.Code, lines = exit.Usage, strings.Split(strings.TrimSpace(failure.Message), "\n")
		failure.Next = strings.Fields(command.CommandPath() + " --help")[1:]
	}
	if failure.Message == "" {
		return failure.Code
	}
	for i := range lines {
		lines[i] = ui.EscapeKeepingTabs(lines[i])
	}
	lines[0] = palette.Hang(len("sidecar: "), lines[0])
	ui.Say("%s %s", palette.Paint(ui.Bad, "sidecar:"), strings.Join(lines, "\n"))
	if failure.NeedsRoot {
		again := a.invocation()
		again.AsRoot = os.Args[1:2]
		if a.stateFlag != "" {
			again.Flags = nil // they are among the arguments
		}
		ui.Say("Try: %s", palette.Paint(ui.Action, again.Command(os.Args[1:]...)))
	} else if failure.Next != nil {
		ui.Say("Try: %s", palette.Paint(ui.Action, a.style().Command(failure.Next...)))
	}
	return failure.Code
}
