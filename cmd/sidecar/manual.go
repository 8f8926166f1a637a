//go:build manual

package main

import (
	"cmp"
	"errors"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"
)

// Built with this tag, the program writes its man pages and shell completions below the
// folder that it is given, and does nothing else. So the shipped one carries no Markdown parser.
func init() {
	if len(os.Args) != 2 {
		log.Fatal("usage: go run -tags manual ./cmd/sidecar DIR")
	}
	if err := writeManual(os.Args[1]); err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}

func writeManual(share string) error {
	var failures []error
	in := func(dir, name string) string {
		failures = append(failures, os.MkdirAll(filepath.Join(share, dir), 0o755))
		return filepath.Join(share, dir, name)
	}
	root := new(app).rootCommand()
	root.DisableAutoGenTag = true
	root.InitDefaultCompletionCmd()
	describe(root)
	err := errors.Join(
		root.GenBashCompletionFileV2(in("bash-completion/completions", "sidecar"), true),
		root.GenZshCompletionFile(in("zsh/site-functions", "_sidecar")),
		root.GenFishCompletionFile(in("fish/vendor_completions.d", "sidecar.fish"), true),
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "sidecar " + version(), Manual: "sidecar manual"}, in("man/man1", "")),
	)
	return errors.Join(append(failures, err)...)
}

// describe turns the help's plain text into Markdown, with a list of the flags
// in the place of cobra's own, which names no flag's argument.
func describe(command *cobra.Command) {
	for _, sub := range command.Commands() {
		describe(sub) // first, since they inherit flags that are hidden below
	}
	command.InitDefaultHelpFlag()
	plain := strings.NewReplacer("*", `\*`, "_", `\_`, "<", `\<`)
	command.Long = plain.Replace(cmp.Or(command.Long, command.Short+".")) + "\n\n# OPTIONS\n"
	list := func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		argument, usage := pflag.UnquoteUsage(flag)
		names := "--" + flag.Name
		if flag.Shorthand != "" {
			names = "-" + flag.Shorthand + ", " + names
		}
		if flag.NoOptDefVal == "" && !slices.Contains([]string{"", "0", "[]"}, flag.DefValue) {
			usage += " (default " + flag.DefValue + ")"
		}
		command.Long += "**" + names + "** " + argument + "\n: " + plain.Replace(usage) + "\n\n"
	}
	command.NonInheritedFlags().VisitAll(list)
	command.InheritedFlags().VisitAll(list)
	command.NonInheritedFlags().VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
}
