// Package hook answers an agent's hook calls, whichever the host: it guards what
// is the owner's, holds the agent to the operator's rules, and notes what it sees.
//
// It runs in the hook's own process, with the agent's rights, and asks the engine
// only for what is in the record. What it has decided stands, whatever fails afterwards.
package hook

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sidecar/chain"
	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/config"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/hookwire"
	"sidecar/cmd/internal/query"
	"sidecar/cmd/internal/ui"
	"sidecar/memory/discover"
	"sidecar/memory/git"
	"sidecar/memory/host"
	"sidecar/memory/host/wire"
	"sidecar/memory/rule"
	"sidecar/memory/shell"
)

// Hook is where calls are answered from.
type Hook struct {
	Session    *client.Session
	Invocation func() ui.Invocation // for the commands that the owner is told of
	ConfigErr  error                // why the session has the default configuration, if its file is unusable
}

// turn is the work on one call. Its paths are real.
type turn struct {
	Hook
	call       wire.Call
	agent      *host.Agent
	caller     history.Caller
	disk       *disk
	dir        string // where the call runs
	sessionDir string // where the agent works
	project    string // that this is in; empty if that is unknown

	line   shell.Line
	writes []write
	files  map[string]fate // as they are before the call, by real path
	books  []rulebook      // the project's first
	advice engine.Advice
	notes  []history.Note

	hasApprovedConfig bool  // in place of a file that is unusable or gone
	unreached         error // why the record is read without the daemon
}

// Answer is what sidecar makes of a call.
type Answer struct {
	call  wire.Call
	reply wire.Reply
	notes []history.Note // for the record
}

// Encode returns what to print, in the host's own words.
func (a Answer) Encode() []byte { return hookwire.Encode(a.call, a.reply) }

// Leave makes an answer's notes durable, within a time. The answer stands if that fails,
// and then says if a proof was lost, since the rule that wants it would go on refusing.
func (h Hook) Leave(ctx context.Context, limit time.Duration, answer *Answer) error {
	notes := answer.notes
	if len(notes) == 0 {
		return nil
	}
	_, err := Within(ctx, limit, func(ctx context.Context) (bool, error) { return client.Ask(ctx, h.Session, engine.Leave, notes) })
	if err != nil && slices.ContainsFunc(notes, func(n history.Note) bool { return n.Observation != nil }) {
		lost := ui.Escape("A proof could not be recorded, so the rules do not count it: " + err.Error() + ".")
		answer.reply.Message = paragraphs(answer.reply.Message, h.tellOwner([]string{lost}, "doctor"))
	}
	return err
}

// recordTime is how long the record may take, which leaves time to answer without it.
const recordTime = 2500 * time.Millisecond

// Answer decides on a call. With an error, the answer is as much as could be decided.
func (h Hook) Answer(ctx context.Context, call wire.Call) (answer Answer, err error) {
	caller := history.Caller{Host: call.Host, Session: event.Text(call.Session), Called: time.Now().UTC()}
	t := &turn{Hook: h, call: call, agent: host.Find(call.Host), caller: caller}
	err = t.consult(ctx)
	if err != nil {
		return Answer{call: call, reply: t.withoutRecord(err)}, err
	}
	switch call.Event {
	case wire.Start:
		answer.reply, err = t.start(ctx)
	case wire.BeforeTool:
		answer.reply, err = t.beforeTool(ctx)
	case wire.AfterTool, wire.SubagentStop:
		answer.reply, err = t.afterTool(ctx)
	case wire.Stop:
		answer.reply, err = t.stop(ctx)
	}
	if call.Event == wire.Start || t.advice.TroubleIsNews {
		answer.reply.Message = paragraphs(t.tellOwner(t.troubles(), "status"), answer.reply.Message)
	}
	if err == nil && t.advice.Unnoted != "" {
		err = errors.New(t.advice.Unnoted)
	}
	answer.call, answer.notes = call, t.notes
	return answer, err
}

