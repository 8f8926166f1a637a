package history

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sidecar/chain"
)

func recoverState(t *testing.T, dir string, confirmed bool) (Recovery, error) {
	t.Helper()
	lock, err := chain.TryLock(dir)
	require.NoError(t, err)
	defer lock.Close()
	return Recover(lock, nil, func(string) bool { return confirmed })
}

// spoilFirstLine makes the first receipt unreadable and leaves it a line.
func spoilFirstLine(log []byte) []byte { return append([]byte("#"), log[1:]...) }

func TestRecoverCarriesSoundVersionsAndLapsesApprovals(t *testing.T) {
	dir := t.TempDir()
	w := openWriter(t, dir)
	pin := w.put("shop/CLAUDE.md", "rules")
	old := w.commit(RunStarted{}, addShop, pin, approve(pin.File),
		PinSetting{Actor: owner, Name: "shop/a.md", Path: "/shop/a.md", To: true},
		PinSetting{Actor: owner, Name: "shop/SOUL.md", Path: "/shop/SOUL.md", From: true},
		LinkApproval{Actor: owner, Name: "shop/link", Path: "/shop/link", To: "/elsewhere"},
		w.put("shop/a.md", "one"), w.put("shop/a.md", "two"), w.put("shop/b.md", "lost"))
	w.stop()
	rewrite(t, logPath(dir), spoilFirstLine)
	rewrite(t, packPath(dir), flipLastByte)
	damaged := readFile(t, logPath(dir))

	recovery, err := recoverState(t, dir, true)
	require.NoError(t, err)
	assert.Equal(t, chain.Altered, recovery.Verdict)
	assert.Equal(t, 3, recovery.Carried)
	assert.Equal(t, 1, recovery.Lost)
	assert.Equal(t, damaged, readFile(t, logPath(string(recovery.Evidence))))
	assert.Equal(t, VersionReport{Verified: 3, Damaged: []Damage{}}, verifyVersions(t, dir))

	w = openWriter(t, dir)
	assert.Equal(t, map[string]string{"shop/CLAUDE.md": "rules", "shop/a.md": "two"}, present(t, &w.Reader))
	view(t, &w.Reader, func(s *Snapshot) {
		versions := slices.Collect(s.Versions("shop/a.md"))
		require.Len(t, versions, 2)
		assert.Equal(t, old[0].At, versions[0].At)
		assert.True(t, s.Doubtful())
		require.Len(t, s.Pins(), 1)
		assert.True(t, s.Pins()[0].Lapsed)
		assert.Empty(t, slices.Collect(s.Approved().Below("shop")))
		assert.Equal(t, map[string]bool{"/shop/a.md": true}, s.PinSettings(), "an unpinning lapses too")
		assert.False(t, s.LinkApproved(link("shop/link", "/elsewhere")))
	})

	again := approve(version("shop/CLAUDE.md", "new rules"))
	again.Also = true
	w.commit(again)
	view(t, &w.Reader, func(s *Snapshot) {
		assert.False(t, s.Doubtful())
		assert.Equal(t, []PinRecord{{Path: again.Path, Versions: []Approved{*again.To}}}, s.Pins(), "no lapsed version comes back")
	})
}

// recoverWithTail damages a log that ends in an unsigned receipt, and returns the files that are carried.
func recoverWithTail(t *testing.T, damage func(log []byte) []byte) map[string]string {
	t.Helper()
	dir := t.TempDir()
	save(t, dir, "shop/a.md", "a", "shop/b.md", "b", "shop/signed.md", "signed")
	head := readFile(t, filepath.Join(dir, "head"))
	save(t, dir, "shop/unsigned.md", "unsigned")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "head"), head, 0o600))
	rewrite(t, logPath(dir), damage)
	_, err := recoverState(t, dir, true)
	require.NoError(t, err)
	return present(t, openReader(t, dir))
}

func TestRecoverNeverCarriesAnUnsignedTail(t *testing.T) {
	assert.Equal(t, map[string]string{"shop/b.md": "b", "shop/signed.md": "signed"}, recoverWithTail(t, spoilFirstLine))
}

func TestRecoverChangesNothingUnlessNeededAndConfirmed(t *testing.T) {
	dir := t.TempDir()
	save(t, dir, "shop/a.md", "a")
	_, err := recoverState(t, dir, true)
	require.ErrorIs(t, err, errSound)

	rewrite(t, logPath(dir), bytes.ToUpper)
	before := contents(t, dir)
	recovery, err := recoverState(t, dir, false)
	require.NoError(t, err)
	assert.Zero(t, recovery)
	assert.Equal(t, before, contents(t, dir))
}

func TestRecoverAlsoClearsDamageToVersionsAlone(t *testing.T) {
	dir := t.TempDir()
	save(t, dir, "shop/a.md", "sound", "shop/b.md", "lost")
	rewrite(t, packPath(dir), flipLastByte)
	_, err := recoverState(t, dir, true)
	require.NoError(t, err)
	assert.Equal(t, VersionReport{Verified: 1, Damaged: []Damage{}}, verifyVersions(t, dir))
}

func TestRecoverFindsTheTailWhenDamageChangesTheNumberOfLines(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"line removed": func(log []byte) []byte { return log[bytes.IndexByte(log, '\n')+1:] },
		"lines joined": func(log []byte) []byte { return bytes.Replace(log, []byte("\n"), []byte(" "), 1) },
		"line split":   func(log []byte) []byte { return bytes.Replace(log, []byte(","), []byte("\n"), 1) },
	} {
		carried := recoverWithTail(t, damage)
		assert.Contains(t, carried, "shop/signed.md", name)
		assert.NotContains(t, carried, "shop/unsigned.md", name)
	}
}
