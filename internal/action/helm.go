package action

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/deploy"
	"github.com/rollout-gate/rollout-gate/internal/helmrecord"
	"github.com/rollout-gate/rollout-gate/internal/kinds/helm"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/remedy"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	helmProgram = "helm"
	// helmTime ends a Helm that hangs. Its own limit is five minutes for each hook.
	helmTime = 30 * time.Minute
)

// helmRollback runs `helm rollback`, which takes no precondition. So the release is checked just before, and again after.
type helmRollback struct {
	attempt
	step remedy.Step
}

// records are a release's Secrets or ConfigMaps, the newest first.
type records struct {
	storage kube.Resource
	all     []*kube.Object
}

func (r records) find(revision string) *kube.Object {
	return workload.Find(r.all, func(record *kube.Object) bool { return record.Labels["version"] == revision })
}

func (r records) latest() string { return r.all[0].Labels["version"] }

// latestSummary describes the newest record.
func (r records) latestSummary() helm.Summary {
	var record helm.Record
	_ = json.Unmarshal(helmrecord.Summarize(r.storage, r.all[:1])[0].Raw, &record) // It has just been written.
	return *cmp.Or(record.Summary, &helm.Summary{})
}

// readRecords takes the driver that has the newest record, as the reader does.
func (a *Actor) readRecords(ctx context.Context, release workload.Target) (records, error) {
	var newest records
	var denied error
	for _, storage := range []kube.Resource{kube.Secrets, kube.ConfigMaps} {
		all, _, err := a.Client.List(ctx, kube.HelmRecords(storage, release.Namespace, release.Name))
		if kube.ClassOf(err) == kube.Forbidden && storage == kube.Secrets {
			denied = err
		}
		if err != nil && kube.ClassOf(err) != kube.Forbidden {
			return records{}, err
		}
		slices.SortFunc(all, func(a, b *kube.Object) int { return helm.Number(&b.Meta) - helm.Number(&a.Meta) })
		if len(all) > 0 && (len(newest.all) == 0 || newest.all[0].CreationTimestamp.Before(&all[0].CreationTimestamp)) {
			newest = records{storage: storage, all: all}
		}
	}
	if len(newest.all) == 0 {
		return newest, denied
	}
	return newest, nil
}

// helmPlan is a rollback that has passed its checks.
type helmPlan struct {
	storage kube.Resource
	// failed and restored are the members of the two revisions.
	failed   []workload.Member
	restored []workload.Member
	sets     []stuckSet
	rollouts []leavingRollout
	// keptClaims names the claims that only the failed revision has.
	keptClaims []string
	// already says that the release's latest revision is this very rollback.
	already bool
}

func (h *helmRollback) run(ctx context.Context) result.Action {
	var plan helmPlan
	err := h.persist(ctx, func() (err error) {
		plan, err = h.check(ctx)
		return err
	})
	to := h.step.To.Revision
	did := "Helm had already rolled it back to revision " + to
	switch {
	case err != nil:
		return h.step.Action(h.stopped(ctx, err))
	case h.DryRun && plan.already:
		return h.step.Action(result.ActionPlanned, did)
	case h.DryRun:
		return h.step.Action(result.ActionPlanned, "would run `"+strings.Join(h.words(), " ")+"`")
	case !plan.already:
		h.Note(h.step.Target.String() + ": running " + strings.Join(h.words(), " "))
		if err := h.runHelm(ctx, plan.storage); err != nil {
			return h.step.Action(result.ActionFailed, err.Error())
		}
		did = "Helm rolled it back to revision " + to
	}
	for _, rollout := range plan.rollouts {
		if err := h.persist(ctx, func() error { return h.skipSteps(ctx, rollout, plan.already) }); err != nil {
			return h.step.Action(result.ActionFailed, fmt.Sprintf("%s, but the gate could not skip the steps of %s: %v", did, rollout.target, err))
		}
	}
	followed, unstuck := h.followAndUnstick(ctx, Awaited{Target: h.step.Target, Revision: h.next()}, plan.sets)
	return judged(h.step.Action("", ""), phrase.Join(" and the gate ", did+", as revision "+h.next(), unstuck), followed)
}

// next is the revision that the rollback makes.
func (h *helmRollback) next() string {
	from, _ := strconv.Atoi(h.step.From.Revision) // The plan has checked it.
	return strconv.Itoa(from + 1)
}

func (h *helmRollback) words() []string {
	return []string{helmProgram, "rollback", h.step.Target.Name, h.step.To.Revision, "--namespace", h.step.Target.Namespace}
}

func (h *helmRollback) isThisRollback(r records) bool {
	return r.latest() == h.next() && strconv.Itoa(r.latestSummary().RollsBackTo) == h.step.To.Revision
}

