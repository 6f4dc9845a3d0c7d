package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/access"
	"github.com/rollout-gate/rollout-gate/internal/engine"
	"github.com/rollout-gate/rollout-gate/internal/kinds"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// inspectTargets works out what following the targets takes. A table gives what their readers may come to look up,
// and one look at each adds what only the object can tell, such as the members of a release.
func (p *preflight) inspectTargets(ctx context.Context) error {
	var err error
	p.resolution, err = p.resolve(ctx)
	p.needForSearch(p.requests.Take())
	switch {
	case err != nil && verdictOf(err).Outcome == result.Invalid:
		return err
	case err != nil:
		p.reportGap("target", SeverityProblem, err.Error())
	case len(p.resolution.Targets) == 0:
		p.report("target", SeverityNote, p.noMatch())
	}
	targets := slices.Clone(p.resolution.Targets)
	var seen []result.Target
	if p.groups != nil && len(targets) > 0 {
		targets, seen = p.lookOnce(ctx)
	}
	for _, target := range targets {
		p.needToFollow(target)
		i := slices.IndexFunc(seen, func(t result.Target) bool {
			return t.Kind == target.Kind && t.Namespace == target.Namespace && t.Name == target.Name
		})
		if i >= 0 {
			p.reportTarget(target, seen[i])
		} else if p.groups == nil && p.isRelease(target) {
			p.reportGap("target", SeverityNote, target.String()+" was not read, so its objects are not known")
		}
	}
	return nil
}

// lookOnce runs the engine as status does. It returns the targets with those that joined, and what was seen of them.
func (p *preflight) lookOnce(ctx context.Context) ([]workload.Target, []result.Target) {
	look := &run{
		Options:     DefaultOptions(),
		mode:        judgingOnce,
		started:     time.Now(),
		redactor:    p.redactor,
		request:     p.request,
		catalog:     p.catalog,
		client:      p.client,
		destination: p.destination,
		resolution:  p.resolution,
	}
	look.Destination = p.Destination
	look.Connection = p.Connection
	look.OutageTimeout = p.OutageTimeout
	look.KeepGoing = true
	look.LogLines = 0
	look.Policy.IgnoreManifestImages = true
	look.Policy.ProgressDeadline = p.Policy.ProgressDeadline
	look.Policy.DefaultProgressDeadline = p.Policy.DefaultProgressDeadline
	look.Policy.DeadlineSource = p.Policy.DeadlineSource
	targets := slices.Clone(p.resolution.Targets)
	look.onRequests = func(requests engine.Requests) {
		for _, joined := range requests.Joined {
			if !slices.ContainsFunc(targets, func(known workload.Target) bool { return known.Query() == joined.Query() }) {
				targets = append(targets, joined)
			}
		}
		for _, query := range slices.Concat(requests.Fetch, requests.Follow) {
			p.needToLookUp(query)
		}
	}
	outcome := look.follow(ctx)
	for _, warning := range outcome.Warnings {
		p.report("target", SeverityNote, warning)
	}
	return targets, outcome.Targets
}

func (p *preflight) isRelease(target workload.Target) bool {
	kind, _ := p.catalog.Find(target.Resource.Group, target.Kind)
	return kind.Release
}

// reportTarget says nothing of a rollout's health, which the deploy is about to change.
func (p *preflight) reportTarget(target workload.Target, seen result.Target) {
	label := phrase.Join(" in ", target.String(), target.Namespace)
	unread := seen.Outcome == result.Error || seen.Outcome == result.Unreachable
	severity := SeverityProblem
	if seen.Reason == result.ReasonNotFound {
		severity = SeverityNote
	}
	switch {
	case unread && p.isRelease(target):
		p.reportGap("target", severity, fmt.Sprintf("%s: %s, so its objects are not known", target, seen.Message))
		for _, kind := range []string{"Deployment", "StatefulSet"} {
			p.needForKind("apps", kind, target.Namespace)
		}
	case unread && p.intent().Rollback:
		p.reportGap("target", severity, fmt.Sprintf("%s: %s, so it is not known how it would be rolled back", target, seen.Message))
	case unread:
		p.report("target", severity, fmt.Sprintf("%s: %s", target, seen.Message))
	default:
		deadline := time.Duration(seen.ProgressDeadlineSeconds * float64(time.Second))
		source := cmp.Or(seen.ProgressDeadlineSource, "the options")
		p.report("target", SeverityOK, fmt.Sprintf("%s has a progress deadline of %s (%s)", label, phrase.Duration(deadline), source))
	}
}

