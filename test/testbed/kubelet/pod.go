package kubelet

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// A pod is one pod's life, from scheduling to removal.
type pod struct {
	kubelet *Kubelet
	key     types.NamespacedName
	// ordinal is how many pods its owner had before it.
	ordinal int32
	cancel  context.CancelFunc
	object  atomic.Pointer[corev1.Pod]
	changed chan struct{}
	inits   []*container
	mains   []*container

	mutex     sync.Mutex // guards what follows, and the containers' statuses
	published corev1.PodStatus
	evicted   bool
	warnings  map[string]*corev1.Event
}

func newPod(k *Kubelet, object *corev1.Pod, ordinal int32, cancel context.CancelFunc) *pod {
	p := &pod{
		kubelet: k, key: types.NamespacedName{Namespace: object.Namespace, Name: object.Name}, ordinal: ordinal,
		cancel: cancel, changed: make(chan struct{}, 1), warnings: map[string]*corev1.Event{},
	}
	p.object.Store(object)
	for _, spec := range object.Spec.InitContainers {
		p.inits = append(p.inits, newContainer(p, spec, true))
	}
	for _, spec := range object.Spec.Containers {
		p.mains = append(p.mains, newContainer(p, spec, false))
	}
	return p
}

func (p *pod) update(object *corev1.Pod) {
	p.noteImages(p.object.Swap(object), object)
	select {
	case p.changed <- struct{}{}:
	default:
	}
}

// awaitChange returns once the pod has changed or a moment has passed, and reports whether ctx is still live.
func (p *pod) awaitChange(ctx context.Context) bool {
	select {
	case <-ctx.Done():
	case <-p.changed:
	case <-time.After(moment):
	}
	return ctx.Err() == nil
}

func (p *pod) live(ctx context.Context) {
	if !p.schedule(ctx) {
		return
	}
	for ctx.Err() == nil && p.object.Load().DeletionTimestamp == nil {
		p.runUntilRedirected(ctx)
	}
	p.terminate(ctx)
}

// runUntilRedirected runs the containers until the pod is deleted or given another behaviour.
func (p *pod) runUntilRedirected(ctx context.Context) {
	object := p.object.Load()
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	running.Go(func() { p.run(ctx, object) })
	for {
		select {
		case <-ctx.Done():
			return
		case <-p.changed:
		}
		latest := p.object.Load()
		if latest.DeletionTimestamp != nil || latest.Annotations[BehaviourAnnotation] != object.Annotations[BehaviourAnnotation] {
			return
		}
		p.followGates(ctx, latest)
	}
}

func (p *pod) run(ctx context.Context, object *corev1.Pod) {
	switch does := podBehaviour(object); {
	case does.has("manual"):
		return
	case does.has("evicted"):
		p.change(ctx, func() { p.evicted = true; p.killAll(137, "Error") })
		p.warn(ctx, "", "Evicted", evictionMessage)
		return
	}
	p.change(ctx, func() {})
	// The nodes of a cluster without DNS say this of healthy pods too.
	p.warn(ctx, "", "MissingClusterDNS", "kubelet does not have ClusterDNS IP configured and cannot create Pod using \"ClusterFirst\" policy. Falling back to \"Default\" policy.")
	if !p.mountVolumes(ctx, object) {
		return
	}
	var running sync.WaitGroup
	defer running.Wait()
	for _, c := range p.inits {
		if c.isSidecar() {
			running.Go(func() { c.run(ctx, imageBehaviour(c.spec.Image)) })
		} else if !c.run(ctx, imageBehaviour(c.spec.Image)) {
			return
		}
	}
	for i, c := range p.mains {
		running.Go(func() { c.runEachImage(ctx, i) })
	}
}

func (p *pod) mountVolumes(ctx context.Context, object *corev1.Pod) bool {
	for _, volume := range object.Spec.Volumes {
		for {
			absent := p.firstAbsent(ctx, volumeSources(volume))
			if absent == "" {
				break
			}
			p.warn(ctx, "", "FailedMount", fmt.Sprintf("MountVolume.SetUp failed for volume %q : %s", volume.Name, absent))
			if !sleep(ctx, backOff) {
				return false
			}
		}
	}
	return true
}

func (p *pod) terminate(ctx context.Context) {
	object := p.object.Load()
	if ctx.Err() != nil {
		return
	}
	does, grace := podBehaviour(object), time.Duration(*object.DeletionGracePeriodSeconds)*time.Second
	if !sleep(ctx, min(does.duration("linger", 2*time.Second), grace)) {
		return
	}
	if !does.has("manual") {
		p.change(ctx, func() {
			p.killAll(143, "Error")
			for _, c := range p.mains {
				c.setLostIfNeverStarted()
			}
		})
	}
	p.persist(ctx, func() error {
		return p.kubelet.client.Delete(ctx, object, metav1.DeleteOptions{
			GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(object.UID)),
		})
	})
}

// persist sends a request until it is answered, while the pod's node is ready.
func (p *pod) persist(ctx context.Context, send func() error) {
	for {
		if p.kubelet.nodeReady(p.object.Load().Spec.NodeName) {
			if err := send(); err == nil || apierrors.IsNotFound(err) || apierrors.IsConflict(err) || apierrors.IsInvalid(err) {
				return
			}
		}
		if !sleep(ctx, moment) {
			return
		}
	}
}
