// Package words holds the names, phrases and colors that the progress view and the summaries share.
// What it returns is not yet escaped.
package words

import (
	"fmt"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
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

// Seconds shows a duration that a result gives in seconds.
func Seconds(seconds float64) string {
	return phrase.Duration(time.Duration(seconds * float64(time.Second)))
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
		counts[value]++
		if counts[value] == 1 {
			order = append(order, value)
		}
	}
	for i, value := range order {
		order[i] = fmt.Sprintf("%d %s", counts[value], value)
	}
	return strings.Join(order, ", ")
}
