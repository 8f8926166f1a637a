// Package hook answers an agent's hook calls, whichever the host: it guards what
// is the owner's, holds the agent to the operator's rules, and notes what it sees.
//
// It runs in the hook's own process, with the agent's rights, and asks the engine
// only for what is in the record. Any error means that sidecar abstains.
package hook

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/config"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/hookwire"
	"sidecar/cmd/internal/ui"
	"sidecar/memory/discover"
	"sidecar/memory/host"
	"sidecar/memory/rule"
	"sidecar/memory/shell"
)

// Hook is where calls are answered from.
type Hook struct {
	Session    *engine.Session
	Invocation func() ui.Invocation // for the commands that the owner is told of
}

// turn is the work on one call. Its paths are real.
type turn struct {
	Hook
	call       hookwire.Call
	caller     history.Caller
	disk       *disk
	dir        string // where the call runs
	sessionDir string // where the agent works
	project    string // that this is in; empty if that is unknown

	line   shell.Line
	writes []write
	books  []rulebook // the project's first
	advice engine.Advice
	notes  []history.Note
}

// Answer returns what sidecar has to say to a call, having made its notes durable.
func (h Hook) Answer(ctx context.Context, call hookwire.Call) (reply hookwire.Reply, err error) {
	t := &turn{Hook: h, call: call, caller: history.Caller{Host: call.Host, Session: event.Text(call.Session), Called: time.Now().UTC()}}
	if err := t.consult(ctx); err != nil {
		return reply, err
	}
	switch call.Event {
	case hookwire.Start:
		reply, err = t.start(ctx)
	case hookwire.BeforeTool:
		reply, err = t.beforeTool(ctx)
	case hookwire.AfterTool, hookwire.SubagentStop:
		reply, err = t.afterTool(ctx)
	case hookwire.Stop:
		reply, err = t.stop(ctx)
	}
	if err == nil && len(t.notes) > 0 {
		_, err = engine.Leave.In(ctx, h.Session, t.notes)
	}
	return reply, err
}

// consult asks the record about what the call would do.
func (t *turn) consult(ctx context.Context) (err error) {
	var c engine.Consultation
	if err := t.Session.Reach(ctx, func() { c = t.study() }); err != nil {
		return err
	}
	if t.advice, err = engine.Consult.In(ctx, t.Session, c); err != nil {
		return err
	}
	answers := t.advice.Rules
	for i := range t.books {
		answers = t.books[i].read(answers)
	}
	return nil
}

// study works out what the call would do.
func (t *turn) study() engine.Consultation {
	here, _ := os.Getwd()
	t.disk = newDisk()
	t.dir = t.disk.resolve(from(here, t.call.Dir))
	c := engine.Consultation{Caller: t.caller, Event: t.call.Event, Shell: t.call.Command != ""}
	t.sessionDir = t.disk.resolve(from(here, t.call.SessionDir))
	book, isProject := newRulebook(t.disk, t.Session.Config, t.sessionDir)
	if t.books, t.project = []rulebook{book}, book.project; isProject {
		c.Project = discover.MainCheckout(t.project)
	}
	if t.call.Command != "" {
		t.line = shell.Parse(t.call.Command, t.variables())
	}
	t.writes = t.findWrites()
	for _, w := range t.writes {
		if c.Writes = append(c.Writes, w.Path); w.Tree {
			c.Trees = append(c.Trees, w.Path)
		}
		if c.Edits = c.Edits || w.isEdit; w.link != w.Path {
			c.Writes = append(c.Writes, w.link)
		}
		if !w.Presumed && t.call.Outcome != hookwire.Failed {
			c.Claims = append(c.Claims, w.Path)
		}
	}
	c.GateBegin = len(gatesIn(t.line)) > 0

	t.openOtherBooks()
	for _, book := range t.books {
		c.RuleDirs = append(c.RuleDirs, book.asks()...)
	}
	return c
}

