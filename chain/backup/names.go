package backup

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Suffix ends the name of every point.
const Suffix = ".sidecar.age"

const (
	idSize = 8
	noSum  = "0000000000000000" // stands for the point before the first
)

func newCopyID() string {
	var id [idSize]byte
	_, _ = rand.Read(id[:]) // it cannot fail
	return hex.EncodeToString(id[:])
}

func isCopyID(text string) bool {
	id, err := hex.DecodeString(text)
	return err == nil && len(id) == idSize
}

// sumOf lets a machine that cannot decrypt a point tell whether it has changed.
func sumOf(encrypted []byte) string {
	sum := sha256.Sum256(encrypted)
	return hex.EncodeToString(sum[:idSize])
}

// point is what an object's name says of it.
type point struct {
	copy          string
	number        int
	previous, sum string
	size          int64
}

func (p point) name() string {
	return fmt.Sprintf("%s/%06d-%s-%s%s", p.copy, p.number, p.previous, p.sum, Suffix)
}

// pointsIn returns those among some objects, by copy and number.
func pointsIn(objects []object) (points []point) {
	for _, o := range objects {
		id, base, _ := strings.Cut(strings.TrimSuffix(o.name, Suffix), "/")
		parts := strings.Split(base, "-")
		number, err := strconv.Atoi(parts[0])
		if err != nil || len(parts) != 3 || !isCopyID(id) {
			continue
		}
		if p := (point{id, number, parts[1], parts[2], o.size}); p.name() == o.name {
			points = append(points, p)
		}
	}
	slices.SortFunc(points, func(a, b point) int {
		return cmp.Or(cmp.Compare(a.copy, b.copy), cmp.Compare(a.number, b.number), cmp.Compare(a.size, b.size))
	})
	return points
}

// runTo returns the points of a copy from its first to the one with a sum, or nil if any is missing.
func runTo(points []point, sum string) (run []point) {
	for _, p := range slices.Backward(points) {
		if p.sum == sum {
			run, sum = append(run, p), p.previous
		}
	}
	if sum != noSum {
		return nil
	}
	slices.Reverse(run)
	return run
}

// longestRun returns the most points that follow each other from a copy's first.
// A copy forks where a writer was cut off, and then sent the same receipts again.
func longestRun(points []point) []point {
	reached, last := map[string]bool{noSum: true}, noSum
	for _, p := range points {
		if reached[p.previous] {
			reached[p.sum], last = true, p.sum
		}
	}
	return runTo(points, last)
}
