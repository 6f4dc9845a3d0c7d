package record

import (
	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/internal/engine"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/rules"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func convertHeader(c converter, wire *wireHeader, own *Header) {
	plain(c, &wire.At, &own.At)
	convertSettings(c, &wire.Settings, &own.Settings)
	list(c, &wire.Rules, &own.Rules, convertRule)
	optional(c, &wire.Refusal, &own.Refusal, convertVerdict)
	plain(c, &wire.ExitCode, &own.ExitCode)
}

func convertSettings(c converter, wire *wireSettings, own *engine.Settings) {
	plain(c, &wire.StartedAt, &own.StartedAt)
	list(c, &wire.Targets, &own.Targets, convertTarget)
	list(c, &wire.Skipped, &own.Skipped, convertSkipped)
	list(c, &wire.Warnings, &own.Warnings, text)
	text(c, &wire.NoMatch, &own.NoMatch)
	optional(c, &wire.Connection, &own.Connection, convertConnection)
	optional(c, &wire.Destination, &own.Destination, convertConnection)
	list(c, &wire.Stages, &own.Stages, convertStage)
	convertPolicy(c, &wire.Policy, &own.Policy)
	plain(c, &wire.Once, &own.Once)
	plain(c, &wire.KeepGoing, &own.KeepGoing)
	plain(c, &wire.Timeout, &own.Timeout)
	plain(c, &wire.OutageTimeout, &own.OutageTimeout)
	plain(c, &wire.LogLines, &own.LogLines)
	plain(c, &wire.EarlyCauses, &own.EarlyCauses)
}

func convertConnection(c converter, wire *wireConnection, own *result.Connection) {
	plain(c, &wire.Context, &own.Context)
	plain(c, &wire.Server, &own.Server)
	plain(c, &wire.Kubeconfig, &own.Kubeconfig)
	plain(c, &wire.ServerOverridden, &own.ServerOverridden)
}

func convertStage(c converter, wire *wireStage, own *engine.Stage) {
	constant(c, &wire.Kind, &own.Kind)
	plain(c, &wire.Duration, &own.Duration)
	plain(c, &wire.Early, &own.Early)
}

func convertFound(c converter, wire *wireFound, own *engine.Found) {
	list(c, &wire.Targets, &own.Targets, convertTarget)
	list(c, &wire.Skipped, &own.Skipped, convertSkipped)
	list(c, &wire.Warnings, &own.Warnings, text)
}

func convertPolicy(c converter, wire *wirePolicy, own *progress.Policy) {
	plain(c, &wire.ProgressDeadline, &own.ProgressDeadline)
	plain(c, &wire.DefaultProgressDeadline, &own.DefaultProgressDeadline)
	text(c, &wire.DeadlineSource, &own.DeadlineSource)
	list(c, &wire.Enforced, &own.Enforced, text)
	constant(c, &wire.OnPause, &own.OnPause)
	plain(c, &wire.PauseTimeout, &own.PauseTimeout)
	plain(c, &wire.PauseCutoff, &own.PauseCutoff)
	plain(c, &wire.QueueTimeout, &own.QueueTimeout)
	plain(c, &wire.FailFast, &own.FailFast)
	plain(c, &wire.FaultGrace, &own.FaultGrace)
	plain(c, &wire.StableFor, &own.StableFor)
	plain(c, &wire.WaitOldPods, &own.WaitOldPods)
	plain(c, &wire.MinAvailable, &own.MinAvailable)
	plain(c, &wire.ExpectImages, &own.ExpectImages)
	plain(c, &wire.ExpectManifest, &own.ExpectManifest)
	plain(c, &wire.Revision, &own.Revision)
	plain(c, &wire.AfterRevision, &own.AfterRevision)
	plain(c, &wire.FirstRevisionOnly, &own.FirstRevisionOnly)
	plain(c, &wire.AllowEmpty, &own.AllowEmpty)
	constant(c, &wire.OnSuperseded, &own.OnSuperseded)
	plain(c, &wire.AppearTimeout, &own.AppearTimeout)
	plain(c, &wire.NoImageGrace, &own.NoImageGrace)
	plain(c, &wire.FirstReleaseProof, &own.FirstReleaseProof)
}

func convertTarget(c converter, wire *wireTarget, own *workload.Target) {
	convertResource(c, &wire.Resource, &own.Resource)
	plain(c, &wire.Kind, &own.Kind)
	plain(c, &wire.Namespace, &own.Namespace)
	plain(c, &wire.Name, &own.Name)
	plain(c, &wire.ManifestImages, &own.ManifestImages)
	plain(c, &wire.Optional, &own.Optional)
	plain(c, &wire.Declared, &own.Declared)
	plain(c, &wire.Destination, &own.Destination)
}

func convertTexts(c converter, wire, own *[]string) { list(c, wire, own, text) }

func convertTreatments(c converter, wire *[]wireTreatment, own *[]workload.Treatment) {
	list(c, wire, own, convertTreatment)
}

func convertTreatment(c converter, wire *wireTreatment, own *workload.Treatment) {
	plain(c, &wire.Group, &own.Kind.Group)
	plain(c, &wire.Version, &own.Kind.Version)
	plain(c, &wire.Kind, &own.Kind.Kind)
	plain(c, &wire.Destination, &own.Destination)
	convertResource(c, &wire.Resource, &own.Resource)
	plain(c, &wire.Namespaced, &own.Namespaced)
	plain(c, &wire.Optional, &own.Optional)
	list(c, &wire.Excluded, &own.Excluded, text)
	text(c, &wire.Skip, &own.Skip)
	text(c, &wire.Problem, &own.Problem)
	plain(c, &wire.Reason, &own.Reason)
}

func convertCommandEnd(c converter, wire *wireCommandEnd, own *engine.CommandEnd) {
	optional(c, &wire.Failure, &own.Failure, convertCause)
}

func convertSkipped(c converter, wire *wireSkipped, own *result.Skipped) {
	plain(c, &wire.Kind, &own.Kind)
	plain(c, &wire.Namespace, &own.Namespace)
	plain(c, &wire.Name, &own.Name)
	text(c, &wire.Reason, &own.Reason)
}

func convertRule(c converter, wire *wireRule, own *rules.Rule) {
	plain(c, &wire.Group, &own.Group)
	plain(c, &wire.Kind, &own.Kind)
	expression(c, &wire.Fresh, &own.Fresh)
	expression(c, &wire.Failed, &own.Failed)
	expression(c, &wire.Complete, &own.Complete)
	expression(c, &wire.Paused, &own.Paused)
	expression(c, &wire.Progress, &own.Progress)
	expression(c, &wire.Message, &own.Message)
	expression(c, &wire.Revision, &own.Revision)
}

func convertVerdict(c converter, wire *wireVerdict, own *result.Verdict) {
	constant(c, &wire.Outcome, &own.Outcome)
	plain(c, &wire.Reason, &own.Reason)
	text(c, &wire.Message, &own.Message)
}

func convertLine(c converter, wire *wireLine, own *Line) {
	plain(c, &wire.At, &own.At)
	optional(c, &wire.Observed, &own.Observed, convertObservation)
	optional(c, &wire.Found, &own.Found, convertFound)
	optional(c, &wire.Analysis, &own.Analysis, convertAnalysis)
	optional(c, &wire.Classified, &own.Classified, convertTreatments)
	optional(c, &wire.CommandEnded, &own.CommandEnded, convertCommandEnd)
	plain(c, &wire.Promoted, &own.Promoted)
	optional(c, &wire.NotPromoted, &own.NotPromoted, convertTexts)
	plain(c, &wire.Behind, &own.Behind)
	optional(c, &wire.Stop, &own.Stop, convertVerdict)
	list(c, &wire.Fetch, &own.Fetch, convertQuery)
	list(c, &wire.Follow, &own.Follow, convertQuery)
	plain(c, &wire.End, &own.End)
	list(c, &wire.Warnings, &own.Warnings, text)
	plain(c, &wire.ExitCode, &own.ExitCode)
}

// convertObservation leaves the objects to the Writer and the Reader.
func convertObservation(c converter, wire *wireObservation, own *kube.Observation) {
	constant(c, &wire.Type, &own.Type)
	convertQuery(c, &wire.Query, &own.Query)
	plain(c, &wire.Fetched, &own.Fetched)
	plain(c, &wire.Version, &own.Version)
	text(c, &wire.Log, &own.Log)
	constant(c, &wire.Class, &own.Class)
	text(c, &wire.Message, &own.Message)
	plain(c, &wire.ServerTime, &own.ServerTime)
	plain(c, &wire.Contacted, &own.Contacted)
}

func convertQuery(c converter, wire *wireQuery, own *kube.Query) {
	convertResource(c, &wire.Resource, &own.Resource)
	plain(c, &wire.Namespace, &own.Namespace)
	plain(c, &wire.Name, &own.Name)
	plain(c, &wire.Labels, &own.Labels)
	plain(c, &wire.Fields, &own.Fields)
	plain(c, &wire.Destination, &own.Destination)
	plain(c, &wire.Log.Container, &own.Log.Container)
	plain(c, &wire.Log.Previous, &own.Log.Previous)
	plain(c, &wire.Log.Lines, &own.Log.Lines)
}

func convertResource(c converter, wire *wireResource, own *kube.Resource) {
	plain(c, &wire.Group, &own.Group)
	plain(c, &wire.Version, &own.Version)
	plain(c, &wire.Plural, &own.Plural)
}

func convertAnalysis(c converter, wire *wireAnalysis, own *verdict.Event) {
	optional(c, &wire.Started, &own.Started, convertAnalysisSpec)
	optional(c, &wire.Measured, &own.Measured, convertMeasured)
	plain(c, &wire.Restarted, &own.Restarted)
	optional(c, &wire.Reported, &own.Reported, convertMetric)
	optional(c, &wire.Aborted, &own.Aborted, convertVerdict)
	plain(c, &wire.Stopped, &own.Stopped)
}

func convertAnalysisSpec(c converter, wire *wireAnalysisSpec, own *verdict.Spec) {
	list(c, &wire.Metrics, &own.Metrics, convertMetricSpec)
	plain(c, &wire.OnNoData, &own.OnNoData)
	plain(c, &wire.During, &own.During)
}

func convertMetricSpec(c converter, wire *wireMetricSpec, own *verdict.MetricSpec) {
	plain(c, &wire.Name, &own.Name)
	plain(c, &wire.Provider, &own.Provider)
	text(c, &wire.Query, &own.Query)
	text(c, &wire.SuccessCondition, &own.SuccessCondition)
	text(c, &wire.FailureCondition, &own.FailureCondition)
	plain(c, &wire.DryRun, &own.DryRun)
	text(c, &wire.PendingMessage, &own.PendingMessage)
	plain(c, &wire.Retention, &own.Retention)
	plain(c, &wire.Limits.Count, &own.Limits.Count)
	plain(c, &wire.Limits.Failures, &own.Limits.Failures)
	plain(c, &wire.Limits.Inconclusive, &own.Limits.Inconclusive)
	plain(c, &wire.Limits.ConsecutiveErrors, &own.Limits.ConsecutiveErrors)
	plain(c, &wire.Limits.ConsecutiveSuccesses, &own.Limits.ConsecutiveSuccesses)
}

func convertMeasured(c converter, wire *wireMeasured, own *verdict.Measured) {
	plain(c, &wire.Metric, &own.Metric)
	convertMeasurement(c, &wire.wireMeasurement, &own.Measurement)
	plain(c, &wire.NoData, &own.NoData)
	plain(c, &wire.Permanent, &own.Permanent)
	plain(c, &wire.Last, &own.Last)
	list(c, &wire.Causes, &own.Causes, convertCause)
}

func convertMeasurement(c converter, wire *wireMeasurement, own *result.Measurement) {
	constant(c, &wire.Phase, &own.Phase)
	text(c, &wire.Value, &own.Value)
	text(c, &wire.Message, &own.Message)
	plain(c, &wire.StartedAt, &own.StartedAt)
	plain(c, &wire.FinishedAt, &own.FinishedAt)
}

func convertMetric(c converter, wire *wireMetric, own *result.Metric) {
	plain(c, &wire.Name, &own.Name)
	plain(c, &wire.Provider, &own.Provider)
	constant(c, &wire.Phase, &own.Phase)
	plain(c, &wire.Reason, &own.Reason)
	text(c, &wire.Message, &own.Message)
	plain(c, &wire.DryRun, &own.DryRun)
	text(c, &wire.Query, &own.Query)
	text(c, &wire.SuccessCondition, &own.SuccessCondition)
	text(c, &wire.FailureCondition, &own.FailureCondition)
	plain(c, &wire.Successful, &own.Successful)
	plain(c, &wire.Failed, &own.Failed)
	plain(c, &wire.Inconclusive, &own.Inconclusive)
	plain(c, &wire.Errors, &own.Errors)
	list(c, &wire.Measurements, &own.Measurements, convertMeasurement)
	optional(c, &wire.Comparison, &own.Comparison, convertComparison)
	list(c, &wire.Causes, &own.Causes, convertCause)
}

func convertCause(c converter, wire *wireCause, own *result.Cause) {
	plain(c, &wire.Reason, &own.Reason)
	text(c, &wire.Message, &own.Message)
	plain(c, &wire.Count, &own.Count)
	plain(c, &wire.Pods, &own.Pods)
	text(c, &wire.LogTail, &own.LogTail)
	plain(c, &wire.Container, &own.Container)
	plain(c, &wire.ExitCode, &own.ExitCode)
}
