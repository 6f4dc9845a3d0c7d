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

// identifiers are the fields that later steps look objects up by. They are not redacted, since a variable such as
// SECRET_NAME often holds the name of a workload.
var identifiers = []string{
	"APIVersion", "Kind", "Namespace", "Name", "UID", "Cluster", "Group", "Pod", "Pods", "SlowestPod", "Container",
	"Revision", "PreviousRevision", "ToRevision",
}

// commands are never clipped, since half a command is worse than none.
var commands = []string{"Command", "RollbackCommand", "BeforeRollbackCommand", "AfterRollbackCommand"}

// Sanitize returns a copy of r whose text is redacted and within the limits, and whose lists are never null.
// Redaction comes first, so that no cut leaves half a secret.
func Sanitize(r result.Result, redact func(string) string) result.Result {
	// Large runs repeat a few messages thousands of times.
	messages := map[string]string{}
	logRoom := maxAllTails
	return mapStrings(r, func(field, text string) string {
		switch {
		case text == "":
			return ""
		case field == "LogTail":
			text = tail(redact(text), min(maxLogTail, logRoom))
			logRoom -= len(text)
			return text
		case slices.Contains(identifiers, field):
			return safe.Clip(text, maxMessage)
		case slices.Contains(commands, field):
			return redact(text)
		}
		if _, known := messages[text]; !known {
			messages[text] = safe.Clip(redact(text), maxMessage)
		}
		return messages[text]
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

// mapStrings returns a deep copy of value in which change has replaced every plain string. It uses reflection so
// that a field which is added later cannot be missed. Named string types hold the gate's own constants, and stay.
func mapStrings[T any](value T, change func(field, text string) string) T {
	rewrite(reflect.ValueOf(&value).Elem(), "", change)
	return value
}

func rewrite(value reflect.Value, field string, change func(field, text string) string) {
	switch value.Kind() {
	case reflect.String:
		if value.Type() == reflect.TypeFor[string]() {
			value.SetString(change(field, value.String()))
		}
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
