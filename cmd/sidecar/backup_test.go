//go:build linux

package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func (w *world) identity() string { return w.dir + "/identity.txt" }
func (w *world) nas() string      { return w.dir + "/nas/sidecar" }

func (w *world) initBackup() { w.ok("backup", "init", w.nas(), "--identity", w.identity()) }

// points returns the paths of the objects in a folder's copies, each copy's in order.
func (w *world) points() []string { return must(filepath.Glob(w.nas() + "/*/*.sidecar.age")) }

type backupStatus struct {
	Destination  string     `json:"destination"`
	Behind       int        `json:"behind"`
	LastSuccess  *time.Time `json:"last_success"`
	Problem      string     `json:"problem"`
	PurgePending bool       `json:"purge_pending"`
}

func (w *world) backupStatus() backupStatus {
	return decode[struct {
		Backup backupStatus `json:"backup"`
	}](w.T, w.finish(w.program(sidecar, "status", "--json")).stdout).Backup
}

// elsewhere returns another machine, which can reach this one's destination and has its identity.
func (w *world) elsewhere() *world {
	other := newSerialWorld(w.T)
	other.write(other.identity(), w.read(w.identity()))
	require.NoError(w, os.Symlink(w.dir+"/nas", other.dir+"/nas"))
	return other
}

// adoptFrom moves the other machine's root to this one's.
func (w *world) adoptFrom(old *world, flags ...string) []string {
	return append([]string{"adopt", w.nas(), "--identity", w.identity(), "--map", old.root + "=" + w.root}, flags...)
}

// copyOften leaves a copy of three points, and returns the note's text in each.
func (w *world) copyOften() (texts []string) {
	w.write("CLAUDE.md", instructions)
	for round := range 3 {
		texts = append(texts, lines("fact", 100+round))
		w.write("note.md", texts[round])
		if round == 0 {
			w.record()
			w.initBackup()
		}
		w.ok("backup")
	}
	require.Len(w, w.points(), 3)
	return texts
}

func TestNothingInTheDestinationIsReadable(t *testing.T) {
	w := newWorld(t)
	w.write("doorcodes.md", strings.Repeat("the door code is 4711\n", 3))
	w.record()
	said := w.exits(0, "backup", "init", w.nas(), "--identity", w.identity()).stderr
	require.Contains(t, said, "is on the same disk as the record")
	require.Contains(t, said, "Keep it somewhere other than this machine")
	identity := strings.Split(strings.TrimSpace(w.read(w.identity())), "\n")
	require.Equal(t, os.FileMode(0o600), must(os.Stat(w.identity())).Mode())

	hostname, signingKey := must(os.Hostname()), strings.TrimSpace(w.read(w.state+"/key"))
	for name, content := range w.files(w.nas()) {
		for _, secret := range []string{"door", "shop", "4711", w.dir, hostname + `"`, digest("")[:7], `"seq"`, signingKey, w.read(w.state + "/key.pub")} {
			require.NotContains(t, content+name[strings.LastIndexByte(name, '.'):], secret)
		}
		require.Regexp(t, `^(sidecar-backup\.txt|[0-9a-f]{16}/[0-9a-f-]+\.sidecar\.age)$`, name)
	}
	for name, content := range w.files(w.state) {
		require.NotContains(t, content, identity[len(identity)-1], name)
	}

	other := w.elsewhere()
	other.ok(other.adoptFrom(w)...)
	for name, content := range other.files(other.state) {
		require.NotContains(t, content, signingKey, name)
	}
	require.NotEqual(t, w.read(w.state+"/key.pub"), other.read(other.state+"/key.pub"))
}

func TestOnlyWhatIsNewIsSent(t *testing.T) {
	w := newWorld(t)
	text := prose(1, 300<<10)
	w.write("log.md", text)
	w.record()
	w.initBackup()
	sent := func() int { return decode[struct{ Sent int }](t, w.ok("backup", "--json")).Sent }
	require.Zero(t, sent())
	w.write("log.md", text+"One more line.\n")
	require.InDelta(t, 1500, sent(), 1000)
	w.rename("log.md", "archive.md")
	require.InDelta(t, 1500, sent(), 1000)
	require.Contains(t, w.ok("backup", "check", "--identity", w.identity()), "2 versions read back")
}

