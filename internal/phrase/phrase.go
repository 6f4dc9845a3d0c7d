// Package phrase writes durations, counts and lists the same way in every message.
package phrase

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Duration is short and exact to the second, such as "45s", "10m" or "1h2m3s".
func Duration(d time.Duration) string {
	text := d.Round(time.Second).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// Count is a number with its noun, such as "1 pod" or "3 pods".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Join joins the parts that are not empty.
func Join(separator string, parts ...string) string {
	kept := slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" })
	return strings.Join(kept, separator)
}

// Some lists at most limit items, and counts the rest, as in "a, b and 3 more".
func Some(items []string, limit int) string {
	if more := len(items) - limit; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), more)
	}
	return strings.Join(items, ", ")
}

// Cluster says where something was looked for, such as "(context prod, server https://10.0.0.1)".
func Cluster(context, server string) string {
	if context == "" {
		return "(server " + server + ")"
	}
	return "(context " + context + ", server " + server + ")"
}
