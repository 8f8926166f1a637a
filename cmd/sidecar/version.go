package main

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// builtVersion is set by the Makefile.
var builtVersion string

func version() string {
	if info, ok := debug.ReadBuildInfo(); builtVersion == "" && ok && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "dev")
	}
	return cmp.Or(builtVersion, "dev")
}

func versionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  sidecar version --json",
		Args:    argsFromUsage,
		RunE: func(*cobra.Command, []string) error {
			a.command = "version"
			result := struct {
				Version string `json:"version"`
				Go      string `json:"go"`
			}{version(), runtime.Version()}
			return printResult(a, result, func() string { return "sidecar " + result.Version + "\n" })
		},
	}
}
