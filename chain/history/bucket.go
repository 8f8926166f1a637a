package history

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"iter"

	bolt "go.etcd.io/bbolt"
)

// bucket is a table of the index. bbolt checks no data, so each value ends with a
// checksum of itself and its key. A mismatch is a panic, which guard catches.
type bucket struct{ raw *bolt.Bucket }

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func entrySum(key, value []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, value)
}

// checked returns an entry without its checksum. A nil key is no entry.
func checked(key, stored []byte) ([]byte, []byte) {
	if key == nil {
		return nil, nil
	}
	end := len(stored) - crc32.Size
	if end < 0 || binary.BigEndian.Uint32(stored[end:]) != entrySum(key, stored[:end]) {
		panic(fmt.Errorf("%w: an entry fails its checksum", ErrIndexDamaged))
	}
	return key, stored[:end]
}

// get returns nil if there is no entry.
func (b bucket) get(key []byte) []byte {
	stored := b.raw.Get(key)
	if stored == nil {
		return nil
	}
	_, value := checked(key, stored)
	return value
}

// put takes the value over.
func (b bucket) put(key, value []byte) {
	must(b.raw.Put(key, binary.BigEndian.AppendUint32(value, entrySum(key, value))))
}

func (b bucket) delete(key []byte) { must(b.raw.Delete(key)) }

// deletePrefix removes the entries that have a prefix.
func (b bucket) deletePrefix(prefix string) {
	var keys [][]byte
	for key := range b.seekPrefix(prefix, "") {
		keys = append(keys, bytes.Clone(key))
	}
	for _, key := range keys {
		b.delete(key)
	}
}

// seek returns the first entry that is not before a key.
func (b bucket) seek(from []byte) (key, value []byte) { return checked(b.raw.Cursor().Seek(from)) }

func (b bucket) isEmpty() bool {
	first, _ := b.seek(nil)
	return first == nil
}

// seekBefore returns the last entry before a key.
func (b bucket) seekBefore(limit []byte) (key, value []byte) {
	c := b.raw.Cursor()
	if key, _ := c.Seek(limit); key == nil {
		return checked(c.Last())
	}
	return checked(c.Prev())
}

// seekPrefix yields in order the entries that have a prefix and are not before from.
func (b bucket) seekPrefix(prefix, from string) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		c, wanted := b.raw.Cursor(), []byte(prefix)
		key, value := checked(c.Seek([]byte(max(prefix, from))))
		for read := 1; key != nil && bytes.HasPrefix(key, wanted) && yield(key, value); read++ {
			if read%(1<<11) == 0 {
				shedPages(b.raw.Tx())
			}
			key, value = checked(c.Next())
		}
	}
}

func getJSON[T any](b bucket, key string) (value T, found bool) {
	data := b.get([]byte(key))
	if data != nil {
		must(json.Unmarshal(data, &value))
	}
	return value, data != nil
}

func putJSON[T any](b bucket, key string, value T) {
	data, err := json.Marshal(value)
	must(err)
	b.put([]byte(key), data)
}

func allJSON[T any](b bucket) []T { return prefixedJSON[T](b, "") }

// prefixedJSON returns the values whose keys have a prefix.
func prefixedJSON[T any](b bucket, prefix string) []T {
	values := []T{}
	for _, data := range b.seekPrefix(prefix, "") {
		var value T
		must(json.Unmarshal(data, &value))
		values = append(values, value)
	}
	return values
}
