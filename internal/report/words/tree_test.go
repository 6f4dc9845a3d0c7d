package words_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/internal/report/words"
)

func TestTree(t *testing.T) {
	// Each row is NAME or NAME<PARENT.
	for rows, want := range map[string]string{
		"api web":                           "api,web",
		"web<shop other shop db<shop":       "shop,├ web,└ db,other",
		"root inner<root web<inner db<root": "root,├ inner,│ └ web,└ db",
		"web<hidden":                        "web",
		"a<b b<a":                           "b,└ a",
	} {
		var keys, parents, lines []string
		for row := range strings.FieldsSeq(rows) {
			key, parent, _ := strings.Cut(row, "<")
			keys = append(keys, key)
			parents = append(parents, parent)
		}
		for _, branch := range words.Tree(keys, parents) {
			lines = append(lines, branch.Prefix+keys[branch.Index])
		}
		assert.Equal(t, want, strings.Join(lines, ","), rows)
	}
}
