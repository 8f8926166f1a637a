package config

import (
	"os"

	"sidecar/memory/room"
)

// Budget returns the tokens that a context block may take, unless a flag says otherwise.
func Budget() int {
	if budget, ok := room.PositiveSetting(os.Getenv("SESSION_START_BUDGET_TOKENS")); ok {
		return budget
	}
	return room.DefaultBudget
}

// RoomOptions returns what rooms are judged against, but for the time.
func (c Config) RoomOptions() room.Options {
	maxAge, _ := room.PositiveSetting(os.Getenv("BRAIN_STALE_AGE_DAYS"))
	return room.Options{GraphVersion: c.Rooms.BrainGraphVersion, MaxAgeDays: maxAge, SkipBrain: os.Getenv("BRAIN_STALENESS_SKIP") == "1"}
}
