package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/progress"
)

// bindRevisions gives each target its own part of --revision and --after-revision. For several targets, either
// can be the list that the gate itself prints: NAME=REVISION, with commas between.
func bindRevisions(followers []*follower, policy progress.Policy) error {
	flag, value := "--revision", policy.Revision
	if policy.AfterRevision != "" {
		flag, value = "--after-revision", policy.AfterRevision
	}
	meant := slices.DeleteFunc(slices.Clone(followers), func(f *follower) bool { return f.target.Optional })
	if len(meant) == 0 {
		meant = followers
	}
	for _, f := range followers {
		f.policy.Revision = ""
		f.policy.AfterRevision = ""
		f.policy.FirstRevisionOnly = false
	}
	isList := strings.Contains(value, "=") && strings.Contains(value, "/")
	if isList && len(followers) > 0 {
		return bindRevisionList(followers, policy, flag, value)
	}
	if policy.AfterRevision != "" && len(meant) > 1 {
		return fmt.Errorf("--after-revision names one revision, but there are %d targets; "+
			"pass the revision that `status` gives for the same targets, which has one for each", len(meant))
	}
	for _, f := range meant {
		f.policy.Revision = policy.Revision
		f.policy.AfterRevision = policy.AfterRevision
		f.policy.FirstRevisionOnly = policy.FirstRevisionOnly
	}
	return nil
}

func bindRevisionList(followers []*follower, policy progress.Policy, flag, value string) error {
	revisions, err := parseRevisionList(value)
	if err != nil {
		return fmt.Errorf("%s %w", flag, err)
	}
	matched := 0
	var unlisted *follower
	for _, f := range followers {
		name := f.target.String()
		revision := cmp.Or(revisions[f.target.Namespace+"/"+name], revisions[name])
		if revision != "" {
			matched++
		} else if !f.target.Optional {
			unlisted = f
		}
		switch {
		case policy.Revision != "":
			f.policy.Revision = revision
		case revision != "":
			f.policy.AfterRevision = revision
		default:
			// It did not exist when the list was made.
			f.policy.FirstRevisionOnly = !f.target.Optional
		}
	}
	if matched == 0 {
		return fmt.Errorf("%s is a list that names none of the targets, such as %s", flag, followers[0].target)
	}
	// An entry that is left over was probably meant for that target, which would then pass at any revision.
	if policy.Revision != "" && unlisted != nil && matched < len(revisions) {
		return fmt.Errorf("%s is a list with a name that is no target, and with no entry for %s; spell each name as the gate does", flag, unlisted.target)
	}
	return nil
}

func parseRevisionList(list string) (map[string]string, error) {
	revisions := map[string]string{}
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		name, revision, _ := strings.Cut(item, "=")
		switch {
		case strings.HasPrefix(item, "+"):
			return nil, fmt.Errorf("is a list that was cut short (%s); write it whole, as TYPE/NAME=REVISION with commas between, "+
				"from the targets in the result file of `status`", item)
		case name == "" || revision == "":
			return nil, fmt.Errorf("has %q where TYPE/NAME=REVISION should be", item)
		}
		revisions[strings.ToLower(name)] = revision
	}
	return revisions, nil
}
