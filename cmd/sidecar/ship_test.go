//go:build linux

package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"
)

func TestRecordingAndStoppingDoNotWaitForTheBroker(t *testing.T) {
	s := &site{world: newWorld(t), broker: newBroker(t, openBroker)}
	m := s.machine("web-1")
	require.Contains(t, m.once(), "connection refused")
	size := m.status(0).Chain.Receipts
	require.Equal(t, size, m.shipping().Behind)
	require.Contains(t, m.ok("status"), fmt.Sprintf("shipping to %s is %d receipts behind: cannot connect", s.broker.url, size))

	daemon := m.daemon()
	daemon.awaitText(daemon.stderr, "Shipping is held up")
	s.broker.start()
	s.collect(s.broker.url)
	daemon.awaitText(daemon.stderr, "Shipping has resumed")

	require.NoError(t, s.broker.cmd.Process.Signal(syscall.SIGSTOP))
	m.write("a.md", "while the broker is frozen")
	daemon.awaitVersion("shop/a.md", "while the broker is frozen")
	daemon.stop()
	require.Positive(t, m.shipping().Behind)
	require.Contains(t, m.once("--ship-wait", "100ms"), "is not complete")
	require.NoError(t, s.broker.cmd.Process.Signal(syscall.SIGCONT))
	m.once()
	s.requireCopy("web-1", m)
}

func TestOnlyTheCollectorsWordCountsAsShipped(t *testing.T) {
	s := newSite(t)
	m := s.machine("web-1")
	m.once()
	verified := m.shipping().Verified
	unanswered := func() {
		s.collector.stop()
		daemon := m.daemon()
		daemon.awaitText(daemon.stderr, "the collector has not answered")
		daemon.stop()
	}

	unanswered()
	require.Equal(t, verified, m.shipping().Verified)
	s.collect(s.broker.url)
	s.awaitHost(func(h fleetHost) bool { return h.Verified > verified }) // from the stream, with the host gone

	m.write("a.md", "acknowledged by the broker, which then loses it")
	unanswered()
	s.broker.kill()
	s.broker.wipe()
	s.broker.start()
	s.collect(s.broker.url)
	m.once()
	s.requireCopy("web-1", m)

	s.collector.stop()
	s.remove(s.state)
	s.collect(s.broker.url)
	key := gjson.Get(s.finish(s.program(sidecar, "fleet", "--json")).stdout, "key").Str
	require.Contains(t, m.once(), "--ship-collector "+key)
	m.status(3)
	m.once("--ship-collector", key)
	m.once()
	m.status(0)
	s.requireCopy("web-1", m)
}

