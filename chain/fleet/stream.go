package fleet

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const consumerName = "collector"

// The codes of the server's errors for a stream that cannot be had as it was asked for.
const (
	codeTooLittleRoom    jetstream.ErrorCode = 10047
	codeAccountIsFull    jetstream.ErrorCode = 10002
	codeNoPlacement      jetstream.ErrorCode = 10005
	codeNoSuchTier       jetstream.ErrorCode = 10120
	codeMaxBytesRequired jetstream.ErrorCode = 10113
	codeMaxBytesTooLarge jetstream.ErrorCode = 10122
)

var errRival = errors.New("another sidecar is collecting from this stream, which can have only one collector")

// subscribe makes the stream, unless the operator has, and starts at its oldest message.
func (c *Collector) subscribe(ctx context.Context, conn *nats.Conn) (jetstream.Consumer, error) {
	js, err := jetstream.New(conn)
	if err != nil {
		return nil, err
	}
	replicas := 1
	if conn.ConnectedClusterName() != "" {
		replicas = 3
	}
	stream, err := js.Stream(ctx, streamName)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = c.createStream(ctx, js, cmp.Or(c.Replicas, replicas))
	}
	if errors.Is(err, nats.ErrNoResponders) {
		err = jetstream.ErrJetStreamNotEnabled
	}
	if err != nil {
		return nil, err
	}
	if err := c.checkAlone(ctx, stream); err != nil {
		return nil, err
	}
	if config := stream.CachedInfo().Config; c.Replicas != 0 && config.Replicas != c.Replicas || c.Replicas == 0 && config.Replicas < replicas {
		config.Replicas = cmp.Or(c.Replicas, replicas)
		_, err := js.UpdateStream(ctx, config)
		if err != nil && c.Replicas != 0 { // otherwise the cluster or the account may have no room for more
			return nil, err
		}
	}
	// A new consumer gets what a killed collector had been handed at once, and in order.
	if err := stream.DeleteConsumer(ctx, consumerName); err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
		return nil, err
	}
	return stream.CreateConsumer(ctx, jetstream.ConsumerConfig{Durable: consumerName, Description: c.key.public(), AckPolicy: jetstream.AckExplicitPolicy})
}

// createStream asks for less until the server agrees: a bound on the stream's size where the account
// requires one, a smaller bound where there is little room, and a single replica unless more were asked for.
func (c *Collector) createStream(ctx context.Context, js jetstream.JetStream, replicas int) (jetstream.Stream, error) {
	const largest, smallest = 1 << 30, 4 << 20
	config := jetstream.StreamConfig{
		Name: streamName, Subjects: []string{logPrefix + "*"}, Retention: jetstream.WorkQueuePolicy, Replicas: replicas,
		// A host that floods fills only its own share, and pushes nothing out.
		MaxMsgSize: maxMessage, MaxMsgsPerSubject: queuePerLog, Discard: jetstream.DiscardNew, DiscardNewPerSubject: true,
		DenyDelete: true, DenyPurge: true,
	}
	for {
		stream, err := js.CreateStream(ctx, config)
		var refusal *jetstream.APIError
		if !errors.As(err, &refusal) {
			return stream, err
		}
		code := refusal.ErrorCode
		isTooMuch := code == codeTooLittleRoom || code == codeAccountIsFull || code == codeMaxBytesTooLarge || code == codeNoPlacement
		switch {
		case code == codeMaxBytesRequired && config.MaxBytes == 0:
			config.MaxBytes = largest
		case isTooMuch && config.MaxBytes > smallest:
			config.MaxBytes /= 4
		case (isTooMuch || code == codeNoSuchTier) && c.Replicas == 0 && config.Replicas > 1:
			config.Replicas, config.MaxBytes = 1, 0
		default:
			return nil, err
		}
	}
}

// checkAlone fails if a collector with another key is asking the stream for messages. One that has died asks for none.
func (c *Collector) checkAlone(ctx context.Context, stream jetstream.Stream) error {
	const looks, apart = 4, 250 * time.Millisecond // a busy one is not always asking
	var first jetstream.SequenceInfo
	for look := range looks {
		consumer, err := stream.Consumer(ctx, consumerName)
		if errors.Is(err, jetstream.ErrConsumerNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		info := consumer.CachedInfo()
		switch {
		case info.Config.Description == c.key.public():
			return nil
		case info.NumWaiting > 0, look > 0 && info.AckFloor.Consumer != first.Consumer:
			return errRival
		}
		first = info.AckFloor
		pause(ctx, apart, nil)
	}
	return nil
}