// consult asks the record about what the call would do.
func (t *turn) consult(ctx context.Context) error {
	var c engine.Consultation
	t.unreached = t.Session.Reach(ctx, func() { c = t.study() })
	if t.unreached != nil && t.Session.Service != "" {
		return t.unreached // a guest cannot read the state
	} else if t.unreached != nil {
		t.Session.GoRound()
	}
	if !t.Session.Config.Exists {
		c.LacksConfig = t.Session.Config.Path
	}
	err := t.ask(ctx, c)
	if err == nil && len(t.advice.Config.Versions) > 0 {
		cfg, found := t.advice.Config.InPlaceOf(t.Session.Config)
		t.hasApprovedConfig = found
		t.Session.Configure(cfg)
		err = t.ask(ctx, t.study()) // it may name more folders of rules
	}
	if err != nil {
		return err
	}
	answers := t.advice.Rules
	for i := range t.books {
		answers = t.books[i].read(answers)
	}
	return nil
}

func (t *turn) ask(ctx context.Context, c engine.Consultation) (err error) {
	troubles := t.troubles()
	if len(troubles) > 0 {
		c.Trouble = event.Sum([]byte(strings.Join(troubles, "\n")))
	}
	if t.unreached == nil {
		t.advice, err = client.Ask(ctx, t.Session, engine.Consult, c)
		return err
	}
	// The daemon holds the index, and another takes long to build from a long log.
	t.advice, err = Within(ctx, recordTime, func(ctx context.Context) (engine.Advice, error) { return client.Ask(ctx, t.Session, engine.Consult, c) })
	return err
}

// troubles returns what is amiss with sidecar itself, for the owner.
func (t *turn) troubles() (facts []string) {
	fallback := "Hooks go on with the defaults."
	if t.hasApprovedConfig {
		fallback = "Hooks go on with the configuration that you last approved."
	}
	switch {
	case t.ConfigErr != nil:
		facts = append(facts, ui.Escape("The configuration cannot be used: "+t.ConfigErr.Error()+". "+fallback))
	case t.hasApprovedConfig:
		facts = append(facts, ui.Escape("The configuration "+t.Session.Config.Path+" is gone. "+fallback))
	}
	if t.unreached != nil {
		facts = append(facts, ui.Escape("Changes may be going unrecorded: "+t.unreached.Error()+"."))
	}
	return facts
}

// withoutRecord answers as far as that needs no record, and has a session's start say what is missing.
func (t *turn) withoutRecord(why error) wire.Reply {
	switch {
	case t.call.Event == wire.Start:
		return t.tellUnguarded(why)
	case t.call.Event == wire.BeforeTool && !errors.Is(why, chain.ErrNoRecord):
		return t.settle(t.guard())
	}
	return wire.Reply{}
}

func (t *turn) tellUnguarded(why error) wire.Reply {
	fact := ui.Escape("Your memory is not being recorded or guarded: " + why.Error() + ".")
	return wire.Reply{Message: t.tellOwner([]string{fact}, "status")}
}

