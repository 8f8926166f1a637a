package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"sidecar/chain"
)

const (
	// DefaultHeartbeat is how often an idle host makes contact.
	DefaultHeartbeat = time.Minute

	window = 8                      // messages that a round sends before it waits for an answer
	linger = 250 * time.Millisecond // between rounds, so that a busy host ships in batches
)

// Destination is where a host ships, and as whom.
type Destination struct {
	Broker    Broker
	Name      string
	Collector string        // its key; empty to trust the first that answers
	Heartbeat time.Duration // zero for [DefaultHeartbeat]
}

// Source is the state that is shipped. Its functions are called from the shipper's goroutine.
type Source struct {
	Dir        string
	Checkpoint func() ([]byte, error) // the last that the writer has acknowledged
	Summary    func() Summary
	Noted      func(Progress) // told after every answer and failure
}

// Shipper publishes one state's log. Only [Shipper.Wake] may be called while another method runs.
type Shipper struct {
	to   Destination
	from Source
	wake chan struct{}

	outbox    *chain.Outbox
	progress  Progress
	problem   error // what progress.Problem puts in words
	challenge string
	doubt     error          // about who gave the last answer. Its word is followed, since sending harms nothing, but is not passed on
	sent      chain.Position // what the broker has taken, which may yet be lost
	answering backoff        // for an answer
	sending   backoff        // for the broker to take a message, which may go unanswered or be slow
	retry     backoff        // after a failure
}

// NewShipper returns a shipper that has not touched the network yet.
func NewShipper(to Destination, from Source) (*Shipper, error) {
	outbox, err := chain.OpenOutbox(from.Dir)
	if err != nil {
		return nil, err
	}
	to.Heartbeat = cmp.Or(to.Heartbeat, DefaultHeartbeat)
	s := &Shipper{
		to: to, from: from, wake: make(chan struct{}, 1), outbox: outbox,
		answering: backoff{first: 2 * time.Second, longest: time.Minute},
		sending:   backoff{first: brokerTimeout, longest: 8 * brokerTimeout},
		retry:     backoff{first: firstPause, longest: 30 * time.Second},
	}
	s.progress, _ = ReadProgress(from.Dir)
	if s.progress.URL != to.Broker.String() || s.progress.Name != to.Name {
		s.progress = Progress{URL: to.Broker.String(), Name: to.Name}
	}
	s.note(nil)
	return s, nil
}

// Wake says that there is something new to ship. It never waits.
func (s *Shipper) Wake() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Run ships until ctx ends, through any failure, and then returns at once.
func (s *Shipper) Run(ctx context.Context) {
	for {
		err := s.connect(ctx, s.keepShipping)
		if ctx.Err() != nil {
			return
		}
		s.note(err)
		pause(ctx, s.retry.next(), nil)
		if ctx.Err() != nil {
			return
		}
	}
}

// Deliver returns once the collector has verified the whole log. It gives up when
// ctx ends, and sooner if the broker cannot be reached or somebody refuses.
func (s *Shipper) Deliver(ctx context.Context) error {
	var earlier error
	for {
		err := s.connect(ctx, s.catchUp)
		if err != nil && ctx.Err() != nil {
			err = cmp.Or(earlier, errUnanswered)
		}
		s.note(err)
		if err == nil || isRefusal(err) || errors.Is(err, errUnreachable) {
			return err
		}
		pause(ctx, s.retry.next(), nil)
		if ctx.Err() != nil {
			return err
		}
		earlier = err
	}
}

// refusal is a failure that trying again at once would not mend.
type refusal string

func (r refusal) Error() string { return string(r) }

func isRefusal(err error) bool { return errors.As(err, new(refusal)) }

// A [Progress] is stored with its problem in words alone, so these words must stay.
const (
	refusedByCollector = "the collector refuses: "
	notTheCollector    = "the answers are not the collector's: "
)

// Refused reports whether shipping waits for somebody to act at the collector.
func (p Progress) Refused() bool { return strings.HasPrefix(p.Problem, refusedByCollector) }

