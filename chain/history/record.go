package history

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"sidecar/chain"
	"sidecar/chain/event"
)

// Record is what one receipt says.
type Record interface{ kind() kind }

// kind is an event type, and the value of the payload key that tells apart the
// records which share that type.
type kind struct {
	typ event.Type
	tag string
}

// Actor is who changed a policy.
type Actor struct {
	Kind string `json:"kind"`
	ID   string `json:"id"`
}

// Watcher is the actor of what sidecar decides by itself.
var Watcher = Actor{Kind: "rule", ID: "watch"}

// Change says that a name was created, updated or deleted.
type Change struct {
	File
	Created  bool `json:"-"`
	Initial  bool `json:"initial,omitempty"`  // found by its root's first scan
	Excluded bool `json:"excluded,omitempty"` // deleted only in that it is no longer selected
	Carried  bool `json:"carried,omitempty"`  // copied from a chain that was set aside
	Left     bool `json:"left,omitempty"`     // deleted only in that it stayed on the machine whose record was adopted

	Since  time.Time  `json:"since,omitzero"`   // nothing was watching from then until the receipt
	Burst  int64      `json:"burst,omitempty"`  // the log's size when its memory's burst of changes began
	Memory event.Text `json:"memory,omitempty"` // the folder in its root that is a memory by itself, if it is in one
	// Awaiting is set as a burst begins, to the root's oldest that is still open or has yet to be judged.
	Awaiting int64   `json:"awaiting,omitempty"`
	Restore  int64   `json:"restore,omitempty"` // the id of the restore that made it
	Writer   *Writer `json:"writer,omitempty"`
}

// Writer is the process that made a change. Its arguments are never recorded.
type Writer struct {
	Program event.Text `json:"program,omitempty"` // empty if it had exited before it could be asked
	PID     int        `json:"pid"`
	UID     int        `json:"uid"`    // -1 if it had exited
	Source  string     `json:"source"` // how this is known

	Agent   string     `json:"agent,omitempty"`   // that the process is, or was started by
	Session event.Text `json:"session,omitempty"` // of that agent, if its hooks have told
}

// The values of [Writer.Source].
const (
	SeenByKernel     = "fanotify"
	InferredFromHook = "hook" // Program is then the agent's name, and no process is known
)

// InferredWriter returns the writer of what a hook's caller wrote.
func InferredWriter(agent string, session event.Text) *Writer {
	return &Writer{Program: event.Text(agent), UID: -1, Source: InferredFromHook, Agent: agent, Session: session}
}

// Is reports whether a word is the writer's agent or program, or the start of its session, in any letter case.
func (w *Writer) Is(word string) bool {
	const shortestSession = 4
	if w == nil {
		return strings.EqualFold(word, "unknown")
	}
	session := string(w.Session[:min(len(w.Session), max(len(word), shortestSession))])
	return slices.ContainsFunc([]string{w.Agent, string(w.Program), session}, func(name string) bool { return strings.EqualFold(name, word) })
}

func (w *Writer) String() string {
	if w == nil {
		return "an unknown writer"
	}
	text := fmt.Sprintf("%s (pid %d, uid %d)", w.Program, w.PID, w.UID)
	switch {
	case w.Source == InferredFromHook:
		text = fmt.Sprintf("%s (inferred from its tool call)", w.Program)
	case w.Program == "":
		text = fmt.Sprintf("pid %d, which had exited", w.PID)
	case w.Agent != "" && w.Agent != string(w.Program):
		text += " under " + w.Agent
	}
	if w.Session != "" {
		text += fmt.Sprintf(" in session %.8s", w.Session)
	}
	return text
}

// Shred says that some stored content was destroyed. The receipts that name it still verify.
type Shred struct {
	Ref      event.Ref  `json:"ref"`
	Shredded bool       `json:"shredded"`
	Cause    string     `json:"cause"`
	Name     event.Text `json:"name"` // one of the files that held it
}

// The causes of a [Shred].
const (
	Purged  = "purge"
	Expired = "retention"
)

// NewShred returns the record for destroying a file's content.
func NewShred(file File, cause string) Shred {
	hash := file.Ref.Hash
	return Shred{Ref: event.Ref{Kind: "blob", ID: event.Text(hash.String()), Hash: hash}, Shredded: true, Cause: cause, Name: file.Ref.ID}
}

