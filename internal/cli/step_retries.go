package cli

import (
	"cmp"
	"fmt"
	"strconv"
)

// tries says how a step is repeated.
type tries struct {
	// earlier counts the times that the platform has started the step before.
	earlier int
	// afterUnreachable is how many more times the step may run itself.
	afterUnreachable int
}

func (in *invocation) readTries() error {
	read := func(variable string, count *int) error {
		text := cmp.Or(in.env.get(variable), "0")
		number, err := strconv.Atoi(text)
		if err != nil || number < 0 {
			return fmt.Errorf("%s must be a whole number, got %s", variable, quote(text))
		}
		*count = number
		return nil
	}
	return cmp.Or(read(earlierTriesVariable, &in.tries.earlier), read(retriesVariable, &in.tries.afterUnreachable))
}

// checkRepeatable refuses to do again what an earlier try may have begun. A deleted pod leaves no word of how far it
// came, and a new try could deploy twice, or pass on the revision that was just restored.
func (in *invocation) checkRepeatable() error {
	var begun string
	switch {
	case in.tries.earlier == 0:
		return nil
	case len(in.deployCommand) > 0:
		begun = "its deploy command"
	case lastValue(in.settings, "on-failure") == "rollback":
		begun = "a rollback"
	case lastValue(in.settings, "on-pause") == "promote":
		begun = "a promotion"
	default:
		return nil
	}
	return fmt.Errorf("the step was not repeated, because its earlier try may have started %s: check what is running, then start a new run", begun)
}
