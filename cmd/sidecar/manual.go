//go:build manual

package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"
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
	escapeMarkdown(root)
	err := errors.Join(
		root.GenBashCompletionFileV2(in("bash-completion/completions", "sidecar"), true),
		root.GenZshCompletionFile(in("zsh/site-functions", "_sidecar")),
		root.GenFishCompletionFile(in("fish/vendor_completions.d", "sidecar.fish"), true),
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "sidecar " + version(), Manual: "sidecar manual"}, in("man/man1", "")),
	)
	return errors.Join(append(failures, err)...)
}

// escapeMarkdown keeps the help's plain text from being read as Markdown on its way to a man page.
func escapeMarkdown(command *cobra.Command) {
	plain := strings.NewReplacer("*", `\*`, "_", `\_`, "<", `\<`)
	command.Long = plain.Replace(command.Long)
	command.NonInheritedFlags().VisitAll(func(flag *pflag.Flag) { flag.Usage = plain.Replace(flag.Usage) })
	for _, sub := range command.Commands() {
		escapeMarkdown(sub)
	}
}
