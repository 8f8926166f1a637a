package database

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"maps"
)

const (
	logMagic      = 0x377f0682 // with the last bit set, its checksums are big-endian
	formatVersion = 3007000
	logHeaderSize = 32
	frameHeader   = 24

	rollbackMagic      = "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7"
	rollbackHeaderSize = 28

	longestJournal = 1 << 30
)

func number(b []byte, at int) int64 { return int64(binary.BigEndian.Uint32(b[at:])) }

func isPowerOfTwo(n, least int64) bool { return least <= n && n <= 1<<16 && n&(n-1) == 0 }

func isPageSize(n int64) bool { return isPowerOfTwo(n, 512) }

// headOf returns the first bytes of a file, or nil if it has too few.
func headOf(file io.ReaderAt, size int) ([]byte, error) {
	head := make([]byte, size)
	_, err := file.ReadAt(head, 0)
	if err != nil {
		return nil, unlessEOF(err)
	}
	return head, nil
}

// unlessEOF lets a journal end anywhere, as it does for SQLite.
func unlessEOF(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return err
}

// overlay is what a journal does to its database. The zero value does nothing.
type overlay struct {
	journal  io.ReaderAt
	pageSize int64
	size     int64           // of the database, in bytes
	pages    map[int64]int64 // by page number: where the journal has its bytes
	sum      logSum          // a log's, as of its last commit
}

// applyTo takes the main file's bytes over.
func (o overlay) applyTo(image []byte) ([]byte, error) {
	if o.journal == nil {
		return image, nil
	}
	missing := max(0, o.size-int64(len(image)))
	image = append(image, make([]byte, missing)...)[:o.size]
	for page, offset := range o.pages {
		end := page * o.pageSize
		if end > o.size {
			continue
		}
		_, err := o.journal.ReadAt(image[end-o.pageSize:end], offset)
		if err != nil {
			return nil, err
		}
	}
	return image, nil
}

// logSum is the checksum that runs through a write-ahead log.
type logSum [2]uint32

func (s logSum) add(data []byte, bigEndian bool) logSum {
	a, b := s[0], s[1]
	for ; bigEndian && len(data) >= 8; data = data[8:] {
		a += binary.BigEndian.Uint32(data) + b
		b += binary.BigEndian.Uint32(data[4:]) + a
	}
	for ; len(data) >= 8; data = data[8:] {
		a += binary.LittleEndian.Uint32(data) + b
		b += binary.LittleEndian.Uint32(data[4:]) + a
	}
	return logSum{a, b}
}

func sumAt(b []byte) logSum {
	return logSum{binary.BigEndian.Uint32(b), binary.BigEndian.Uint32(b[4:])}
}

// logHeader begins one generation of a write-ahead log. Within a generation, a committed frame never changes.
type logHeader []byte

// readLogHeader returns nil if the log has none that is valid.
func readLogHeader(log io.ReaderAt) (logHeader, error) {
	head, err := headOf(log, logHeaderSize)
	h := logHeader(head)
	if h == nil || number(h, 0)&^1 != logMagic || number(h, 4) != formatVersion || !isPageSize(h.pageSize()) {
		return nil, err
	}
	if (logSum{}).add(h[:24], h.isBigEndian()) != sumAt(h[24:]) {
		return nil, nil
	}
	return h, nil
}

func (h logHeader) pageSize() int64   { return number(h, 8) }
func (h logHeader) salts() []byte     { return h[16:24] }
func (h logHeader) isBigEndian() bool { return h[3]&1 == 1 }

// allFrames is more than any log has.
const allFrames = longestJournal

