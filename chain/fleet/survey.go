package fleet

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"sidecar/chain"
	"sidecar/chain/event"
)

// The states of a host and of a fleet, which are those of status.
const (
	OK        = "ok"
	Degraded  = "degraded"
	Attention = "attention"
	Broken    = "broken"
)

var severity = []string{OK, Degraded, Attention, Broken}

func worse(a, b string) string {
	return severity[max(slices.Index(severity, a), slices.Index(severity, b))]
}

// AnyPins is the [SurveyOptions.Pins] of a fleet whose hosts are meant to differ.
const AnyPins = "any"

// SurveyOptions say what is expected of hosts.
type SurveyOptions struct {
	Silence time.Duration // after which a host is silent
	Pins    string        // how the fingerprint should start; empty for the one that most hosts have
	Deep    bool          // verify every copy, not only its head
}

// Survey is what fleet --json prints.
type Survey struct {
	State      string `json:"state"`
	Collecting bool   `json:"collecting"`
	Key        string `json:"key"`     // the collector's own, once it has run
	Pins       string `json:"pins"`    // the fingerprint that hosts are held to, if any
	Divided    bool   `json:"divided"` // hosts' pins differ, and no fingerprint is that of most
	Hosts      []Host `json:"hosts"`
}

// Host is one host as the collector knows it.
type Host struct {
	Name        string     `json:"name"`
	State       string     `json:"state"`
	LastContact *time.Time `json:"last_contact"` // null if there has been none
	Silent      bool       `json:"silent"`
	Refused     bool       `json:"refused"` // it ships, and is not on the allowlist
	Verified    int64      `json:"verified"`
	Behind      int64      `json:"behind"` // receipts that it had at that contact and the copy lacks
	Fingerprint string     `json:"fingerprint"`
	OddPins     bool       `json:"odd_pins"`
	Alarms      []Alarm    `json:"alarms"`
	Reported    Summary    `json:"reported"` // at that contact

	Key     string        `json:"key"`
	Chain   string        `json:"chain"`
	Copy    event.Text    `json:"copy"`    // a state folder, once anything is verified
	Verdict chain.Verdict `json:"verdict"` // on the copy
	Problem event.Text    `json:"problem"` // with the copy
	Earlier []event.Text  `json:"earlier"` // copies that were replaced
}

// Survey reports on every host, by name. It writes nothing.
func (s Store) Survey(options SurveyOptions) (Survey, error) {
	survey := Survey{State: Degraded, Collecting: chain.HasWriter(s.dir), Hosts: []Host{}}
	folders, err := os.ReadDir(s.notesPath("", ""))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return survey, err
	}
	if key, err := s.readKey(); err == nil {
		survey.Key = key.public()
	}
	hosts := make([]Host, len(folders))
	var reading errgroup.Group
	reading.SetLimit(runtime.GOMAXPROCS(0))
	for i, folder := range folders {
		if folder.IsDir() && CheckName(folder.Name()) == nil {
			reading.Go(func() error {
				hosts[i] = s.describe(folder.Name(), options)
				return nil
			})
		}
	}
	_ = reading.Wait() // each host's failure is in its row
	survey.Hosts = slices.DeleteFunc(hosts, func(h Host) bool { return h.Name == "" })
	if len(survey.Hosts) > 0 {
		survey.State = OK
	}
	if options.Pins == "" {
		survey.Pins = usualPins(survey.Hosts)
		survey.Divided = survey.Pins == "" && slices.ContainsFunc(survey.Hosts, func(h Host) bool { return h.Fingerprint != "" })
	} else if options.Pins != AnyPins {
		survey.Pins = options.Pins
	}
	for i := range survey.Hosts {
		h := &survey.Hosts[i]
		h.OddPins = h.Fingerprint != "" && !strings.HasPrefix(h.Fingerprint, survey.Pins)
		if h.OddPins {
			h.State = worse(h.State, Attention)
		}
		survey.State = worse(survey.State, h.State)
	}
	return survey, nil
}

// describe judges a host by itself. The result is zero for one that was forgotten.
func (s Store) describe(name string, options SurveyOptions) Host {
	var t trust
	err := readJSON(s.notesPath(name, "trust"), &t)
	if t.Forgotten {
		return Host{}
	}
	heard := s.readContact(name)
	h := Host{
		Name: name, State: worse(OK, heard.Summary.State), Silent: time.Since(heard.At) > options.Silence,
		Fingerprint: heard.Summary.Fingerprint, Alarms: append([]Alarm{}, t.Alarms...), Reported: heard.Summary,
		Key: t.Key, Verdict: "none", Problem: event.Text(heard.Failure), Earlier: []event.Text{},
	}
	if heard.Refused != "" {
		h.Refused, h.Silent, h.Key = true, false, cmp.Or(t.Key, heard.Refused)
	}
	if !heard.At.IsZero() {
		h.LastContact = &heard.At
	}
	copyErr := h.checkCopy(s.copyDir(name), options.Deep || heard.Failure != "")
	if err := errors.Join(err, copyErr); err != nil {
		h.Problem = event.Text(err.Error())
	}
	h.Behind = max(0, heard.Size-h.Verified)
	if h.Silent || h.Refused || h.Problem != "" {
		h.State = worse(h.State, Degraded)
	}
	for i, a := range h.Alarms {
		h.Alarms[i].Evidence = event.Text(s.evidence(name, a.ID))
		h.State = worse(h.State, Attention)
		if a.Kind == Rollback || a.Kind == Fork {
			h.State = Broken
		}
	}
	notes, _ := os.ReadDir(s.notesPath(name, ""))
	for _, note := range notes {
		if strings.HasPrefix(note.Name(), "earlier-") {
			h.Earlier = append(h.Earlier, event.Text(s.notesPath(name, note.Name())))
		}
	}
	return h
}

// checkCopy fills in what the copy says of a host. Having none yet is no error.
func (h *Host) checkCopy(dir string, deep bool) error {
	verify := chain.VerifyHead
	if deep {
		verify = chain.Verify
	}
	report, err := verify(dir)
	if errors.Is(err, chain.ErrNoRecord) {
		return nil
	} else if err != nil {
		return err
	}
	h.Copy, h.Verdict, h.Chain, h.Verified = event.Text(dir), report.Verdict, report.Head.Host, report.Head.Size
	if report.Verdict.ForbidsWriting() {
		h.State = Broken
	}
	if report.Verdict != chain.Intact {
		return errors.New("the copy is " + string(report.Verdict) + ": " + report.Detail)
	}
	return nil
}

// usualPins returns the fingerprint of more than half of the hosts that have one, or "".
func usualPins(hosts []Host) string {
	counts, voters := map[string]int{}, 0
	for _, h := range hosts {
		if h.Fingerprint != "" {
			counts[h.Fingerprint]++
			voters++
		}
	}
	for fingerprint, count := range counts {
		if 2*count > voters {
			return fingerprint
		}
	}
	return ""
}