// variables are those that the agent's shell surely shares with its hooks.
func (t *turn) variables() map[string]string {
	vars := map[string]string{"PWD": cmp.Or(t.call.Dir, t.dir)}
	if !strings.ContainsAny(t.call.Command, "$~`") && !strings.Contains(t.call.Command, "cd") {
		return vars
	}
	for _, name := range []string{
		"HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "SIDECAR_STATE", "SIDECAR_CONFIG",
		"CLAUDE_CONFIG_DIR", "CLAUDE_PROJECT_DIR", "CODEX_HOME", "GEMINI_CLI_HOME",
	} {
		if value := os.Getenv(name); value != "" {
			vars[name] = value
		}
	}
	if top := t.disk.checkout(t.dir); top != "" {
		vars[shell.GitRoot] = top
	}
	return vars
}

// from returns a path that may be relative to a directory. It is left unclean, since a .. may follow a link.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}

func (t *turn) start(ctx context.Context) (hookwire.Reply, error) {
	limit := t.call.ContextLimit()
	block, err := engine.Context.In(ctx, t.Session, engine.ContextRequest{
		Host: t.call.Host, Project: t.workplace(), Budget: config.Budget(), NoMemory: discover.SwitchMemoryOff(discover.VariableSwitches()),
		MaxBytes: min(limit, cmp.Or(host.ContextLimit(t.call.Host), limit)), Rooms: t.Session.Config.RoomOptions(),
	})
	if err != nil {
		return hookwire.Reply{}, err
	}
	if block.Text != "" && block.Recorded {
		t.notes = append(t.notes, block.Note(t.caller))
	}
	var problems []string
	for _, problem := range t.books[0].Errors {
		problems = append(problems, ui.Escape("The "+problem.Error()+". It is not enforced."))
	}
	return hookwire.Reply{Context: block.Text, Message: paragraphs(t.tellOwner(block.Alarms, "status"), t.tellOwner(problems, "rules"))}, nil
}

// workplace returns where the agent works, unless that lies in a mount.
func (t *turn) workplace() string {
	if t.project == "" {
		return ""
	}
	return t.sessionDir
}

// tellOwner returns a message for the human, with the command that says more.
func (t *turn) tellOwner(facts []string, command string) string {
	const most = 5
	if len(facts) == 0 {
		return ""
	}
	return "sidecar: " + strings.Join(firstFew(facts, most), "\n") + "\nSee: " + t.Invocation().Command(command)
}

func firstFew(lines []string, most int) []string {
	if len(lines) <= most {
		return lines
	}
	return append(lines[:most:most], "And "+ui.Count(len(lines)-most, "other")+".")
}

func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "" }), "\n\n")
}

func (t *turn) beforeTool(ctx context.Context) (hookwire.Reply, error) {
	judgement, err := t.judge(ctx, rule.Action{Tool: t.call.Tool, Line: t.line})
	if err != nil {
		return hookwire.Reply{}, err
	}
	objections := t.guard()
	if judgement.Verdict != "" {
		objections = append(objections, t.ruleObjection(judgement))
	}
	for _, collision := range t.advice.Collisions {
		objections = append(objections, t.collisionObjection(collision))
	}
	return t.settle(objections), nil
}

func (t *turn) afterTool(ctx context.Context) (hookwire.Reply, error) {
	if err := t.observe(ctx); err != nil || len(t.advice.Changed) == 0 {
		return hookwire.Reply{}, err
	}
	const mostForModel = 20
	return hookwire.Reply{
		Context: "sidecar: " + strings.Join(firstFew(t.advice.Changed, mostForModel), "\n"),
		Message: t.tellOwner(t.advice.Changed, "diff"),
	}, nil
}

func (t *turn) stop(ctx context.Context) (hookwire.Reply, error) {
	judgement, err := t.judge(ctx, rule.Action{Stop: true})
	if err != nil {
		return hookwire.Reply{}, err
	}
	switch judgement.AtStop(t.call.StopActive) {
	case rule.Continue:
		t.noteDenial(history.Continued, ruleName(judgement))
		return hookwire.Reply{Verdict: hookwire.Continue, Reason: t.ruleText(judgement)}, nil
	case rule.Context:
		return hookwire.Reply{Context: t.ruleText(judgement)}, nil
	}
	return hookwire.Reply{}, nil
}