// check reads the records last, to leave the least time for another deploy.
func (h *helmRollback) check(ctx context.Context) (helmPlan, error) {
	plan, err := h.checkRecords(ctx)
	if err != nil {
		return plan, err
	}
	if plan.already {
		h.recallWorkloads(&plan)
		return plan, nil
	}
	if err := findHelm(); err != nil {
		return plan, err
	}
	if err := h.checkHelmKeepsClaims(ctx, plan.keptClaims); err != nil {
		return plan, err
	}
	if err := h.checkWorkloads(ctx, &plan); err != nil {
		return plan, err
	}
	last, err := h.checkRecords(ctx)
	plan.already = last.already
	return plan, err
}

func (h *helmRollback) checkRecords(ctx context.Context) (helmPlan, error) {
	r, err := h.readRecords(ctx, h.step.Target)
	if err != nil {
		return helmPlan{}, err
	}
	plan := helmPlan{storage: r.storage}
	from, to := r.find(h.step.From.Revision), r.find(h.step.To.Revision)
	switch {
	case from == nil || !from.CreationTimestamp.Time.Equal(h.step.From.CreatedAt):
		return plan, refuse("the revision that was judged is not in its history: it has been installed again, or this is another cluster")
	case h.isThisRollback(r):
		plan.already = true
		plan.restored = r.latestSummary().Members
		return plan, nil
	case from != r.all[0]:
		return plan, refuse("%s, and it is at revision %s", takenOver, r.latest())
	case from.Labels["status"] != helm.StatusDeployed && from.Labels["status"] != helm.StatusFailed:
		return plan, refuse("revision %s is %s, so Helm may still be at work; once it has stopped, run `%s`",
			r.latest(), from.Labels["status"], strings.Join(h.words(), " "))
	case to == nil || to == from:
		return plan, refuse("revision %s is no longer in its history", h.step.To.Revision)
	}
	difference, err := helmrecord.Compare(r.storage, from, to)
	switch {
	case err != nil:
		return plan, refusal(err.Error())
	case difference.Same && from.Labels["status"] == helm.StatusDeployed:
		return plan, refuse("revision %s has the same manifest as revision %s, so this release changed nothing", r.latest(), h.step.To.Revision)
	}
	plan.failed = r.latestSummary().Members
	plan.restored = difference.Members
	plan.keptClaims = difference.AddedData
	return plan, h.checkAddedData(ctx, difference.AddedData, plan.failed)
}

func findHelm() error {
	if (deploy.Command{Words: []string{helmProgram}}).Check() != nil {
		return errors.New("a Helm release goes back by `helm rollback`, and helm is not on the PATH" + deploy.MissingProgramAdvice())
	}
	return nil
}

// runHelm believes the records over Helm's exit code. Its output may quote a manifest, so no message holds it.
func (h *helmRollback) runHelm(ctx context.Context, storage kube.Resource) error {
	config, err := h.Kubeconfig()
	if err != nil {
		return fmt.Errorf("nothing was written: %w", err)
	}
	// These variables would outrank the kubeconfig, and aim Helm at another cluster.
	environ := slices.DeleteFunc(slices.Clone(h.Environ), func(variable string) bool { return strings.HasPrefix(variable, "HELM_KUBE") })
	// Helm would otherwise prune the history to ten revisions, whatever the upgrades keep.
	command := deploy.Command{Words: append(h.words(), "--history-max=0"), Environ: append(environ, "HELM_DRIVER="+storage.Plural)}
	limited, cancel := context.WithTimeout(ctx, helmTime)
	defer cancel()
	failure := command.Run(limited, deploy.Cluster{Kubeconfig: config}, h.Output)
	ended := "`helm rollback` ended"
	if failure != nil {
		ended = "`helm rollback` did not succeed (" + failure.Message + "; its output is in the log)"
	}

	var after records
	err = h.persist(ctx, func() (err error) {
		after, err = h.readRecords(ctx, h.step.Target)
		return err
	})
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("%w while Helm was rolling back; `helm history %s` says how far it came", context.Cause(ctx), h.step.Target.Name)
	case err != nil:
		return fmt.Errorf("%s, and the release could not be read afterwards: %w", ended, err)
	case len(after.all) == 0:
		return fmt.Errorf("%s, and the release is gone", ended)
	case after.latest() == h.step.From.Revision:
		return fmt.Errorf("%s, and made no new revision", ended)
	case !h.isThisRollback(after):
		return fmt.Errorf("%s, but another deploy ran at the same moment, and the release is at revision %s; check `helm history %s`",
			ended, after.latest(), h.step.Target.Name)
	case after.all[0].Labels["status"] != helm.StatusDeployed:
		return fmt.Errorf("%s, and left revision %s %s", ended, after.latest(), after.all[0].Labels["status"])
	}
	return nil
}
