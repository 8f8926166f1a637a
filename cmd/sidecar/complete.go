package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"sidecar/chain/history"
	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/query"
	"sidecar/cmd/internal/ui"
)

// completeNames has a shell complete recorded names, in the places where a command's Use has one.
func completeNames(a *app, command *cobra.Command) {
	wanted := strings.Fields(command.Use)[1:]
	takesName := func(word string) bool {
		return slices.Contains([]string{"NAME", "ID|NAME", "ROOT", "MEMORY"}, strings.Trim(word, "[.]"))
	}
	if !slices.ContainsFunc(wanted, takesName) || command.Name() == "gate" { // whose name is a check's
		return
	}
	command.ValidArgsFunction = func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		word := wanted[min(len(args), len(wanted)-1)]
		isPath := strings.HasPrefix(typed, ".") || strings.HasPrefix(typed, "/") || strings.HasPrefix(typed, "~")
		if !takesName(word) || isPath || locate(a, command) != nil {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return namesLike(command, a, typed, word == "ROOT")
	}
}

func namesLike(command *cobra.Command, a *app, typed string, onlyRoots bool) (names []string, _ cobra.ShellCompDirective) {
	const most = 1000
	dir, prefix := history.Parent(typed), typed[strings.LastIndexByte(typed, '/')+1:]
	folder, _ := client.Ask(command.Context(), &a.session, engine.Folder, query.FolderRequest{Name: dir, Prefix: prefix, Most: most})
	directive := cobra.ShellCompDirectiveNoFileComp
	for _, entry := range folder.Entries {
		name := history.Join(dir, entry.Base)
		if entry.IsFolder && !onlyRoots {
			name += "/"
			directive |= cobra.ShellCompDirectiveNoSpace
		}
		if ui.Escape(name) == name { // the shell is given a line for each
			names = append(names, name)
		}
	}
	if names == nil {
		return nil, cobra.ShellCompDirectiveDefault // a path will do as well
	}
	return names, directive
}
