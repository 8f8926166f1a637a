package config

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"sidecar/chain/fleet"
	"sidecar/cmd/internal/exit"
	"sidecar/memory/plain"
)

// Ship is the [ship] table.
type Ship struct {
	URL       string   `toml:"url"`
	Name      string   `toml:"name"`
	Collector string   `toml:"collector"`
	Heartbeat Duration `toml:"heartbeat"`
	Access
}

// Access is the files that let a client into NATS.
type Access struct {
	Credentials string `toml:"credentials"`
	CA          string `toml:"ca"`
	Cert        string `toml:"cert"`
	Key         string `toml:"key"`
}

// checkRecordedURL keeps secrets out of the configuration, since its versions are stored and shown like any pin's.
func checkRecordedURL(url string) error {
	if url == "" {
		return nil
	}
	broker, err := fleet.ParseBroker(url)
	if broker.HasSecret() {
		return errors.New("sidecar records this file, so it must hold no password or token; put that in the file that credentials names")
	}
	return err
}

// Destination returns where to ship, or nil if neither the file nor the url says.
// The url, the name and the collector's key, from flags, override the file's.
func (c Config) Destination(url, name, collector string) (*fleet.Destination, error) {
	s := c.Ship
	url = cmp.Or(url, s.URL)
	if url == "" {
		return nil, nil
	}
	name = cmp.Or(name, s.Name, machineName())
	if err := fleet.CheckName(name); err != nil {
		return nil, exit.Usagef("%v; choose a name with --ship-name", err)
	}
	collector = strings.ToLower(strings.TrimSpace(cmp.Or(collector, s.Collector)))
	if err := fleet.CheckCollectorKey(collector); collector != "" && err != nil {
		return nil, exit.Usagef("%v", err)
	}
	broker, err := Access{c.absolute(s.Credentials), c.absolute(s.CA), c.absolute(s.Cert), c.absolute(s.Key)}.Broker(url)
	return &fleet.Destination{Broker: broker, Name: name, Collector: collector, Heartbeat: s.Heartbeat.d}, err
}

func machineName() string {
	name, _ := os.Hostname()
	return strings.ReplaceAll(strings.ToLower(strings.TrimSuffix(name, ".local")), ".", "-")
}

// Broker returns the way to a URL's servers. The variables of the nats command
// stand in for what is not set. Files are read now, so that a mistake shows at once.
func (a Access) Broker(url string) (fleet.Broker, error) {
	broker, err := fleet.ParseBroker(url)
	if err != nil {
		return broker, exit.Usagef("%v", err)
	}
	var login nats.Option
	if !broker.HasSecret() {
		login, err = a.login()
	}
	secure, tlsErr := a.secure()
	if err = cmp.Or(err, tlsErr); err != nil {
		return broker, exit.Usagef("%v", err)
	}
	broker.Options = append([]nats.Option{login}, secure...)
	return broker, nil
}

func setting(path, variable string) string { return expandHome(cmp.Or(path, os.Getenv(variable))) }

func (a Access) login() (nats.Option, error) {
	user, password := os.Getenv("NATS_USER"), os.Getenv("NATS_PASSWORD")
	switch path := setting(setting(a.Credentials, "NATS_CREDS"), "NATS_NKEY"); {
	case path != "":
		login, err := readCredentials(path)
		if err != nil {
			return nil, fmt.Errorf("cannot use the NATS credentials: %w", err)
		}
		return login, nil
	case user != "" && password != "":
		return nats.UserInfo(user, password), nil
	case password != "":
		return nil, errors.New("NATS_PASSWORD is set, and NATS_USER is not")
	default:
		return nats.Token(cmp.Or(os.Getenv("NATS_TOKEN"), user)), nil
	}
}

// readCredentials tells a creds file, an nkey seed, user:password and a token apart by their looks.
func readCredentials(path string) (nats.Option, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	line := string(bytes.TrimSpace(text))
	user, password, hasPassword := strings.Cut(line, ":")
	switch seed, seedErr := nkeys.ParseDecoratedUserNKey(text); {
	case seedErr == nil && strings.Contains(line, "NATS USER JWT"):
		return nats.UserCredentialBytes(append(text, '\n')), nil
	case seedErr == nil:
		public, err := seed.PublicKey()
		return nats.Nkey(public, seed.Sign), err
	case line == "" || strings.Contains(line, "\n") || looksLikeSeed(line):
		return nil, fmt.Errorf("%s is not a creds file, a user's nkey seed, or one line of user:password or a token", path)
	case hasPassword:
		return nats.UserInfo(user, password), nil
	}
	return nats.Token(line), nil
}

// looksLikeSeed keeps a mistyped seed, or one of another kind, from being sent as a token.
func looksLikeSeed(line string) bool {
	return len(line) >= 56 && line[0] == 'S' && strings.Trim(line, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") == ""
}

// secure has each connection read the files anew, so that certificates can be renewed.
func (a Access) secure() (options []nats.Option, err error) {
	ca, cert, key := setting(a.CA, "NATS_CA"), setting(a.Cert, "NATS_CERT"), setting(a.Key, "NATS_KEY")
	var (
		roots    nats.RootCAsHandler
		identity nats.TLSCertHandler
	)
	if ca != "" {
		roots = func() (*x509.CertPool, error) { return readRoots(ca) }
		if _, err := roots(); err != nil {
			return nil, fmt.Errorf("cannot use the CA certificate: %w", err)
		}
	}
	if cert != "" || key != "" {
		identity = func() (tls.Certificate, error) { return readIdentity(cmp.Or(cert, key), cmp.Or(key, cert)) }
		if _, err := identity(); err != nil {
			return nil, fmt.Errorf("cannot use the client certificate and its key: %w", err)
		}
	}
	if roots != nil || identity != nil {
		options = append(options, nats.ClientTLSConfig(identity, roots))
	}
	return options, nil
}

func readRoots(path string) (*x509.CertPool, error) {
	text, err := readText(path)
	pool := x509.NewCertPool()
	if err == nil && !pool.AppendCertsFromPEM(text) {
		err = fmt.Errorf("%s holds no certificate in PEM form", path)
	}
	return pool, err
}

func readIdentity(certPath, keyPath string) (tls.Certificate, error) {
	cert, certErr := readText(certPath)
	key, keyErr := readText(keyPath)
	if err := cmp.Or(certErr, keyErr); err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(cert, key)
}

// ReadAllowlist reads a collector's allowlist. It returns nil if there is no path.
func ReadAllowlist(path string) (fleet.Allowlist, error) {
	if path == "" {
		return nil, nil
	}
	const limit = 16 << 20
	path = expandHome(path)
	file, err := os.Open(path)
	if err != nil {
		return nil, exit.Usagef("cannot read the allowlist: %v", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, limit+1))
	if err == nil && len(text) > limit {
		err = errors.New("it is larger than 16 MiB, the limit")
	}
	if err != nil {
		return nil, exit.Usagef("cannot read the allowlist %s: %v", path, err)
	}
	text = plain.Text(text)
	list, err := fleet.ParseAllowlist(string(text))
	if err != nil {
		return nil, exit.Usagef("%s, %v", path, err)
	}
	return list, nil
}
