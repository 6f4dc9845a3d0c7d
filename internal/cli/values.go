package cli

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

// What is noted on a flag.
const (
	sectionAnnotation = "section"
	choicesAnnotation = "choices"
	secretAnnotation  = "secret"
)

func newFlagSet() *pflag.FlagSet {
	flags := pflag.NewFlagSet(program, pflag.ContinueOnError)
	flags.SortFlags, flags.Usage = false, func() {}
	flags.SetOutput(io.Discard)
	return flags
}

func annotate(flag *pflag.Flag, key string, values ...string) {
	if flag.Annotations == nil {
		flag.Annotations = map[string][]string{}
	}
	flag.Annotations[key] = values
}

// section declares flags that the help shows together. Those of no section come first, as the command's own.
func section(flags *pflag.FlagSet, title string, declare func(*pflag.FlagSet)) {
	own := newFlagSet()
	declare(own)
	own.VisitAll(func(flag *pflag.Flag) { annotate(flag, sectionAnnotation, title) })
	flags.AddFlagSet(own)
}

// keepSecret keeps the flags' values out of error messages.
func keepSecret(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		annotate(flags.Lookup(name), secretAnnotation, "true")
	}
}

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

var bareSeconds = regexp.MustCompile(`^[+-]?[0-9.]+$`)

func parseDuration(text string) (time.Duration, error) {
	if bareSeconds.MatchString(text) {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	switch {
	case err != nil:
		return 0, errors.New("must be a duration such as 90s, 5m or 1h30m, or a number of seconds")
	case d < 0:
		return 0, errors.New("must not be negative")
	}
	return d, nil
}

// shortDuration writes 1h and 3m as people do, and zero as nothing.
func shortDuration(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

func durationFlag(initial time.Duration, set func(time.Duration) error) pflag.Value {
	return funcValue{"duration", shortDuration(initial), func(text string) error {
		d, err := parseDuration(text)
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
			return errors.New("must be more than zero")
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
	flags.VarP(funcValue{strings.Join(choices, "|"), string(*target), func(text string) error {
		if !slices.Contains(choices, text) {
			return errors.New("must be " + wordList(choices, "or"))
		}
		*target = T(text)
		return nil
	}}, name, shorthand, usage)
	annotate(flags.Lookup(name), choicesAnnotation, choices...)
}

// checked is a text flag whose value must pass a check.
func checked(target *string, check func(string) error) pflag.Value {
	return funcValue{"string", *target, func(text string) error {
		*target = text
		return check(text)
	}}
}
