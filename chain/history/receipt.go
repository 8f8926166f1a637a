package history

import (
	"encoding/json"
	"fmt"
	"iter"

	"github.com/tidwall/gjson"

	"sidecar/chain"
	"sidecar/chain/event"
)

// Receipt is a line of the log with its meaning.
type Receipt struct {
	event.Event
	Line   chain.Line
	Record Record

	// Revives is set by [Store.Commit] on a change that stores shredded content anew.
	Revives bool
}

// tagKey returns the payload key that holds a kind's tag.
func tagKey(t event.Type) string {
	switch t {
	case event.PolicyChanged:
		return "dial"
	case event.AutomationFired, event.AutomationSuppressed:
		return "ruleId"
	case event.DataCreated, event.DataUpdated, event.DataDeleted:
		return "ref.kind"
	default:
		return "capability"
	}
}

// encode adds to a record's own fields those that its event type requires.
func encode(record Record) (chain.Entry, error) {
	k := record.kind()
	fields, err := event.Marshal(record)
	if err != nil {
		return chain.Entry{}, err
	}
	entry := chain.Entry{Type: k.typ, Payload: fields}
	if change, ok := record.(Change); ok {
		entry.Vouched = change.Ref.ID != "" && change.Ref.Kind == "note" && !change.Carried
		if change.Deleted {
			entry.Payload = append(entry.Payload[:len(fields)-1], `,"shredded":false}`...)
		}
		if change.Carried {
			entry.At = change.At
		}
		return entry, nil
	}
	if k.typ == event.DataDeleted {
		return entry, nil
	}
	if stop, ok := record.(RunStopped); ok {
		entry.Causes = []string{stop.Run}
	}
	entry.Payload = fmt.Appendf(nil, `{%q:%q,`, tagKey(k.typ), k.tag)
	if k.typ == event.AutomationFired || k.typ == event.CapabilityActivated || k.typ == event.CapabilityResulted {
		entry.Payload = append(entry.Payload, `"classUsed":"R",`...) // decided by a rule, not a model
	}
	entry.Payload = append(entry.Payload, fields[1:]...)
	return entry, nil
}

