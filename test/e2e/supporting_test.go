package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// The control plane has no load balancer, ingress or volume controller, so these tests write those statuses.

const supportingObjects = `
{apiVersion: v1, kind: Service, metadata: {name: front}, spec: {type: LoadBalancer, allocateLoadBalancerNodePorts: false, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: inside}, spec: {clusterIP: None}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: site}, spec: {defaultBackend: {service: {name: front, port: {number: 80}}}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: uploads}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
`

func TestSupportingObjects(t *testing.T) {
	const address = `{"status": {"loadBalancer": {"ingress": [{"hostname": "shop.example"}]}}}`
	s := newScene(t)
	objects := s.ApplyYAML(supportingObjects)
	manifest := filepath.Join(t.TempDir(), "objects.yaml")
	require.NoError(t, os.WriteFile(manifest, []byte("---"+supportingObjects), 0o600))
	for _, target := range []string{"svc/front", "ingress/site", "pvc/uploads"} {
		s.status(target).ends(result.Progressing)
	}

	named := s.wait("svc/front", "svc/inside", "ingress/site", "pvc/uploads").after("not bound")
	declared := s.wait("-f", manifest).after("not bound")
	s.PatchStatus(objects[0], address)
	s.PatchStatus(objects[3], `{"status": {"phase": "Bound"}}`)
	run := declared.ends(result.Succeeded)
	assert.Len(t, run.Result.Targets, 2, "the load balancer and the claim")
	require.True(t, named.Running())
	s.PatchStatus(objects[2], address)
	assert.Contains(t, named.ends(result.Succeeded).Target("site").Message, "shop.example")
}

func TestClaimThatWaitsForItsFirstConsumer(t *testing.T) {
	s := newScene(t)
	s.ApplyYAML(fmt.Sprintf(`---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s}, provisioner: example.com/none, volumeBindingMode: WaitForFirstConsumer}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: uploads},
 spec: {storageClassName: %[1]s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`, s.Name))
	s.wait("pvc/uploads").ends(result.Succeeded)
	s.ApplyYAML(`---
{apiVersion: v1, kind: Pod, metadata: {name: user},
 spec: {containers: [{name: app, image: "app:v1-unschedulable"}], volumes: [{name: data, persistentVolumeClaim: {claimName: uploads}}]}}`)
	s.wait("pvc/uploads", shortDeadline).ends(result.DeadlineExceeded)
}

func TestDefinitionIsEstablished(t *testing.T) {
	const definition = `---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s.%s.example.com},
 spec: {group: %[2]s.example.com, scope: Namespaced, names: {plural: %[1]s, kind: Gadget},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`
	s := newScene(t)
	s.ApplyYAML(fmt.Sprintf(definition, "gadgets", s.Name))
	s.wait("crd/gadgets." + s.Name + ".example.com").ends(result.Succeeded)
	s.ApplyYAML(fmt.Sprintf(definition, "namesakes", s.Name))
	assert.Contains(t, s.wait("crd/namesakes."+s.Name+".example.com", shortGrace).ends(result.Failed).Result.Message, "already in use")
}
