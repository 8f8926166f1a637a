package history

import (
	"encoding/binary"
	"time"

	"sidecar/chain/event"
)

// indexVersion names the layout below. An index with another is rebuilt.
const indexVersion = 12

// The buckets of the index: key, then value.
const (
	metaBucket       = "meta"       // progressKey: progress
	rootsBucket      = "roots"      // name: Root
	scannedBucket    = "scanned"    // directory and selection: Root
	filesBucket      = "files"      // name: the present File
	unstoredBucket   = "unstored"   // name of a present file that is not stored: nothing
	countsBucket     = "counts"     // root: its number of present files
	versionsBucket   = "versions"   // name, NUL, seq: File
	editsBucket      = "edits"      // seq: the name, NUL, and the Cause
	newsBucket       = "news"       // seq: News
	mentionsBucket   = "mentions"   // name, NUL, seq of a receipt about it that is no change: nothing
	marksBucket      = "marks"      // seq: its offset in the log, and the hash of the line before
	timesBucket      = "times"      // milliseconds: the last seq by then
	placesBucket     = "places"     // digest: the blob.Place of each of its records
	claimsBucket     = "claims"     // digest: the key of the version that brought it into a lineage
	looseBucket      = "loose"      // name whose lineage waits to be packed: the log's size when it came to
	approvalsBucket  = "approvals"  // real path: PinRecord
	rulingsBucket    = "rulings"    // base name, a slash, digest, real path: Ruling
	unreadBucket     = "unread"     // real path: Unread
	consentsBucket   = "consents"   // real path: its Consents
	intentsBucket    = "intents"    // name: its Intents
	clonesBucket     = "clones"     // real path: storedClone
	sinceBucket      = "since"      // root: when its first scan ended
	settingsBucket   = "settings"   // real path: PinSetting
	linksBucket      = "links"      // real path: LinkApproval
	obstaclesBucket  = "obstacles"  // name: storedObstacle
	alarmsBucket     = "alarms"     // name: PinAlarm
	spansBucket      = "spans"      // root: the seqs at which watching it began and ended, by turns
	shreddedBucket   = "shredded"   // digest: the cause
	purgedBucket     = "purged"     // digest: the seq of its last purge
	packsBucket      = "packs"      // number: blob.Extent
	missingBucket    = "missing"    // digest that a receipt calls stored, and that cannot be read back: nothing
	soleBucket       = "sole"       // seq of a version: how many of its lines no later version had
	doomedBucket     = "doomed"     // digest that is shredded, and may still have a key: nothing
	burstsBucket     = "bursts"     // root, id, folder: Burst
	touchedBucket    = "touched"    // a burst's key, then a name that it updated or deleted: the seq just before that
	peaksBucket      = "peaks"      // name that has shrunk or gone within a day: its peaks
	incidentsBucket  = "incidents"  // id: Incident
	openBucket       = "open"       // id of an open incident: nothing
	restoredBucket   = "restored"   // a restore's id, then a name: the seq of what it wrote
	triesBucket      = "tries"      // name: AutoRestores
	sweepsBucket     = "sweeps"     // id: Sweep
	sessionsBucket   = "sessions"   // name: Session
	cyclesBucket     = "cycles"     // session, NUL, number: Cycle
	blocksBucket     = "blocks"     // name that a context block draws on, NUL, seq: the block as a File
	proofsBucket     = "proofs"     // hashes of a scope and of a proof: the latest Observation
	hintsBucket      = "hints"      // name: its Hints
	dismissedBucket  = "dismissed"  // seq whose hints the owner has seen: nothing
	extensionsBucket = "extensions" // digest of a hook or a server that is known: nothing
)

var buckets = []string{
	metaBucket, rootsBucket, scannedBucket, filesBucket, unstoredBucket, countsBucket, versionsBucket, timesBucket,
	placesBucket, approvalsBucket, settingsBucket, linksBucket, obstaclesBucket, alarmsBucket, spansBucket, shreddedBucket,
	doomedBucket, burstsBucket, touchedBucket, peaksBucket, incidentsBucket, openBucket, restoredBucket, triesBucket, sweepsBucket,
	sessionsBucket, cyclesBucket, blocksBucket, proofsBucket, purgedBucket, packsBucket, missingBucket, soleBucket,
	rulingsBucket, unreadBucket, consentsBucket, clonesBucket, sinceBucket, intentsBucket, claimsBucket, looseBucket, mentionsBucket, marksBucket,
	editsBucket, newsBucket, hintsBucket, dismissedBucket, extensionsBucket,
}

func int64Bytes(n int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(n)) }
func bytesInt64(b []byte) int64 { return int64(binary.BigEndian.Uint64(b)) }

func versionKey(name string, seq int64) []byte {
	return binary.BigEndian.AppendUint64([]byte(name+"\x00"), uint64(seq))
}

func versionName(key []byte) string { return string(key[:len(key)-len("\x00")-8]) }

// Files are packed by hand because a scan decodes one for every file on disk.

const (
	flagStored = 1 << iota
	flagDeleted
)

func packFile(f File) []byte {
	var flags int64
	if f.Ref.Stored {
		flags |= flagStored
	}
	if f.Deleted {
		flags |= flagDeleted
	}
	data := append(make([]byte, 0, 96), f.Ref.Hash[:]...)
	for _, n := range [...]int64{
		flags, f.Seq, f.At.UnixMilli(), f.Size, int64(f.Mode), f.ModTime.Unix(), int64(f.ModTime.Nanosecond()),
		int64(f.Stamp), int64(f.Inode), int64(len(f.Link)), int64(len(f.Withheld)), int64(len(f.Folders)),
	} {
		data = binary.AppendVarint(data, n)
	}
	for _, mode := range f.Folders {
		data = binary.AppendVarint(data, int64(mode))
	}
	data = append(append(data, f.Link...), f.Withheld...)
	for _, block := range f.Blocks {
		data = append(data, block[:]...)
	}
	return data
}

func unpackFile(name string, data []byte) File {
	take := func(n int64) []byte {
		taken := data[:n]
		data = data[n:]
		return taken
	}
	number := func() int64 {
		n, size := binary.Varint(data)
		data = data[size:]
		return n
	}
	const digestSize = int64(len(event.Digest{}))
	hash, flags := event.Digest(take(digestSize)), number()
	f := File{
		Ref: FileRef(name, hash, flags&flagStored != 0), Deleted: flags&flagDeleted != 0,
		Seq: number(), At: time.UnixMilli(number()), Size: number(), Mode: uint32(number()),
		ModTime: time.Unix(number(), number()).UTC(), Sighting: Sighting{uint64(number()), uint64(number())},
	}
	linkLength, withheldLength := number(), number()
	for range number() {
		f.Folders = append(f.Folders, uint32(number()))
	}
	f.Link, f.Withheld = event.Text(take(linkLength)), Reason(take(withheldLength))
	for len(data) > 0 {
		f.Blocks = append(f.Blocks, event.Digest(take(digestSize)))
	}
	return f
}
