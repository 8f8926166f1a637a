package fleet

import (
	"errors"
	"fmt"
	"strings"

	"sidecar/chain"
)

// Allowlist has the public key of each host that may be collected, by name.
type Allowlist map[string]string

// ParseAllowlist reads lines of a name and a key. A # starts a comment.
func ParseAllowlist(text string) (Allowlist, error) {
	list := Allowlist{}
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		if err := list.add(strings.Fields(line)); err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	return list, nil
}

func (list Allowlist) add(fields []string) error {
	if len(fields) == 0 {
		return nil
	}
	// No error repeats the key, which may be the private one by mistake.
	name := fields[0]
	key, err := chain.StoredKey(fields[len(fields)-1])
	if len(fields) != 2 || err != nil {
		return errors.New("expected a host's name, then the text of the key.pub in its state")
	}
	if earlier, listed := list[name]; listed && earlier != key {
		return fmt.Errorf("%s is listed with two keys", name)
	}
	list[name] = key
	return CheckName(name)
}

// enrol notes the listed hosts' keys, so that one that never makes contact shows as silent.
// The key of a host that has a copy changes only by [Store.Accept].
func (s Store) enrol(list Allowlist) error {
	for name, key := range list {
		d, err := s.open(name, true)
		if err != nil {
			return err
		}
		if d.Key != key && !d.hasCopy() {
			d.Key = key
			err = d.save()
		}
		d.close()
		if err != nil {
			return err
		}
	}
	return nil
}
