package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"sidecar/chain/event"
	"sidecar/cmd/internal/query"
)

// The units of a plot's viewBox. Its scale starts at zero, so a cliff is as high as the loss was large.
const plotWidth, plotHeight = 1000, 100

// plot is a memory's size as SVG paths.
type plot struct {
	Name       event.Text
	Files      int
	Now, Peak  int64
	Line, Area string
	Cliffs     []cliff
	IsFlat     bool
}

// cliff is a loss, and where it is in a plot.
type cliff struct {
	query.PastLoss
	X float64
}

func newPlot(m query.Sizes, from, to time.Time) plot {
	p := plot{Name: event.Text(m.Name), Files: m.Files, Now: m.Steps[len(m.Steps)-1].Size, IsFlat: len(m.Steps) == 1}
	p.Peak = slices.MaxFunc(m.Steps, func(a, b query.Step) int { return cmp.Compare(a.Size, b.Size) }).Size
	const margin = 8 // for what happened just now
	x := func(at time.Time) float64 {
		return (plotWidth - margin) * min(max(float64(at.Sub(from))/float64(max(to.Sub(from), 1)), 0), 1)
	}
	y := func(size int64) float64 {
		return plotHeight - 1 - (plotHeight-margin)*float64(size)/float64(max(p.Peak, 1))
	}
	var line strings.Builder
	fmt.Fprintf(&line, "M%.1f %.1f", x(m.Steps[0].At), y(m.Steps[0].Size))
	for _, step := range m.Steps[1:] {
		fmt.Fprintf(&line, "H%.1fV%.1f", x(step.At), y(step.Size))
	}
	p.Line = fmt.Sprintf("%sH%d", line.String(), plotWidth)
	p.Area = fmt.Sprintf("%sV%dH%.1fZ", p.Line, plotHeight, x(m.Steps[0].At))
	for _, loss := range m.Losses {
		p.Cliffs = append(p.Cliffs, cliff{loss, x(loss.Since)})
	}
	return p
}
