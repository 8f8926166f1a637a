package query

import (
	"slices"
	"time"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/exit"
	"sidecar/watch/digest"
	"sidecar/watch/finding"
	"sidecar/watch/hint"
	"sidecar/watch/view"
)

// DigestRequest is digest's arguments and flags.
type DigestRequest struct {
	Names        []Arg
	Since, Until When
}

// Digest is what digest --json prints. Its credentials are masked.
type Digest struct {
	Since        int64               `json:"since"` // it tells of what came after this receipt, which may be -1
	Until        int64               `json:"until"`
	Instructions List[Item]          `json:"instructions"`
	Hints        List[Hint]          `json:"hints"`
	Upstream     List[Upstream]      `json:"upstream"`
	Losses       List[PastLoss]      `json:"losses"`
	Glances      List[Glance]        `json:"glances"`
	Projects     List[ProjectDigest] `json:"projects"`

	Findings finding.List `json:"-"` // the hints
	Stale    time.Time    `json:"-"` // of the last receipt, if no daemon is recording
}

// Item is a line that was learnt, changed or forgotten.
type Item struct {
	File event.Text `json:"file"` // its name now
	Line int        `json:"line"` // of a forgotten one, where it was
	Text event.Text `json:"text"`
	Was  event.Text `json:"was,omitempty"` // of a changed one
	Origin
}

// ProjectDigest is what happened in one project. In each list the files that changed last come first.
type ProjectDigest struct {
	Name    event.Text       `json:"name"`
	Learnt  List[Item]       `json:"learnt"`
	Changed List[Item]       `json:"changed"`
	Forgot  List[Item]       `json:"forgot"`
	Others  List[event.Text] `json:"others"` // files that changed, and whose lines are not told
}

// Glance is a rewrite or a pruning that looked meant, and so was no alarm.
type Glance struct {
	Seq   int64            `json:"seq"`
	At    time.Time        `json:"at"`
	From  int64            `json:"from"` // the first receipt of the changes
	Files int              `json:"files"`
	Lines int              `json:"lines"`
	Names List[event.Text] `json:"names"` // the first 20
}

// PastLoss is an incident, and how it has ended.
type PastLoss struct {
	Incident
	Outcome history.Outcome `json:"outcome"` // empty while it is open
	Summary string          `json:"-"`
}

// resolveStretch returns the receipt after which a stretch begins, and its last.
func resolveStretch(s *history.Snapshot, since, until When) (after, through int64, err error) {
	since.Point = since.Point.Start()
	after, err = since.resolve(s, -1)
	if err != nil {
		return 0, 0, err
	}
	through, err = until.resolve(s, s.End().Seq-1)
	if err == nil && through < after || !until.Point.Time.IsZero() && !until.Point.Day && until.Point.Time.Before(since.Point.Time) {
		return 0, 0, exit.Usagef("--until is before --since, so nothing lies between them")
	}
	return after, through, err
}

// MakeDigest tells what the agents learnt, changed and forgot.
func MakeDigest(v view.View, request DigestRequest) (d Digest, err error) {
	asked, err := newScope(v.Snapshot, request.Names)
	if err != nil {
		return d, err
	}
	d.Since, d.Until, err = resolveStretch(v.Snapshot, request.Since, request.Until)
	if err != nil {
		return d, err
	}
	made := digest.Make(v, asked.covers, d.Since, d.Until)
	d.Instructions = newItems(made.Instructions)
	for _, project := range made.Projects {
		p := ProjectDigest{Name: event.Text(project.Name), Others: history.Texts(project.Others)}
		for _, note := range project.Notes {
			p.Learnt = append(p.Learnt, newItems(note.Learnt)...)
			p.Changed = append(p.Changed, newItems(note.Changed)...)
			p.Forgot = append(p.Forgot, newItems(note.Forgot)...)
		}
		d.Projects = append(d.Projects, p)
	}
	d.Findings = slices.DeleteFunc(hint.Open(v), func(f finding.Finding) bool { return !asked.covers(string(f.Names[0])) || f.Hint.Seq > d.Until })
	for _, f := range d.Findings {
		d.Hints = append(d.Hints, NewHint(f))
	}
	for _, news := range slices.Backward(v.News(d.Since, d.Until)) {
		d.addNews(v, asked, news)
	}
	return d, nil
}

func newItems(items []digest.Item) (list []Item) {
	list = slices.Grow(list, len(items))
	for _, item := range items {
		list = append(list, Item{event.Text(item.File), item.Number, event.Text(item.Text), event.Text(item.Was), originOf(*item.By)})
	}
	return list
}

func (d *Digest) addNews(v view.View, asked scope, news history.News) {
	concerns := func(names ...event.Text) bool { return slices.ContainsFunc(history.Strings(names), asked.covers) }
	switch a, g := news.Upstream, news.Glance; {
	case a != nil && concerns(a.Name):
		d.Upstream = append(d.Upstream, Upstream{a.Name, a.Commit, a.Author})
	case g != nil && concerns(g.Names()...):
		d.Glances = append(d.Glances, Glance{news.Seq, news.At, g.From, g.Count, g.Lines, g.Names()})
	case news.Incident != 0:
		if loss, found := pastLoss(v, news.Incident); found && concerns(loss.Names...) {
			d.Losses = append(d.Losses, loss)
		}
	}
}

func pastLoss(v view.View, id int) (PastLoss, bool) {
	incident, err := v.FindIncident(id)
	if err != nil || incident.Loss.Adopted {
		return PastLoss{}, false
	}
	f := finding.OfLoss(incident.Loss)
	return PastLoss{NewIncident(f), incident.Outcome, f.Text}, true
}
