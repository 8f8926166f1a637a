package backup

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"sidecar/chain"
	"sidecar/chain/event"
	"sidecar/chain/history"
)

// record is a state that is copied to a folder.
type record struct {
	*testing.T
	store    *history.Store
	to       Destination
	identity string
}

func newRecord(t *testing.T) record {
	dir := t.TempDir()
	t.Setenv("XDG_DATA_HOME", dir)
	r := record{T: t, to: Destination{Address: dir + "/copies"}, identity: dir + "/identity"}
	lock, err := chain.TryLock(dir + "/state")
	require.NoError(t, err)
	r.store, err = history.Open(lock)
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = r.store.Close(), lock.Close() })
	recipient, _, err := RecipientOf(r.identity)
	require.NoError(t, err)
	require.NoError(t, r.to.Mark(t.Context()))
	require.NoError(t, Init(t.Context(), lock.Dir(), Setup{Destination: r.to, Recipient: recipient}))
	return r
}

func (r record) save(contents ...string) {
	var changes []history.Record
	for _, content := range contents {
		digest := event.Sum([]byte(content))
		require.NoError(r, r.store.Put(digest, []byte(content)))
		changes = append(changes, history.Change{File: history.File{Ref: history.FileRef("shop/a.md", digest, true), Size: int64(len(content))}})
	}
	_, err := r.store.Commit(changes, nil)
	require.NoError(r, err)
}

func (r record) catchUp() Result {
	result, err := (&Copier{State: r.store.Dir()}).CatchUp(r.Context(), func() ([]byte, error) {
		checkpoint, err := history.Ask(&r.store.Reader, (*history.Snapshot).Checkpoint)
		return []byte(checkpoint), err
	})
	require.NoError(r, err)
	return result
}

func (r record) unpack() Unpacked {
	identities, err := ReadIdentities(r.identity)
	require.NoError(r, err)
	source, err := Open(r.Context(), r.to, identities)
	require.NoError(r, err)
	copies, err := source.Copies(r.Context())
	require.NoError(r, err)
	require.Len(r, copies, 1)
	u, err := source.Unpack(r.Context(), copies[0], r.TempDir(), new(atomic.Int64))
	require.NoError(r, err)
	require.NoError(r, u.Damage)
	require.Zero(r, u.Lacking)
	return u
}

func (r record) points() []string {
	paths, err := filepath.Glob(r.to.Address + "/*/*" + Suffix)
	require.NoError(r, err)
	return paths
}

func TestALongHistoryIsSentAsShallowDeltasInSeveralPoints(t *testing.T) {
	r := newRecord(t)
	text, versions := strings.Repeat("A line that stays as it is.\n", 2000), []string{}
	for i := range 700 {
		text += fmt.Sprintln("entry", i)
		versions = append(versions, text)
	}
	r.save(versions...)
	result := r.catchUp()
	require.Len(t, r.points(), 2)
	require.Less(t, result.Sent, int64(700*200), "little more than the receipts")
	require.Equal(t, 700, r.unpack().Versions)

	entries, err := os.ReadFile(inState(r.store.Dir(), "sent"))
	require.NoError(t, err)
	for i := range 700 {
		require.EqualValues(t, i%64, entries[(i+1)*entrySize-1])
	}
}

func TestAPointThatWasStoredAndNeverNotedIsReplaced(t *testing.T) {
	r := newRecord(t)
	r.save("first")
	before := r.catchUp().Setup
	r.save("second")
	r.catchUp()
	orphan := r.points()[1]
	before.Copy.Pending = []string{strings.TrimPrefix(orphan, r.to.Address+"/")}
	require.NoError(t, before.save(r.store.Dir()))
	require.Equal(t, 2, r.unpack().Versions)

	r.save("third")
	require.Equal(t, before.Copy.ID, r.catchUp().Copy.ID)
	require.Len(t, r.points(), 2)
	require.NoFileExists(t, orphan)
	require.Equal(t, 3, r.unpack().Versions)
}

func TestACopyThatHasOutgrownTheRecordIsMadeAgain(t *testing.T) {
	r := newRecord(t)
	r.save("first")
	r.catchUp()
	r.save("second")
	setup := r.catchUp().Setup
	setup.Copy.FirstCost = (setup.Copy.Cost - slack + 1) / 2 // less than nothing, in place of a copy of 64 MiB
	require.NoError(t, setup.save(r.store.Dir()))
	require.Equal(t, setup.Copy.ID, r.catchUp().Copy.ID)

	setup.Copy.FirstCost -= 2
	require.NoError(t, setup.save(r.store.Dir()))
	require.NotEqual(t, setup.Copy.ID, r.catchUp().Copy.ID)
	require.Len(t, r.points(), 1)
	require.Equal(t, 2, r.unpack().Versions)
}

func TestALostLedgerOnlyHasContentSentAgain(t *testing.T) {
	r := newRecord(t)
	r.save("first", "second")
	r.catchUp()
	require.NoError(t, os.Remove(inState(r.store.Dir(), "sent")))
	r.save("first", "third")
	r.catchUp()
	require.Equal(t, 3, r.unpack().Versions)
}

func TestTheLongestRunIsFoundAmongForksAndStrangers(t *testing.T) {
	const id = "0123456789abcdef"
	listed := []object{{name: markName}, {name: id + "/" + draftName}, {name: id + "/000001-a-b (conflicted copy)" + Suffix + ".tmp"}}
	for _, p := range []point{{id, 2, "c", "d", 1}, {id, 1, "a", "b", 9}, {id, 1, "a", "c", 1}, {id, 0, noSum, "a", 1}, {id, 4, "e", "f", 1}} {
		listed = append(listed, object{p.name(), p.size})
	}
	var sums string
	for _, p := range longestRun(pointsIn(listed)) {
		sums += p.sum
	}
	require.Equal(t, "acd", sums)
}

func TestS3IsFoundFromTheVariablesAndTheProfile(t *testing.T) {
	config := t.TempDir() + "/config"
	text := "\ufeff[default]\r\nregion = eu-west-1\r\n\r\n[profile nas]\r\nendpoint_url = http://127.0.0.1:9\r\ns3 =\r\n  max_queue_size = 9\r\n"
	require.NoError(t, os.WriteFile(config, []byte(text), 0o600))
	for _, name := range []string{"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_PROFILE"} {
		t.Setenv(name, "")
	}
	t.Setenv("AWS_CONFIG_FILE", config)
	found := func() Destination {
		to, err := NewDestination("S3://bucket/of/mine/")
		require.NoError(t, err)
		return to
	}
	require.Equal(t, Destination{"s3://bucket/of/mine", S3{"https://s3.amazonaws.com", "eu-west-1", "default"}}, found())
	t.Setenv("AWS_PROFILE", "nas")
	t.Setenv("AWS_REGION", "home")
	require.Equal(t, S3{"http://127.0.0.1:9", "home", "nas"}, found().S3)
}

func TestNothingIsWrittenToAFolderThatHasLostItsMark(t *testing.T) {
	dir := t.TempDir()
	require.ErrorIs(t, folder(dir).put(t.Context(), "0123456789abcdef/point", nil), ErrNoMark)
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Empty(t, entries)
}
