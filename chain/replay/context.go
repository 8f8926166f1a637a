package replay

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sidecar/chain/event"
)

// Block is a piece of text that a model was given.
type Block struct {
	EventID    string          `json:"eventId"`
	Host       string          `json:"host"`
	Seq        float64         `json:"seq"`
	Agent      string          `json:"agent,omitempty"` // these three are sidecar's own additions to the event
	Session    string          `json:"session,omitempty"`
	Called     string          `json:"called,omitempty"`
	Ref        json.RawMessage `json:"ref"`
	Resolution Resolution      `json:"resolution"`
	Text       *event.Text     `json:"text"` // null unless it is exact
}

// AnySeq makes [Report.Blocks] yield them all.
const AnySeq = -1

// Blocks yields, in order, the text behind each context.assembled that has a seq:
// the whole block where sidecar wrote the event, and else each resident ref.
func (r *Report) Blocks(seq int64) iter.Seq2[Block, error] {
	return func(yield func(Block, error) bool) {
		if r.refs.numbers == nil {
			r.gather()
		}
		for _, n := range r.order {
			if r.log.typeOf(n) != event.ContextAssembled || seq != AnySeq && r.log.nodes[n].seq != float64(seq) {
				continue
			}
			refs := r.log.refsOf(n)
			if whole, ok := r.log.wholeBlock(n); ok {
				refs = []string{whole}
			}
			block := r.log.emptyBlock(n)
			for _, raw := range refs {
				block.Ref, block.Text = json.RawMessage(raw), nil
				err := r.fill(&block, n)
				if !yield(block, err) || err != nil {
					return
				}
			}
		}
	}
}

// GaveContext reports whether some host's event of a number is a context.assembled.
func (r *Report) GaveContext(seq int64) bool {
	return slices.ContainsFunc(r.order, func(n int) bool {
		return r.log.typeOf(n) == event.ContextAssembled && r.log.nodes[n].seq == float64(seq)
	})
}

func (l *Log) emptyBlock(n int) Block {
	payload := gjson.Parse(l.nodes[n].facts.payload)
	return Block{
		EventID: l.id(n), Host: l.host(n), Seq: l.nodes[n].seq,
		Agent: event.Member(payload, "agent").Str, Session: event.Member(payload, "session").Str, Called: event.Member(payload, "called").Str,
	}
}

// wholeBlock returns the ref that sidecar adds to a context.assembled. To another writer the key may mean anything.
func (l *Log) wholeBlock(n int) (raw string, ok bool) {
	if l.typeOf(n) != event.ContextAssembled {
		return "", false
	}
	whole := event.Member(gjson.Parse(l.nodes[n].facts.payload), "ref")
	return whole.Raw, event.Member(whole, "kind").Str == "blob" && event.Member(whole, "id").Str == "context"
}

// fill resolves a block's ref, and sets its text if that is exact.
func (r *Report) fill(block *Block, node int) (err error) {
	number := r.refs.ref(string(block.Ref)).content
	known := r.refs.contents[number]
	c := content{digest: known.digest, shredded: known.shredded || r.log.shredsLater(known.lastShred-1, node)}
	var text strings.Builder
	// What was shredded is not shown even if a crash has left its key for now.
	if r.refs.store != nil && known.valid && !c.shredded {
		c.lookup, err = r.refs.store.find(c.digest, &text, nil)
	}
	block.Resolution = c.resolution()
	if block.Resolution == Exact {
		block.Text = new(event.Text(text.String()))
	}
	return err
}

// shredsLater reports whether a node, if there is one, follows another on its host. Storing the same bytes again does not undo that.
func (l *Log) shredsLater(shred, node int) bool {
	return shred >= 0 && l.host(shred) == l.host(node) && l.nodes[shred].seq > l.nodes[node].seq
}