// study works out what the call would do.
func (t *turn) study() engine.Consultation {
	here, _ := os.Getwd()
	t.disk, t.files = newDisk(), map[string]fate{}
	t.dir = t.disk.resolve(from(here, t.call.Dir))
	c := engine.Consultation{Caller: t.caller, Event: t.call.Event, Shell: t.call.Command != ""}
	t.sessionDir = t.disk.resolve(from(here, t.call.SessionDir))
	book, isProject := newRulebook(t.disk, t.Session.Config, t.sessionDir)
	t.books, t.project = []rulebook{book}, book.project
	if isProject {
		c.Project = git.MainCheckout(t.project)
	}
	if t.call.Command != "" {
		t.line = shell.Parse(t.call.Command, t.variables())
	}
	t.writes = t.findWrites()
	for _, w := range t.writes {
		c.Writes = append(c.Writes, w.Path)
		if w.Tree {
			c.Trees = append(c.Trees, w.Path)
		}
		c.Edits = c.Edits || w.isEdit
		if w.link != w.Path {
			c.Writes = append(c.Writes, w.link)
		}
		if !w.Presumed && t.call.Outcome != wire.Failed {
			c.Claims = append(c.Claims, w.Path)
		}
	}
	if t.call.Event == wire.AfterTool && t.call.Outcome == wire.Succeeded && t.mayBeAllowed() {
		c.Done = t.callKey()
	}
	if t.call.Event == wire.BeforeTool {
		c.Worktrees = t.disk.worktreesOf(c.Writes)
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
	vars[shell.Now] = time.Now().Format(time.RFC3339)
	names := host.Gather(func(a *host.Agent) []string { return a.Hooks.Variables })
	for _, name := range append(names, "HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "SIDECAR_STATE", "SIDECAR_CONFIG") {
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

func (t *turn) start(ctx context.Context) (wire.Reply, error) {
	block, err := client.Ask(ctx, t.Session, engine.Context, query.ContextRequest{
		Host: t.call.Host, Project: t.workplace(), Budget: config.Budget(), NoMemory: discover.SwitchMemoryOff(discover.VariableSwitches()),
		MaxBytes: t.agent.ContextLimit, Rooms: t.Session.Config.RoomOptions(),
	})
	if err != nil {
		return t.tellUnguarded(err), err
	}
	if block.Text != "" && block.Recorded {
		t.notes = append(t.notes, block.Note(t.caller))
	}
	var problems []string
	for _, problem := range t.books[0].Errors {
		problems = append(problems, ui.Escape("The "+problem.Error()+". It is not enforced."))
	}
	return wire.Reply{Context: block.Text, Message: paragraphs(t.tellOwner(block.Alarms, "status"), t.tellOwner(problems, "rules"))}, nil
}

// workplace returns where the agent works, unless that lies in a mount.
func (t *turn) workplace() string {
	if t.project == "" {
		return ""
	}
	return t.sessionDir
}

// tellOwner returns a message for the human, with the command that says more.
func (h Hook) tellOwner(facts []string, command string) string {
	const most = 5
	if len(facts) == 0 {
		return ""
	}
	return "sidecar: " + strings.Join(firstFew(facts, most), "\n") + "\nSee: " + h.Invocation().Command(command)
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

func (t *turn) beforeTool(ctx context.Context) (wire.Reply, error) {
	judgement, err := t.judge(ctx, rule.Action{Tool: t.call.Tool, Line: t.line})
	objections := t.guard() // which stand even if the rules could not be judged
	if judgement.Verdict != "" {
		objections = append(objections, t.ruleObjection(judgement))
	}
	for _, collision := range t.advice.Collisions {
		objections = append(objections, t.collisionObjection(collision))
	}
	losses, unweighed := t.guardMemory(ctx, objections)
	reply := t.settle(append(objections, losses...))
	if reply.Verdict == wire.Ask {
		t.noteQuestion(ctx)
	}
	return reply, errors.Join(err, unweighed)
}

func (t *turn) afterTool(ctx context.Context) (wire.Reply, error) {
	err := t.observe(ctx)
	t.noteWrites()
	if len(t.advice.Changed) == 0 {
		return wire.Reply{}, err
	}
	const mostForModel = 20
	return wire.Reply{
		Context: "sidecar: " + strings.Join(firstFew(t.advice.Changed, mostForModel), "\n"),
		Message: t.tellOwner(t.advice.Changed, "diff"),
	}, err
}

func (t *turn) stop(ctx context.Context) (wire.Reply, error) {
	judgement, err := t.judge(ctx, rule.Action{Stop: true})
	if err != nil {
		return wire.Reply{}, err
	}
	switch judgement.AtStop(t.call.StopActive) {
	case rule.Continue:
		t.noteDenial(history.Continued, ruleName(judgement))
		return wire.Reply{Verdict: wire.Continue, Reason: t.ruleText(judgement)}, nil
	case rule.Context:
		return wire.Reply{Context: t.ruleText(judgement)}, nil
	}
	return wire.Reply{}, nil
}
