package trim

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"
)

// filter returns what is recorded of a JSON value, or nil for nothing. It applies to each item of a list.
type filter func(t *Trimmer, value any) any

// fields holds a filter for each field that has one of its own.
type fields map[string]filter

// plus adds fields that share a filter. Their names are separated by white space.
func (f fields) plus(each filter, names string) fields {
	all := maps.Clone(f)
	for name := range strings.FieldsSeq(names) {
		all[name] = each
	}
	return all
}

// with adds fields that have filters of their own.
func (f fields) with(more fields) fields {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

// only records the fields and nothing else.
func only(f fields) filter { return f.otherwise(drop) }

// otherwise records the fields, and passes all others through rest. Anything but a mapping is recorded as a
// digest, so that a replay finds the same wrong shape.
func (f fields) otherwise(rest filter) filter {
	return byField(func(name string) filter {
		if own, listed := f[name]; listed {
			return own
		}
		return rest
	})
}

func byField(choose func(name string) filter) filter {
	var self filter
	self = func(t *Trimmer, value any) any {
		switch value := value.(type) {
		case []any:
			return eachItem(t, value, self)
		case map[string]any:
			kept := make(map[string]any, len(value))
			for name, child := range value {
				if trimmed := choose(name)(t, child); trimmed != nil {
					kept[name] = trimmed
				}
			}
			return kept
		default:
			return digest(t, value)
		}
	}
	return self
}

func eachItem(t *Trimmer, items []any, each filter) []any {
	kept := make([]any, 0, len(items))
	for _, item := range items {
		if trimmed := each(t, item); trimmed != nil {
			kept = append(kept, trimmed)
		}
	}
	return kept
}

// mapStrings keeps a value's shape, numbers and booleans, and changes each of its strings.
func mapStrings(value any, change func(string) string) any {
	switch value := value.(type) {
	case string:
		return change(value)
	case []any:
		changed := make([]any, len(value))
		for i, item := range value {
			changed[i] = mapStrings(item, change)
		}
		return changed
	case map[string]any:
		changed := make(map[string]any, len(value))
		for name, child := range value {
			changed[name] = mapStrings(child, change)
		}
		return changed
	default:
		return value
	}
}

func drop(*Trimmer, any) any { return nil }

// keepAll is for a value that can hold only labels, quantities and the like.
func keepAll(_ *Trimmer, value any) any { return value }

// keep is for a name, a number or one of the API's constants. These are not masked, since a replay finds
// and compares objects by them.
func keep(t *Trimmer, value any) any {
	switch value := value.(type) {
	case map[string]any:
		return digest(t, value)
	case []any:
		return eachItem(t, value, keep)
	default:
		return value
	}
}

// digest is for a value that matters only by being equal to another or not.
func digest(t *Trimmer, value any) any { return mapStrings(value, t.digestOf) }

// counter is for a number. Anything else in its place becomes a digest, so that a replay refuses it as the run did.
func counter(t *Trimmer, value any) any { return digest(t, value) }

// digestWhole also hides a value's keys and numbers. It is for what no reader decodes.
func digestWhole(t *Trimmer, value any) any {
	data, _ := json.Marshal(value) // The value was decoded from JSON.
	return t.digestOf(string(data))
}

// objectDumps start the copy of a whole pod or claim that OpenKruise appends to an error.
var objectDumps = []string{", pod: {", ", pvc: {"}

// knativeExit comes before the termination message that Knative copies into its conditions:
// https://github.com/knative/serving/blob/v0.48.2/pkg/apis/serving/v1/revision_lifecycle.go
const knativeExit = "Container failed with: "

// text is for a message.
func text(t *Trimmer, value any) any {
	message, isString := value.(string)
	if !isString {
		return digest(t, value)
	}
	for _, dump := range objectDumps {
		message, _, _ = strings.Cut(message, dump)
	}
	if before, _, found := strings.Cut(message, knativeExit); found && !t.withLogs {
		message = before + knativeExit
	}
	return t.redactor.Text(message)
}

// logText is for a termination message, which may be the end of the container's log.
func logText(t *Trimmer, value any) any {
	if !t.withLogs {
		return nil
	}
	return text(t, value)
}

// outline records numbers, booleans, times and the fields, all at any depth, and no other string.
func outline(f fields) filter {
	var self filter
	mapping := f.otherwise(func(t *Trimmer, value any) any { return self(t, value) })
	self = func(t *Trimmer, value any) any {
		switch value := value.(type) {
		case string:
			if _, err := time.Parse(time.RFC3339, value); err != nil {
				return nil
			}
			return value
		case []any:
			return eachItem(t, value, self)
		case map[string]any:
			return mapping(t, value)
		default:
			return value
		}
	}
	return self
}

// annotations keeps those that a reader uses, and passes the others through rest.
func annotations(rest filter) filter {
	return byField(func(name string) filter {
		isUsed := slices.ContainsFunc(usedAnnotations, func(used string) bool {
			return name == used || strings.HasSuffix(used, "/") && strings.HasPrefix(name, used)
		})
		switch {
		case isUsed:
			return keep
		case name == kruiseUpdateAnnotation:
			return embeddedJSON(kruiseUpdateState())
		}
		return rest
	})
}

// embeddedJSON filters a text that holds JSON. Any other value becomes a digest.
func embeddedJSON(inner filter) filter {
	return func(t *Trimmer, value any) any {
		text, _ := value.(string)
		var decoded any
		if json.Unmarshal([]byte(text), &decoded) != nil {
			return digest(t, value)
		}
		data, _ := json.Marshal(inner(t, decoded)) // The value was decoded from JSON.
		return string(data)
	}
}