// committed returns the whole transactions among a log's first frames, and whether another follows them.
func (h logHeader) committed(log io.ReaderAt, frames int64) (o overlay, more bool, err error) {
	frame := make([]byte, frameHeader+h.pageSize())
	stream := bufio.NewReaderSize(io.NewSectionReader(log, logHeaderSize, longestJournal), 128<<10)
	pages, pending := map[int64]int64{}, map[int64]int64{}
	sum := sumAt(h[24:])
	for n := int64(0); ; n++ {
		_, err := io.ReadFull(stream, frame)
		if err != nil {
			return o, false, unlessEOF(err)
		}
		page, pagesAfter := number(frame, 0), number(frame, 4)
		sum = sum.add(frame[:8], h.isBigEndian()).add(frame[frameHeader:], h.isBigEndian())
		if page == 0 || !bytes.Equal(frame[8:16], h.salts()) || sum != sumAt(frame[16:]) {
			return o, false, nil
		}
		pending[page] = logHeaderSize + n*int64(len(frame)) + frameHeader
		if pagesAfter == 0 {
			continue
		}
		if n >= frames {
			return o, true, nil
		}
		maps.Copy(pages, pending)
		pending = map[int64]int64{}
		o = overlay{log, h.pageSize(), pagesAfter * h.pageSize(), pages, sum}
	}
}

// published returns how many frames of a log its index shows to readers.
func (h logHeader) published(index io.ReaderAt) int64 {
	const size = 48 // of the index's header, which is there twice
	head, _ := headOf(index, 2*size)
	if head == nil || !bytes.Equal(head[:size], head[size:]) || !bytes.Equal(head[32:40], h.salts()) {
		return allFrames
	}
	return int64(binary.NativeEndian.Uint32(head[16:]))
}

// readRollbackHeader returns nil for a journal that is at rest, or whose transaction has not touched the database yet.
func readRollbackHeader(journal io.ReaderAt) ([]byte, error) {
	h, err := headOf(journal, rollbackHeaderSize)
	if !bytes.HasPrefix(h, []byte(rollbackMagic)) || !isPowerOfTwo(number(h, 20), 32) || !isPageSize(number(h, 24)) {
		return nil, err
	}
	return h, nil
}

// undone returns what takes a rollback journal's transaction back. The journal is
// a row of segments, each with a header that starts on a sector of its own.
func undone(journal io.ReaderAt, first []byte) (overlay, error) {
	sector, pageSize := number(first, 20), number(first, 24)
	o := overlay{journal: journal, pageSize: pageSize, size: number(first, 16) * pageSize, pages: map[int64]int64{}}
	header, record := make([]byte, rollbackHeaderSize), make([]byte, 4+pageSize+4)
	for offset := int64(0); ; offset = (offset + sector - 1) / sector * sector {
		_, err := journal.ReadAt(header, offset)
		if err != nil || !bytes.HasPrefix(header, []byte(rollbackMagic)) {
			return o, unlessEOF(err)
		}
		offset += sector
		for range number(header, 8) { // with all bits set, for as far as the file goes
			_, err := journal.ReadAt(record, offset)
			if err != nil || !isWholeRecord(record, number(header, 12)) {
				return o, unlessEOF(err)
			}
			o.pages[number(record, 0)] = offset + 4
			offset += int64(len(record))
		}
	}
}

func isWholeRecord(record []byte, nonce int64) bool {
	page, sum := record[4:len(record)-4], uint32(nonce)
	for i := len(page) - 200; i > 0; i -= 200 {
		sum += uint32(page[i])
	}
	return number(record, 0) != 0 && int64(sum) == number(record, len(record)-4)
}

// Fold returns a database with the commits of a write-ahead log, both of which were copied earlier.
// It reports false if the log has none, or the result would be longer than a limit.
func Fold(main, log []byte, limit int64) ([]byte, bool) {
	header, _ := readLogHeader(bytes.NewReader(log))
	if header == nil {
		return nil, false
	}
	o, _, _ := header.committed(bytes.NewReader(log), allFrames)
	if o.journal == nil || o.size > limit {
		return nil, false
	}
	image, err := o.applyTo(bytes.Clone(main))
	return image, err == nil
}
