package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/rollout-gate/rollout-gate/internal/access"
	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/recovery"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// preflightOutageTimeout is short, since a preflight is to report an outage and not to sit it out.
const preflightOutageTimeout = 5 * time.Second

// Readiness is what [Preflight] found.
type Readiness struct {
	Findings []Finding
	// Roles is the YAML of the Roles, and of any ClusterRole, that grant what the run needs.
	Roles string
	// Incomplete says why Roles may lack something. It is empty if they are whole.
	Incomplete []string
}

// Finding is the state of one thing that a run depends on.
type Finding struct {
	// Topic is "connection", "target", "permission", "analysis", "provider" or "action".
	Topic    string
	Message  string
	Severity Severity
}

// Severity says what a finding means for a run.
type Severity string

const (
	// SeverityOK is a thing that is in order.
	SeverityOK Severity = "ok"
	// SeverityNote is worth knowing, and keeps no run from working.
	SeverityNote Severity = "note"
	// SeverityProblem would fail a run, or cost it evidence.
	SeverityProblem Severity = "problem"
)

// preflight is a run that looks once and judges nothing.
type preflight struct {
	*run
	Readiness
	requests    access.Requests
	permissions []access.Permission
	// groups are the API groups of the run's own cluster, or nil if it did not answer.
	groups []apiserver.Group
}

// Preflight reports whether [Wait] would have what it needs: the connection, each permission and each provider. It
// changes nothing in the cluster, and waits for no rollout. The error is for options that would make Wait Invalid.
func Preflight(ctx context.Context, options Options) (Readiness, error) {
	p := &preflight{run: newRun(options, waiting)}
	p.Config = rest.CopyConfig(p.Config)
	p.Config.Wrap(p.requests.Wrap)
	p.OutageTimeout = preflightOutageTimeout
	err, recovered := recovery.Run(ctx, p.inspect)
	switch {
	case recovered != nil:
		p.report("connection", SeverityProblem, recovered.Error())
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	}
	p.Roles = access.Roles(p.permissions)
	return p.Readiness, p.redactor.Error(err)
}

func (p *preflight) report(topic string, severity Severity, message string) {
	p.Findings = append(p.Findings, Finding{Topic: topic, Severity: severity, Message: p.redactor.Text(message)})
}

// reportGap is for a finding that may hide permissions that the run needs.
func (p *preflight) reportGap(topic string, severity Severity, message string) {
	p.report(topic, severity, message)
	p.Incomplete = append(p.Incomplete, p.redactor.Text(message))
}

func (p *preflight) inspect(ctx context.Context) error {
	defer p.disconnect()
	if err := p.checkInput(); err != nil {
		return err
	}
	if err := p.checkAnalysisOffline(ctx); err != nil {
		return err
	}
	if _, err := p.connect(); err != nil {
		p.reportGap("connection", SeverityProblem, err.Error())
		return nil
	}
	if err := p.connectDestination(); err != nil {
		return fmt.Errorf("--destination-context: %w", err)
	}
	p.groups = p.tryConnection(ctx, p.client, &p.Connection)
	if p.destination != nil {
		p.tryConnection(ctx, p.destination, p.destinationConnection())
	}
	if err := p.inspectTargets(ctx); err != nil {
		return err
	}
	if err := p.inspectAnalysis(ctx); err != nil {
		return err
	}
	p.inspectActions(ctx)
	if p.groups != nil {
		p.reviewPermissions(ctx)
	}
	return nil
}

func (p *preflight) tryConnection(ctx context.Context, client *apiserver.Client, connection *result.Connection) []apiserver.Group {
	where := phrase.Cluster(connection.Context, connection.Server)
	groups, err := client.Groups(ctx)
	if err != nil {
		p.report("connection", SeverityProblem, fmt.Sprintf("%v %s", err, where))
		return nil
	}
	p.report("connection", SeverityOK, "the API server answers "+where)
	return groups
}

func (p *preflight) inspectAnalysis(ctx context.Context) error {
	if !p.Analysis.Wanted() {
		return nil
	}
	p.requests.Take()
	err := p.loadAnalysis(ctx, p.resolution.Targets)
	switch {
	case err == nil:
		p.report("analysis", SeverityOK, "its templates and arguments are valid")
		p.tryServers(ctx)
	case verdictOf(err).Outcome == result.Invalid && len(p.resolution.Targets) > 0:
		return err
	default:
		p.reportGap("analysis", SeverityProblem, err.Error())
	}
	p.needForAnalysis(p.requests.Take())
	return nil
}

func (p *preflight) inspectActions(ctx context.Context) {
	intent := p.intent()
	if !intent.Rollback && !intent.Promote {
		return
	}
	writes, err := p.actor(p.client).Permissions(ctx, p.resolution.Targets, intent)
	if err != nil {
		p.reportGap("action", SeverityProblem, err.Error())
	}
	for _, write := range writes {
		needed := access.On(write.Query, write.Verb)
		needed[0].Resource = phrase.Join("/", needed[0].Resource, write.Subresource)
		// A selector may match other objects next time.
		if p.Targets.Selector == "" && !p.Targets.AllNamespaces {
			needed[0].Name = write.Query.Name
		}
		p.need(needed)
	}
}

func (p *preflight) tryServers(ctx context.Context) {
	for _, server := range p.plan.Load().TryServers(ctx) {
		if server.Failure != "" {
			p.report("provider", SeverityProblem, server.Failure)
		} else {
			p.report("provider", SeverityOK, server.Host+" answers")
		}
	}
}

// reviewPermissions asks for each permission, but those on an API group that the cluster lacks.
func (p *preflight) reviewPermissions(ctx context.Context) {
	asked := slices.DeleteFunc(access.Normalize(p.permissions), func(needed access.Permission) bool {
		return !needed.Destination && !p.serves(needed.Group)
	})
	allowed := make([]bool, len(asked))
	failures := make([]error, len(asked))
	var reviews sync.WaitGroup
	for i, needed := range asked {
		client := p.client
		if needed.Destination {
			client = p.destination
		}
		reviews.Go(func() {
			defer recovery.Catch(ctx)
			failures[i] = client.Retry(ctx, p.OutageTimeout, func() (err error) {
				allowed[i], err = access.Allowed(ctx, client, needed)
				return err
			})
		})
	}
	reviews.Wait()
	var granted, denied []access.Permission
	for i, needed := range asked {
		switch {
		case failures[i] != nil:
			p.report("permission", SeverityProblem, "the cluster did not say what is allowed: "+failures[i].Error())
			return
		case allowed[i]:
			needed.Optional = false
			granted = append(granted, needed)
		default:
			denied = append(denied, needed)
		}
	}
	for _, rule := range access.Rules(granted) {
		p.report("permission", SeverityOK, describeRule(rule))
	}
	for _, rule := range access.Rules(denied) {
		if rule.Optional {
			p.report("permission", SeverityNote, "not allowed to "+describeRule(rule)+", which only some runs need")
		} else {
			p.report("permission", SeverityProblem, "not allowed to "+describeRule(rule))
		}
	}
}

func describeRule(rule access.Rule) string {
	return strings.Join(rule.Verbs, ", ") + " " + rule.Subject()
}

func (p *preflight) serves(group string) bool {
	isBuiltIn := kube.Resource{Group: group, Plural: "any"}.BuiltIn()
	return isBuiltIn || slices.ContainsFunc(p.groups, func(served apiserver.Group) bool { return served.Name == group })
}
