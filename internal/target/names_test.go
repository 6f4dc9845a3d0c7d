package target_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/target"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

func TestBuiltInKindsInEverySpellingCostNoRequest(t *testing.T) {
	const web, api, db = "apps/v1/shop/deployment/web", "apps/v1/shop/deployment/api", "apps/v1/shop/statefulset/web"
	for args, want := range map[string][]string{
		"deploy/web":                {web},
		"Deployment/web":            {web},
		"DEPLOYMENTS/web":           {web},
		"deployments.apps/web":      {web},
		"deployment.apps/web":       {web},
		"deploy.apps/web":           {web},
		"deployments.v1.apps/web":   {web},
		"Deployment.v1.apps web":    {web},
		"deployment web api":        {web, api},
		"deploy,sts web":            {web, db},
		"sts/web deploy/api":        {db, api},
		"deploy/web deployment/web": {web},
		"jobs.batch/a.b":            {"batch/v1/shop/job/a.b"},
	} {
		c := new(cluster)
		require.Equal(t, want, targets(c.resolve(t, words(args))), args)
		require.Zero(t, c.requests.Load(), args)
	}
}

func TestOtherKindsAreFoundThroughDiscovery(t *testing.T) {
	for args, want := range map[string]string{
		"asts/a":                                 "apps.kruise.io/v1beta1/shop/statefulset/a",
		"sts.apps.kruise.io/a":                   "apps.kruise.io/v1beta1/shop/statefulset/a",
		"statefulsets.apps.kruise/a":             "apps.kruise.io/v1beta1/shop/statefulset/a",
		"statefulsets.v1alpha1.apps.kruise.io/a": "apps.kruise.io/v1alpha1/shop/statefulset/a",
		"svc/a":                                  "v1/shop/service/a",
		"service/a":                              "v1/shop/service/a",
		"services.v1./a":                         "v1/shop/service/a",
		"ksvc/a":                                 "serving.knative.dev/v1/shop/service/a",
		"service.serving.knative.dev/a":          "serving.knative.dev/v1/shop/service/a",
		"wl/a":                                   "kueue.x-k8s.io/v1beta2/shop/workload/a",
		"cert/a":                                 "cert-manager.io/v1/shop/certificate/a",
		"certificates/a":                         "cert-manager.io/v1/shop/certificate/a",
		"app/a":                                  "argoproj.io/v1alpha1/shop/application/a",
		"widget.b.example.com/a":                 "b.example.com/v1/shop/widget/a",
		"clusterwidget/a":                        "b.example.com/v1/clusterwidget/a",
	} {
		require.Equal(t, []string{want}, targets(new(cluster).resolve(t, words(args))), args)
	}
}

func TestTheCoreServiceComesWithTheWayToSayKnatives(t *testing.T) {
	warnings := new(cluster).resolve(t, words("service a b")).Warnings
	require.Len(t, warnings, 1)
	require.Contains(t, warnings[0], "write service.serving.knative.dev")
}

func TestARuleForAnotherGroupIsPointedOut(t *testing.T) {
	require.Empty(t, new(cluster).resolve(t, words("cert/a")).Warnings)
	require.Equal(t,
		[]string{`the rule for kind Certificate of group "cert-manager.io" does not apply to kind Certificate of group "networking.internal.knative.dev"`},
		new(cluster).resolve(t, words("certificates.networking.internal.knative.dev a b")).Warnings)
}

func TestARuleThatMisspellsItsKindIsRefused(t *testing.T) {
	scope := inShop
	scope.Catalog = workload.Catalog{{APIResource: kube.APIResource{Resource: kube.Resource{Group: "a.example.com"}, Kind: "widget"}}}
	_, err := new(cluster).resolveIn(t, scope, words("widgets.a.example.com/a"))
	requireVerdict(t, err, "Invalid InvalidInput", `did you mean kind Widget of group "a.example.com"?`)
}

