package query

import (
	"fmt"
	"slices"
	"time"

	"sidecar/chain"
	"sidecar/chain/fleet"
	"sidecar/cmd/internal/config"
	"sidecar/cmd/internal/ui"
	"sidecar/watch/finding"
)

// Shipping is how far a collector has followed the log.
type Shipping struct {
	URL         string     `json:"url"` // without secrets
	Name        string     `json:"name"`
	Verified    int64      `json:"verified"`
	Behind      int64      `json:"behind"`
	LastContact *time.Time `json:"last_contact"` // null if the collector has never answered
	Problem     string     `json:"problem"`
}

// AddShipping goes by what the last shipper noted, and asks nothing of the network.
func (r *Status) AddShipping(state string, ship config.Ship, head chain.Head, isWriter bool) {
	p, shipped := fleet.ReadProgress(state)
	if broker, err := fleet.ParseBroker(ship.URL); !shipped && err == nil {
		p.URL, p.Name = broker.String(), ship.Name
	}
	if p.URL == "" || head.Size == 0 || chain.IsMirror(state) {
		return
	}
	s := &Shipping{URL: p.URL, Name: p.Name, Problem: p.Problem}
	if p.Chain == head.Host {
		s.Verified = min(p.Verified, head.Size)
	}
	if !p.Contact.IsZero() {
		s.LastContact = &p.Contact
	}
	s.Behind, r.Shipping = head.Size-s.Verified, s
	// A writer that is not up yet is about to ship, and says how that went. One that is up is often a moment behind.
	if starting := isWriter && !r.Running; starting || s.Problem == "" && (s.Behind == 0 || r.Running) {
		return
	}
	notice := fmt.Sprintf("shipping to %s is %s behind", s.URL, ui.Count(s.Behind, "receipt"))
	if p.Refused() {
		notice = fmt.Sprintf("%s; nothing is shipped to %s until that is settled with sidecar fleet on the collector", s.Problem, s.URL)
	} else if s.Problem != "" {
		notice += ": " + s.Problem
	}
	r.Add(finding.OfShipping(notice, p.Refused() || p.Unvouched()))
}

// Summary returns what a host tells its collector of a report.
func (r *Status) Summary() fleet.Summary {
	own := slices.DeleteFunc(slices.Clone(r.Findings), func(f finding.Finding) bool { return f.Kind == finding.Shipping }) // which the collector knows better
	return fleet.Summary{
		State: own.Worst().State(), Running: r.Running, Fingerprint: r.Pins.Fingerprint, Differing: r.DifferingPins(), Incidents: len(r.Incidents),
	}
}
