package target_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/target"
)

func labelled(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Namespace: "shop", UID: types.UID(name), Labels: map[string]string{"app": "shop"}}
}

func ownedBy(kind, owner, name string) metav1.ObjectMeta {
	meta := labelled(name)
	meta.OwnerReferences = []metav1.OwnerReference{{Kind: kind, Name: owner, UID: types.UID(owner), Controller: new(true)}}
	return meta
}

func shop() *cluster {
	hook, leaving, elsewhere := labelled("migrate"), labelled("old"), labelled("far")
	hook.Annotations = map[string]string{"helm.sh/hook": "pre-upgrade"}
	leaving.DeletionTimestamp = new(metav1.Now())
	elsewhere.Namespace = "other"
	return &cluster{objects: map[string][]metav1.ObjectMeta{
		"deployments.apps": {
			labelled("web"), {Name: "unlabelled", Namespace: "shop"}, leaving, elsewhere,
			ownedBy("Service", "hello", "hello-1"), ownedBy("Operator", "not-a-target", "managed"),
		},
		"jobs.batch":                   {hook, ownedBy("CronJob", "nightly", "nightly-1")},
		"services.serving.knative.dev": {labelled("hello")},
		"widgets.a.example.com":        {labelled("no-reader")},
	}}
}

func TestABareSelectorTakesEveryKindWithAReader(t *testing.T) {
	for _, args := range [][]string{nil, {"all"}} {
		resolution := shop().resolve(t, target.Spec{Args: args, Selector: "app=shop"})
		require.Equal(t, []string{
			"apps/v1/shop/deployment/web", "apps/v1/shop/deployment/managed", "serving.knative.dev/v1/shop/service/hello",
		}, targets(resolution))
		require.Equal(t, []string{
			"Deployment/old: being deleted", "Deployment/hello-1: controlled by service/hello",
			"Job/migrate: Helm hook", "Job/nightly-1: owned by cronjob/nightly",
		}, skipped(resolution))
		require.Empty(t, resolution.Warnings)
		require.Equal(t, "web", resolution.Targets[0].Object.Name)
	}
}

func TestABareSelectorLeavesOutWhatEarlierRolloutsLeftBehind(t *testing.T) {
	c := &cluster{objects: map[string][]metav1.ObjectMeta{
		"revisions.serving.knative.dev": {ownedBy("Configuration", "unlabelled", "hello-1"), labelled("alone")},
		"deployments.apps":              {ownedBy("Revision", "hello-1", "hello-1-deployment")},
	}}
	resolution := c.resolve(t, target.Spec{Selector: "app=shop"})
	require.Equal(t, []string{"serving.knative.dev/v1/shop/revision/alone"}, targets(resolution))
	require.Contains(t, skipped(resolution), "Revision/hello-1: controlled by configuration/unlabelled")
}

func TestAGivenTypeKeepsHooksAndNeedsNoDiscovery(t *testing.T) {
	c := shop()
	resolution := c.resolve(t, target.Spec{Args: []string{"job,sts"}, Selector: "app=shop"})
	require.Equal(t, []string{"batch/v1/shop/job/migrate", "batch/v1/shop/job/nightly-1"}, targets(resolution))
	require.EqualValues(t, 2, c.requests.Load())
}

func TestATypeAloneTakesAllOfItsObjects(t *testing.T) {
	spec := words("deploy")
	require.Contains(t, targets(shop().resolve(t, spec)), "apps/v1/shop/deployment/unlabelled")
	require.NotContains(t, targets(shop().resolve(t, spec)), "apps/v1/other/deployment/far")
	spec.AllNamespaces = true
	require.Contains(t, targets(shop().resolve(t, spec)), "apps/v1/other/deployment/far")
}

func TestKindsThatMayNotBeListed(t *testing.T) {
	c, bare := shop(), target.Spec{Selector: "app=shop"}
	c.refusals = map[string]int{"/apis/batch/v1/": http.StatusForbidden}
	require.Equal(t, []string{"not allowed to list jobs.batch, so the selector was not tried on them"}, c.resolve(t, bare).Warnings)

	_, err := c.resolveIn(t, inShop, words("deploy,job"))
	require.Equal(t, kube.Forbidden, kube.ClassOf(err), "a type that was asked for")

	c.refusals = map[string]int{"/": http.StatusForbidden}
	_, err = c.resolveIn(t, inShop, bare)
	requireVerdict(t, err, "Error Forbidden", "not allowed to")
}

func TestAKindThatDoesNotAnswerIsNotPassedOver(t *testing.T) {
	c := shop()
	c.refusals = map[string]int{"/apis/serving.knative.dev/v1/": http.StatusInternalServerError}
	_, err := c.resolveIn(t, inShop, target.Spec{Selector: "app=shop"})
	require.Equal(t, kube.Unavailable, kube.ClassOf(err))
}

func TestExclude(t *testing.T) {
	resolution := shop().resolve(t, target.Spec{Selector: "app=shop", Exclude: []string{"Deployment/web", "ksvc/hello", "sts/managed"}})
	require.Equal(t, []string{"apps/v1/shop/deployment/managed"}, targets(resolution))
	require.Subset(t, skipped(resolution), []string{"Deployment/web: excluded by --exclude", "Deployment/hello-1: controlled by service/hello"})
	require.Equal(t, []string{"--exclude sts/managed matches nothing"}, resolution.Warnings)
}

func TestExcludingAStatefulSetLeavesKruisesOfTheSameName(t *testing.T) {
	resolution := new(cluster).resolve(t, target.Spec{Args: []string{"sts/db", "asts/db"}, Exclude: []string{"sts/db"}})
	require.Equal(t, []string{"apps.kruise.io/v1beta1/shop/statefulset/db"}, targets(resolution))
}

func TestASelectorBeyondTheLimitIsRefused(t *testing.T) {
	c := &cluster{objects: map[string][]metav1.ObjectMeta{}}
	for i := range target.MaxTargets + 1 {
		c.objects["jobs.batch"] = append(c.objects["jobs.batch"], labelled(fmt.Sprint("job-", i)))
	}
	_, err := c.resolveIn(t, inShop, words("jobs"))
	requireVerdict(t, err, "Invalid TooManyTargets", "limit of 10000")
}
