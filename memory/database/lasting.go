package database

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// A program empties its queues and caches by design. They are told by a word in their names, or by a column.
var (
	passingWords = strings.Fields("queue queues queued job jobs outbox inbox pending spool buffer staging " +
		"cache caches cached tmp temp scratch lock locks lease leases")
	passingColumns = strings.Fields("attempts retries retry_count max_attempts locked_by locked_at locked_until claimed_by claimed_at " +
		"visible_at available_at run_at enqueued_at queued_at")
	// A whole file takes a plainer word: jobs.db may be a list of vacancies.
	passingFileWords = strings.Fields("queue queues outbox spool cache caches tmp temp scratch lock locks")
	memoryWords      = strings.Fields("memory memories fact facts note notes knowledge observations")
)

// says reports whether one of the words of a name is in a list.
func says(name string, list []string) bool {
	var spaced strings.Builder
	afterSmall := false
	for _, r := range name {
		if !unicode.IsLetter(r) || afterSmall && unicode.IsUpper(r) {
			spaced.WriteByte(' ')
		}
		if unicode.IsLetter(r) {
			spaced.WriteRune(unicode.ToLower(r))
		}
		afterSmall = unicode.IsLower(r)
	}
	return slices.ContainsFunc(strings.Fields(spaced.String()), func(word string) bool { return slices.Contains(list, word) })
}

// IsMemory reports whether a table is named as memory is.
func (t Table) IsMemory() bool { return says(t.Name, memoryWords) }

func (t Table) isPassing() bool {
	hasColumn := slices.ContainsFunc(t.Columns, func(column string) bool { return slices.Contains(passingColumns, strings.ToLower(column)) })
	return says(t.Name, passingWords) || hasColumn && !t.IsMemory()
}

// IsPassingFile reports whether a database is itself named as a cache or a queue.
func IsPassingFile(name string) bool { return says(path.Base(name), passingFileWords) }

// Lasting returns the tables whose rows are meant to stay.
func Lasting(tables []Table) []Table { return slices.DeleteFunc(slices.Clone(tables), Table.isPassing) }

// Originals leaves out each full-text table that could be an index of another table, having no more rows than that.
func Originals(tables []Table) []Table {
	most := 0
	for _, t := range tables {
		if !t.Searched {
			most = max(most, t.Rows)
		}
	}
	return slices.DeleteFunc(slices.Clone(tables), func(t Table) bool { return t.Searched && t.Rows <= most })
}

// Rows counts those of some tables.
func Rows(tables []Table) (n int) {
	for _, t := range tables {
		n += t.Rows
	}
	return n
}
