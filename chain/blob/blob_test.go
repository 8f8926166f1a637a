package blob

import (
	"bytes"
	"encoding/hex"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sidecar/chain/event"
)

var first = Place{Pack: 1}

func TestVersionsComeBackAndAreCompressedWhereItPays(t *testing.T) {
	prose := []byte("Never refund without asking.\n")
	for _, tt := range []struct {
		name    string
		content []byte
		shrinks bool
	}{
		{"empty", nil, false},
		{"small", prose, false},
		{"compressible", bytes.Repeat(prose, 100), true},
		{"incompressible", noise(4000), false},
		{"megabytes of prose", bytes.Repeat(prose, 100_000), true},
		{"megabytes of noise", noise(3 << 20), false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			dir := t.TempDir()
			store(t, dir, tt.content)
			got, err := read(dir, event.Sum(tt.content), first)
			require.NoError(t, err)
			assert.Equal(t, event.Sum(tt.content), event.Sum(got))

			if size := len(readFile(t, packPath(dir, 1))); tt.shrinks {
				assert.Less(t, size, len(tt.content)/4)
			} else {
				assert.Equal(t, headerSize+len(tt.content)+tagSize, size)
			}
		})
	}
}

func TestPacksHoldNeitherPlaintextNorKeys(t *testing.T) {
	dir, secret := t.TempDir(), []byte("the door code is 4711")
	store(t, dir, secret, append(noise(4000), secret...), bytes.Repeat(secret, 100))
	pack, keys := readFile(t, packPath(dir, 1)), readFile(t, keysPath(dir, 1))
	assert.NotContains(t, string(pack)+string(keys), "door code")

	// The nonce is constant, so a key that was used twice would be fatal.
	secrets := map[[keySize]byte]bool{}
	for ; len(keys) > 0; keys = keys[slotSize:] {
		k, ok := parseKey(keys[:slotSize])
		require.True(t, ok)
		assert.NotContains(t, string(pack), string(k.secret[:]))
		secrets[k.secret] = true
	}
	assert.Len(t, secrets, 3)
}

func TestEveryChangedByteAndEveryCutIsDamage(t *testing.T) {
	for _, content := range [][]byte{[]byte("raw"), bytes.Repeat([]byte("compressed "), 50)} {
		dir := t.TempDir()
		store(t, dir, content)
		for _, path := range []string{packPath(dir, 1), keysPath(dir, 1)} {
			sound := readFile(t, path)
			for at := range sound {
				changed := bytes.Clone(sound)
				changed[at] ^= 1
				for _, damaged := range [][]byte{changed, sound[:at]} {
					require.NoError(t, os.Remove(path))
					require.NoError(t, os.WriteFile(path, damaged, 0o600))
					_, err := read(dir, event.Sum(content), first)
					require.ErrorIs(t, err, ErrDamaged, "%s, byte %d of %d", path, at, len(damaged))
				}
			}
			require.NoError(t, os.Remove(path))
			_, err := read(dir, event.Sum(content), first)
			require.ErrorIs(t, err, ErrDamaged)
			require.NoError(t, os.WriteFile(path, sound, 0o600))
		}
		require.Equal(t, []string{string(content)}, readAll(t, dir, Place{}))
	}
}

func TestReadHashesWhatItReturns(t *testing.T) {
	dir, claimed := t.TempDir(), event.Sum([]byte("one thing"))
	sealed, err := Seal(claimed, []byte("another"), Thorough)
	require.NoError(t, err)
	w := openWriter(t, dir)
	require.NoError(t, w.Add(sealed))
	require.NoError(t, w.Sync())
	_, err = read(dir, claimed, first)
	require.ErrorIs(t, err, ErrDamaged)
}

func TestEveryEffortReadsBack(t *testing.T) {
	random, encodings := rand.New(rand.NewPCG(1, 1)), map[byte]bool{}
	for range 500 {
		content, symbols := make([]byte, random.IntN(2*longestHasty)>>random.IntN(8)), 1<<random.IntN(9)
		for i := range content {
			content[i] = byte(random.IntN(symbols))
		}
		for _, effort := range []Effort{Thorough, Hasty} {
			sealed, err := Seal(event.Sum(content), content, effort)
			require.NoError(t, err)
			require.LessOrEqual(t, len(sealed.record), headerSize+len(content)+tagSize)
			encodings[sealed.record[encodingAt]] = true
			record, err := open(sealed.record, sealed.key)
			require.NoError(t, err)
			back, err := record.decode(nil)
			require.NoError(t, err)
			require.True(t, bytes.Equal(content, back))
		}
	}
	require.Len(t, encodings, 3)
}

func TestHuffmanCodingOfFormat1StillReads(t *testing.T) {
	stream := strings.Repeat("46f851f30928", 5) + "01"
	coded, err := hex.DecodeString("0bd00180fc8543783026a4241f001f001f00" + strings.Repeat(stream, 4))
	require.NoError(t, err)
	content, err := decompress(coded, 2, 320)
	require.NoError(t, err)
	require.Equal(t, strings.Repeat("a note to keep, ", 20), string(content))
}