func TestTheDocumentedBrokerConfinesEachHost(t *testing.T) {
	conf, err := os.ReadFile("../../docs/nats-server.conf")
	require.NoError(t, err)
	s := &site{world: newWorld(t), broker: newBroker(t, string(conf))}
	s.broker.env = append(s.broker.env, "COLLECTOR_PASSWORD=hunter0", "WEB_1_PASSWORD=hunter1", "WEB_2_PASSWORD=hunter2")
	ca, _ := s.broker.certify("server")
	s.broker.start()
	require.Contains(t, s.exits(1, "collect", s.broker.as("collector:wrong"), "--tlsca", ca).stderr, "refuses the collector's credentials")
	s.collect(s.broker.as("collector:hunter0"), "--tlsca", ca)

	m := s.machine("web-1")
	said := m.once("--ship", s.broker.as("web-1:hunter1"))
	require.Contains(t, said, "certificate")
	m.env = append(m.env, "NATS_CA="+ca)
	said += m.once("--ship", s.broker.as("web-1:hunter9"))
	require.Contains(t, said, "Authorization Violation")
	said += m.once("--ship", s.broker.as("web-1:hunter1"), "--ship-name", "web-2")
	require.Contains(t, said, "may not ship under the name web-2")
	said += m.once("--ship", s.broker.as("web-1:hunter1"))
	s.requireCopy("web-1", m)
	require.Len(t, s.fleet(0).Hosts, 1)
	require.NotContains(t, fmt.Sprint(said, m.ok("status", "--json"), m.files(m.dir), s.files(s.dir), s.collector.stdout), "hunter")

	s.collector.stop()
	denied := make(chan error, 1)
	host := s.connect(s.broker.as("web-1:hunter1"), nats.RootCAs(ca), nats.CustomInboxPrefix("sidecar.host.web-1"),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { denied <- err }))
	_, err = host.Request("sidecar.log.web-1", []byte("waiting"), patience)
	require.NoError(t, err)
	for _, subject := range []string{
		"sidecar.log.web-2", "sidecar.host.web-1.verified", "sidecar.host.web-2.verified", "$JS.API.STREAM.DELETE.SIDECAR",
		"$JS.API.STREAM.PURGE.SIDECAR", "$JS.API.STREAM.MSG.DELETE.SIDECAR", "$JS.API.STREAM.UPDATE.SIDECAR", "$JS.API.CONSUMER.DELETE.SIDECAR.collector",
	} {
		require.NoError(t, host.Publish(subject, nil))
		require.NoError(t, host.Flush())
		require.ErrorContains(t, host.LastError(), fmt.Sprintf("Violation for Publish to %q", subject))
		require.ErrorIs(t, <-denied, nats.ErrPermissionViolation)
	}
	// Nor does the broker's own reply carry a host's message to where it may not go.
	for _, reply := range []string{"$JS.API.STREAM.DELETE.SIDECAR", "$JS.API.STREAM.PURGE.SIDECAR"} {
		require.NoError(t, host.PublishRequest("sidecar.log.web-1", reply, []byte("waiting")))
	}
	_, err = host.Request("sidecar.log.web-1", []byte("waiting"), patience)
	require.NoError(t, err)
	_, err = host.SubscribeSync("sidecar.host.web-2.verified")
	require.NoError(t, err)
	require.NoError(t, host.Flush())
	require.ErrorContains(t, host.LastError(), "Violation for Subscription")

	js, err := jetstream.New(s.connect(s.broker.as("collector:hunter0"), nats.RootCAs(ca)))
	require.NoError(t, err)
	stream, err := js.Stream(t.Context(), "SIDECAR")
	require.NoError(t, err)
	waiting, err := stream.GetLastMsgForSubject(t.Context(), "sidecar.log.web-1")
	require.NoError(t, err)
	require.Equal(t, "waiting", string(waiting.Data))
	require.Error(t, stream.Purge(t.Context()))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// operatorMode returns a server's configuration and a creds file for it.
func operatorMode() (conf, creds string) {
	operator, system, account, user := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateAccount()), must(nkeys.CreateUser())
	systemID, claims := must(system.PublicKey()), jwt.NewAccountClaims(must(account.PublicKey()))
	claims.Limits.DiskStorage = -1
	conf = fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload: {%[2]s: %q, %s: %q}\n",
		must(jwt.NewOperatorClaims(must(operator.PublicKey())).Encode(operator)),
		systemID, must(jwt.NewAccountClaims(systemID).Encode(operator)), claims.Subject, must(claims.Encode(operator)))
	return conf, string(must(jwt.FormatUserConfig(must(jwt.NewUserClaims(must(user.PublicKey())).Encode(account)), must(user.Seed()))))
}

func TestEachWayToLogIn(t *testing.T) {
	t.Parallel()
	user := must(nkeys.CreateUser())
	operator, creds := operatorMode()
	for name, c := range map[string]struct{ conf, file, variables string }{
		"creds":    {operator, creds, "NATS_CREDS=shop/login"},
		"nkey":     {"authorization {users: [{nkey: " + must(user.PublicKey()) + "}]}", string(must(user.Seed())), "NATS_NKEY=shop/login"},
		"password": {"authorization {user: me, password: 'a:b/c'}", "me:a:b/c", "NATS_USER=me NATS_PASSWORD=a:b/c"},
		"token":    {"authorization {token: hunter2}", "hunter2", "NATS_TOKEN=hunter2"},
	} {
		t.Run(name, func(t *testing.T) {
			s := &site{world: newWorld(t), broker: newBroker(t, openBroker+c.conf).start()}
			s.write("login", c.file)
			s.env = append(s.env, strings.Fields(c.variables)...)
			s.collect(s.broker.url)
			m := s.machine("web-1")
			require.Contains(t, m.once(), "Authorization Violation")
			m.write(m.dir+"/home/login", "\ufeff"+strings.ReplaceAll(c.file+"\n", "\n", "\r\n"))
			m.write(m.config, "[ship]\ncredentials = '~/login'\n")
			m.once()
			s.requireCopy("web-1", m)
		})
	}
	t.Run("certificate", func(t *testing.T) {
		s := &site{world: newWorld(t), broker: newBroker(t, openBroker+"tls {cert_file: server.pem, key_file: server-key.pem, ca_file: client.pem, verify: true}")}
		ca, _ := s.broker.certify("server")
		cert, key := s.broker.certify("client")
		s.collect(s.broker.start().url, "--tlsca", ca, "--tlscert", cert, "--tlskey", key)
		m := s.machine("web-1")
		m.write(m.config, "[ship]\nca = '"+ca+"'\n")
		require.Contains(t, m.once(), "is not complete")
		m.write(m.config, fmt.Sprintf("[ship]\nca = %q\ncert = %q\nkey = %q\n", ca, cert, key))
		m.once()
		s.requireCopy("web-1", m)
	})
}

