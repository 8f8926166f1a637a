package page

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/query"
	"sidecar/cmd/internal/report"
	"sidecar/cmd/internal/ui"
	"sidecar/memory/secret"
	"sidecar/watch/lines"
)

const (
	listRows  = 200 // of one page of a list
	usualSpan = "1w"
)

func overview(ctx context.Context, v *visit) error {
	status, err := client.Ask(ctx, v.session, engine.Status, engine.StatusRequest{Quick: true})
	if err != nil {
		status = query.FailedStatus(err)
	}
	const rows = 30
	return render(v, "overview", "Status", report.StatusOutline(v.Invocation, status, rows))
}

// items is one of a project's lists in a digest.
type items struct {
	Kind, Sign string
	Shown      []query.Item
	More       int
}

func firstOf(kind, sign string, all []query.Item, most int) items {
	return items{kind, sign, all[:min(len(all), most)], max(len(all)-most, 0)}
}

func digest(ctx context.Context, v *visit) (err error) {
	var request query.DigestRequest
	request.Since, err = v.point("since", usualSpan)
	if err != nil {
		return err
	}
	most := 25
	if name := v.Params.Get("name"); name != "" {
		request.Names, most = []query.Arg{{Text: name}}, 2000
	}
	d, err := client.Ask(ctx, v.session, engine.Digest, request)
	if err != nil {
		return err
	}
	type project struct {
		Name, Tally, Authors, URL string
		Lists                     []items
		Others                    []event.Text
		MoreOthers                int
	}
	data := struct {
		Summary      string
		Spans        []span
		Instructions items
		Glances      report.Outline
		Projects     []project
	}{report.DigestSummary(d, request), v.spans(usualSpan), firstOf("", "", d.Instructions, most), report.GlancesOutline(v.Invocation, d, most), nil}
	for _, p := range d.Projects {
		data.Projects = append(data.Projects, project{
			Name: string(p.Name), Tally: report.Tally(p), Authors: ui.Escape(report.Authors(p)), URL: v.with("name", string(p.Name)),
			Lists:  []items{firstOf("learnt", "+", p.Learnt, most), firstOf("changed", "~", p.Changed, most), firstOf("forgot", "−", p.Forgot, most)},
			Others: p.Others[:min(len(p.Others), most)], MoreOthers: max(len(p.Others)-most, 0),
		})
	}
	return render(v, "digest", "Digest", data)
}

func timeline(ctx context.Context, v *visit) (err error) {
	const rows = 50
	request := query.TimelineRequest{Skip: v.skip(), Most: rows}
	request.Since, err = v.point("since", "30d")
	if err != nil {
		return err
	}
	t, err := client.Ask(ctx, v.session, engine.Timeline, request)
	if err != nil {
		return err
	}
	data := struct {
		query.Timeline
		Spans []span
		Plots []plot
		Pager pager
	}{t, v.spans("30d"), nil, v.pager(rows, t.Total)}
	for _, memory := range t.Memories {
		data.Plots = append(data.Plots, newPlot(memory, t.From, t.To))
	}
	return render(v, "timeline", "Timeline", data)
}

// crumb is a folder on the way to a name.
type crumb struct{ Label, URL string }

func (v *visit) crumbs(name string) []crumb {
	crumbs, dir := []crumb{{"Files", "files"}}, ""
	for part := range strings.SplitSeq(v.Labelled(name), "/") {
		dir = history.Join(dir, part)
		if part != "" {
			crumbs = append(crumbs, crumb{ui.Escape(part), link("files", event.Text(dir), 0)})
		}
	}
	crumbs[len(crumbs)-1].URL = ""
	return crumbs
}

func folder(ctx context.Context, v *visit) error {
	name := v.Params.Get("name")
	listed, err := client.Ask(ctx, v.session, engine.Folder, query.FolderRequest{Name: name, Skip: v.skip(), Most: listRows})
	if err != nil {
		return err
	}
	return render(v, "files", cmp.Or(v.Show(name), "Files"), struct {
		query.Folder
		Crumbs []crumb
		Pager  pager
	}{listed, v.crumbs(name), v.pager(listRows, listed.Total)})
}

func search(ctx context.Context, v *visit) error {
	type found struct {
		query.Match
		URL   string
		Parts [3]string // before the text that was asked for, that, and after
	}
	var data struct {
		Query         string
		Found         []found
		Left, Damaged int // matches in the last file for which there is no room; versions that cannot be read
		Next          string
	}
	data.Query = strings.TrimSpace(v.Params.Get("q"))
	if data.Query == "" {
		return render(v, "search", "Search", data)
	}
	pattern := lines.Pattern{Text: data.Query, Fixed: true, IgnoreCase: true}
	page, err := client.Ask(ctx, v.session, engine.Grep, query.GrepRequest{Pattern: pattern, After: query.GrepPlace{Name: v.Params.Get("after")}, Enough: listRows})
	if err != nil {
		return err
	}
	matcher, _ := pattern.Compile() // as the search did
	secrets := secretsOfFiles{}
	shown := page.Matches[:min(len(page.Matches), 5*listRows)]
	for _, m := range shown {
		text := secrets.mask(ctx, v, m)
		f := found{Match: m, URL: link("diff", m.Came.Name, m.Came.Seq), Parts: [3]string{text}}
		if m.Line != nil {
			f.URL = lineLink(m.Name, *m.Line)
		}
		if at := matcher.FindStringIndex(text); at != nil {
			f.Parts = [3]string{text[:at[0]], text[at[0]:at[1]], text[at[1]:]}
		}
		data.Found = append(data.Found, f)
	}
	data.Left, data.Damaged = len(page.Matches)-len(shown), page.Damaged
	if page.More {
		data.Next = v.with("after", page.Next.Name)
	}
	return render(v, "search", "Search", data)
}

// secretsOfFiles is the credentials of some files, by name and receipt. A line may repeat one that only another line shows to be that.
type secretsOfFiles map[string]secret.Known

func (s secretsOfFiles) mask(ctx context.Context, v *visit, m query.Match) string {
	line := string(m.Text)
	if !secret.MayHold(line) {
		return ui.EscapeKeepingTabs(line)
	}
	request := query.VersionRequest{Name: query.Arg{Text: string(m.Name)}}
	if m.Went != nil {
		request.At = query.When{Given: true, Point: history.Point{Seq: m.Went.Seq - 1}}
	}
	key := fmt.Sprint(request.At.Point.Seq, " ", m.Name)
	known, found := s[key]
	if !found {
		file, _ := client.Ask(ctx, v.session, engine.File, query.FileRequest{VersionRequest: request}) // without it, the line is judged alone
		known = secret.In(file.Shown.Content)
		s[key] = known
	}
	return ui.EscapeKeepingTabs(secret.Mask(known.Mask(line)))
}

// lineLink returns the URL of a line in a file's latest version.
func lineLink(name event.Text, line int) string {
	params := url.Values{"name": {string(name)}, "skip": {strconv.Itoa((line - 1) / blameRows * blameRows)}}
	return "blame?" + params.Encode() + "#L" + strconv.Itoa(line)
}

func limits(ctx context.Context, v *visit) error {
	all, err := client.Ask(ctx, v.session, engine.Limits, true)
	if err != nil {
		return err
	}
	type gauge struct {
		query.Unloaded
		Percent int
	}
	p := v.pager(listRows, len(all))
	var gauges []gauge
	for _, u := range part(all, p) {
		gauges = append(gauges, gauge{u, 100 * u.Size / max(u.Limit, 1)})
	}
	return render(v, "limits", "Load limits", struct {
		Gauges []gauge
		Pager  pager
	}{gauges, p})
}
