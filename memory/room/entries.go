package room

import "encoding/json"

// Entry is an item of one of the lists in .mindrian. It may name a section that is gone, or none.
type Entry struct {
	Section     string          `json:"section,omitempty"`
	Reason      string          `json:"reason,omitempty"`
	GeneratedAt json.RawMessage `json:"last_generated_at,omitempty"` // as stored, and never rendered
}

// parseEntries reads an array, or an object that has one under key. Anything else has no entries.
func parseEntries(text, key string) (entries []Entry) {
	list := []byte(text)
	if fields := object(list); fields != nil {
		list = fields[key]
	}
	var items []json.RawMessage
	if json.Unmarshal(list, &items) != nil {
		return nil
	}
	for _, item := range items {
		fields := object(item)
		entries = append(entries, Entry{asStored(fields["section"]), asStored(fields["reason"]), fields["last_generated_at"]})
	}
	return entries
}

// object returns nil for anything but an object. A struct would match keys in any case.
func object(data []byte) (fields map[string]json.RawMessage) {
	if json.Unmarshal(data, &fields) != nil {
		return nil
	}
	return fields
}

// asStored returns a string's text, nothing for null, and the JSON of any other value.
func asStored(data json.RawMessage) (text string) {
	if json.Unmarshal(data, &text) != nil {
		return string(data)
	}
	return text
}