func TestADamagedCopyGivesAnErrorOrItsLastCompletePoint(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		point  int
		damage func(w *world, path string)
		says   string // empty if the copy only ends earlier
	}{
		"a flipped byte":           {1, func(w *world, path string) { w.edit(path, func(s string) string { return flip(s, len(s)-1) }) }, "has been changed"},
		"a flipped header":         {2, func(w *world, path string) { w.edit(path, func(s string) string { return flip(s, 40) }) }, "has been changed"},
		"a missing object":         {1, (*world).remove, "point 1 of"},
		"a point cut short":        {2, func(w *world, path string) { require.NoError(w, os.Truncate(path, 100)) }, "cut short"},
		"the last never delivered": {2, (*world).remove, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			texts := w.copyOften()
			tt.damage(w, w.points()[tt.point])
			other := w.elsewhere()
			if tt.says != "" {
				require.Contains(t, other.exits(4, other.adoptFrom(w)...).stderr, tt.says)
				require.Equal(t, "none", other.status(3).Chain.Verdict)
			}
			other.ok(other.adoptFrom(w, "--partial")...)
			other.ok("restore", "--yes")
			require.Equal(t, texts[tt.point-1], other.read("note.md"))
			other.status(0)

			w.exits(4, "backup", "check")
			require.Contains(t, w.backupStatus().Problem, "the copy is damaged")
			w.ok("backup")
			require.Len(t, w.points(), 1, "a new copy has taken its place")
			require.Contains(t, w.ok("backup", "check", "--identity", w.identity()), "4 versions read back")
		})
	}
}

func TestTheIdentityIsReadAsPeopleKeepIt(t *testing.T) {
	w := newWorld(t)
	w.copyOften()
	identity := w.read(w.identity())
	key := strings.SplitAfter(identity, "\n")[2]
	for _, saved := range []string{
		"\ufeff" + strings.ReplaceAll(identity, "\n", "\r\n"), strings.ReplaceAll(identity, "\n", "\r"), "\n  " + strings.ToLower(strings.TrimSpace(key)) + " \n\n",
	} {
		w.write(w.dir+"/saved", saved)
		w.ok("backup", "check", "--identity", w.dir+"/saved")
	}
	for _, bad := range []string{"", key[:40], flip(key, 30), "# public key: age1"} {
		w.write(w.dir+"/saved", bad)
		said := w.exits(2, "backup", "check", "--identity", w.dir+"/saved").stderr
		require.Contains(t, said, "is not an age identity")
		require.NotContains(t, said, key[16:28])
	}

	other := newSerialWorld(t)
	other.record()
	other.initBackup()
	require.Contains(t, w.exits(1, "backup", "check", "--identity", other.identity()).stderr, "the identity is not the one")
	before := other.ok("log", "--json")
	require.Contains(t, other.exits(1, "adopt", w.nas(), "--identity", other.identity(), "--yes").stderr, "the identity is not the one")
	require.Equal(t, before, other.ok("log", "--json"))
	require.Empty(t, w.backupStatus().Problem, "the copy is not to blame")
}

func TestBackupInitRefusesWhatWouldDefeatIt(t *testing.T) {
	w := newWorld(t)
	w.smallRecord()
	for _, tt := range [][3]string{
		{w.nas(), w.nas() + "/id.txt", "must be kept apart"},
		{w.nas(), w.root + "/id.txt", "would be recorded, as shop/id.txt"},
		{w.state + "/copy", w.identity(), "apart from the record"},
		{"nas:/backups", w.identity(), "neither a folder nor s3://"},
		{w.nas(), w.root + "/../home", "is a directory"},
	} {
		require.Contains(t, w.exits(2, "backup", "init", tt[0], "--identity", tt[1]).stderr, tt[2])
	}
	require.Contains(t, w.exits(1, "backup", "init", "s3://bucket", "--identity", w.identity()).stderr, "there are no keys for S3")
	require.NoFileExists(t, w.identity())
	require.Contains(t, w.exits(1, "backup").stderr, "sidecar backup init DEST --identity FILE")

	w.ok("backup", "init", w.root+"/synced", "--identity", w.identity())
	w.ok("backup")
	require.Equal(t, []string{"CLAUDE.md", "note.md"}, slices.Sorted(maps.Keys(fold(w.receipts()))), "the copy is not copied")
	w.ok("backup", "stop")
	require.NotContains(t, w.ok("status", "--json"), `"backup"`)
}

