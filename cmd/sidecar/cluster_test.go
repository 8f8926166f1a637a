//go:build linux

package main

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"
)

func (s *site) stream(url string) *jetstream.StreamInfo {
	s.Helper()
	return must(must(jetstream.New(s.connect(url))).Stream(s.Context(), "SIDECAR")).CachedInfo()
}

func TestAClusterOfThreeLosesANodeAndNoReceipt(t *testing.T) {
	s := &site{world: newWorld(t)}
	var routes, urls []string
	for range 3 {
		routes = append(routes, newBroker(t, "").url) // only for its port
	}
	var nodes []*broker
	for i, route := range routes {
		conf := fmt.Sprintf("server_name: n%d\ncluster {name: three, listen: %q, routes: [%s]}\n", i, strings.TrimPrefix(route, "nats://"), strings.Join(routes, ","))
		nodes = append(nodes, newBroker(t, openBroker+conf).start())
		urls = append(urls, nodes[i].url)
	}
	s.broker = &broker{url: strings.Join(urls, ",")}
	s.collect(s.broker.url)
	stream := s.stream(s.broker.url)
	require.Equal(t, 3, stream.Config.Replicas)

	m := s.machine("web-1")
	daemon := m.daemon()
	s.awaitHost(func(h fleetHost) bool { return h.Verified > 0 })
	nodes[slices.Index([]string{"n0", "n1", "n2"}, stream.Cluster.Leader)].kill()
	m.write("a.md", "after the leader is lost\n")
	daemon.awaitVersion("shop/a.md", "after the leader is lost\n")
	size := len(m.receipts())
	s.awaitHost(func(h fleetHost) bool { return h.Verified >= size })
	s.requireCopy("web-1", m)
}

func TestAnAccountThatRequiresABoundGetsOne(t *testing.T) {
	const accounts = "accounts {fleet {jetstream {max_file: 100MB, max_bytes_required: true}, users: [{user: u, password: p}]}}\n"
	s := &site{world: newWorld(t), broker: newBroker(t, openBroker+accounts).start()}
	s.write(s.dir+"/login", "u:p")
	s.collect(s.broker.url, "--creds", "login")
	require.EqualValues(t, 64<<20, s.stream(s.broker.as("u:p")).Config.MaxBytes)
	m := s.machine("web-1")
	m.once("--ship", s.broker.as("u:p"))
	s.requireCopy("web-1", m)
}

func TestASecondCollectorIsRefusedWhileTheFirstRuns(t *testing.T) {
	s := newSite(t)
	m := s.machine("web-1")
	m.once()
	second := &site{world: newSerialWorld(t), broker: s.broker}
	require.Contains(t, second.exits(1, "collect", s.broker.url).stderr, "only one collector")
	m.once()
	s.requireCopy("web-1", m)
	s.collector.stop()
	second.collect(s.broker.url)
}

func TestASmallMaxPayloadIsKeptTo(t *testing.T) {
	s := &site{world: newWorld(t), broker: newBroker(t, strings.Replace(openBroker, "2MB", "16KB", 1)).start()}
	s.collect(s.broker.url)
	m := s.machine("web-1")
	for i := range 200 {
		m.write(fmt.Sprint(i, ".md"), fmt.Sprint("note ", i))
	}
	m.once()
	require.Greater(t, len(m.ok("log", "--json")), 64<<10)
	s.requireCopy("web-1", m)
}

func TestAnAnswerThatTheCollectorDidNotSignIsNotBelieved(t *testing.T) {
	s := newSite(t)
	heard := s.overhear("sidecar.host.web-1.verified")
	m := s.machine("web-1")
	m.once()
	genuine := heard()[0]
	s.collector.stop()

	// The broker says that each message is safe, under the signature of an earlier answer.
	conn := s.connect(s.broker.url)
	_, err := conn.Subscribe("sidecar.log.web-1", func(message *nats.Msg) {
		_, id, _ := strings.Cut(string(message.Data), `"id":"`)
		id, _, _ = strings.Cut(id, `"`)
		head := strings.Split(m.ok("checkpoint"), "\n")
		answer := fmt.Sprintf(`{"to":%q,"challenge":"c","fresh":true,"chain":%q,"size":%s,"root":%q}`, id, path.Base(head[0]), head[1], head[2])
		_ = conn.PublishMsg(&nats.Msg{Subject: genuine.Subject, Header: genuine.Header, Data: []byte(answer)})
	})
	require.NoError(t, err)
	require.NoError(t, conn.Flush())
	require.Contains(t, m.once(), "the answers are not the collector's")
	m.status(3)
	require.Zero(t, m.shipping().Verified)
}
