package render

import (
	"reflect"
	"slices"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Limits on the text in a result, in bytes.
const (
	maxName     = 320
	maxMessage  = 4 << 10
	maxLogLine  = 2 << 10
	maxLogTail  = 64 << 10
	maxAllTails = 512 << 10
)

// Bound returns a copy of r whose text is within the limits and whose lists are never null.
// Redact r first, since half of a secret is not recognized.
func Bound(r result.Result) result.Result {
	// Causes share the room for log tails, first come first served.
	logRoom := maxAllTails
	return mapStrings(r, func(field, text string) string {
		switch {
		case field == "LogTail":
			text = tail(text, min(maxLogTail, logRoom))
			logRoom -= len(text)
			return text
		case strings.HasSuffix(field, "Command"):
			// Half a command is worse than a long one.
			return text
		default:
			return safe.Clip(text, maxMessage)
		}
	})
}

// tail keeps the last lines that fit, since a crash explains itself at the end.
func tail(log string, room int) string {
	lines := strings.Split(log, "\n")
	for i, line := range slices.Backward(lines) {
		lines[i] = safe.Clip(line, maxLogLine)
		room -= len(lines[i]) + 1
		if room < 0 {
			return strings.Join(lines[i+1:], "\n")
		}
	}
	return strings.Join(lines, "\n")
}

// mapStrings returns a deep copy of value in which change has replaced every string. It uses reflection so
// that a field which is added later cannot be missed.
func mapStrings[T any](value T, change func(field, text string) string) T {
	rewrite(reflect.ValueOf(&value).Elem(), "", change)
	return value
}

func rewrite(value reflect.Value, field string, change func(field, text string) string) {
	switch value.Kind() {
	case reflect.String:
		value.SetString(change(field, value.String()))
	case reflect.Pointer:
		if !value.IsNil() {
			copied := reflect.New(value.Type().Elem())
			copied.Elem().Set(value.Elem())
			value.Set(copied)
			rewrite(copied.Elem(), field, change)
		}
	case reflect.Slice:
		value.Set(reflect.AppendSlice(reflect.MakeSlice(value.Type(), 0, value.Len()), value))
		for i := range value.Len() {
			rewrite(value.Index(i), field, change)
		}
	case reflect.Struct:
		for member, inner := range value.Fields() {
			if member.IsExported() {
				rewrite(inner, member.Name, change)
			}
		}
	}
}