// Unvouched reports whether somebody answers for the receipts who is not the known collector.
func (p Progress) Unvouched() bool { return strings.HasPrefix(p.Problem, notTheCollector) }

var errUnanswered = errors.New("the collector has not answered")

// link is a connection, as a host uses it.
type link struct {
	stream  jetstream.JetStream
	answers *nats.Subscription
	largest int64 // message that the broker takes
}

func (s *Shipper) connect(ctx context.Context, work func(context.Context, link) error) error {
	err := s.to.Broker.session(ctx, func(ctx context.Context, conn *nats.Conn) (err error) {
		l := link{largest: conn.MaxPayload()}
		if l.answers, err = conn.SubscribeSync(answerSubject(s.to.Name)); err != nil {
			return err
		}
		if l.stream, err = jetstream.New(conn); err != nil {
			return err
		}
		err = s.advance(ctx)
		head := s.outbox.Head()
		if head.Size == 0 {
			return cmp.Or(err, chain.ErrNoRecord)
		}
		if s.progress.Chain != head.Host || s.progress.Verified > head.Size {
			s.progress.Chain, s.progress.Verified = head.Host, 0
		}
		s.answering.reset()
		if errors.Is(s.problem, errUnreachable) {
			s.note(errUnanswered)
		}
		s.sent, _, _ = s.outbox.Prefix(s.progress.Verified) // a log that cannot be read fails the next excerpt too
		return work(ctx, l)
	}, nats.Name("sidecar "+s.to.Name), nats.CustomInboxPrefix(hostPrefix+s.to.Name))
	switch {
	case errors.Is(err, nats.ErrPermissionViolation):
		return refusal(fmt.Sprintf("these credentials may not ship under the name %s (%v)", s.to.Name, err))
	case errors.Is(err, jetstream.ErrNoStreamResponse):
		return errors.New("the broker has no stream for receipts; sidecar collect makes it")
	}
	return err
}

func (s *Shipper) advance(ctx context.Context) error {
	checkpoint, err := s.from.Checkpoint()
	if err != nil {
		return err
	}
	return s.outbox.Advance(ctx, checkpoint)
}

