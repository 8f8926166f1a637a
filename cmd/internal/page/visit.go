package page

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/query"
	"sidecar/cmd/internal/report"
	"sidecar/cmd/internal/ui"
	"sidecar/memory/secret"
)

// views are the site's pages, by the last element of their paths. Each has a template, which it renders.
var views = map[string]func(context.Context, *visit) error{
	"": overview, "digest": digest, "timeline": timeline, "files": folder, "search": search, "limits": limits,
	"text": fileText, "versions": fileVersions, "diff": fileDiff, "blame": fileBlame,
}

// visit is one request.
type visit struct {
	ui.Invocation
	View    string
	Params  url.Values
	session *client.Session
	secrets secret.Known // of the file that is shown
	body    bytes.Buffer
}

func (s *Site) serveView(w http.ResponseWriter, r *http.Request, name string) {
	v := &visit{Invocation: s.Invocation, View: name, Params: r.URL.Query(), session: s.Connect()}
	defer v.session.Close()
	labels, _ := client.Ask(r.Context(), v.session, engine.Labels, true) // without them, names are shown as they are stored
	v.Label = labels.Apply
	show, exists := views[name]
	if !exists {
		http.NotFound(w, r)
		return
	}
	status := http.StatusOK
	if err := show(r.Context(), v); err != nil {
		status = v.fail(exit.Of(err))
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = v.body.WriteTo(w) // the browser may have gone
}

// fail renders an error in the place of a page, and returns its status.
func (v *visit) fail(failure *exit.Error) int {
	v.body.Reset()
	if err := render(v, "error", "This cannot be shown", failure); err != nil {
		v.body.WriteString(template.HTMLEscapeString(err.Error()))
	}
	return cmp.Or(map[int]int{exit.Usage: http.StatusBadRequest, exit.Attention: http.StatusNotFound}[failure.Code], http.StatusInternalServerError)
}

// render parses its template afresh, which takes about a millisecond, so that the functions can be the visit's own.
func render[Data any](v *visit, name, title string, data Data) error {
	t, err := template.New("layout.html").Funcs(v.functions()).ParseFS(files, "templates/layout.html", "templates/"+name+".html")
	if err != nil {
		return err
	}
	return t.Execute(&v.body, struct {
		Title, View, Search string
		Data                Data
	}{title, v.View, v.Params.Get("q"), data})
}

func (v *visit) functions() template.FuncMap {
	return template.FuncMap{
		"name": func(name event.Text) string { return v.Show(string(name)) },
		"show": v.Show,
		"line": func(text event.Text) string { return v.safeLine(string(text)) },
		"link": link,

		"command": v.Command,
		"author":  func(o query.Origin) string { return ui.Escape(report.AuthorAndSession(o)) },
		"minute":  func(at time.Time) string { return at.Local().Format(report.Minute) },
		"bytes":   func(n int64) string { return humanize.Bytes(uint64(max(n, -n))) },
		"count":   func(n int) string { return humanize.Comma(int64(n)) },
		"tone": func(t ui.Tone) string {
			return map[ui.Tone]string{ui.Good: "good", ui.Warning: "warning", ui.Bad: "bad"}[t]
		},
		"unlisted": report.Unlisted,
		"some":     ui.Count[int],
		"lifetime": report.Lifetime,
		"why":      func(u query.Unloaded) string { return v.Show(report.WhyUnloaded(u)) },
	}
}

// safeLine masks a line's credentials, and makes its hidden characters show.
func (v *visit) safeLine(line string) string { return ui.EscapeKeepingTabs(v.secrets.Mask(line)) }

// link returns the URL of a view of a file, at a receipt unless that is 0.
func link(view string, name event.Text, seq int64) string {
	params := url.Values{"name": {string(name)}}
	if seq != 0 {
		params.Set("at", fmt.Sprint(seq))
	}
	return view + "?" + params.Encode()
}

// with returns the URL of this view with another value for a parameter, and from its first page.
func (v *visit) with(key, value string) string {
	params := url.Values{}
	for name := range v.Params {
		params.Set(name, v.Params.Get(name))
	}
	params.Del("skip")
	params.Set(key, value)
	return v.View + "?" + params.Encode()
}

// point reads a parameter, which may have a default.
func (v *visit) point(key, otherwise string) (query.When, error) {
	text := cmp.Or(strings.TrimSpace(v.Params.Get(key)), otherwise)
	if text == "" {
		return query.When{}, nil
	}
	point, err := history.ParsePoint(text, time.Now())
	if err != nil {
		return query.When{}, exit.Usagef("%v", err)
	}
	return query.When{Given: true, Point: point}, nil
}

// skip reads how many rows to leave out, which is 0 if it is anything but a count.
func (v *visit) skip() int {
	n, _ := strconv.ParseUint(v.Params.Get("skip"), 10, 30)
	return int(n)
}

// pager is the way to the other parts of a long list.
type pager struct {
	First, Last, Total int
	Back, Next         string
}

func (v *visit) pager(most, total int) pager {
	skip := v.skip()
	p := pager{First: min(skip+1, total), Last: min(skip+most, total), Total: total}
	if skip > 0 {
		p.Back = v.with("skip", strconv.Itoa(max(skip-most, 0)))
	}
	if skip+most < total {
		p.Next = v.with("skip", strconv.Itoa(skip+most))
	}
	return p
}

// part returns what a pager says of a list.
func part[T any](list []T, p pager) []T { return list[max(p.First-1, 0):p.Last] }

// span is a choice of how far back to look.
type span struct {
	Label, URL string
	IsCurrent  bool
}

func (v *visit) spans(usual string) (spans []span) {
	for _, choice := range [][2]string{{"Day", "1d"}, {"Week", "1w"}, {"Month", "30d"}, {"Year", "365d"}} {
		spans = append(spans, span{choice[0], v.with("since", choice[1]), cmp.Or(v.Params.Get("since"), usual) == choice[1]})
	}
	return spans
}
