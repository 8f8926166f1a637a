// Package page serves the record as a read-only site on loopback.
//
// Memory is untrusted. It reaches a page only as text: html/template escapes it, Markdown is parsed
// without links, images or HTML, and the content policy allows nothing but the site's own two files.
package page

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/ui"
)

//go:embed static templates
var files embed.FS

// Site is the pages of one state.
type Site struct {
	Connect    func() *client.Session // for one request, so that daemons can come and go
	Invocation ui.Invocation

	listener net.Listener
	// The token is in the path, since a browser would give a cookie to every port of this host.
	token, ticket string
	ticketUsed    atomic.Bool
}

// Listen takes a port on 127.0.0.1, or with 0 any that is free.
func (s *Site) Listen(port uint16) (err error) {
	s.token, s.ticket = rand.Text(), rand.Text()
	s.listener, err = net.Listen("tcp4", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(port))))
	return err
}

// URL returns that of the first page.
func (s *Site) URL() string { return "http://" + s.listener.Addr().String() + "/" + s.token + "/" }

// Ticket returns a URL that leads to the first page once. It is for a browser's command line, which other users can read.
func (s *Site) Ticket() string { return "http://" + s.listener.Addr().String() + "/" + s.ticket }

// Serve returns when ctx ends.
func (s *Site) Serve(ctx context.Context) error {
	server := &http.Server{Handler: s, ReadHeaderTimeout: 10 * time.Second, MaxHeaderBytes: 64 << 10}
	stop := context.AfterFunc(ctx, func() { _ = server.Close() })
	defer stop()
	err := server.Serve(s.listener)
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range map[string]string{
		"Content-Security-Policy":      "default-src 'none'; style-src 'self'; script-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
		"Cross-Origin-Opener-Policy":   "same-origin",
		"Cross-Origin-Resource-Policy": "same-origin",
		"Referrer-Policy":              "no-referrer",
		"X-Content-Type-Options":       "nosniff",
		"Cache-Control":                "no-store", // what is purged must not live on in a browser's cache
	} {
		w.Header().Set(name, value)
	}
	token, view, hasSlash := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	is := func(secret string) bool { return subtle.ConstantTimeCompare([]byte(token), []byte(secret)) == 1 }
	switch {
	case !isLoopback(r.Host):
		http.Error(w, "This page is served only as 127.0.0.1 or localhost.", http.StatusForbidden)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "This page is read-only.", http.StatusMethodNotAllowed)
	case is(s.token) && !hasSlash, is(s.ticket) && !s.ticketUsed.Swap(true):
		http.Redirect(w, r, "/"+s.token+"/", http.StatusSeeOther)
	case !is(s.token):
		http.Error(w, "Open the whole address that sidecar view printed. It changes each time.", http.StatusForbidden)
	case view == "page.css" || view == "page.mjs":
		http.ServeFileFS(w, r, files, "static/"+view)
	default:
		s.serveView(w, r, view)
	}
}

// isLoopback keeps out a site whose own name was pointed at this machine. Any port will do, as through ssh -L.
func isLoopback(host string) bool {
	return slices.Contains([]string{"127.0.0.1", "localhost"}, (&url.URL{Host: host}).Hostname())
}
