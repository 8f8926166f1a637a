package adopt

import (
	"context"
	"errors"
	"slices"
	"time"

	"sidecar/chain"
	"sidecar/chain/history"
	"sidecar/watch/loss"
	"sidecar/watch/roots"
	"sidecar/watch/view"
)

// Summary is what a record has come to.
type Summary struct {
	Roots   []history.Root // that are watched from now on
	Waiting []history.Root // projects whose folders are not here yet
	Files   int            // that the other machine had in them all
}

// Request is a copy that has been unpacked.
type Request struct {
	history.Adopted
	Log      string    // the folder that has its receipts
	At       time.Time // of its last point
	Settings view.Settings
	Actor    history.Actor
}

// Make turns a locked folder, which has only a copy's versions, into a state.
func Make(ctx context.Context, lock *chain.Lock, request Request) (summary Summary, err error) {
	if err := history.Transcribe(lock, request.Log, request.Receipts, NewTranslator(request.Moves).Payload); err != nil {
		return summary, err
	}
	store, err := history.Open(lock)
	if err != nil {
		return summary, err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	if err := judgeLastBursts(store, request); err != nil {
		return summary, err
	}
	var records []history.Record
	err = store.View(func(s *history.Snapshot) error {
		records, summary = arrive(s, lock.Dir(), request)
		return nil
	})
	if err != nil {
		return summary, err
	}
	const batchSize = 4096
	for batch := range slices.Chunk(records, batchSize) {
		if _, err := store.Commit(batch, nil); err != nil {
			return summary, err
		}
	}
	return summary, store.PackAlone(ctx)
}

// judgeLastBursts finds the losses of the other machine's last minutes, which it may not have lived to judge.
// Earlier bursts it did judge, and with its repositories at hand.
func judgeLastBursts(store *history.Store, request Request) error {
	scope, err := view.NewScope(&store.Reader, request.Settings)
	if err != nil {
		return err
	}
	judged, err := view.Ask(scope, func(v view.View) (judged history.Judgement) {
		for _, root := range v.Layout.RootNames() {
			judged.Bursts = append(judged.Bursts, slices.DeleteFunc(v.Bursts(root), func(b history.Burst) bool { return request.At.Sub(b.Last) < time.Minute })...)
		}
		return judged
	})
	for verdict := (loss.Verdict{Judgement: judged, More: true}); err == nil; {
		_, err = store.Commit(verdict.Records, nil)
		if err == nil {
			err = store.NoteJudged(verdict.Judgement)
		}
		if err != nil || !verdict.More {
			break
		}
		verdict, err = view.Ask(scope, loss.WeighBursts)
	}
	return err
}

// arrive returns the receipts that follow the transcribed ones. They number on from a snapshot's end.
func arrive(s *history.Snapshot, state string, request Request) (records []history.Record, summary Summary) {
	actor := request.Actor
	draft := roots.NewDraft(s, roots.ReadLayout(s, state), nil)
	summary.Roots, summary.Waiting = draft.Resettle()
	records = append([]history.Record{request.Adopted}, draft.Records(s, actor)...)
	for _, session := range s.Sessions() { // its cycles were kept in the other state, and are worked out again
		records = append(records, history.SessionReset{Actor: actor, Session: session.Name, From: "its record was adopted"})
	}
	incident := s.NextIncident()
	for _, root := range s.Watched() {
		now := time.Now().UTC()
		absent := history.Loss{Incident: incident, Root: root.Name, Since: now, Until: now, From: s.End().Seq + int64(len(records)), Adopted: true}
		for file := range s.Current().Below(string(root.Name)) {
			absent.Through = s.End().Seq + int64(len(records))
			if file.IsLink() || s.Available(file) {
				absent.Files = append(absent.Files, history.LostFile{Name: file.Ref.ID, Before: file.Seq, After: absent.Through, Deleted: true})
			}
			file.Deleted, file.Sighting = true, history.Sighting{}
			records = append(records, history.Change{File: file, Left: true})
		}
		if roots.MayDepart(root) && s.Count(string(root.Name)) == 0 {
			absent.Through = absent.From
			absent.Files = lastDeleted(s, string(root.Name), request.At)
			records = append(records, approvalsBeforeDeparture(s, state, absent.Files, actor)...)
		}
		absent.Count = len(absent.Files)
		if absent.Count > 0 {
			records = append(records, loss.Split(absent)...)
			summary.Files += absent.Count
			incident++
		}
	}
	return records, summary
}
