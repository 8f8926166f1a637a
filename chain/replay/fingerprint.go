package replay

import (
	"cmp"
	"hash/maphash"
	"slices"

	"github.com/tidwall/gjson"
)

// The seed is secret and new in each process, so no input can be made to collide.
var seed = maphash.MakeSeed()

// fingerprint is the same for equal JSON values, however they are spaced,
// escaped or their keys ordered. A copy that went through jq is still a copy.
func fingerprint(v gjson.Result) uint64 {
	switch {
	case v.Type == gjson.String:
		return maphash.String(seed, v.Str)
	case v.Type == gjson.Number:
		return mix('0', maphash.Comparable(seed, v.Num))
	case v.Type != gjson.JSON:
		return mix('t', uint64(v.Type))
	case v.IsArray():
		sum := mix('[', 0)
		v.ForEach(func(_, item gjson.Result) bool {
			sum = mix(sum, fingerprint(item))
			return true
		})
		return sum
	}
	type member struct{ key, value uint64 }
	members := make([]member, 0, 16)
	v.ForEach(func(key, value gjson.Result) bool {
		members = append(members, member{fingerprint(key), fingerprint(value)})
		return true
	})
	slices.SortStableFunc(members, func(a, b member) int { return cmp.Compare(a.key, b.key) })
	sum := mix('{', 0)
	for i, m := range members {
		if i+1 == len(members) || members[i+1].key != m.key { // of a repeated key, the last value counts
			sum = mix(mix(sum, m.key), m.value)
		}
	}
	return sum
}

func mix(a, b uint64) uint64 { return maphash.Comparable(seed, [2]uint64{a, b}) }
