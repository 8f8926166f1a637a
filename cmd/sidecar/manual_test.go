//go:build linux

package main

import (
	"fmt"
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
var varying = regexp.MustCompile(`(at|between|as of) \d{4}-.*|Since \S+ \S+|--undo \d+|\+ \d+ +`)

// showsTheSame runs the commands of a console block. Where the block shows …, any output may follow.
func (w *world) showsTheSame(block, dir string) {
	w.Helper()
	for _, step := range strings.Split("\n"+block, "\n$ ")[1:] {
		line, shown, _ := strings.Cut(step, "\n")
		shown, isCut := strings.CutSuffix(strings.TrimSpace(shown), "…")
		output := w.finish(w.program("bash", "-c", "cd "+dir+"; exec 2>&1; "+line)).stdout
		want, got := varying.ReplaceAllString(shown, "*"), varying.ReplaceAllString(strings.TrimSpace(output), "*")
		if isCut {
			got = got[:min(len(want), len(got))]
		}
		require.Equal(w, want, got, output)
	}
}

func TestTheReadmesCommandsDoWhatItShows(t *testing.T) {
	w := newWorld(t)
	readme := readDoc(t, checkout+"README.md")
	require.NoError(t, os.CopyFS(w.dir+"/home/shop", os.DirFS(checkout+"cmd/internal/demo/sample")))
	w.write(w.home(".claude/CLAUDE.md"), instructions)
	w.ok("run", "--once", "home/shop")
	commands := strings.Split(codeBlocks(readme, "sh")[0], "\n")
	require.Contains(t, commands[0], "go install ./cmd/sidecar") // which CI runs
	daemon := w.spawn(w.program("bash", "-c", "exec "+strings.Replace(commands[1], " #", " --no-mount #", 1)))
	daemon.awaitText(daemon.stderr, "Guarding ")
	require.Regexp(t, `(?s)^OK .* in claude, shop`, w.shell(commands[2]).stdout)
	w.showsTheSame(codeBlocks(readme, "console")[0], "~/shop")
	w.status(0)
}

func TestTheFirstDayGoesAsTheGuideSays(t *testing.T) {
	w := newWorld(t)
	w.standInSystemctl()
	w.write(w.home(".claude/CLAUDE.md"), instructions)
	w.write(w.config, fmt.Sprintf("mount = %q\n", w.mount))
	w.unprivileged()
	guide := strings.ReplaceAll(readDoc(t, checkout+"docs/first-day.md"), "/media/usb/", w.dir+"/usb/")
	blocks := regexp.MustCompile("(?s)```(sh|console)\n(.*?)```").FindAllStringSubmatch(guide, -1)
	require.Contains(t, blocks[0][2], "make package") // which CI runs, and then tries the package
	for _, block := range blocks[1:] {
		if block[1] == "console" {
			w.showsTheSame(block[2], "~")
			continue
		}
		for line := range strings.Lines(block[2]) {
			r := w.finish(w.program("bash", "-c", line))
			require.Zero(t, r.code, "%s%s%s", line, r.stdout, r.stderr)
			if line == "sidecar service install\n" {
				w.startUnit(w.home(".config/systemd/user/sidecar.service"))
			}
		}
	}
	require.True(t, w.status(0).Running)
	require.FileExists(t, w.dir+"/usb/sidecar/sidecar-backup.txt")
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