func TestAnEmptyMountPointAndAFullDiskAreRiddenOut(t *testing.T) {
	w := newWorld(t)
	disk := w.dir + "/nas"
	mountTmpfs(t, w.dir+"/disk", "256k")
	mountNAS := func() { require.NoError(t, unix.Mount(w.dir+"/disk", disk, "", unix.MS_BIND, "")) }
	require.NoError(t, os.Mkdir(disk, 0o755))
	mountNAS()
	defer func() { _ = unix.Unmount(disk, unix.MNT_DETACH) }()
	w.copyOften()

	require.NoError(t, unix.Unmount(disk, 0))
	w.write("big.md", prose(1, 200<<10))
	require.Contains(t, w.exits(1, "backup").stderr, "is not there, is not mounted")
	require.Contains(t, w.exits(0, "run", "--once").stderr, "the copy is not complete")
	require.Empty(t, must(os.ReadDir(disk)))
	require.Contains(t, w.status(0).Notices[0], "receipts behind: "+w.nas()+" is not there")

	mountNAS()
	w.write(disk+"/filler", strings.Repeat("x", 200<<10))
	require.Contains(t, w.exits(1, "backup").stderr, "no space left on device")
	w.ok("backup", "check", "--identity", w.identity())
	w.remove(disk + "/filler")
	w.ok("run", "--once")
	require.Equal(t, backupStatus{Destination: w.nas(), LastSuccess: w.backupStatus().LastSuccess}, w.backupStatus())
	require.Len(t, w.files(w.nas()), 5, "the mark, and four points of the same copy")
}

func TestARecordThatLacksWhatTheCopyHasLeavesItAlone(t *testing.T) {
	t.Parallel()
	putBack := func(w *world, names ...string) {
		for _, name := range names {
			w.remove(w.state + name)
			w.sh(fmt.Sprintf("cp -a %s/earlier%s %s%[2]s", w.dir, name, w.state))
		}
	}
	for name, befall := range map[string]func(*world){
		"rolled back":              func(w *world) { putBack(w, "") },
		"only its log rolled back": func(w *world) { putBack(w, "/log", "/head") },
		"emptied": func(w *world) {
			w.remove(w.state)
			require.Contains(w, w.exits(4, "status").stdout, "sidecar adopt "+w.nas())
			require.Contains(w, w.exits(0, "recover", "--yes").stderr, "sidecar adopt "+w.nas())
			w.record()
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.write("leak.md", "a secret\n")
			w.copyOften()
			w.sh("cp -a " + w.state + " ../earlier")
			for round := range 8 {
				w.write("note.md", lines("fact", 200+round))
				w.ok("sync")
			}
			w.ok("backup")
			before := w.files(w.nas())

			befall(w)
			w.write("leak.md", "clean\n")
			w.ok("backup")
			w.ok("purge", "--yes", "shop/leak.md")
			w.ok("backup")
			require.Subset(t, w.files(w.nas()), before)
			w.ok("backup", "check")

			other := w.elsewhere()
			require.Contains(t, other.exits(0, other.adoptFrom(w)...).stderr, "It lacks what a newer one has recorded since")
			other.ok("restore", "--yes")
			require.Equal(t, lines("fact", 207), other.read("note.md"), "the fullest copy is the one taken")
		})
	}
}

func TestTwoMachinesShareADestination(t *testing.T) {
	w := newWorld(t)
	texts := w.copyOften()
	second := w.elsewhere()
	second.smallRecord()
	second.initBackup()
	w.ok("backup", "check")

	third := w.elsewhere()
	said := third.exits(2, third.adoptFrom(w)...).stderr
	require.Contains(t, said, w.dir+"/home")
	require.Contains(t, said, second.dir+"/home")
	require.Contains(t, third.exits(2, third.adoptFrom(w, "--copy", "abc")...).stderr, "none of them is abc")
	id := decode[struct{ Copy string }](t, w.ok("backup", "--json")).Copy
	third.ok(third.adoptFrom(w, "--copy", id)...)
	third.ok("restore", "--yes")
	require.Equal(t, texts[2], third.read("note.md"))

	// The machine that has taken over is then the one to adopt from.
	third.write("note.md", texts[2]+"on the third\n")
	third.initBackup()
	w.remove(w.nas() + "/" + decode[struct{ Copy string }](t, second.ok("backup", "--json")).Copy)
	fourth := w.elsewhere()
	fourth.ok(fourth.adoptFrom(third)...)
	fourth.ok("restore", "--yes")
	require.Equal(t, third.read("note.md"), fourth.read("note.md"))
}

