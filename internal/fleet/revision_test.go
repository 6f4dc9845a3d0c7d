package fleet

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func TestAStoredRevisionTellsScalingFromARelease(t *testing.T) {
	widget := func(uid, revision, digest string) []result.Target {
		return []result.Target{{Kind: "Widget", Name: "web", UID: uid, Revision: revision, UnscaledDigest: digest}}
	}
	for name, c := range map[string]struct {
		passed, now []result.Target
		same        bool
	}{
		"scaled":                  {widget("a", "2", "d1"), widget("a", "3", "d1"), true},
		"released":                {widget("a", "2", "d1"), widget("a", "3", "d2"), false},
		"created again":           {widget("a", "2", "d1"), widget("b", "1", "d1"), false},
		"released with no digest": {widget("a", "2", ""), widget("a", "3", ""), false},
		"stored with no digest":   {widget("a", "2", ""), widget("a", "2", "d1"), true},
	} {
		stored, err := json.Marshal(revisionsOf(c.passed))
		require.NoError(t, err)
		var revisions []Revision
		require.NoError(t, json.Unmarshal(stored, &revisions))
		assert.Equal(t, c.same, firstChanged(revisions, c.now) == nil, "a recheck: %s", name)
		assert.Equal(t, c.same, allMatch(revisions, c.now), "a resumed run: %s", name)
	}
}
