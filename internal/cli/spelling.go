package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/rollout-gate/rollout-gate/internal/suggest"
)

// misspelling is a variable that nearly names a setting.
type misspelling struct{ written, meant string }

// checkSpelling refuses a misspelled variable, since a setting that goes unread can pass a release unchecked.
func (e environment) checkSpelling(own *pflag.FlagSet) error {
	// This spares the usual run from declaring the flags of every command.
	if len(e.unknownVariables(variableNames(own))) == 0 {
		return nil
	}
	if found := e.misspelled(everyFlag()); len(found) > 0 {
		return fmt.Errorf("%s is not a setting; did you mean %s? Rename it or unset it", found[0].written, found[0].meant)
	}
	return nil
}

// misspelled leaves alone the variables that are far from any setting, such as a script's ROLLOUT_GATE_VERSION.
func (e environment) misspelled(flags *pflag.FlagSet) []misspelling {
	known := variableNames(flags)
	var found []misspelling
	for _, written := range e.unknownVariables(known) {
		if meant := nearestVariable(written, known); meant != "" {
			found = append(found, misspelling{written, meant})
		}
	}
	return found
}

// unknownVariables returns the variables that look like the gate's, are not empty, and are none of the known ones.
func (e environment) unknownVariables(known []string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(e)), func(name string) bool {
		return !strings.HasPrefix(strings.ToUpper(name), "ROL") || e.get(name) == "" ||
			slices.Contains(known, name) || isSetByOthers(name)
	})
}

// isSetByOthers recognizes what a fleet sets for its deploy command, and what the kubelet sets in every pod for a
// Service whose name starts with rollout-gate.
// See https://kubernetes.io/docs/concepts/services-networking/service/#environment-variables.
func isSetByOthers(name string) bool {
	return strings.HasPrefix(name, variablePrefix+"FLEET_") || strings.HasSuffix(name, "_SERVICE_HOST") ||
		slices.Contains(strings.Split(name, "_"), "PORT")
}

// nearestVariable returns the known variable that was probably meant, or "" if none is near.
func nearestVariable(written string, known []string) string {
	written = lettersOf(written)
	nearest := ""
	fewest := len(written)
	for _, name := range known {
		// A short name allows one mistake only, or ROLLOUT_GATE_PATH would count as ROLLOUT_GATE_WATCH.
		allowed := min(max(len(strings.TrimPrefix(name, variablePrefix))/4, 1), 3)
		if mistakes := suggest.Distance(written, lettersOf(name)); mistakes <= allowed && mistakes < fewest {
			nearest = name
			fewest = mistakes
		}
	}
	if nearest != "" {
		return nearest
	}
	// These switch a check on, so a longer name such as ROLLOUT_GATE_ANALYSIS_TEMPLATE counts too.
	for _, flag := range []string{"expect-image", "after-revision", "stable-for", "analysis"} {
		if strings.HasPrefix(written, lettersOf(variableFor(flag))) {
			return variableFor(flag)
		}
	}
	return ""
}

// lettersOf drops the differences of case and separators.
func lettersOf(name string) string {
	return strings.ToUpper(strings.NewReplacer("_", "", "-", "").Replace(name))
}

func variableNames(flags *pflag.FlagSet) []string {
	names := []string{
		targetsVariable, extraArgsVariable, deployCommandVariable, commandVariable, defaultTimeoutVariable,
		retriesVariable, earlierTriesVariable, terminationLogVariable, resultParameterVariable,
	}
	flags.VisitAll(func(flag *pflag.Flag) {
		if hasVariable(flag) {
			names = append(names, variableFor(flag.Name))
		}
	})
	return names
}