func TestAPurgeReachesTheCopy(t *testing.T) {
	w := newWorld(t)
	const secret = "the door code is 4711\n"
	texts := w.copyOften()
	for _, text := range []string{texts[2] + secret, texts[2] + secret + "more\n", texts[2] + "clean\n"} {
		w.write("note.md", text)
		w.ok("backup")
	}
	before := w.points()
	require.Contains(t, w.exits(0, "purge", "--yes", "shop/note.md").stderr, "has them until it next catches up")
	require.True(t, w.backupStatus().PurgePending)
	require.Contains(t, w.status(0).Notices[0], "still has what was purged")

	w.rename(w.nas(), w.nas()+"-away")
	w.exits(1, "backup")
	require.True(t, w.backupStatus().PurgePending)
	w.rename(w.nas()+"-away", w.nas())
	w.ok("backup")
	require.False(t, w.backupStatus().PurgePending)
	require.Len(t, w.points(), 1)
	require.NotContains(t, before, w.points()[0])
	plain := decryptPoint(w, w.points()[0])
	require.Contains(t, plain, texts[2]+"clean\n")
	require.NotContains(t, plain, "4711\n")

	w.write("note.md", texts[2]+secret)
	w.ok("backup")
	require.Len(t, w.points(), 2, "what is saved again is copied, and begins no new copy")
	w.ok("backup", "check", "--identity", w.identity())
}

func TestACopyThatHasWhatTheRecordCannotReadIsKept(t *testing.T) {
	w := newWorld(t)
	w.write("leak.md", "a secret\n")
	w.copyOften()
	w.write("leak.md", "clean\n")
	w.write("zebra.md", "only here\n")
	w.ok("backup")
	w.remove("zebra.md")
	for _, keys := range must(filepath.Glob(w.state + "/blobs/*.keys")) {
		raw := string((&rig{world: w}).rawDigest(digest("only here\n")))
		w.edit(keys, func(slots string) string { return strings.Replace(slots, raw, flip(raw, 0), 1) })
	}
	before := w.files(w.nas())
	w.ok("purge", "--yes", "shop/leak.md")
	require.Contains(t, w.exits(1, "backup").stderr, "the copy lacks 1 version that cannot be read here")
	require.Subset(t, w.files(w.nas()), before)
	require.True(t, w.backupStatus().PurgePending)

	w.write("zebra.md", "only here\n")
	w.ok("backup")
	require.False(t, w.backupStatus().PurgePending)
	w.ok("backup", "check", "--identity", w.identity())
}

func TestADaemonKeepsTheCopy(t *testing.T) {
	w := newWorld(t)
	w.write("note.md", "first\n")
	daemon := w.start(w.root, "--no-mount")
	w.initBackup()
	w.write("note.md", "second\n")
	w.ok("sync")
	require.Eventually(t, func() bool { return len(w.points()) == 2 }, 3*time.Minute, 100*time.Millisecond)
	require.Contains(t, decryptPoint(w, w.points()[1]), "second\n")
	daemon.signal(unix.SIGTERM)
	require.Contains(t, w.ok("status"), "copy       in "+w.nas())
}

func TestDoctorWarnsUntilThereIsACopyOnAnotherDisk(t *testing.T) {
	w := newWorld(t)
	w.smallRecord()
	verdict := func() string {
		type check struct{ Check, State, Detail string }
		checks := decode[struct{ Checks []check }](t, w.finish(w.program(sidecar, "doctor", "--json")).stdout).Checks
		found := checks[slices.IndexFunc(checks, func(c check) bool { return c.Check == "backup" })]
		return found.State + ": " + found.Detail
	}
	require.Contains(t, verdict(), "warning: the only record is on the same disk")
	w.initBackup()
	require.Contains(t, verdict(), "warning: the copy in "+w.nas()+" is on the same disk")
	mountTmpfs(t, w.dir+"/usb", "1m")
	w.ok("backup", "init", w.dir+"/usb", "--identity", w.identity())
	require.Equal(t, "ok: a copy is kept in "+w.dir+"/usb", verdict())
}

func TestAPurgeNamesTheCopyOfARecordThatWasDeleted(t *testing.T) {
	w := newWorld(t)
	w.write("a.md", secret)
	w.record()
	w.initBackup()
	older := filepath.Dir(w.points()[0])
	w.remove(w.state)
	w.ok("recover", "--yes")
	w.record()
	w.write("a.md", "clean\n")
	require.Contains(t, w.exits(0, "purge", "shop/a.md", "--yes").stderr, "The older copy "+older+" is no longer kept")
}
