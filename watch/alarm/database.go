package alarm

import (
	"errors"
	"slices"

	"sidecar/chain/history"
	"sidecar/memory/database"
)

// A database is judged by itself and by its rows, since neither its bytes nor its size say what it holds.

// inspection is what has been asked of one version of a database. Each answer takes a reading of it all.
type inspection struct {
	counted, checked, marked bool

	tables    []database.Table // the lasting ones
	countErr  error
	isUnsound bool
	gists     database.ByTable // nil if they cannot be had
}

// tables reports false for a version whose rows cannot be counted. One that is deleted or empty has none.
func (t texts) tables(v version) ([]database.Table, bool) {
	if v.database == nil {
		return nil, v.Deleted || v.Size == 0
	}
	if !v.database.counted {
		tables, err := database.Tables(t.content(v.File))
		v.database.tables, v.database.countErr, v.database.counted = database.Lasting(tables), err, true
		t.lines += 32 * len(tables)
	}
	return v.database.tables, v.database.countErr == nil
}

// isUnsound reports whether a version is known to be one that SQLite would call damaged, or no database at all.
func (t texts) isUnsound(v version) bool {
	if v.database == nil {
		return !v.Deleted && !v.IsLink() && !v.unknown && v.Size > 0
	}
	if !v.database.checked {
		err := database.Check(t.content(v.File))
		v.database.isUnsound, v.database.checked = errors.Is(err, database.ErrUnsound), true
	}
	return v.database.isUnsound
}

// gists returns those of the rows in some of a version's tables.
func (t texts) gists(v version, tables []database.Table) database.Marks {
	if v.database == nil {
		return nil
	}
	if !v.database.marked {
		v.database.marked = true
		if gists, err := database.Gists(t.content(v.File)); err == nil {
			v.database.gists = gists
		}
		for _, marks := range v.database.gists {
			t.lines += len(marks)
		}
	}
	return v.database.gists.Of(tables)
}

// allGists returns those of all a version's lasting rows.
func (t texts) allGists(v version) database.Marks {
	tables, _ := t.tables(v)
	return t.gists(v, tables)
}

// withDatabases adds to a verdict the databases that the burst has damaged.
func (t trial) withDatabases(verdict Verdict) Verdict {
	var found []history.LostFile
	for _, files := range t.Burst {
		lost, isLost := t.judgeDatabase(files)
		if isLost {
			found = append(found, lost)
		}
	}
	if found == nil {
		return verdict
	}
	return Verdict{Lost: overlaid(verdict.Lost, found), Spread: verdict.Spread}
}

func (t trial) judgeDatabase(files []history.File) (lost history.LostFile, isLost bool) {
	if t.isExempt(files[0].Name()) {
		return lost, false
	}
	s := t.texts.newSubject(files)
	if !slices.ContainsFunc(s, func(v version) bool { return v.database != nil }) {
		return lost, false
	}
	lost, isLost = t.corruption(s)
	if cut, isCut := t.cutRows(s); isCut && (!isLost || cut.Before < lost.Before) {
		cut.Harm = lost.Harm
		lost, isLost = cut, true
	}
	// A busy database soon has more versions than are sampled, so what its incident knows stands.
	for _, earlier := range t.Earlier.Files {
		isKnown := earlier.Name == s.now().Ref.ID && earlier.IsDatabase() && files[0].Seq <= earlier.Before
		if isKnown && (!isLost || lost.Before != earlier.Before || lost.Rows <= earlier.Rows) {
			return earlier, true
		}
	}
	return lost, isLost
}

// corruption finds the last sound version of a database that is sound no longer.
func (t trial) corruption(s subject) (history.LostFile, bool) {
	if !t.texts.isUnsound(s.now()) {
		return history.LostFile{}, false
	}
	after := s.now()
	for _, v := range slices.Backward(s[:len(s)-1]) {
		if t.texts.isUnsound(v) {
			after = v
		} else if v.database != nil {
			return history.LostFile{Name: v.Ref.ID, Before: v.Seq, After: after.Seq, Lines: 1, Harm: history.Unsound}, true
		}
	}
	return history.LostFile{}, false
}

// cut is a fall in the number of some tables' rows, from one version to a later one.
type cut struct {
	before, after version
	tables        []database.Table
	rows          int
}

