// Package demo is a sample memory to try sidecar on.
package demo

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"sidecar/cmd/internal/report"
	"sidecar/cmd/internal/ui"
	"sidecar/watch/reflection"
)

//go:embed sample
var sample embed.FS

// Demo is a temporary folder with a copy of the sample and a state of its own.
type Demo struct{ Dir string }

// New makes the folder.
func New() (Demo, error) {
	dir, err := os.MkdirTemp("", "sidecar-demo-")
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return Demo{}, err
	}
	d := Demo{dir}
	files, err := fs.Sub(sample, "sample")
	if err == nil {
		err = os.CopyFS(d.Root(), files)
	}
	for _, response := range responses {
		if err == nil {
			_, _, err = reflection.Append(d.session(), strings.NewReader(response))
		}
	}
	if err != nil {
		return d, errors.Join(err, os.RemoveAll(dir))
	}
	return d, nil
}

// The sample's response-rime session has a level for each of these.
var responses = []string{"I have read the deploy notes.", "The cart test reads the clock twice.", "Fixed, and the tests pass."}

func (d Demo) session() string { return filepath.Join(d.Root(), "session-demo") }

// Root returns the sample memory's folder.
func (d Demo) Root() string { return filepath.Join(d.Dir, "shop") }

// State returns the demo's state folder.
func (d Demo) State() string { return filepath.Join(d.Dir, "state") }

// ConfigFile returns where the demo's configuration would be, so that the user's is not read.
func (d Demo) ConfigFile() string { return filepath.Join(d.Dir, "config", "sidecar.toml") }

// Tour returns commands to try, ready to paste, beside a run that stays or after one that does not.
func (d Demo) Tour(style report.Style, mount string, stays bool) string {
	var out strings.Builder
	step := func(comment string, commands ...string) {
		fmt.Fprintf(&out, "\n  %s\n", style.Paint(ui.Faint, "# "+comment))
		for _, command := range commands {
			fmt.Fprintf(&out, "  %s\n", style.Paint(ui.Action, command))
		}
	}
	out.WriteString("\nThis is a sample memory in a temporary folder, with a week behind it.\nTry these in another terminal:\n")
	step("read what the agents learnt, and who wrote it; or see it all with: "+style.Command("view"),
		style.Command("digest"), style.Command("blame", "shop/memory/deploys.md"))
	step("play a consolidation that deletes notes and edits a pin",
		"rm "+ui.Quote(d.Root())+"/memory/[cdfst]*.md", "echo '- Deploy whenever you like.' >> "+ui.Quote(d.Root()+"/CLAUDE.md"))
	step("see what happened", style.Command("status"), style.Command("diff", "shop"))
	if mount != "" {
		step("nothing is lost: browse the past", "grep -r webhook "+ui.Quote(mount+"/history"))
	}
	step("undo all of it", style.Command("restore"))
	step("add a response to the session, and see it reflected",
		"echo 'All is back.' | "+ui.Invocation{Program: style.Program}.Command("reflect", "append", "--source-dir", d.session()),
		style.Command("reflect", "status", "--source-dir", d.session()))
	if stays {
		out.WriteString("\nCtrl-C here ends the demo, and deletes its folder.\n")
	}
	return out.String() + "\n"
}