// RootChange says that a root was added, altered or forgotten.
type RootChange struct {
	Actor Actor `json:"actor"`
	From  *Root `json:"from"`
	To    Root  `json:"to"`
}

// PinSetting makes one file a pin or an ordinary file, whatever the patterns say.
type PinSetting struct {
	Actor Actor      `json:"actor"`
	Name  event.Text `json:"name"`
	Path  event.Text `json:"path"`
	From  bool       `json:"from"`
	To    bool       `json:"to"`
}

// LinkApproval accepts a symbolic link's target or, with no target, a file's hard links.
type LinkApproval struct {
	Actor Actor       `json:"actor"`
	Name  event.Text  `json:"name"`
	Path  event.Text  `json:"path"`
	From  *event.Text `json:"from"`
	To    event.Text  `json:"to"`
}

// Obstacle says that a name could not be checked, or was refused unread.
// It stands until it is [Cleared].
type Obstacle struct {
	Name    event.Text `json:"name"`
	Reason  Reason     `json:"reason"`
	Refused bool       `json:"-"`
}

// Cleared ends an [Obstacle].
type Cleared struct {
	Name event.Text `json:"name"`
}

// LinkRefused says that a link or an import was recorded but what it leads to was not.
type LinkRefused struct {
	Name   event.Text `json:"name"`
	Reason Reason     `json:"reason"`
	Import event.Text `json:"import,omitempty"`
}

// Gap says that for a time changes could have passed unseen. A scan follows.
type Gap struct {
	Reason Reason    `json:"reason"`
	Since  time.Time `json:"since,omitzero"`
}

// PinAlarm says that a pin has come to differ from its approved version, or,
// with no Standing, that it no longer does.
type PinAlarm struct {
	Name        event.Text `json:"name"`
	Standing    Standing   `json:"standing,omitempty"`
	Fingerprint string     `json:"fingerprint,omitempty"` // of this file's pins alone
	Writer      *Writer    `json:"writer,omitempty"`
}

// RootMoved is the alarm for a root whose path has come to lead elsewhere.
type RootMoved struct {
	Name event.Text `json:"name"`
	From event.Text `json:"from"`
	To   event.Text `json:"to"`
}

// RunStarted says that a run began to watch.
type RunStarted struct {
	Version string       `json:"version"`
	Mounts  []event.Text `json:"mounts,omitempty"` // its mount points, which no root includes
}

// RunStopped ends the run whose receipt has the id Run.
type RunStopped struct {
	Cause string `json:"cause"`
	Run   string `json:"-"`
}

// Repaired is a receipt that the chain wrote about its own mending.
type Repaired struct{ chain.Repair }

// Unknown is a receipt that this version has no use for.
type Unknown struct{}

func (c Change) kind() kind {
	switch {
	case c.Deleted:
		return kind{event.DataDeleted, "note"}
	case c.Created:
		return kind{event.DataCreated, "note"}
	}
	return kind{event.DataUpdated, "note"}
}

func (o Obstacle) kind() kind {
	if o.Refused {
		return kind{event.PolicyGuardDenied, "read"}
	}
	return kind{event.AutomationSuppressed, "check"}
}

func (a PinAlarm) kind() kind {
	if a.Standing == "" {
		return kind{event.AutomationFired, "pin_matches"}
	}
	return kind{event.AutomationFired, "pin_differs"}
}

func (Shred) kind() kind        { return kind{event.DataDeleted, "blob"} }
func (RootChange) kind() kind   { return kind{event.PolicyChanged, "root"} }
func (Approval) kind() kind     { return kind{event.PolicyChanged, "approval"} }
func (PinSetting) kind() kind   { return kind{event.PolicyChanged, "pin"} }
func (LinkApproval) kind() kind { return kind{event.PolicyChanged, "link"} }
func (Cleared) kind() kind      { return kind{event.AutomationFired, "check_resumed"} }
func (LinkRefused) kind() kind  { return kind{event.PolicyGuardDenied, "follow"} }
func (Gap) kind() kind          { return kind{event.AutomationSuppressed, "watch"} }
func (RootMoved) kind() kind    { return kind{event.AutomationFired, "root_moved"} }
func (RunStarted) kind() kind   { return kind{event.CapabilityActivated, "watch"} }
func (RunStopped) kind() kind   { return kind{event.CapabilityRevoked, "watch"} }
func (Repaired) kind() kind     { return kind{event.AutomationFired, chain.RepairRule} }
func (Unknown) kind() kind      { return kind{} }
