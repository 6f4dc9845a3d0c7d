package cli

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
)

// The annotations of a flag.
const (
	// sectionAnnotation is the heading under which the help shows the flag.
	sectionAnnotation = "section"
	// choicesAnnotation lists the values that the flag takes.
	choicesAnnotation = "choices"
	// commandsAnnotation lists the commands that have the flag. Only [everyFlag] sets it.
	commandsAnnotation = "commands"
	// secretAnnotation keeps the value out of error messages.
	secretAnnotation = "secret"
	// inputAnnotation says that the value is a file that is read, which no output may replace.
	inputAnnotation = "input"
	// ignoredAnnotation marks a flag of kubectl's that does nothing here, and so has no variable.
	ignoredAnnotation = "ignored"
)

func newFlagSet() *pflag.FlagSet {
	flags := pflag.NewFlagSet(program, pflag.ContinueOnError)
	flags.SortFlags = false
	flags.Usage = func() {}
	flags.SetOutput(io.Discard)
	return flags
}

func annotate(flag *pflag.Flag, key string, values ...string) {
	if flag.Annotations == nil {
		flag.Annotations = map[string][]string{}
	}
	flag.Annotations[key] = append(flag.Annotations[key], values...)
}

// section declares flags that the help shows together. Those of no section come first, as the command's own.
func section(flags *pflag.FlagSet, title string, declare func(*pflag.FlagSet)) {
	own := newFlagSet()
	declare(own)
	own.VisitAll(func(flag *pflag.Flag) { annotate(flag, sectionAnnotation, title) })
	flags.AddFlagSet(own)
}

// mark puts an annotation on each of the named flags.
func mark(flags *pflag.FlagSet, annotation string, names ...string) {
	for _, name := range names {
		annotate(flags.Lookup(name), annotation, "true")
	}
}

func hasVariable(flag *pflag.Flag) bool { return flag.Annotations[ignoredAnnotation] == nil }

func isSecret(flag *pflag.Flag) bool { return flag.Annotations[secretAnnotation] != nil }

func isRepeatable(flag *pflag.Flag) bool { return flag.Value.Type() == "stringArray" }

// funcValue is a flag with a parser of its own, whose error continues a sentence that starts with the flag's name.
type funcValue struct {
	kind, initial string
	set           func(string) error
}

func (v funcValue) Type() string          { return v.kind }
func (v funcValue) String() string        { return v.initial }
func (v funcValue) Set(text string) error { return v.set(text) }

func durationFlag(initial time.Duration, set func(time.Duration) error) pflag.Value {
	shown := ""
	if initial != 0 {
		shown = phrase.Duration(initial)
	}
	return funcValue{kind: "duration", initial: shown, set: func(text string) error {
		d, err := phrase.ParseDuration(text)
		if err != nil {
			return err
		}
		return set(d)
	}}
}

// duration takes a Go duration or bare seconds, from zero up.
func duration(target *time.Duration) pflag.Value {
	return durationFlag(*target, func(d time.Duration) error {
		*target = d
		return nil
	})
}

func positiveDuration(target *time.Duration) pflag.Value {
	return durationFlag(*target, func(d time.Duration) error {
		if d == 0 {
			return phrase.ErrZeroDuration
		}
		*target = d
		return nil
	})
}

// optionalDuration tells zero from unset.
func optionalDuration(target **time.Duration) pflag.Value {
	return durationFlag(0, func(d time.Duration) error {
		*target = &d
		return nil
	})
}

func choice[T ~string](flags *pflag.FlagSet, target *T, name, shorthand, usage string, choices ...string) {
	set := func(text string) error {
		if !slices.Contains(choices, text) {
			return errors.New("must be " + wordList(choices, "or"))
		}
		*target = T(text)
		return nil
	}
	flags.VarP(funcValue{kind: strings.Join(choices, "|"), initial: string(*target), set: set}, name, shorthand, usage)
	annotate(flags.Lookup(name), choicesAnnotation, choices...)
}

// invertedBool declares a switch that is on while the target is false.
func invertedBool(flags *pflag.FlagSet, target *bool, name, usage string) {
	set := func(text string) error {
		on, err := strconv.ParseBool(text)
		*target = !on
		return err
	}
	flags.Var(funcValue{kind: "bool", initial: strconv.FormatBool(!*target), set: set}, name, usage)
	flags.Lookup(name).NoOptDefVal = "true"
}

// checked is a text flag whose value must pass a check.
func checked(target *string, check func(string) error) pflag.Value {
	return funcValue{kind: "string", initial: *target, set: func(text string) error {
		*target = text
		return check(text)
	}}
}
