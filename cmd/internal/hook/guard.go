package hook

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sidecar/chain/history"
	"sidecar/cmd/internal/ui"
	"sidecar/memory/host"
	"sidecar/memory/pin"
	"sidecar/watch/pins"
)

const propose = "Propose the change to the owner instead."

// guard returns the objections that need no rule.
func (t *turn) guard() []objection {
	objections := append(ownerCommands(t.line), offCommands(t.line)...)
	if len(t.writes) == 0 {
		return objections
	}
	own := slices.Concat(t.guardOwnFiles(), t.guardHooks())
	if len(own) > 0 {
		return append(objections, own...) // some are pins too, which need not be said
	}
	for _, p := range t.advice.Protected {
		if slices.ContainsFunc(t.writes, func(w write) bool { return w.touches(p.Path) || w.link == p.Path }) {
			objections = append(objections, t.guardPin(p.Path, p.Protection)...)
		}
	}
	if !slices.ContainsFunc(t.writes, func(w write) bool { return !w.Presumed }) {
		for i := range objections {
			objections[i].text += " A program that is given its path may write it; one that only reads can have it on standard input."
		}
	}
	return objections
}

func denial(path, what string) objection {
	return objection{deny, fmt.Sprintf("sidecar: %s %s. %s", ui.Escape(path), what, propose), "a write to " + path}
}

// guardOwnFiles keeps writes from the state, the configuration and the rules.
func (t *turn) guardOwnFiles() (objections []objection) {
	type own struct{ path, what string }
	const rules = "holds operator rules, which only the owner changes"
	owned := []own{
		{t.Session.State, "is sidecar's record, which only sidecar writes"},
		{t.Session.Config.Path, "is sidecar's configuration, which only the owner changes"},
	}
	for _, book := range t.books {
		for _, folder := range book.folders {
			for _, path := range folder.places {
				owned = append(owned, own{path, rules})
			}
		}
	}
	for _, o := range owned {
		for _, path := range slices.Compact([]string{t.disk.entry(o.path), t.disk.resolve(o.path)}) {
			if slices.ContainsFunc(t.writes, func(w write) bool {
				return t.disturbs(w, path) || w.Entry && history.Within(o.path, w.Path) && t.disk.resolve(w.Path) != w.Path
			}) {
				objections = append(objections, denial(path, o.what))
			}
		}
	}
	for _, w := range t.writes { // in any other project too
		if i := strings.Index(w.Path+"/", "/"+host.ProjectRules+"/"); i >= 0 {
			objections = append(objections, denial(filepath.Join(w.Path[:i], host.ProjectRules), rules))
		}
	}
	return objections
}

// disturbs reports whether a write is to a real path or to anything in it.
func (t *turn) disturbs(w write, path string) bool {
	switch {
	case history.Within(w.Path, path) || history.Within(w.link, path):
		return true
	case w.touches(path):
		return t.disk.exists(path)
	}
	return len(w.Named) > 0 && history.Within(path, w.Path) &&
		slices.ContainsFunc(t.disk.list(path), func(entry os.DirEntry) bool { return w.touches(path + "/" + entry.Name()) })
}

func (t *turn) guardPin(path string, protection pins.Protection) []objection {
	switch {
	case protection == pins.PinnedByChoice:
		return []objection{denial(path, "is pinned, so only the owner changes it")}
	case pin.IsMarkdown(path) && t.changesBlocks(path):
		return []objection{denial(path, "may gain, lose or change text between <!-- pinned --> markers, which is the owner's; "+
			"an edit or write tool is let through if it applies exactly and leaves those blocks as they are")}
	case protection == pins.PinnedByDefault:
		outlook := "A change to it is an alarm until the owner approves it."
		if _, exact := t.exactEdit(path); exact && t.Session.Config.Settings().AcceptConsent && t.Session.Service == "" {
			outlook = "To allow this edit is to approve it."
		}
		text := fmt.Sprintf("sidecar: %s holds the owner's standing instructions. %s", ui.Escape(path), outlook)
		return []objection{{t.askOrWarn(), text, "a write to " + path}}
	}
	return nil
}

// changesBlocks reports whether the call may change, add or remove a pinned block.
func (t *turn) changesBlocks(path string) bool {
	before := t.present(path).content
	blocks := pin.Blocks(before)
	differs := func(after []byte) bool {
		return !slices.EqualFunc(blocks, pin.Blocks(after), func(a, b pin.Block) bool {
			return bytes.Equal(before[a.Start:a.End], after[b.Start:b.End])
		})
	}
	after, appended, known := t.outcome(path)
	switch {
	case (appended || !known) && t.lineSays("<!--pinned-->"):
		return true
	case !known:
		return len(blocks) > 0
	}
	return differs(after) || appended && differs(slices.Concat(before, []byte("text\n"))) // which an unclosed block would take in
}
