package history

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sidecar/chain"
	"sidecar/chain/event"
	"sidecar/chain/replay"
)

// everyRecord has each kind but the stop of a run, which needs a receipt to name.
func everyRecord() []Record {
	const name = "shop/caf\xe9 \\x41\n\u009b.md"
	file := version(name, "text")
	file.Blocks, file.Folders = []event.Digest{sum("a"), sum("b")}, []uint32{0o700}
	gone, link, large := file, version(name, "target"), file
	gone.Deleted, link.Link, large.Ref.Stored, large.Withheld = true, "../\xff", false, "too large"
	root := Root{
		Name: "shop", Path: "/l/\xff", Dir: "/shop", Disk: "/", Only: []event.Text{"*.md"}, Scanned: true, Forgotten: true,
		Given: Patterns{Pin: []event.Text{"a"}}, Configured: &Patterns{Exclude: []event.Text{"b"}}, Homes: map[string]string{"/h": "claude"},
	}
	caller := Caller{Host: "claude", Session: "s-1", Called: file.ModTime}
	return []Record{
		Change{File: file, Created: true, Initial: true},
		Change{File: link},
		Change{File: large},
		Change{File: gone, Excluded: true},
		addShop,
		RootChange{Actor: owner, From: &addShop.To, To: root},
		approve(file),
		Approval{Actor: owner, Name: name, Path: "/p", From: new(sum("text")), Also: true, Basis: ByMove},
		PinSetting{Actor: owner, Name: name, Path: "/p", From: true},
		LinkApproval{Actor: owner, Name: name, Path: "/p", From: new(event.Text("old")), To: "new"},
		Obstacle{Name: name, Reason: "unreadable"},
		Obstacle{Name: name, Reason: "a FIFO", Refused: true},
		Cleared{Name: name},
		LinkRefused{Name: name, Reason: "outside"},
		Gap{Reason: "overflow", Since: file.ModTime},
		PinAlarm{Name: name, Standing: "removed", Fingerprint: "abc"},
		PinAlarm{Name: name},
		RootMoved{Name: "shop", From: "/a", To: "/b"},
		RunStarted{Version: "1.0", Mounts: []event.Text{"/mnt/m"}},
		Repaired{chain.Repair{Rule: chain.RepairRule, Class: "R", Verdict: chain.HeadTorn, Evidence: "held/x"}},
		Change{File: file, Since: file.ModTime, Burst: 3, Restore: 4, Writer: &Writer{Program: "r\xffm", PID: 7, UID: 1000, Source: SeenByKernel}},
		NewShred(file, Purged),
		Loss{Incident: 1, Root: "shop", Since: file.ModTime, Until: file.ModTime, Count: 2, Files: []LostFile{{Name: name, After: 3, Lines: 9, Deleted: true}}},
		Loss{Incident: 1, Root: "shop", Count: 2, Files: []LostFile{{Name: "shop/b.md", After: 3}}, Continues: true, Update: true},
		IncidentClosed{Actor: owner, Incident: 1, Root: "shop", From: "open", To: Acknowledged},
		RestoreStarted{Actor: owner, Files: 1, Auto: []event.Text{name}},
		RestoreEnded{Files: 1},
		Context{Caller: caller, Budget: 9, Used: 2, Parts: map[string]int{"cut": 2}, Ref: contextRef([]byte("block")), Resident: []event.Ref{file.Ref}},
		Observation{Caller: caller, Kind: "command", Value: "go test", Commit: "ab12", OK: true},
		Denial{Caller: caller, Verdict: "denied", Reason: "the rule tests"},
		Reflected{Session: "s", Source: "/s", Cycle: &Cycle{Number: 1, At: file.ModTime, Window: 1}, Added: []Leaf{{"1-CENTER.hbp", "ab"}}},
		Reflected{Session: "s", Run: ReflectRun{State: "STOPPED"}},
		Reflected{Session: "s", Run: ReflectRun{State: Held, Reason: "a link", OwnFiles: true}},
		SessionReset{Actor: owner, Session: "s", From: "a link", To: "held/x"},
		RestoreAbandoned{Name: name, Reason: "undone"},
		SweepOpened{Sweep: 1, From: 2, Opened: file.ModTime, Deadline: file.ModTime, Date: "2026-01-31", Zone: "UTC", Digest: "/d"},
		SweepClosed{Sweep: 1, Verdict: SweepUnchanged, ClosedBy: "end", Before: "a", After: "a"},
		SweepClosed{Sweep: 1, Verdict: SweepModified, Pins: []SweptPin{{Name: name, Change: "changed", Undone: true, Baseline: file.ModTime}}},
		SweepClosed{Sweep: 1, Verdict: SweepDegraded, Reason: "unreadable"},
		Consent{Caller: Caller{Host: "claude"}, Path: "/shop/CLAUDE.md", To: event.Sum(nil)},
		Clone{Path: "/shop/tree", Main: "/shop", Commit: "1f", Except: []event.Text{name}},
		Crowding{Limit: 9, Names: []event.Text{name}},
		Crowding{Names: []event.Text{}},
		VersionsMissing{Count: 1, Names: []event.Text{name}},
		Meant{Caller: Caller{Host: "claude"}, Name: name, From: event.Sum(nil), Lines: 9},
		Dismissal{Actor: Watcher, Name: name, To: []int64{3}},
		Extensions{Actor: Watcher, Path: "/home/a/.claude/settings.json", To: []event.Digest{event.Sum(nil)}},
		Adopted{Key: "sidecar+1", Receipts: 3, Checkpoint: "signed\n", Machine: "laptop", Moves: []Move{{From: "/home/a", To: "/home/b"}}},
		Glance{Root: "shop", From: 2, Through: 3, Count: 1, Lines: 9, Files: []LostFile{{Name: name, Before: 1, After: 3, Lines: 9}}},
	}
}

