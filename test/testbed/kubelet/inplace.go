package kubelet

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
)

// noteImages tells each main container whose image the edit changed.
func (p *pod) noteImages(before, after *corev1.Pod) {
	for i, c := range p.mains {
		if before.Spec.Containers[i].Image == after.Spec.Containers[i].Image {
			continue
		}
		select {
		case c.imageChanged <- struct{}{}:
		default:
		}
	}
}

// runEachImage runs the main container at that index, and restarts it whenever its image is changed.
func (c *container) runEachImage(ctx context.Context, index int) {
	for ctx.Err() == nil {
		object := c.pod.object.Load()
		c.adoptImage(ctx, object.Spec.Containers[index].Image)
		runCtx, stop := context.WithCancel(ctx)
		var running sync.WaitGroup
		running.Go(func() { c.run(runCtx, mainBehaviour(object, &c.spec)) })
		select {
		case <-ctx.Done():
		case <-c.imageChanged:
		}
		stop()
		running.Wait()
	}
}

// adoptImage stops a run of another image. The status keeps that image's name until the new one has started.
func (c *container) adoptImage(ctx context.Context, image string) {
	if c.ended || c.spec.Image == image {
		return
	}
	c.pod.change(ctx, func() {
		c.spec.Image = image
		c.setTerminated(0, "Completed")
		if c.status.ContainerID == "" {
			c.status.Image = image
		}
	})
}
