//go:build linux

package main

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// With this variable, the test binary is a nats-server on that port of loopback, so that it can be killed.
const brokerVariable = "SIDECAR_TEST_BROKER_PORT"

func init() {
	port, err := strconv.Atoi(os.Getenv(brokerVariable))
	if err != nil {
		return
	}
	options, err := server.ProcessConfigFile("nats-server.conf")
	if err != nil {
		panic(err)
	}
	options.Host, options.Port, options.NoSigs = "127.0.0.1", port, true
	s, err := server.NewServer(options)
	if err != nil {
		panic(err)
	}
	s.Start()
	fmt.Println(s.ReadyForConnections(patience))
	s.WaitForShutdown()
	os.Exit(1)
}

const openBroker = "max_payload: 2MB\njetstream {store_dir: storage}\n"

// broker is a nats-server that is not running until it is started.
type broker struct {
	testing.TB
	dir, address, url string
	env               []string
	cmd               *exec.Cmd
}

func newBroker(t testing.TB, conf string) *broker {
	t.Helper()
	// A socket that is bound and does not listen keeps the port ours while no server has it.
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	require.NoError(t, err)
	t.Cleanup(func() { _ = unix.Close(fd) })
	require.NoError(t, unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1))
	require.NoError(t, unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	bound, err := unix.Getsockname(fd)
	require.NoError(t, err)
	port := strconv.Itoa(bound.(*unix.SockaddrInet4).Port)
	b := &broker{TB: t, dir: t.TempDir(), address: "127.0.0.1:" + port, url: "nats://127.0.0.1:" + port}
	b.env = []string{brokerVariable + "=" + port, "HOME=" + b.dir, "TMPDIR=" + b.dir}
	require.NoError(t, os.WriteFile(filepath.Join(b.dir, "nats-server.conf"), []byte(conf), 0o600))
	t.Cleanup(b.kill)
	return b
}

func (b *broker) start() *broker {
	b.Helper()
	b.cmd = exec.Command("/proc/self/exe")
	b.cmd.Dir, b.cmd.Env, b.cmd.Stderr = b.dir, b.env, os.Stderr
	b.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	out, err := b.cmd.StdoutPipe()
	require.NoError(b, err)
	require.NoError(b, b.cmd.Start())
	ready, _ := bufio.NewReader(out).ReadString('\n')
	require.Equal(b, "true\n", ready)
	return b
}

func (b *broker) kill() {
	if b.cmd != nil {
		_ = b.cmd.Process.Kill()
		_ = b.cmd.Wait()
	}
}

func (b *broker) wipe() {
	b.Helper()
	require.DirExists(b, filepath.Join(b.dir, "storage", "jetstream"))
	require.NoError(b, os.RemoveAll(filepath.Join(b.dir, "storage")))
}

// as returns the broker's URL with a login in it.
func (b *broker) as(login string) string { return strings.Replace(b.url, "//", "//"+login+"@", 1) }

// certify writes NAME.pem, a certificate for loopback that is its own authority, and NAME-key.pem.
func (b *broker) certify(name string) (cert, key string) {
	b.Helper()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(b, err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	template.Subject.CommonName = name
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	require.NoError(b, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(b, err)
	cert, key = filepath.Join(b.dir, name+".pem"), filepath.Join(b.dir, name+"-key.pem")
	require.NoError(b, os.WriteFile(cert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}), 0o600))
	require.NoError(b, os.WriteFile(key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), 0o600))
	return cert, key
}
