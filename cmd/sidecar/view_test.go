//go:build linux

package main

import (
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// viewPage starts sidecar view, and returns the first line that it prints.
func (w *world) viewPage(flags ...string) string {
	w.Helper()
	p := w.spawn(w.program(longRunning(), append([]string{"view"}, flags...)...))
	p.awaitText(p.stdout, "\n")
	return strings.TrimSpace(p.stdout.String())
}

// fetch follows no redirect. With no host it gives the URL's own.
func (w *world) fetch(method, address, host string) (status int, header http.Header, body string) {
	w.Helper()
	request := must(http.NewRequestWithContext(w.Context(), method, address, nil))
	request.Host = host
	response := must((&http.Transport{DisableKeepAlives: true}).RoundTrip(request))
	defer response.Body.Close()
	return response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))
}

func TestThePageAnswersOnlyItsOwnAddress(t *testing.T) {
	w := newWorld(t)
	require.Contains(t, w.exits(3, "view", "--no-open").stderr, "sidecar run")
	w.write("a.md", "a private note\n")
	w.record()
	w.write(w.dir+"/bin/xdg-open", "#!/bin/sh\necho \"$1\" > "+w.dir+"/opening && mv "+w.dir+"/opening "+w.dir+"/opened\n")
	w.chmod(w.dir+"/bin/xdg-open", 0o755)
	w.env = append(w.env, "DISPLAY=:9", "PATH="+w.dir+"/bin:/usr/bin:/bin")
	address := w.viewPage()
	parsed := must(url.Parse(address))
	require.Equal(t, "127.0.0.1", parsed.Hostname())
	origin, note := "http://"+parsed.Host, "text?name=shop/a.md"

	status, header, body := w.fetch("GET", address+note, "")
	require.Equal(t, 200, status)
	require.Contains(t, body, "a private note")
	require.Contains(t, header.Get("Content-Security-Policy"), "default-src 'none'")
	require.Equal(t, "no-referrer", header.Get("Referrer-Policy"))
	for _, c := range []struct {
		method, address, host string
		status                int
	}{
		{"GET", address + note, "localhost:8400", 200},
		{"GET", address + note, "shop.example:" + parsed.Port(), 403},
		{"GET", address + note, "127.0.0.1.shop.example", 403},
		{"POST", address + note, "", 405},
		{"GET", origin + "/" + note, "", 403},
		{"GET", origin + "/", "", 403},
		{"GET", origin + "/page.css", "", 403},
		{"GET", address[:len(address)-2] + "/" + note, "", 403},
		{"GET", address + "../templates/layout.html", "", 404},
		{"GET", address + "text?name=" + w.path("a.md"), "", 404},
		{"GET", address + note + "&at=soon", "", 400},
	} {
		status, _, body := w.fetch(c.method, c.address, c.host)
		require.Equal(t, c.status, status, "%+v", c)
		require.Equal(t, status == 200, strings.Contains(body, "a private note"), "%+v", c)
	}
	require.Contains(t, w.exits(1, "view", "--port", parsed.Port()).stderr, "is in use")

	require.Eventually(t, func() bool { return fileExists(w.dir + "/opened") }, patience, time.Millisecond)
	ticket := strings.TrimSpace(w.read(w.dir + "/opened"))
	require.NotContains(t, ticket, strings.Trim(parsed.Path, "/"), "other users can read a command line")
	_, header, _ = w.fetch("GET", ticket, "")
	require.Equal(t, parsed.Path, header.Get("Location"))
	status, _, _ = w.fetch("GET", ticket, "")
	require.Equal(t, 403, status)

	w.start("--no-mount")
	w.save("a.md", "written since\n")
	_, _, body = w.fetch("GET", address+note, "")
	require.Contains(t, body, "written since")
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
