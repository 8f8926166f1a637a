package config

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sidecar/memory"
	"sidecar/watch/alarm"
)

func TestEachLossKeySetsItsOwnThresholdAndNoOther(t *testing.T) {
	for setting, set := range map[string]func(*alarm.Thresholds){
		``:                        func(*alarm.Thresholds) {},
		`files = 1`:               func(t *alarm.Thresholds) { t.Files = 1 },
		`lines = 1_000`:           func(t *alarm.Thresholds) { t.Lines = 1000 },
		`file_lines = 7`:          func(t *alarm.Thresholds) { t.FileLines = 7 },
		`file_share = 0.75`:       func(t *alarm.Thresholds) { t.FileShare = 0.75 },
		`file_share = 1`:          func(t *alarm.Thresholds) { t.FileShare = 1 },
		`day_share = "10%"`:       func(t *alarm.Thresholds) { t.DayShare = 0.1 },
		`day_share = "100 %"`:     func(t *alarm.Thresholds) { t.DayShare = 1 },
		`burst_gap = "90s"`:       func(t *alarm.Thresholds) { t.Gap = 90 * time.Second },
		`burst_length = "1H 30m"`: func(t *alarm.Thresholds) { t.Longest = 90 * time.Minute },
	} {
		c, err := load(t, newHome(t), "[loss]\n"+setting)
		require.NoError(t, err, setting)
		want := alarm.Defaults
		set(&want)
		assert.Equal(t, want, c.Settings().Loss, setting)
	}
}

func TestEmptyVolatileListIsNotTheDefaultOne(t *testing.T) {
	for setting, want := range map[string]*memory.Globs{
		``: nil, `volatile = []`: {}, `volatile = ["./scratch/", "**/now.md"]`: {"scratch", "**/now.md"},
	} {
		c, err := load(t, newHome(t), "[loss]\n"+setting)
		require.NoError(t, err, setting)
		assert.Equal(t, want, c.Settings().Volatile, setting)
	}
}

func TestBadLossSettingGivesItsLine(t *testing.T) {
	for says, settings := range map[string][]string{
		"whole number":     {`files = 0`, `lines = -1`, `file_lines = "many"`, `files = 99999999999`, `lines = true`},
		"is not a share":   {`file_share = 0`, `file_share = 50`, `file_share = 1.01`, `day_share = -0.5`, `day_share = "101%"`, `day_share = nan`},
		"a length of time": {`burst_gap = 60`, `burst_gap = "0s"`, `burst_length = "-1m"`, `burst_length = "soon"`},
		"expected a list":  {`volatile = "a.md"`},
		"stay inside":      {`volatile = ["../a.md"]`},
		"unknown key":      {`share = 0.5`},
		"":                 {`files = [5]`, `files = {}`, `day_share = {}`, `burst_gap = {}`, `volatile = [5]`, `volatile = [{}]`},
	} {
		for _, setting := range settings {
			t.Run(setting, func(t *testing.T) { assertMistake(t, "[loss]\n"+setting, 2, says) })
		}
	}
}
