package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	lanes       = 16 // hosts whose syncs can overlap
	prefetch    = 32 // messages asked for at a time, and queued in one lane
	queuePerLog = 4 * window
)

// Collector gathers hosts' logs into a store. A stream has one collector.
type Collector struct {
	Store    Store
	Broker   Broker
	Allowed  Allowlist  // nil to trust each host's first key
	Replicas int        // of the stream; 0 for three on a cluster that has room, and otherwise one
	Tell     func(News) // called from many goroutines

	key       collectorKey
	strangers atomic.Int64 // refused hosts that have been given a folder
}

func (c *Collector) tell(kind, host, detail string) {
	c.Tell(News{time.Now().UTC(), kind, host, detail})
}

// Run collects until ctx ends. It outlasts a broker that is down or has lost its
// storage, but not one that refuses its credentials from the start.
func (c *Collector) Run(ctx context.Context) error {
	lock, err := c.Store.lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := c.Store.enrol(c.Allowed); err != nil {
		return err
	}
	c.key, err = c.Store.loadKey()
	if err != nil {
		return err
	}
	intakes := c.newIntakes()
	retry := backoff{first: firstPause, longest: 5 * time.Second}
	said := "" // the failure that was told last
	begun := false
	for {
		err := c.Broker.session(ctx, func(ctx context.Context, conn *nats.Conn) error {
			consumer, err := c.subscribe(ctx, conn)
			if err != nil {
				return err
			}
			retry.reset()
			said, begun = "", true
			c.tell(NewsCollecting, "", fmt.Sprintf("from %s into %s, with the key %s", c.Broker, c.Store.dir, c.key.public()))
			return dispatch(ctx, conn, consumer, intakes)
		}, nats.Name("sidecar collect"))
		switch {
		case ctx.Err() != nil:
			return nil // being told to stop is no failure
		case !begun && (errors.Is(err, nats.ErrAuthorization) || errors.Is(err, nats.ErrPermissionViolation)):
			return fmt.Errorf("%s refuses the collector's credentials: %w", c.Broker, err)
		case !begun && errors.Is(err, errRival):
			return err
		case err.Error() != said:
			said = err.Error()
			c.tell(NewsWaiting, "", fmt.Sprintf("for %s: %s", c.Broker, said))
		}
		pause(ctx, retry.next(), nil)
	}
}

func (c *Collector) newIntakes() []*intake {
	intakes := make([]*intake, lanes)
	for i := range intakes {
		intakes[i] = &intake{c, map[string]challenge{}, map[string]time.Time{}}
	}
	return intakes
}

var laneSeed = maphash.MakeSeed()

// dispatch hands each host's messages to one intake, in order.
func dispatch(ctx context.Context, conn *nats.Conn, consumer jetstream.Consumer, intakes []*intake) error {
	var working sync.WaitGroup
	defer working.Wait()
	queues := make([]chan jetstream.Msg, len(intakes))
	for i, in := range intakes {
		queues[i] = make(chan jetstream.Msg, prefetch)
		defer close(queues[i])
		working.Go(func() {
			for delivery := range queues[i] {
				if ctx.Err() == nil {
					in.serve(conn, delivery)
				}
			}
		})
	}
	// Not consumer.Messages: when a small batch arrives very fast, that fails to ask for the next, and idles for 30 s.
	for {
		batch, err := consumer.Fetch(prefetch, jetstream.FetchContext(ctx), jetstream.FetchHeartbeat(2*time.Second)) // by which a lost node is noticed
		if err != nil {
			return err
		}
		for delivery := range batch.Messages() {
			queues[maphash.String(laneSeed, delivery.Subject())%uint64(len(queues))] <- delivery
		}
		if err := cmp.Or(batch.Error(), ctx.Err()); err != nil {
			return err
		}
	}
}

// serve takes one message off the broker, whatever comes of it: the host has the
// original, and sends again whatever no answer covers.
func (in *intake) serve(conn *nats.Conn, delivery jetstream.Msg) {
	name, stored := strings.TrimPrefix(delivery.Subject(), logPrefix), time.Now()
	if metadata, err := delivery.Metadata(); err == nil {
		stored = metadata.Timestamp
	}
	a, ok := in.take(name, delivery.Data(), stored)
	_ = delivery.Ack()
	if ok {
		_ = conn.PublishMsg(in.key.sign(name, a))
	}
}