func (p *preflight) need(permissions []access.Permission) {
	for _, needed := range permissions {
		// A selector over all namespaces may match in another one next time.
		if p.Targets.AllNamespaces {
			needed.Namespace = ""
		}
		p.permissions = append(p.permissions, needed)
	}
}

func (p *preflight) needToFollow(target workload.Target) {
	p.need(p.permissionsToFollow(target))
}

func (p *preflight) permissionsToFollow(target workload.Target) []access.Permission {
	permissions := access.ToFollow(target.Query())
	for _, lookUp := range kinds.LookUps(target.Resource.Group, target.Kind) {
		needed := access.ToFollow(lookUp.Query(target))
		switch {
		case lookUp.Log && p.LogLines == 0:
		case target.Namespace == "" && !lookUp.ClusterWide:
			// The events of an object that is in no namespace are not worth a ClusterRole.
		case !lookUp.Optional:
			permissions = append(permissions, needed...)
		case p.serves(lookUp.Resource.Group):
			permissions = append(permissions, access.Optionally(needed)...)
		}
	}
	return permissions
}

// needForKind is for objects that do not exist yet.
func (p *preflight) needForKind(group, name, namespace string) {
	kind, _ := p.catalog.Find(group, name)
	target := workload.Target{Resource: kind.Resource, Kind: name, Namespace: cmp.Or(namespace, p.Namespace), Name: "any"}
	p.need(access.Optionally(p.permissionsToFollow(target)))
}

// needToLookUp takes a query of the engine.
func (p *preflight) needToLookUp(query kube.Query) {
	switch {
	case query.IsHelmRecords(), query.Resource == kube.Events && query.Namespace == "":
		// A Helm target has its records from the table. No other target is worth the permission to read Secrets.
	case strings.HasSuffix(query.Resource.Group, "storage.k8s.io"):
		p.need(access.Optionally(access.On(query, "get")))
	default:
		p.need(access.ToFollow(query))
	}
}

// needForSearch takes the requests that found the targets.
func (p *preflight) needForSearch(requests []access.Permission) {
	// A bare selector skips the kinds that it may not list.
	bare := len(p.Targets.Args) == 0 || strings.EqualFold(p.Targets.Args[0], "all")
	for _, request := range requests {
		request.Optional = bare
		p.need([]access.Permission{request})
		for _, kind := range p.catalog {
			isListed := request.Verb == "list" && kind.Group == request.Group && kind.Plural == request.Resource
			if isListed && len(p.resolution.Targets) == 0 && (!bare || !kind.NotBySelector) {
				p.needForKind(kind.Group, kind.Kind, request.Namespace)
			}
		}
	}
}

// needForAnalysis takes the requests that loaded the analysis and tried its providers.
func (p *preflight) needForAnalysis(requests []access.Permission) {
	for _, request := range requests {
		p.permissions = append(p.permissions, request)
		switch {
		case request.Resource == "jobs" && request.Verb == "create":
			p.needForKind("batch", "Job", request.Namespace)
		case request.Resource == "services/proxy" && p.plan.Load() != nil:
			for _, method := range p.plan.Load().WebMethods(request.Name, request.Namespace) {
				request.Verb = access.VerbOf(method)
				p.permissions = append(p.permissions, request)
			}
		}
	}
}