func TestMistakesInShippingAreRefusedBeforeAnythingIsRecorded(t *testing.T) {
	w, b := newWorld(t), newBroker(t, openBroker)
	url := "url = '" + b.url + "'\n"
	w.write(w.dir+"/notes", "two\nlines")
	for table, says := range map[string]string{
		"url = '" + b.as("me:hunter2") + "'":           "line 2: url: sidecar records this file",
		"url = 'http://hunter2@" + b.address + "'":     "must start with nats://",
		url + "name = 'Web 1'":                         "cannot name a host",
		url + "heartbeat = 5":                          "line 3: heartbeat",
		url + "credentials = 'absent'":                 "no such file",
		url + "credentials = '" + w.dir + "/notes'":    "is not a creds file",
		url + "ca = '" + w.dir + "/notes'":             "holds no certificate",
		url + "cert = '" + w.dir + "/notes'\nkey = ''": "client certificate",
	} {
		w.write(w.config, "[ship]\n"+table)
		said := w.exits(2, "run", "--once", w.root).stderr
		require.Contains(t, said, says)
		require.NotContains(t, said, "hunter2")
	}
	require.Contains(t, w.exits(2, "collect").stderr, "name the NATS server")
	require.Contains(t, w.exits(2, "collect", b.url, "--allowlist", "").stderr, "it is empty")
	require.Contains(t, w.exits(2, "run", "--once", w.root, "--ship", "").stderr, "it is empty")
	require.NoDirExists(t, w.state)
}

// With this variable, the test binary becomes the program in its arguments, which
// the kernel then kills if it makes any socket but a Unix one.
const offlineVariable = "SIDECAR_TEST_OFFLINE"

func init() {
	if os.Getenv(offlineVariable) == "" {
		return
	}
	const load, ifEqual, verdict = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ, unix.BPF_RET
	const callNumber, firstArgument = 0, 16
	filter := []unix.SockFilter{
		{Code: load, K: callNumber}, {Code: ifEqual, K: unix.SYS_SOCKET, Jf: 3},
		{Code: load, K: firstArgument}, {Code: ifEqual, K: unix.AF_UNIX, Jt: 1},
		{Code: verdict, K: unix.SECCOMP_RET_KILL_PROCESS}, {Code: verdict, K: unix.SECCOMP_RET_ALLOW},
	}
	_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{})
	_ = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		panic(errno)
	}
	panic(unix.Exec(os.Args[1], os.Args[1:], os.Environ()))
}

func TestWithoutShippingNoNetworkSocketIsOpened(t *testing.T) {
	w, b := newWorld(t), newBroker(t, openBroker)
	w.env = append(w.env, offlineVariable+"=1", "NATS_URL="+b.url)
	offline := func(args ...string) *process {
		return w.spawn(w.program("/proc/self/exe", append([]string{sidecar}, args...)...))
	}
	daemon := offline("run", w.root, "--json", "--no-mount")
	daemon.awaitText(daemon.stderr, "Watching ")
	w.write("a.md", "offline")
	daemon.awaitVersion("shop/a.md", "offline")
	for command, code := range map[string]int{"status": 0, "sync": 0, "verify": 0, "log": 0, "replay": 0, "checkpoint": 0, "context": 0, "fleet": 3} {
		p := offline(command)
		<-p.exited
		require.Equal(t, code, p.cmd.ProcessState.ExitCode(), command)
	}
	daemon.stop()

	shipper := offline("run", "--once", "--ship", b.url, "--ship-name", "web-1")
	<-shipper.exited
	require.Equal(t, syscall.SIGSYS, shipper.cmd.ProcessState.Sys().(syscall.WaitStatus).Signal(), "the filter works")
}
