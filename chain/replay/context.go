package replay

import (
	"encoding/json"
	"iter"
	"strings"

	"github.com/tidwall/gjson"

	"sidecar/chain/event"
)

// Block is a piece of text that a model was given.
type Block struct {
	Event      Step            `json:"-"`
	EventID    string          `json:"eventId"`
	Ref        json.RawMessage `json:"ref"`
	Resolution Resolution      `json:"resolution"`
	Text       *event.Text     `json:"text"` // null unless it is exact
}

// Blocks yields, in order, the text behind each context.assembled: that of its
// "ref", where a writer names the whole block so, and else of each resident ref.
func (r *Report) Blocks() iter.Seq2[Block, error] {
	return func(yield func(Block, error) bool) {
		if r.refs.numbers == nil {
			r.gather()
		}
		for _, n := range r.order {
			if r.log.typeOf(n) != contextAssembled {
				continue
			}
			refs := r.log.refsOf(n)
			if whole, ok := r.log.wholeBlock(n); ok {
				refs = []string{whole}
			}
			for _, raw := range refs {
				block := Block{Event: r.log.step(n), EventID: r.log.id(n), Ref: json.RawMessage(raw)}
				if err := r.refs.fill(&block); !yield(block, err) || err != nil {
					return
				}
			}
		}
	}
}

// wholeBlock returns the "ref" of a context.assembled, which the format allows but does not ask for.
func (l *Log) wholeBlock(n int) (raw string, ok bool) {
	if l.typeOf(n) != contextAssembled {
		return "", false
	}
	whole := event.Member(gjson.Parse(l.nodes[n].facts.payload), "ref")
	return whole.Raw, event.Member(whole, "hash").Str != ""
}

func (r *resolver) fill(block *Block) (err error) {
	n := r.ref(string(block.Ref)).content
	c := content{digest: r.contents[n].digest, shredded: r.contents[n].shredded}
	var text strings.Builder
	// What was shredded is not shown even if a crash has left its key for now.
	if r.store != nil && r.contents[n].valid && !c.shredded {
		c.finding, err = r.store.find(c.digest, &text, nil)
	}
	if block.Resolution = c.resolution(); block.Resolution == Exact {
		block.Text = new(event.Text(text.String()))
	}
	return err
}
