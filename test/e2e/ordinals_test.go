package e2e

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

func TestRemovedOrdinalsDoNotPassWithoutThePermissionToListPods(t *testing.T) {
	s := newScene(t)
	db := testbed.StatefulSet("db", 1, "db:v1")
	db.Spec.Ordinals = &appsv1.StatefulSetOrdinals{Start: 5}
	s.Roll(db)
	s.limitPods(1)
	s.Patch(db, `{"spec": {"ordinals": null}}`)
	s.awaitCreationErrorAfterStatus(testbed.Await(s.Namespace, db, func(set *appsv1.StatefulSet) bool {
		return set.Status.ObservedGeneration == set.Generation
	}))
	withoutPods := s.withPermissions("without-pods", testbed.Rule("get", "apps", "statefulsets"), testbed.Rule("list", "", "events"))
	run := withoutPods.wait("sts/db").ends(result.Error)
	assert.Contains(t, run.Headline(), "permission to list pods")
	assert.Contains(t, leadingCause(t, run).Message, "exceeded quota")

	// The events remain after the pod has been created, and must not hold the set up.
	s.limitPods(2)
	s.Eventually(func(context.Context) error {
		if pods := s.Pods("app=db"); len(pods) != 1 || pods[0].Name != "db-0" {
			return errors.New("db-0 has not replaced db-5")
		}
		return nil
	})
	withoutPods.wait("sts/db").ends(result.Succeeded)
}

// awaitCreationErrorAfterStatus returns once the controller has failed to create a pod in a later second than any write of the set.
func (s scene) awaitCreationErrorAfterStatus(set *appsv1.StatefulSet) {
	s.t.Helper()
	s.Eventually(func(context.Context) error {
		writes := testbed.Get(s.Namespace, set).ManagedFields
		for _, event := range testbed.List(s.Namespace, &corev1.Event{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Event"}}, "") {
			notBefore := func(write metav1.ManagedFieldsEntry) bool { return !write.Time.Before(&event.LastTimestamp) }
			if event.Reason == result.ReasonFailedCreate && !slices.ContainsFunc(writes, notBefore) {
				return nil
			}
		}
		return errors.New("no FailedCreate event is later than the status")
	})
}