func TestATypeThatCannotBeFoundSaysWhy(t *testing.T) {
	for args, want := range map[string][2]string{
		"deploymnet/web":          {"Invalid UnknownKind", `no type "deploymnet"; did you mean "deployment"?`},
		"aplication/web":          {"Invalid UnknownKind", `did you mean "application"?`},
		"deploy.extensions/web":   {"Invalid UnknownKind", `did you mean "deployments.apps"?`},
		"deploy.v1beta1.apps/web": {"Invalid UnknownKind", `did you mean "deployments.apps"?`},
		"gizmos.example.org/web":  {"Invalid UnknownKind", "is its CRD installed?"},
		"frontend":                {"Invalid UnknownKind", "a target is TYPE/NAME"},
		"databases.example.com/a": {"Error CRDNotInstalled", "does not serve Database (example.com)"},
		"widget/web":              {"Invalid AmbiguousKind", "write widgets.a.example.com or widgets.b.example.com"},
		"ro/web":                  {"Error CRDNotInstalled", "does not serve Rollout (argoproj.io)"},
		"rollouts.argoproj.io/a":  {"Error CRDNotInstalled", "its CRD is not installed"},
	} {
		_, err := new(cluster).resolveIn(t, inShop, words(args))
		requireVerdict(t, err, want[0], want[1])
	}
}

func TestABrokenAggregatedAPIBlocksOnlyItself(t *testing.T) {
	c := &cluster{refusals: map[string]int{"/apis/metrics.k8s.io": http.StatusServiceUnavailable}}
	require.Len(t, c.resolve(t, words("app/a")).Targets, 1)

	_, err := c.resolveIn(t, inShop, words("gizmo/a"))
	requireVerdict(t, err, "Invalid UnknownKind", "metrics.k8s.io did not answer")

	_, err = c.resolveIn(t, inShop, words("podmetrics.metrics.k8s.io/a"))
	require.Equal(t, kube.Unavailable, kube.ClassOf(err))
}

func TestAnOutageIsNotAnUnknownKind(t *testing.T) {
	c := &cluster{refusals: map[string]int{"/apis/": http.StatusServiceUnavailable}}
	_, err := c.resolveIn(t, target.Scope{Namespace: "shop"}, words("app/a"))
	require.Equal(t, kube.Unavailable, kube.ClassOf(err))
}

func TestBadInputIsRefusedWithNoCluster(t *testing.T) {
	file := filepath.Join(writeFiles(t, map[string]string{"b.yaml": ""}), "b.yaml")
	many := []string{"deploy"}
	for i := range target.MaxTargets + 1 {
		many = append(many, fmt.Sprint("web-", i))
	}
	for want, spec := range map[string]target.Spec{
		"no target was given":                         {},
		"a target is empty":                           {Args: []string{"deploy", ""}},
		`"deploy/" is not TYPE/NAME`:                  words("deploy/"),
		`"shop/deploy/web" is not TYPE/NAME`:          words("shop/deploy/web"),
		`"api" has no type`:                           words("deploy/web api"),
		"with no commas":                              words("deploy/web,deploy/api"),
		`"" is not a type`:                            words("deploy, web"),
		`"Web" is not an object's name`:               words("deploy/Web"),
		`".." is not an object's name`:                words("deploy/.."),
		`"--token" is among the targets`:              words("deploy/web --token=hunter2"),
		"pass each manifest with its own -f":          {Args: []string{file}},
		"cannot be combined with --selector":          {Args: []string{"deploy/web"}, Selector: "a=b"},
		"cannot be looked up with --all-namespaces":   {Args: []string{"deploy/web"}, AllNamespaces: true},
		"cannot be combined with -f":                  {Args: []string{"deploy"}, Filenames: []string{file}},
		`--selector "app in" is not a label selector`: {Selector: "app in"},
		`--exclude: "web" is not TYPE/NAME`:           {Selector: "a=b", Exclude: []string{"web"}},
		"more than the limit of 10000 targets":        {Args: many},
	} {
		_, err := target.Parse(spec)
		require.ErrorContains(t, err, want)
	}
}

func TestNoTargetAtAllIsAnEmptySetWhereThatIsAllowed(t *testing.T) {
	require.Empty(t, new(cluster).resolve(t, target.Spec{AllowEmpty: true}).Targets)
}

func TestTheNamespaceMustBeAName(t *testing.T) {
	_, err := new(cluster).resolveIn(t, target.Scope{Catalog: catalog, Namespace: "Shop "}, words("deploy/web"))
	requireVerdict(t, err, "Invalid InvalidNamespace", `"Shop "`)
}

func FuzzParseArgs(f *testing.F) {
	for _, seed := range []string{"deploy/web", "deploy,sts web api", "deployments.v1.apps/web", "all", "a./b", "/ ,"} {
		f.Add(seed, "app in (a,b)", "job/x")
		f.Add(seed, "", "job/x-")
	}
	f.Fuzz(func(t *testing.T, args, selector, exclude string) {
		request, err := target.Parse(target.Spec{Args: strings.Split(args, " "), Selector: selector, Exclude: []string{exclude}})
		require.NotEqual(t, request == nil, err == nil)
	})
}
