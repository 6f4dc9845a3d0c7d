// Package words holds the names, phrases and colours that the progress view and the summaries share.
// What it returns is not yet escaped.
package words

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Name is a target as kubectl would spell it.
func Name(target *result.Target) string {
	return strings.ToLower(target.Kind) + "/" + target.Name
}

// QualifiedName tells targets in different namespaces apart.
func QualifiedName(target *result.Target) string {
	if target.Namespace == "" {
		return Name(target)
	}
	return target.Namespace + "/" + Name(target)
}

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

// Seconds is [Duration] for a result's fields, with tenths below ten seconds.
func Seconds(seconds float64) string {
	if seconds < 10 {
		return fmt.Sprintf("%gs", math.Round(seconds*10)/10)
	}
	return Duration(time.Duration(seconds * float64(time.Second)))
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
	kept := make([]string, 0, len(parts))
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

// Replicas gives a target's counts, or nothing for a kind that has none.
func Replicas(r result.Replicas) string {
	if r == (result.Replicas{}) {
		return ""
	}
	text := fmt.Sprintf("%d/%d updated, %d available", r.Updated, r.Desired, r.Available)
	if r.Old > 0 {
		text += fmt.Sprintf(", %d old", r.Old)
	}
	return text
}

// Tally counts values in the order of their first appearance, such as "3 Succeeded, 1 Failed".
func Tally(values []string) string {
	counts := map[string]int{}
	var order []string
	for _, value := range values {
		if counts[value]++; counts[value] == 1 {
			order = append(order, value)
		}
	}
	for i, value := range order {
		order[i] = fmt.Sprintf("%d %s", counts[value], value)
	}
	return strings.Join(order, ", ")
}
