package provider

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// glimpse is a Job's pod at one look. A log that is not given is answered with 404.
type glimpse struct {
	metadata, container string
	log, previousLog    string
}

func exited(code, second int) string {
	return fmt.Sprintf(`{"terminated": {"exitCode": %d, "finishedAt": "2026-01-01T12:00:%02dZ"}}`, code, second)
}

func (g glimpse) serve(w http.ResponseWriter, r *http.Request) {
	log := g.log
	if r.URL.Query().Get("previous") == "true" {
		log = g.previousLog
	}
	switch {
	case !strings.HasSuffix(r.URL.Path, "/log"):
		answering(http.StatusOK, `{"items": [{"metadata": {`+g.metadata+`"name": "smoke-1"},
			"status": {"containerStatuses": [{"name": "test", `+g.container+`}]}}]}`)(w, r)
	case log == "":
		answering(http.StatusNotFound, `{"kind": "Status", "message": "the pod is gone"}`)(w, r)
	default:
		answering(http.StatusOK, log)(w, r)
	}
}

func TestAJobIsExplainedByTheBestCrashThatWasSeen(t *testing.T) {
	const (
		apology = "unable to retrieve container logs for containerd://1"
		deleted = `"deletionTimestamp": "2026-01-01T12:01:00Z", `
	)
	first := glimpse{container: `"state": ` + exited(3, 1), log: "got 500"}
	for name, c := range map[string]struct {
		looks []glimpse
		want  string
	}{
		"the latest": {
			[]glimpse{first, {container: `"state": ` + exited(4, 2), log: "got 503"}}, "code 4\ngot 503$"},
		"the pod goes before its next log is read": {
			[]glimpse{first, {container: `"state": ` + exited(3, 2)}}, "code 3\ngot 500$"},
		"the node has dropped the next log": {
			[]glimpse{first, {container: `"state": ` + exited(3, 2), log: apology, previousLog: apology}}, "code 3\ngot 500$"},
		"only the start of the next run is left": {
			[]glimpse{first, {container: `"lastState": ` + exited(3, 2), log: "starting", previousLog: apology}}, "code 3\ngot 500$"},
		"the controller kills the next run": {
			[]glimpse{first, {metadata: deleted, container: `"state": ` + exited(137, 2), log: "starting"}}, "code 3\ngot 500$"},
		"the only run is killed": {
			[]glimpse{{metadata: deleted, container: `"state": ` + exited(137, 2), log: "waiting for db"}}, "code 137\nwaiting for db$"},
		"the status is a run behind": {
			[]glimpse{{container: `"lastState": ` + exited(3, 1), log: "got 500", previousLog: apology}}, "code 3\ngot 500$"},
		"a log comes after none": {
			[]glimpse{{container: `"state": ` + exited(3, 0)}, first}, "code 3\ngot 500$"},
		"no log was ever read": {
			[]glimpse{{container: `"state": ` + exited(3, 1)}}, "code 3\nno log, since .*the pod is gone$"},
	} {
		t.Run(name, func(t *testing.T) {
			trail := &jobTrail{query: kube.Query{Namespace: "shop", Name: "smoke"}}
			for _, look := range c.looks {
				trail.job = &job{Env: inCluster(serve(t, look.serve)), settings: new(v1alpha1.JobMetric)}
				trail.job.LogLines = 20
				trail.update(t.Context(), new(batchv1.Job))
			}
			assert.Regexp(t, c.want, trail.whyFailed(t.Context()))
		})
	}
}