func encodeAll(records []Record) ([]chain.Entry, error) {
	entries := make([]chain.Entry, len(records))
	for i, record := range records {
		var err error
		if entries[i], err = encode(record); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

type decoder struct {
	kind   kind
	decode func(payload []byte) (Record, error)
}

// decoderFor fills copies of blank, which has the fields that its kind implies.
func decoderFor[R Record](blank R) decoder {
	return decoder{blank.kind(), func(payload []byte) (Record, error) {
		record := blank
		err := json.Unmarshal(payload, &record)
		return record, err
	}}
}

// decoders has an entry for each kind, and so several for a type whose fields decide its kind.
var decoders = []decoder{
	decoderFor(Change{Created: true}), decoderFor(Change{}), decoderFor(Change{File: File{Deleted: true}}),
	decoderFor(RootChange{}), decoderFor(Approval{}), decoderFor(PinSetting{}), decoderFor(LinkApproval{}),
	decoderFor(Obstacle{}), decoderFor(Obstacle{Refused: true}), decoderFor(Cleared{}), decoderFor(LinkRefused{}),
	decoderFor(Gap{}), decoderFor(PinAlarm{}), decoderFor(PinAlarm{Standing: Changed}), decoderFor(RootMoved{}),
	decoderFor(RunStarted{}), decoderFor(RunStopped{}), decoderFor(Repaired{}), decoderFor(Shred{}),
	decoderFor(Loss{}), decoderFor(Loss{Update: true}), decoderFor(IncidentClosed{}),
	decoderFor(RestoreStarted{}), decoderFor(RestoreEnded{}), decoderFor(RestoreAbandoned{}),
	decoderFor(Reflected{}), decoderFor(Reflected{Run: ReflectRun{State: Held}}), decoderFor(SessionReset{}),
	{Reflected{Cycle: &Cycle{}}.kind(), decoderFor(Reflected{}).decode},
	decoderFor(Context{}), decoderFor(Observation{}), decoderFor(Denial{}),
	decoderFor(SweepOpened{}), decoderFor(SweepClosed{Verdict: SweepUnchanged}),
	decoderFor(SweepClosed{Verdict: SweepModified}), decoderFor(SweepClosed{Verdict: SweepDegraded}),
	decoderFor(Crowding{}), decoderFor(Crowding{Limit: 1}), decoderFor(VersionsMissing{}), decoderFor(Consent{}), decoderFor(Clone{}),
	decoderFor(Glance{}), decoderFor(Meant{}), decoderFor(Adopted{}), decoderFor(Dismissal{}), decoderFor(Extensions{}),
}

// Decode reads a line of the log.
func Decode(line chain.Line) (Receipt, error) {
	e, err := event.Parse(line.Bytes)
	if err != nil {
		return Receipt{}, fmt.Errorf("receipt %d: %w", line.Seq, err)
	}
	var record Record = Unknown{}
	k := kind{e.Type, gjson.GetBytes(e.Payload, tagKey(e.Type)).Str}
	for _, d := range decoders {
		if d.kind != k {
			continue
		}
		if record, err = d.decode(e.Payload); err != nil {
			return Receipt{}, fmt.Errorf("receipt %d: %w", line.Seq, err)
		}
	}
	r := newReceipt(e, line, record)
	if name, ok := r.Name(); ok && !validName(name) {
		return Receipt{}, fmt.Errorf("receipt %d: %q is not a name", line.Seq, name)
	}
	return r, nil
}

func newReceipt(e event.Event, line chain.Line, record Record) Receipt {
	if change, ok := record.(Change); ok {
		change.Seq, change.At = e.Seq, e.At
		record = change
	}
	return Receipt{Event: e, Line: line, Record: record}
}

// Name returns the file, folder or root that the receipt is about, if there is one.
func (r Receipt) Name() (string, bool) {
	var name event.Text
	switch record := r.Record.(type) {
	case Change:
		name = record.Ref.ID
	case RootChange:
		name = record.To.Name
	case Approval:
		name = record.Name
	case Meant:
		name = record.Name
	case Dismissal:
		name = record.Name
	case PinSetting:
		name = record.Name
	case LinkApproval:
		name = record.Name
	case Obstacle:
		name = record.Name
	case Cleared:
		name = record.Name
	case LinkRefused:
		name = record.Name
	case PinAlarm:
		name = record.Name
	case Reflected:
		name = record.Session
	case SessionReset:
		name = record.Session
	case Shred:
		name = record.Name
	case Loss:
		name = record.Root
	case Glance:
		name = record.Root
	case IncidentClosed:
		name = record.Root
	case RestoreAbandoned:
		name = record.Name
	case RootMoved:
		name = record.Name
	default:
		return "", false
	}
	return string(name), true
}

// Receipts yields the receipts from a position up to, and without, the one
// numbered until. A line's bytes last only until the next is read.
func Receipts(dir string, from chain.Position, until int64) iter.Seq2[Receipt, error] {
	return func(yield func(Receipt, error) bool) {
		for line, err := range chain.Lines(dir, from, until) {
			var r Receipt
			if err == nil {
				r, err = Decode(line)
			}
			if !yield(r, err) || err != nil {
				return
			}
		}
	}
}

// ReceiptsFrom is [Receipts] up to the end of what a reader has folded.
func (r *Reader) ReceiptsFrom(from chain.Position) iter.Seq2[Receipt, error] {
	end, err := Ask(r, (*Snapshot).End)
	if err != nil {
		return func(yield func(Receipt, error) bool) { yield(Receipt{}, err) }
	}
	return Receipts(r.Dir(), from, end.Seq)
}
