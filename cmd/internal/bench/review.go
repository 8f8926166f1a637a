//go:build linux

package main

import (
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"time"
)

// lookBack times the commands that read a history, beside git on the same one.
func lookBack(b *bench) {
	edited, appended := b.editOften(), b.appendOften(appends)
	for _, h := range []struct {
		past
		what   string
		rounds int
	}{
		{edited, count(edits, "edits") + " to " + count(editedFiles, "files"), 30 * b.runs}, // a few milliseconds need many samples
		{appended, count(appends, "appends") + " to one", b.runs},
	} {
		word := strings.Fields(run(b.at(h.state, "show", h.name)))[7]
		_, path, _ := strings.Cut(h.name, "/")
		for _, c := range []struct{ ours, theirs []string }{
			{[]string{"grep", word + " [a-z]+"}, []string{"log", "-G", word + " [a-z]+"}},
			{[]string{"blame", h.name}, []string{"blame", "HEAD", "--", path}},
			{[]string{"digest"}, []string{"log", "--stat"}},
		} {
			ours := func() *exec.Cmd { return b.at(h.state, c.ours...) }
			theirs := func() *exec.Cmd { return b.command("git", append([]string{"--git-dir", h.repository}, c.theirs...)...) }
			t := warm(h.rounds, running(ours), running(theirs))
			peer := strings.TrimSuffix("git "+c.theirs[0]+" "+c.theirs[1], " HEAD")
			compare(fmt.Sprintf("`%s` after %s", c.ours[0], h.what), t[0], "`"+peer+"`", t[1], 1)
		}
	}
}

// browseThePage times each view of the large corpus, with a daemon running.
func browseThePage(b *bench) {
	state := b.recorded(b.files)
	daemon := b.daemon(state)
	defer daemon.stop()
	name, _, _ := strings.Cut(run(b.at(state, "ls")), "\n")
	root, _, _ := strings.Cut(name, "/")
	server := b.start(b.at(state, "view", "--no-open"))
	defer server.stop()
	server.await("http://")
	load := func(view string) work {
		return func() time.Duration {
			return timed(func() {
				response := must(http.Get(server.lines.Text() + view))
				defer response.Body.Close()
				if body := must(io.ReadAll(response.Body)); response.StatusCode != http.StatusOK {
					panic(fmt.Errorf("%s: %s", view, body))
				}
			})
		}
	}
	var slowest time.Duration
	var slowestView string
	for _, view := range []string{"", "digest", "timeline", "limits", "files?name=" + root, "text?name=" + name, "blame?name=" + name, "search?q=a"} {
		if took := warm(b.runs, load(view))[0].median(); took > slowest {
			slowest, slowestView = took, view
		}
	}
	slowestView, _, _ = strings.Cut(slowestView, "?")
	row("The page's slowest view (`/"+slowestView+"`), "+count(b.files, "files"), short(slowest), "", "", "≤ 500 ms", verdict(slowest <= 500*time.Millisecond))
	row("Its search for a text that is nowhere", short(warm(b.runs, load("search?q=no+such+text"))[0].median()), "", "", "", "")
}
