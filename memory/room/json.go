package room

import "encoding/json"

// Optional is a value or JSON's null. A pointer would not do: gob turns a pointer to zero into nil.
type Optional[T any] struct {
	Value T
	Set   bool
}

func some[T any](value T) Optional[T] { return Optional[T]{value, true} }

func (o Optional[T]) or(fallback T) T {
	if o.Set {
		return o.Value
	}
	return fallback
}

// MarshalJSON writes the value, or null.
func (o Optional[T]) MarshalJSON() ([]byte, error) {
	if !o.Set {
		return []byte("null"), nil
	}
	return json.Marshal(o.Value)
}

// UnmarshalJSON reads a value, or null.
func (o *Optional[T]) UnmarshalJSON(data []byte) error {
	*o = Optional[T]{Set: string(data) != "null"}
	return json.Unmarshal(data, &o.Value)
}

// NullString is a string that is null in JSON when it is empty.
type NullString string

// MarshalJSON writes the string, or null.
func (s NullString) MarshalJSON() ([]byte, error) {
	return Optional[string]{string(s), s != ""}.MarshalJSON()
}

// List is a slice that is an array in JSON even when it is nil, as gob makes every empty slice.
type List[T any] []T

// MarshalJSON writes an array.
func (l List[T]) MarshalJSON() ([]byte, error) {
	if l == nil {
		return []byte("[]"), nil
	}
	return json.Marshal([]T(l))
}

// MarshalJSON writes an object keyed by name.
func (s Sections) MarshalJSON() ([]byte, error) {
	byName := make(map[string]Section, len(s))
	for _, section := range s {
		byName[section.Name] = section
	}
	return json.Marshal(byName)
}

// UnmarshalJSON reads an object keyed by name, and puts the weakest first.
func (s *Sections) UnmarshalJSON(data []byte) error {
	var byName map[string]Section
	if err := json.Unmarshal(data, &byName); err != nil {
		return err
	}
	*s = nil
	for name, section := range byName {
		section.Name = name
		*s = append(*s, section)
	}
	s.sort()
	return nil
}
