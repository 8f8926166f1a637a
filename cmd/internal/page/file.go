package page

import (
	"context"
	"fmt"
	"strings"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/query"
	"sidecar/memory/pin"
	"sidecar/memory/secret"
)

const blameRows = 2000

// file is what the four views of a file have in common.
type file struct {
	query.FilePast
	request query.VersionRequest
	Crumbs  []crumb
	Tabs    []span
	IsPast  bool // the version is not the file's latest
}

func (v *visit) file(ctx context.Context, skip, most int) (f file, err error) {
	f.request.Name.Text = v.Params.Get("name")
	f.request.At, err = v.point("at", "")
	if err != nil {
		return f, err
	}
	f.FilePast, err = client.Ask(ctx, v.session, engine.File, query.FileRequest{VersionRequest: f.request, Skip: skip, Most: most})
	if err != nil {
		return f, err
	}
	v.secrets = secret.In(f.Shown.Content, f.Previous.Content)
	f.Crumbs, f.IsPast = v.crumbs(string(f.Shown.Name)), f.Shown.Seq != f.Latest.Seq
	f.request = query.VersionRequest{Name: query.Arg{Text: string(f.Shown.Name)}, At: query.When{Given: true, Point: history.Point{Seq: f.Shown.Seq}}}
	var at int64
	if f.IsPast {
		at = f.Shown.Seq
	}
	for _, tab := range []string{"Text", "Versions", "Diff", "Blame"} {
		view := strings.ToLower(tab)
		f.Tabs = append(f.Tabs, span{tab, link(view, f.Shown.Name, at), view == v.View})
	}
	return f, nil
}

func (v *visit) title(f file) string { return v.Show(string(f.Shown.Name)) }

func fileText(ctx context.Context, v *visit) error {
	f, err := v.file(ctx, 0, 0)
	if err != nil {
		return err
	}
	data := struct {
		file
		Note rendered
	}{file: f}
	data.Note, err = renderText(v.secrets.Mask(f.Shown.Content), pin.IsMarkdown(string(f.Shown.Name)))
	if err != nil {
		return err
	}
	return render(v, "text", v.title(f), data)
}

func fileVersions(ctx context.Context, v *visit) error {
	f, err := v.file(ctx, v.skip(), listRows)
	if err != nil {
		return err
	}
	return render(v, "versions", v.title(f), struct {
		file
		Pager pager
	}{f, v.pager(listRows, f.Total)})
}

func fileDiff(ctx context.Context, v *visit) error {
	f, err := v.file(ctx, 0, 0)
	if err != nil {
		return err
	}
	data := struct {
		file
		Rows   []diffRow
		Pager  pager
		Note   string // in the place of rows, as for a database
		Revert string
	}{file: f}
	if !f.Shown.Origin.OrEarlier {
		data.Revert = v.Command("revert", fmt.Sprint(f.Shown.Seq))
	}
	if f.Shown.WhyNot != "" || f.Previous.WhyNot != "" {
		data.Note, err = v.describeChange(ctx, f)
	} else {
		rows := sideBySide(f.Previous.Content, f.Shown.Content)
		data.Pager = v.pager(blameRows, len(rows))
		data.Rows = makeSafe(part(rows, data.Pager), v.safeLine)
	}
	if err != nil {
		return err
	}
	return render(v, "diff", v.title(f), data)
}

// describeChange is for versions that have no lines to set side by side. It gives the start of what diff would print.
func (v *visit) describeChange(ctx context.Context, f file) (string, error) {
	const longest = 256 << 10
	before := query.When{Given: true, Point: history.Point{Seq: max(f.Shown.Seq-1, 0)}}
	report, err := client.Ask(ctx, v.session, engine.Diff, query.DiffRequest{Names: []query.Arg{f.request.Name}, From: before, To: f.request.At})
	var text event.Text
	for _, d := range report.Files {
		text += d.Note + "\n" + d.Patch
	}
	if len(text) > longest {
		text = text[:strings.LastIndexByte(string(text[:longest]), '\n')+1] + "…"
	}
	return showHidden(secret.Mask(strings.TrimSpace(string(text)))), err
}

func fileBlame(ctx context.Context, v *visit) error {
	f, err := v.file(ctx, 0, 0)
	if err != nil {
		return err
	}
	type row struct {
		query.BlamedLine
		Starts bool // a run of lines that have one origin
	}
	data := struct {
		file
		Rows  []row
		Pager pager
	}{file: f, Pager: v.pager(blameRows, strings.Count(f.Shown.Content, "\n"))}
	if data.Pager.Total > 0 {
		blamed, err := client.Ask(ctx, v.session, engine.Blame, query.BlameRequest{VersionRequest: f.request, From: data.Pager.First, To: data.Pager.Last})
		if err != nil {
			return err
		}
		for i, line := range blamed.Lines {
			data.Rows = append(data.Rows, row{line, i == 0 || blamed.Lines[i-1].Seq != line.Seq})
		}
	}
	return render(v, "blame", v.title(f), data)
}
