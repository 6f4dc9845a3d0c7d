package action

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/deploy"
	"github.com/rollout-gate/rollout-gate/internal/kinds/helm"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/remedy"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// helmVersionTime ends a `helm version` that hangs.
const helmVersionTime = time.Minute

// checkAddedData refuses a rollback unless each data holder that the failed revision added is a claim that Helm keeps.
func (h *helmRollback) checkAddedData(ctx context.Context, added []string, members []workload.Member) error {
	var deleted []string
	for _, holder := range added {
		kept, err := h.keepsClaim(ctx, holder, members)
		if err != nil {
			return err
		}
		if !kept {
			deleted = append(deleted, holder)
		}
	}
	if len(deleted) > 0 {
		return refusal(remedy.WouldDelete(deleted))
	}
	return nil
}

func (h *helmRollback) keepsClaim(ctx context.Context, holder string, members []workload.Member) (bool, error) {
	query, isClaim := helm.ClaimQuery(holder, members, h.step.Target.Namespace)
	if !isClaim {
		return false, nil
	}
	live, err := h.read(ctx, query)
	switch class := kube.ClassOf(err); {
	case class == kube.Forbidden:
		return false, refuse("without the permission to %s, the gate cannot tell whether `helm rollback` would delete %s", workload.Permission(query), holder)
	case class == kube.NotFound:
		return false, nil
	case err != nil:
		return false, err
	}
	return helm.Keeps(&live.Metadata.Meta), nil
}

// checkHelmKeepsClaims refuses an old Helm. Before 3.2 a rollback ignores the annotation, and 3.2 goes by the manifest
// if it cannot read the claim.
func (h *helmRollback) checkHelmKeepsClaims(ctx context.Context, kept []string) error {
	if len(kept) == 0 {
		return nil
	}
	config, err := h.Kubeconfig()
	if err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, helmVersionTime)
	defer cancel()
	var output strings.Builder
	command := deploy.Command{Words: []string{helmProgram, "version", "--short"}, Environ: h.Environ}
	if failure := command.Run(limited, deploy.Cluster{Kubeconfig: config}, &output); failure != nil {
		return fmt.Errorf("`helm version` did not succeed: %s", failure.Message)
	}
	// Helm may print warnings too.
	for line := range strings.Lines(output.String()) {
		var major, minor int
		_, err := fmt.Sscanf(strings.TrimPrefix(line, "v"), "%d.%d", &major, &minor)
		if err == nil && (major > 3 || major == 3 && minor >= 3) {
			return nil
		}
	}
	return refuse("only Helm 3.3 or later is sure to keep %s, and `helm version` names no such version", kept[0])
}
