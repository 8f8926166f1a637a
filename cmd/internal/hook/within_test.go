package hook

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestWithinTurnsAPanicIntoAnError(t *testing.T) {
	reply, err := Within(t.Context(), time.Minute, func(context.Context) ([]byte, error) { panic("a fault") })
	require.Nil(t, reply)
	require.EqualError(t, err, "internal error: a fault")
}

func TestWithinDoesNotWaitForWorkThatHangs(t *testing.T) {
	_, err := Within(t.Context(), time.Millisecond, func(context.Context) ([]byte, error) {
		<-t.Context().Done()
		return nil, nil
	})
	require.ErrorContains(t, err, "no answer was ready")
}
