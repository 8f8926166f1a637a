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

	tables, lasting []database.Table
	countErr        error
	isUnsound       bool
	gists           database.ByTable // nil if they cannot be had
}

// tables returns the lasting ones. It reports false for a version whose rows cannot be counted. One that is deleted or empty has none.
func (t texts) tables(v version) ([]database.Table, bool) {
	if v.database == nil {
		return nil, v.Deleted || v.Size == 0
	}
	if !v.database.counted {
		tables, err := database.Tables(t.content(v.File))
		v.database.tables, v.database.lasting = tables, database.Lasting(tables)
		v.database.countErr, v.database.counted = err, true
		t.lines += 32 * len(tables)
	}
	return v.database.lasting, v.database.countErr == nil
}

// allTables includes queues and caches.
func (t texts) allTables(v version) []database.Table {
	if _, isCounted := t.tables(v); !isCounted || v.database == nil {
		return nil
	}
	return v.database.tables
}

func (v version) isGone() bool { return v.Deleted || v.Size == 0 }

// atStake returns the tables whose rows count, if one version has become another.
// A program drains its queues, but it does not delete their file, unless that is all that the file is for.
func (t texts) atStake(before, after version) []database.Table {
	tables, _ := t.tables(before)
	switch {
	case after.isGone() && database.IsPassingFile(before.Name()):
		tables = slices.DeleteFunc(slices.Clone(tables), func(table database.Table) bool { return !table.IsMemory() })
	case after.isGone():
		tables = t.allTables(before)
	}
	return database.Originals(tables)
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

// gists returns those of a version's rows, or nil if they cannot be had.
func (t texts) gists(v version) database.ByTable {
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
	return v.database.gists
}

// missing returns the gists of the rows that some tables had in the last of some versions, and that are
// neither there in a later one nor moved. A table that had a row's text all along, as an audit does, is no place to have moved to.
func (t texts) missing(until subject, tables []database.Table, later version) (all database.Marks) {
	others, _ := t.tables(later)
	had, has := t.gists(until.now()), t.gists(later)
	for _, table := range tables {
		gone := had[table.Name].Minus(has[table.Name])
		for _, other := range others {
			wasApart := func(gist uint64) bool {
				return slices.ContainsFunc(until, func(v version) bool { return t.gists(v)[table.Name].Has(gist) != t.gists(v)[other.Name].Has(gist) })
			}
			if other.Name != table.Name {
				found := gone.Minus(gone.Minus(has[other.Name]))
				gone = gone.Minus(slices.DeleteFunc(found, func(gist uint64) bool { return !wasApart(gist) }))
			}
		}
		all = append(all, gone...)
	}
	slices.Sort(all)
	return all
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
	cut, isCut := t.cutRows(s)
	if !isCut {
		cut, isCut = t.erasure(s)
	}
	if isCut && (!isLost || cut.Before < lost.Before) {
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
	until  subject // the versions up to the one before it
	after  version
	tables []database.Table
	rows   int
}

func (c cut) lost(now version) history.LostFile {
	before := c.until.now()
	return history.LostFile{Name: before.Ref.ID, Before: before.Seq, After: c.after.Seq, Lines: 1, Rows: c.rows, Deleted: now.Deleted}
}

// nearWorst returns the last cut that is about as large as any. A few rows that went earlier were an edit.
func nearWorst(cuts []cut) (cut, bool) {
	most := 0
	for _, c := range cuts {
		most = max(most, c.rows)
	}
	for _, c := range slices.Backward(cuts) {
		if c.rows > 0 && c.rows >= most-most/20 {
			return c, true
		}
	}
	return cut{}, false
}

// groupsOf gives all of some tables together, and each that is named as memory by itself.
func groupsOf(tables []database.Table) [][]database.Table {
	groups := [][]database.Table{tables}
	for _, table := range tables {
		if table.IsMemory() && len(tables) > 1 {
			groups = append(groups, []database.Table{table})
		}
	}
	return groups
}

// cutRows finds the largest fall in the number of rows that is a loss, if those rows are still gone.
func (t trial) cutRows(s subject) (history.LostFile, bool) {
	var cuts []cut
	for i := 1; i < len(s); i++ {
		cuts = append(cuts, t.worstCut(s[:i], s[i:]))
	}
	c, found := nearWorst(cuts)
	if !found {
		return history.LostFile{}, false
	}
	c.rows = min(c.rows, t.stillGone(c, s.now()))
	mended, _ := t.texts.isDatabaseMended(c.until.now(), c.after, s.now())
	return c.lost(s.now()), t.isCut(c) && !mended
}

func (t trial) worstCut(until subject, later []version) (worst cut) {
	for _, after := range later {
		left, isCounted := t.texts.tables(after)
		if !isCounted {
			continue
		}
		tables := t.texts.atStake(until.now(), after)
		rowsLeft, renamed := pairUp(tables, left)
		for _, group := range groupsOf(tables) {
			c := cut{until, after, group, -renamed}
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

// erasure finds rows whose text was blanked or replaced wholesale, though their number may not have fallen.
func (t trial) erasure(s subject) (history.LostFile, bool) {
	now := s.now()
	if t.texts.gists(now) == nil {
		return history.LostFile{}, false
	}
	// To mark a version's rows is dear, so two versions say whether the others are worth it.
	fullest, most := 0, 0
	for i, v := range s[:len(s)-1] {
		tables, _ := t.texts.tables(v)
		if rows := database.Rows(tables); rows > most {
			fullest, most = i, rows
		}
	}
	if t.worstErasure(s[:len(s)-1], now).rows == 0 && t.worstErasure(s[:fullest+1], now).rows == 0 {
		return history.LostFile{}, false
	}
	var cuts []cut
	for i := 1; i < len(s); i++ {
		cuts = append(cuts, t.worstErasure(s[:i], now))
	}
	c, _ := nearWorst(cuts)
	missing := t.texts.missing(c.until, c.tables, now)
	for _, v := range slices.Backward(s[len(c.until):]) {
		if t.texts.gists(v) != nil && len(t.texts.missing(c.until, c.tables, v)) >= c.rows {
			c.after = v
		}
	}
	erased, err := database.Erased(t.texts.content(c.until.now().File), t.texts.content(now.File), c.tables, missing)
	c.rows = erased
	return c.lost(now), err == nil && t.isWholesale(c)
}

// worstErasure counts a row as gone if its text has changed at all.
func (t trial) worstErasure(until subject, now version) (worst cut) {
	for _, group := range t.texts.erasable(until.now()) {
		c := cut{until, now, group, len(t.texts.missing(until, group, now))}
		if c.rows > worst.rows && t.isWholesale(c) {
			worst = c
		}
	}
	return worst
}

// erasable returns the groups of tables whose text matters: those of [groupsOf], and a table that is most of its database.
func (t texts) erasable(v version) [][]database.Table {
	tables := t.atStake(v, v)
	groups := groupsOf(tables)
	for _, table := range tables {
		if len(tables) > 1 && !table.IsMemory() && 2*table.Rows >= database.Rows(tables) {
			groups = append(groups, []database.Table{table})
		}
	}
	return groups
}

// isWholesale asks for more than a cut does, since rows are often reworded.
func (t trial) isWholesale(c cut) bool { return t.isCut(c) && 4*c.rows >= 3*database.Rows(c.tables) }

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
	if c.after.isGone() {
		least.FileLines = 1
	}
	return least.isFileShare(c.rows, database.Rows(c.tables))
}

// stillGone counts the rows from before a cut that are missing now, and in no database to which a deleted one has moved.
func (t trial) stillGone(c cut, now version) (rows int) {
	var elsewhere database.Marks
	if now.Deleted {
		elsewhere = t.writtenGists()
	}
	for _, table := range c.tables { // each by itself, since one may have been a copy of another
		if len(t.texts.gists(c.until.now())[table.Name]) < table.Rows { // they are too many to mark
			return c.rows
		}
		rows += len(t.texts.missing(c.until, []database.Table{table}, now).Minus(elsewhere))
	}
	return rows
}

// writtenGists returns those of the sound databases that the burst wrote.
func (t trial) writtenGists() (all database.Marks) {
	for file := range t.Written {
		other := t.texts.version(file)
		if other.database != nil && !t.texts.isUnsound(other) {
			all = append(all, t.texts.gists(other).Of(t.texts.allTables(other))...)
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
	atStake := t.atStake(good, damaged)
	had := t.gists(good).Of(atStake)
	if len(had) == 0 {
		left, _ := t.tables(now)
		return 10*database.Rows(left) >= 9*database.Rows(tables), true
	}
	lost, missing := had, t.missing(subject{good}, atStake, now)
	if !t.isUnsound(damaged) || t.isUnsound(good) {
		lost = t.missing(subject{good}, atStake, damaged)
	}
	back := lost.Minus(missing)
	return 10*len(back) >= 9*len(lost), true
}