// keepShipping ships what is new as it comes, and a heartbeat when nothing does.
func (s *Shipper) keepShipping(ctx context.Context, l link) error {
	for {
		wake := s.wake
		err := s.catchUp(ctx, l)
		if isRefusal(err) {
			wake = nil // somebody has to act first
		} else if err != nil {
			return err
		}
		s.retry.reset()
		s.note(err)
		rest := min(linger, s.to.Heartbeat)
		pause(ctx, rest, nil)
		pause(ctx, s.to.Heartbeat-rest, wake)
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
}

// catchUp runs rounds until the collector has heard a fresh message, and has the
// log as it was at the start or later.
func (s *Shipper) catchUp(ctx context.Context, l link) error {
	unreadable := s.advance(ctx) // the collector should hear from a damaged host too
	goal := s.outbox.Head().Size
	idle := 0
	for {
		before := s.progress.Verified
		ids, readErr, err := s.publish(ctx, l)
		if err != nil {
			return err
		}
		last, err := s.awaitAnswers(ctx, l, ids)
		if errors.Is(err, errUnanswered) {
			s.note(err)
			unreadable = s.advance(ctx)
			continue
		} else if err != nil {
			return err
		}
		resumeErr := s.resumeFrom(last) // even after a failure, for the challenge
		failure := cmp.Or(unreadable, readErr, resumeErr)
		switch {
		case last.Refusal != "" && (last.Fresh || last.Challenge == ""):
			return cmp.Or(s.doubt, error(refusal(refusedByCollector+last.Refusal)))
		case last.Fresh && failure != nil:
			return refusal("the log cannot be shipped: " + failure.Error())
		case last.Fresh && s.progress.Verified >= goal:
			return s.doubt
		case s.progress.Verified > before:
			idle = 0
			s.note(s.doubt)
		default:
			// Learning the challenge takes one round and the place another. More means a rival under this name.
			idle++
			if idle > 4 {
				return cmp.Or(s.doubt, errors.New("the collector answers, but takes nothing"))
			}
		}
	}
}

// publish hands the broker what it has not had, up to a window, or else a heartbeat.
func (s *Shipper) publish(ctx context.Context, l link) (ids []string, readErr, err error) {
	for more := true; more; more = readErr == nil && s.sent.Seq < s.outbox.Head().Size && len(ids) < window {
		excerpt, end := chain.Excerpt{}, s.sent
		if s.sent.Seq < s.outbox.Head().Size {
			excerpt, end, readErr = s.outbox.ExcerptWithin(s.sent, l.largest-usualPreamble)
		}
		id := rand.Text()
		sealed, err := seal(s.outbox, statement{
			Name: s.to.Name, ID: id, Challenge: s.challenge, Epoch: s.progress.Epoch, Summary: s.from.Summary(),
		}, excerpt)
		if err != nil {
			return nil, nil, err
		}
		if int64(len(sealed)) > l.largest {
			return nil, nil, refusal(fmt.Sprintf("receipt %d needs a message of %d bytes, and the broker's max_payload is %d; raise that", s.sent.Seq, len(sealed), l.largest))
		}
		limited, cancel := context.WithTimeout(ctx, s.sending.next())
		_, err = l.stream.Publish(limited, logPrefix+s.to.Name, sealed)
		cancel()
		if err != nil {
			return nil, nil, fmt.Errorf("the broker took no message: %w", err)
		}
		s.sending.reset()
		ids, s.sent = append(ids, id), end
	}
	return ids, readErr, nil
}

// awaitAnswers returns the answer to the last of a round's messages, with the
// freshness of any of them and the first refusal.
func (s *Shipper) awaitAnswers(ctx context.Context, l link, ids []string) (answer, error) {
	limited, cancel := context.WithTimeout(ctx, s.answering.next())
	defer cancel()
	var round answer
	for {
		heard, err := l.answers.NextMsgWithContext(limited)
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			return round, errUnanswered
		} else if err != nil {
			return round, err
		}
		var a answer
		err = json.Unmarshal(heard.Data, &a)
		if err != nil || !slices.Contains(ids, a.To) {
			continue
		}
		doubt := s.vouch(signerOf(heard))
		if doubt != nil || round.To == "" {
			s.doubt = doubt
		}
		a.Fresh, a.Refusal = a.Fresh || round.Fresh, cmp.Or(round.Refusal, a.Refusal)
		round = a
		if a.To == ids[len(ids)-1] {
			return round, nil
		}
	}
}

// resumeFrom goes on from the end of the collector's copy, since by now whatever
// else was sent is lost. If the copy is of another history, sending from there shows the collector so.
func (s *Shipper) resumeFrom(a answer) error {
	s.answering.reset()
	s.challenge, s.progress.Epoch, s.progress.Contact = a.Challenge, a.Epoch, time.Now().UTC()
	if a.Chain != s.progress.Chain {
		a.Size = 0
	}
	end, root, err := s.outbox.Prefix(a.Size)
	s.sent, s.progress.Verified = end, 0
	if err == nil && end.Seq == a.Size && root == a.Root {
		s.progress.Verified = a.Size
	}
	return err
}

// note saves the progress, with what stands in its way.
func (s *Shipper) note(problem error) {
	s.problem, s.progress.Problem = problem, ""
	if problem != nil {
		s.progress.Problem = fmt.Sprintf("%.500s", problem)
	}
	shown := s.progress
	if s.doubt != nil {
		shown.Verified, shown.Problem = 0, s.doubt.Error()
	}
	path := progressPath(s.from.Dir)
	_ = os.Mkdir(filepath.Dir(path), 0o700) // the cache may have been deleted
	_ = saveUnsyncedJSON(path, shown)       // shipping goes on with a full disk
	s.from.Noted(shown)
}
