// Package provider takes measurements for the Argo Rollouts metric providers that run inside the gate.
//
// Argo's own providers cannot be canceled and read replies of any size, and they would double the binary's
// size and start-up time. These give the conditions the same results.
package provider

import (
	"context"
	"strconv"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/analysis/cluster"
	"github.com/rollout-gate/rollout-gate/internal/redact"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Provider measures one metric.
type Provider interface {
	// Measure returns soon after ctx ends. Its sample and its error may hold secrets, but for the causes.
	Measure(ctx context.Context) (Sample, error)
}

// A Checker can find out before the rollout whether it will be able to measure.
type Checker interface {
	Check(ctx context.Context) error
}

// Sample is a provider's answer.
type Sample struct {
	// Value is what the conditions know as result.
	Value any
	// Text is the value as Argo Rollouts writes it.
	Text string
	// NotJSON marks a value that is the plain text of a reply.
	NotJSON bool
	// Missing marks an answer with no result at all, which no condition can judge.
	Missing bool
	// Phase is set where the provider gives the verdict itself.
	Phase   result.Phase
	Message string
	// Causes say why a Job did not succeed.
	Causes []result.Cause
}

// Env is what the providers of one analysis share.
type Env struct {
	Cluster *cluster.Client
	// Redactor is told of each credential that a provider holds.
	Redactor     *redact.Redactor
	FollowJob    FollowJob
	LargeReplies ReplyQueue
	// ViaCluster reaches each address that names a Service through the API server.
	ViaCluster bool
	// Warn adds a warning to the result. Only Measure calls it.
	Warn func(string)
}

func numberSample(value float64) Sample {
	return Sample{Value: value, Text: strconv.FormatFloat(value, 'f', -1, 64)}
}

// listSample writes each value with so many decimals, or with all that it needs for -1.
func listSample(values []float64, decimals int) Sample {
	var texts []string
	// Each value takes at least two bytes, so the rest would not be shown.
	for _, value := range values[:min(len(values), maxExcerptBytes/2)] {
		texts = append(texts, strconv.FormatFloat(value, 'f', decimals, 64))
	}
	if values == nil {
		values = []float64{} // The conditions' isNil and default tell an empty list from nil.
	}
	return Sample{Value: values, Text: "[" + strings.Join(texts, ",") + "]"}
}
