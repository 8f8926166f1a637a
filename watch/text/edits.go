package text

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Edits returns the line edits that turn one text into another.
//
// udiff gives up after a hundred differences, so this first anchors on the lines
// that are unique in both texts and in the same order, and leaves it the gaps.
func Edits(before, after string) (edits []udiff.Edit) {
	from, to := 0, 0
	for _, a := range append(anchors(before, after), Anchor{len(before), len(after), 0}) {
		if older, newer := before[from:a.Before], after[to:a.After]; older != newer {
			for _, edit := range udiff.Lines(older, newer) {
				edits = append(edits, udiff.Edit{Start: from + edit.Start, End: from + edit.End, New: edit.New})
			}
		}
		from, to = a.Before+a.Length, a.After+a.Length
	}
	return edits
}

// Differing returns what is left of two texts without the whole lines that both begin and end with, and where that starts.
func Differing(a, b string) (start int, restOfA, restOfB string) {
	const stride = 256 // compared at once
	most := min(len(a), len(b))
	for start+stride <= most && a[start:start+stride] == b[start:start+stride] {
		start += stride
	}
	for start < most && a[start] == b[start] {
		start++
	}
	start = strings.LastIndexByte(a[:start], '\n') + 1
	a, b = a[start:], b[start:]
	tail, most := 0, min(len(a), len(b))
	for tail+stride <= most && a[len(a)-tail-stride:len(a)-tail] == b[len(b)-tail-stride:len(b)-tail] {
		tail += stride
	}
	for tail < most && a[len(a)-tail-1] == b[len(b)-tail-1] {
		tail++
	}
	startsLine := func(s string) bool { return tail == len(s) || s[len(s)-tail-1] == '\n' }
	if !startsLine(a) || !startsLine(b) {
		_, whole, _ := strings.Cut(a[len(a)-tail:], "\n")
		tail = len(whole)
	}
	return start, a[:len(a)-tail], b[:len(b)-tail]
}

// Anchor is where a line is in each of two texts.
type Anchor struct{ Before, After, Length int }

func anchors(before, after string) []Anchor {
	// uniqueLines maps each line to its offset, or to -1 if it is repeated.
	uniqueLines := func(text string) map[string]int {
		offsets, at := map[string]int{}, 0
		for line := range strings.Lines(text) {
			if _, repeated := offsets[line]; repeated {
				offsets[line] = -1
			} else {
				offsets[line] = at
			}
			at += len(line)
		}
		return offsets
	}
	inBefore, inAfter := uniqueLines(before), uniqueLines(after)
	var pairs []Anchor
	for line := range strings.Lines(before) {
		if at, shared := inAfter[line]; shared && at >= 0 && inBefore[line] >= 0 {
			pairs = append(pairs, Anchor{inBefore[line], at, len(line)})
		}
	}
	return LongestRising(pairs)
}

// LongestRising returns the most pairs that are in order in the later text too, by patience sorting.
func LongestRising(pairs []Anchor) []Anchor {
	var piles []int // the pair on top of each
	under := make([]int, len(pairs))
	for n, pair := range pairs {
		i, _ := slices.BinarySearchFunc(piles, pair.After, func(top, at int) int { return pairs[top].After - at })
		if i > 0 {
			under[n] = piles[i-1]
		}
		if i == len(piles) {
			piles = append(piles, 0)
		}
		piles[i] = n
	}
	found := make([]Anchor, len(piles))
	for i := len(piles) - 1; i >= 0; i-- {
		found[i] = pairs[piles[i]]
		if i > 0 {
			piles[i-1] = under[piles[i]]
		}
	}
	return found
}