// A type that has no decoder would be written, and then read back as unknown.
func TestEveryTypeOfRecordHasASample(t *testing.T) {
	sampled := []string{"RunStopped", "Unknown"}
	for _, record := range everyRecord() {
		sampled = append(sampled, reflect.TypeOf(record).Name())
	}
	sources, err := filepath.Glob("*.go")
	require.NoError(t, err)
	var declared []string
	kindMethod := regexp.MustCompile(`(?m)^func \((?:\w+ )?(\w+)\) kind\(\)`)
	for _, source := range sources {
		text, err := os.ReadFile(source)
		require.NoError(t, err)
		for _, match := range kindMethod.FindAllSubmatch(text, -1) {
			declared = append(declared, string(match[1]))
		}
	}
	slices.Sort(sampled)
	assert.ElementsMatch(t, declared, slices.Compact(sampled))
}

func TestARecordThatHasANameGivesItToItsReceipt(t *testing.T) {
	for _, record := range everyRecord() {
		field := reflect.ValueOf(record).FieldByName("Name")
		if !field.IsValid() {
			continue
		}
		name, _ := Receipt{Record: record}.Name()
		assert.Equal(t, field.String(), name, "%T", record)
	}
}

func TestEveryRecordSurvivesTheLog(t *testing.T) {
	w, records := openWriter(t, t.TempDir()), everyRecord()
	committed := w.commit(records...)
	untested := map[kind]bool{}
	for _, d := range decoders {
		untested[d.kind] = true
	}
	for i, want := range records {
		if change, ok := want.(Change); ok {
			change.Seq, change.At = int64(i), committed[i].At
			want = change
		}
		got, err := Decode(committed[i].Line)
		require.NoError(t, err)
		assert.Equal(t, want, got.Record)
		assert.Equal(t, committed[i], got)
		delete(untested, want.kind())
	}

	// A stop names its run in the envelope, not in the payload.
	stop, err := Decode(w.commit(RunStopped{Cause: "signal", Run: committed[0].ID})[0].Line)
	require.NoError(t, err)
	assert.Equal(t, "signal", stop.Record.(RunStopped).Cause)
	assert.Contains(t, stop.Causes, committed[0].ID)
	delete(untested, stop.Record.kind())
	assert.Empty(t, untested)
}

func TestALogOfEveryKindOfReceiptPassesReplay(t *testing.T) {
	dir := t.TempDir()
	w := openWriter(t, dir)
	run := w.commit(RunStarted{})[0].ID
	w.commit(everyRecord()...)
	last := w.commit(RunStopped{Cause: "signal", Run: run})[0]

	var (
		log replay.Log
		ids []string
	)
	seen := map[kind]bool{}
	for r, err := range Receipts(dir, chain.Position{}, last.Seq+1) {
		require.NoError(t, err)
		require.NoError(t, log.Add(string(r.Line.Bytes), "log", int(r.Seq)+1))
		ids, seen[r.Record.kind()] = append(ids, r.ID), true
	}
	for _, d := range decoders {
		require.True(t, seen[d.kind], "no receipt is a %v", d.kind)
	}
	report, err := log.Replay(replay.Options{Store: replay.Folder(t.TempDir())}) // and no stream has any budget
	require.NoError(t, err)
	assert.Empty(t, report.Violations)
	assert.True(t, report.OK && report.CausesWellFormed)
	assert.Equal(t, ids, report.Order)
}

func TestCarriedChangeKeepsItsTime(t *testing.T) {
	old := Change{File: version("shop/a.md", "a"), Carried: true}
	old.At = time.UnixMilli(1e12)
	got, err := Decode(openWriter(t, t.TempDir()).commit(old)[0].Line)
	require.NoError(t, err)
	assert.Equal(t, old, got.Record)
}

func TestDecodeRefusesANameThatLeavesItsRoot(t *testing.T) {
	line := openWriter(t, t.TempDir()).commit(Change{File: version("shop/a.md", "a")})[0].Line.Bytes
	for _, name := range []string{"shop/../a.md", "/a.md", "shop//a.md", "shop/.", `shop/a\u0000`} {
		_, err := Decode(chain.Line{Bytes: bytes.Replace(line, []byte("shop/a.md"), []byte(name), 1)})
		assert.ErrorContains(t, err, "is not a name", name)
	}
}

func TestReceiptOfALaterVersionIsUnknownRatherThanAnError(t *testing.T) {
	line := openWriter(t, t.TempDir()).commit(Cleared{Name: "shop"})[0].Line.Bytes
	got, err := Decode(chain.Line{Bytes: bytes.Replace(line, []byte("check_resumed"), []byte("something_new"), 1)})
	require.NoError(t, err)
	assert.Equal(t, Unknown{}, got.Record)
}
