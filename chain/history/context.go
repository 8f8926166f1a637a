package history

import "sidecar/chain/event"

// MarshalJSON writes what is empty as [] and {}. The format refuses null there,
// and an empty list arrives as nil once it has crossed the control socket.
func (c Context) MarshalJSON() ([]byte, error) {
	type fields Context
	if c.Resident == nil {
		c.Resident = []event.Ref{}
	}
	if c.Parts == nil {
		c.Parts = map[string]int{}
	}
	return event.Marshal(fields(c))
}
