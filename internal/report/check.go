package report

import (
	"errors"
	"io"
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/report/sink"
)

// Checked says whether the output of one flag could be written.
type Checked struct {
	Flag string
	Err  error
}

// Check makes the tests of [Open], and leaves every file as it is. It does make the folders that are missing.
func Check(to Destinations) []Checked {
	o := &Outputs{stdout: sink.NewStream(io.Discard), stderr: sink.NewStream(io.Discard), github: findGitHub(to)}
	requested := o.requested(to)
	o.withoutClashes(o.locateAll(requested, to))
	var checks []Checked
	for _, out := range requested {
		checked := Checked{Flag: out.flag}
		if i := slices.IndexFunc(o.refused, func(f failure) bool { return f.flag == out.flag }); i >= 0 {
			checked.Err = errors.New(o.refused[i].message)
		}
		checks = append(checks, checked)
	}
	return slices.CompactFunc(checks, func(a, b Checked) bool { return a.Flag == b.Flag })
}
