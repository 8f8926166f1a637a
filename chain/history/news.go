package history

import (
	"encoding/json"
	"time"
)

// News is a receipt that a look back should tell of, and that is no edit. One of its last three fields is set.
type News struct {
	Seq      int64
	At       time.Time
	Glance   *Glance   `json:",omitempty"`
	Upstream *Approval `json:",omitempty"`
	Incident int       `json:",omitempty"` // that it opened
}

func (f *fold) trackNews(r Receipt) {
	news := News{Seq: r.Seq, At: r.At}
	switch record := r.Record.(type) {
	case Glance:
		news.Glance = &record
	case Approval:
		if record.Basis == ByUpstream {
			news.Upstream = &record
		}
	case Loss:
		if !record.Update {
			news.Incident = record.Incident
		}
	}
	if news.Glance != nil || news.Upstream != nil || news.Incident != 0 {
		putJSON(f.bucket(newsBucket), string(int64Bytes(r.Seq)), news)
	}
}

// News returns what came after one receipt, up to and with another.
func (s *Snapshot) News(after, through int64) (all []News) {
	for key, data := range s.bucket(newsBucket).seekPrefix("", string(int64Bytes(after+1))) {
		if bytesInt64(key) > through {
			break
		}
		var news News
		must(json.Unmarshal(data, &news))
		all = append(all, news)
	}
	return all
}
