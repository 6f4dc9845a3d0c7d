package apiserver

import (
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASlowReadAfterAFullOneIsStillABacklog(t *testing.T) {
	const bufferSize = 8
	for sent, behind := range map[int]bool{bufferSize: true, bufferSize - 1: false} {
		synctest.Test(t, func(t *testing.T) {
			source, server := io.Pipe()
			defer server.Close()
			reader := &backlogReader{source: source}
			go func() {
				for err := error(nil); err == nil; {
					_, err = reader.Read(make([]byte, bufferSize))
				}
			}()
			_, err := server.Write(make([]byte, sent))
			require.NoError(t, err)

			time.Sleep(100 * time.Millisecond)
			assert.Equal(t, behind, reader.behind(), "after %d bytes", sent)
			time.Sleep(drainedAfter)
			assert.False(t, reader.behind())
		})
	}
}