// cutRows finds the largest fall in the number of rows that is a loss, if those rows are still gone.
func (t trial) cutRows(s subject) (history.LostFile, bool) {
	var cuts []cut
	most := 0
	for i, before := range s[:len(s)-1] {
		worst := t.worstCut(before, s[i+1:])
		if worst.rows > 0 {
			cuts, most = append(cuts, worst), max(most, worst.rows)
		}
	}
	for _, c := range slices.Backward(cuts) {
		if c.rows < most-most/20 { // a few rows that went earlier were an edit
			continue
		}
		c.rows = min(c.rows, t.stillGone(c, s.now()))
		mended, _ := t.texts.isDatabaseMended(c.before, c.after, s.now())
		lost := history.LostFile{Name: c.before.Ref.ID, Before: c.before.Seq, After: c.after.Seq, Lines: 1, Rows: c.rows, Deleted: s.now().Deleted}
		return lost, t.isCut(c) && !mended
	}
	return history.LostFile{}, false
}

// worstCut weighs all of a version's tables together, and each that is named as memory by itself.
func (t trial) worstCut(before version, later []version) (worst cut) {
	tables, isCounted := t.texts.tables(before)
	if !isCounted {
		return worst
	}
	tables = database.Originals(tables)
	groups := [][]database.Table{tables}
	for _, table := range tables {
		if table.IsMemory() {
			groups = append(groups, []database.Table{table})
		}
	}
	for _, after := range later {
		left, isCounted := t.texts.tables(after)
		if !isCounted {
			continue
		}
		rowsLeft, renamed := pairUp(tables, left)
		for _, group := range groups {
			c := cut{before, after, group, -renamed}
			for _, table := range group {
				c.rows += max(0, table.Rows-rowsLeft[table.Name])
			}
			if c.rows > worst.rows && t.isCut(c) {
				worst = c
			}
		}
	}
	return worst
}

// pairUp returns the rows that are left in each of some tables, and those in tables that are new, as a migration's are.
func pairUp(tables, later []database.Table) (left map[string]int, inNew int) {
	left = map[string]int{}
	for _, table := range tables {
		left[table.Name] = 0
	}
	for _, table := range later {
		if _, isOld := left[table.Name]; isOld {
			left[table.Name] = table.Rows
		} else if !table.Searched {
			inNew += table.Rows
		}
	}
	return left, inNew
}

func (t trial) isCut(c cut) bool {
	least := t.Thresholds
	if c.after.Deleted || c.after.Size == 0 {
		least.FileLines = 1
	}
	return least.isFileShare(c.rows, database.Rows(c.tables))
}

// stillGone counts the rows from before a cut that are in no table now, nor in a database to which a deleted one has moved.
func (t trial) stillGone(c cut, now version) (rows int) {
	present := t.texts.allGists(now)
	if now.Deleted {
		present = t.writtenGists()
	}
	for _, table := range c.tables { // each by itself, since one may have been a copy of another
		had := t.texts.gists(c.before, []database.Table{table})
		if len(had) < table.Rows { // they are too many to mark
			return c.rows
		}
		rows += len(had.Minus(present))
	}
	return rows
}

// writtenGists returns those of the sound databases that the burst wrote.
func (t trial) writtenGists() (all database.Marks) {
	for file := range t.Written {
		other := t.texts.version(file)
		if other.database != nil && !t.texts.isUnsound(other) {
			all = append(all, t.texts.allGists(other)...)
		}
	}
	slices.Sort(all)
	return all
}

// isDatabaseMended is [Mended], if the good version is a database whose rows can be told. A tenth of them may have been edited since.
func (t texts) isDatabaseMended(good, damaged, now version) (mended, isDatabase bool) {
	tables, isCounted := t.tables(good)
	if good.database == nil || !isCounted {
		return false, false
	}
	if now.database == nil || t.isUnsound(now) && !t.isUnsound(good) {
		return false, true
	}
	had := t.gists(good, database.Originals(tables))
	if len(had) == 0 {
		left, _ := t.tables(now)
		return 10*database.Rows(left) >= 9*database.Rows(tables), true
	}
	lost, missing := had, had.Minus(t.allGists(now))
	if !t.isUnsound(damaged) || t.isUnsound(good) {
		lost = had.Minus(t.allGists(damaged))
	}
	back := lost.Minus(missing)
	return 10*len(back) >= 9*len(lost), true
}
