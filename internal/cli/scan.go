package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/pflag"

	"github.com/rollout-gate/rollout-gate/internal/redact"
	"github.com/rollout-gate/rollout-gate/internal/suggest"
)

// scanned is a list of arguments taken apart, with nothing set yet.
type scanned struct {
	settings            []setting
	operands, afterDash []string
}

func missingValue(flag *pflag.Flag) error { return fmt.Errorf("--%s needs a value", flag.Name) }

// scan takes arguments apart. Unlike pflag's, its errors never quote a value, which may be a secret.
func scan(flags *pflag.FlagSet, args []string) (scanned, error) {
	// A flag set remembers where "--" was, so each scan gets its own.
	parser := newFlagSet()
	parser.AddFlagSet(flags)
	var found scanned
	err := parser.ParseAll(args, func(flag *pflag.Flag, value string) error {
		// This is what an unset variable leaves of "--context $CONTEXT --timeout 5m".
		if isLongFlag(flags, value) || isShortFlag(flags, value) {
			return missingValue(flag)
		}
		found.settings = append(found.settings, setting{flag: flag, value: expandHome(flag, value)})
		return nil
	})
	found.operands = parser.Args()
	if dash := parser.ArgsLenAtDash(); dash >= 0 {
		found.afterDash = found.operands[dash:]
		found.operands = slices.Clip(found.operands[:dash])
	}
	return found, scanError(flags, err)
}

func scanError(flags *pflag.FlagSet, err error) error {
	if missing, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return missingValue(missing.GetFlag())
	}
	if malformed, ok := errors.AsType[*pflag.InvalidSyntaxError](err); ok {
		start := malformed.GetSpecifiedFlag()[:3]
		return fmt.Errorf("an argument starts with %q, but a flag is two dashes and a name", start)
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	switch {
	case !ok:
		return err
	case unknown.GetSpecifiedShortnames() == "":
		return unknownFlag(flags, unknown.GetSpecifiedName())
	case flags.Lookup(flagName(unknown.GetSpecifiedShortnames())) != nil:
		return fmt.Errorf("-%s needs two dashes: --%[1]s", flagName(unknown.GetSpecifiedShortnames()))
	}
	elsewhere := everyFlag().ShorthandLookup(unknown.GetSpecifiedName()[:1])
	if elsewhere != nil && !elsewhere.Hidden {
		return misplacedFlag(elsewhere)
	}
	return fmt.Errorf("unknown flag %s", quote("-"+unknown.GetSpecifiedName()))
}

// flagName drops whatever follows the name, such as "=value".
func flagName(text string) string {
	end := strings.IndexFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_'
	})
	if end < 0 {
		return text
	}
	return text[:end]
}

func isLongFlag(flags *pflag.FlagSet, word string) bool {
	name, hasDashes := strings.CutPrefix(word, "--")
	return hasDashes && flags.Lookup(flagName(name)) != nil
}

func isShortFlag(flags *pflag.FlagSet, word string) bool {
	return len(word) == 2 && word[0] == '-' && flags.ShorthandLookup(word[1:]) != nil
}

func unknownFlag(flags *pflag.FlagSet, written string) error {
	name := flagName(written)
	if flags.Lookup(name) != nil {
		return fmt.Errorf("--%s must be followed by = or by its value as a separate argument", name)
	}
	if elsewhere := everyFlag().Lookup(name); elsewhere != nil && !elsewhere.Hidden {
		return misplacedFlag(elsewhere)
	}
	var names []string
	shown := name
	flags.VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			names = append(names, flag.Name)
		}
		if isSecret(flag) && strings.HasPrefix(name, flag.Name) && len(name) > len(flag.Name)+1 {
			shown = flag.Name + "..." // The value may have been joined to it.
		}
	})
	if meant := closestFlag(name, names); meant != "" {
		return fmt.Errorf("unknown flag --%s; did you mean --%s?", shown, meant)
	}
	return fmt.Errorf("unknown flag --%s; --help lists the flags", shown)
}

// closestFlag also takes a part of a name, such as "deadline" for "progress-deadline".
func closestFlag(name string, names []string) string {
	name = strings.ToLower(name)
	if meant := suggest.Closest(name, names); meant != "" || len(name) < len("file") {
		return meant
	}
	for _, known := range names {
		if strings.Contains(known, name) {
			return known
		}
	}
	return ""
}

func misplacedFlag(flag *pflag.Flag) error {
	owners := wordList(flag.Annotations[commandsAnnotation], "and")
	return fmt.Errorf("--%s is not a flag of this command; it belongs to %s", flag.Name, owners)
}

func wordList(words []string, conjunction string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
}

const longestQuote = 40

// quote shows a bad value. It stops at a flag, since a line that was not split may go on with a secret, and at
// the host of a URL, whose path may be one. It masks first, because half of a credential is not recognized.
func quote(value string) string {
	value = redact.New().Text(value)
	shown, _, _ := strings.Cut(value, " -")
	if scheme, rest, isURL := strings.Cut(shown, "://"); isURL {
		shown = scheme + "://" + rest[:strings.IndexAny(rest+"/", "/?")]
	}
	shown = shown[:min(len(shown), longestQuote)]
	if shown != value {
		shown += "..."
	}
	return strconv.Quote(shown)
}
