//go:build linux

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"

	"sidecar/memory/shell"
)

const checkout = "../../"

func readDoc(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func codeBlocks(markdown, language string) (blocks []string) {
	for _, block := range strings.Split(markdown, "```"+language+"\n")[1:] {
		block, _, _ = strings.Cut(block, "```")
		blocks = append(blocks, block)
	}
	return blocks
}

func manualPages(t *testing.T) []string {
	pages, err := filepath.Glob(checkout + "docs/*.md")
	require.NoError(t, err)
	return append(pages, checkout+"README.md")
}

// varying matches what differs from one run to the next.
var varying = regexp.MustCompile(`(at|between|as of) \d{4}-.*|pid \d+|mounted at .*|up to date|\d+ receipts? behind|\d+ receipts|--undo \d+`)

func TestTheReadmesCommandsDoWhatItShows(t *testing.T) {
	w := newWorld(t)
	needFUSE(t)
	readme, project := readDoc(t, checkout+"README.md"), w.dir+"/home/shop"
	require.NoError(t, os.CopyFS(project, os.DirFS(checkout+"cmd/internal/demo/sample")))
	w.write(w.claudeSettings(), "{}\n")
	readme = strings.ReplaceAll(readme, "/media/usb/", w.dir+"/usb/")
	var daemon *process
	for line := range strings.Lines(strings.Join(codeBlocks(readme, "sh"), "")) {
		line, _, _ = strings.Cut(line, " #")
		switch cmd := w.program("bash", "-c", "cd ~/shop && exec "+line); {
		case strings.HasPrefix(line, "make "): // CI runs these, and go install
			cmd = w.program("bash", "-c", strings.Replace(line, "make", "make -n", 1))
			cmd.Dir, _ = filepath.Abs(checkout)
			require.Zero(t, w.finish(cmd).code, line)
		case strings.HasPrefix(line, "go install ./cmd/sidecar"):
		case strings.HasPrefix(line, "sidecar run --demo"):
			cmd.Args[2] += " --no-mount"
			demo := w.spawn(cmd)
			demo.awaitText(demo.stdout, "Ctrl-C here ends the demo")
			demo.stop()
		case strings.HasPrefix(line, "sidecar run"):
			cmd.Args[2] += " --mount " + w.mount
			daemon = w.spawn(cmd)
			daemon.awaitText(daemon.stderr, "Guarding ")
		default:
			r := w.finish(cmd)
			require.Equal(t, map[bool]int{true: 3}[daemon == nil], r.code, "%s: %s", line, r.stderr)
			require.NotEmpty(t, r.stdout, line)
		}
	}
	steps := strings.Split("\n"+codeBlocks(readme, "console")[0], "\n$ ")[1:]
	require.NotEmpty(t, steps)
	for _, step := range steps {
		line, shown, _ := strings.Cut(step, "\n")
		r := w.finish(w.program("bash", "-c", "cd ~/shop; exec 2>&1; "+line))
		require.Equal(t, varying.ReplaceAllString(strings.TrimSpace(shown), "…"), varying.ReplaceAllString(strings.TrimSpace(r.stdout), "…"), r.stdout)
	}
	w.status(0)
}

// parses requires that each use of sidecar in a script names a command and its flags.
func parses(t *testing.T, script string) (uses int) {
	t.Helper()
	for _, c := range shell.Parse(script, nil).Commands {
		if c.Raw[0] == "sidecar" {
			command, args, err := rootCommand(&app{}).Find(c.Raw[1:])
			require.NoError(t, err, c.Raw)
			require.NoError(t, command.ParseFlags(args), c.Raw)
			uses++
		}
	}
	return uses
}

func TestEveryCommandShowsAnExampleThatParses(t *testing.T) {
	var check func(*cobra.Command)
	manual := readDoc(t, checkout+"docs/commands.md")
	check = func(command *cobra.Command) {
		require.NotZero(t, parses(t, command.Example), "%s has no example", command.CommandPath())
		if command.Runnable() && !command.HasSubCommands() && !command.Hidden {
			require.Contains(t, manual, "`"+strings.TrimPrefix(command.CommandPath(), "sidecar "))
		}
		for _, sub := range command.Commands() {
			check(sub)
		}
	}
	check(rootCommand(&app{}))
	for _, page := range manualPages(t) {
		parses(t, strings.Join(codeBlocks(readDoc(t, page), "sh"), ""))
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	link, heading, dropped := regexp.MustCompile(`\]\(([^):]+)\)`), regexp.MustCompile(`(?m)^#+ (.*)`), regexp.MustCompile(`[^\w -]`)
	readme := readDoc(t, checkout+"README.md")
	for _, page := range manualPages(t) {
		if name := strings.TrimPrefix(page, checkout); name != "README.md" {
			require.Contains(t, readme, "("+name+")")
		}
		for _, found := range link.FindAllStringSubmatch(readDoc(t, page), -1) {
			file, anchor, _ := strings.Cut(found[1], "#")
			target, anchors := page, []string{""}
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			for _, title := range heading.FindAllStringSubmatch(readDoc(t, target), -1) {
				anchors = append(anchors, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
			}
			require.Contains(t, anchors, anchor, "%s links to %s", page, found[1])
		}
	}
}
