package observe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// minHealthyWatch is how long a watch with no events must last to count as working.
const minHealthyWatch = 2 * time.Second

// watcher keeps one group up to date, by list and watch or else by polling.
type watcher struct {
	*Observer
	group   *group
	backoff *wait.Backoff
	polling bool
	// useGet says that the only member is read with get, because it is polled or may not be listed.
	useGet bool
	// listed says that the members have been loaded at least once.
	listed bool
	// polled holds the resource versions that the last poll sent, so that an unchanged one sends nothing.
	polled []string
	// silences counts the watches in a row that stayed open and gave no answer.
	silences int
}

func (o *Observer) startWatcher(ctx context.Context, members []*member) {
	w := &watcher{Observer: o, group: newGroup(members), backoff: apiserver.NewBackoff(), polling: o.options.Poll}
	w.useGet = w.polling && w.group.query.Name != ""
	o.spawn(func() { w.run(ctx) })
}

func (w *watcher) run(ctx context.Context) {
	for ctx.Err() == nil {
		version, err := w.refresh(ctx)
		switch {
		case err != nil && w.group.query.Name != "" && !w.useGet:
			w.useGet = true
		case err != nil:
			w.handleRefusal(ctx, err)
			return
		case w.polling:
			apiserver.Sleep(ctx, w.options.PollInterval)
		default:
			w.watchFrom(ctx, version)
		}
	}
}

// refresh reads the group and sends each member its objects. It returns the version to watch from.
func (w *watcher) refresh(ctx context.Context) (string, error) {
	// After a broken watch the caller's view is old. It learns that from Behind, until a failure tells it.
	done := func() {}
	if w.listed && !w.polling {
		done = w.markBusy()
	}
	defer done()
	var listing apiserver.Listing
	err := w.load(ctx, w.group, w.group.byName() && !w.useGet, func() (err error) {
		if w.useGet {
			listing, err = w.get(ctx, w.group)
		} else {
			listing, err = w.list(ctx, w.group, 0)
		}
		if err != nil {
			done()
			w.polled = nil
		}
		return err
	})
	if err != nil {
		return "", err
	}
	if w.useGet && !w.polling {
		w.fallBackToPolling(ctx, "not allowed to list or watch")
	}
	w.listed = true
	w.deliver(ctx, listing)
	return listing.Version, nil
}

func (w *watcher) deliver(ctx context.Context, listing apiserver.Listing) {
	if w.polling {
		versions := []string{}
		for _, object := range listing.Objects {
			versions = append(versions, object.ResourceVersion)
		}
		if w.polled != nil && slices.Equal(versions, w.polled) {
			return
		}
		w.polled = versions
	}
	defer w.markBusy()()
	shares := w.group.split(listing.Objects)
	for _, m := range w.group.members {
		w.emitTo(ctx, m, kube.Observation{Type: kube.Loaded, Objects: shares[m], Version: listing.Version})
	}
}

// handleRefusal hands the members to narrower watchers, or else tells them that they cannot be read.
func (w *watcher) handleRefusal(ctx context.Context, err error) {
	if ctx.Err() != nil {
		return
	}
	smaller := w.group.narrowed(kube.ClassOf(err))
	for _, members := range smaller {
		w.startWatcher(ctx, members)
	}
	if smaller == nil {
		w.emitToAll(ctx, w.group, failure(kube.Refused, err))
	}
}

func (w *watcher) fallBackToPolling(ctx context.Context, why string) {
	w.polling = true
	message := fmt.Sprintf("%s %s; polling every %s instead", why, w.group.query.Subject(), w.options.PollInterval)
	w.emit(ctx, kube.Observation{Type: kube.Notice, Query: w.group.query, Message: message})
}

// watchFrom returns when the group must be listed again. One broken watch is resumed, which misses nothing.
func (w *watcher) watchFrom(ctx context.Context, version string) {
	q, _ := w.versioned(ctx, w.group) // The list has just cached the version.
	for failures := 0; failures < 2 && ctx.Err() == nil; {
		watch, err := w.clientFor(q).Watch(ctx, q, w.group.form(), version)
		if err != nil {
			w.prepareToRelist(ctx, err)
			return
		}
		opened := time.Now()
		err = w.forward(ctx, watch)
		switch kube.ClassOf(err) {
		case kube.Forbidden, kube.Silent, kube.Expired, kube.Malformed:
			w.prepareToRelist(ctx, err)
			return
		}
		if time.Since(opened) >= minHealthyWatch || watch.Version() != version {
			failures = 0
			w.silences = 0
			w.backoff = apiserver.NewBackoff()
		} else {
			failures++
			apiserver.Sleep(ctx, apiserver.RetryDelay(w.backoff, err))
		}
		version = watch.Version()
	}
}

// forward sends the members their changes until the watch ends. It returns nil for an end in good order.
func (w *watcher) forward(ctx context.Context, watch *apiserver.Watch) error {
	w.watches.Store(watch, true)
	defer w.watches.Delete(watch)
	defer watch.Close()
	for {
		change, err := watch.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		objects := []*kube.Object{change.Object}
		losing, having := w.group.route(change)
		for _, m := range losing {
			w.emitTo(ctx, m, kube.Observation{Type: kube.Deleted, Objects: objects})
		}
		for _, m := range having {
			w.emitTo(ctx, m, kube.Observation{Type: kube.Changed, Objects: objects})
		}
	}
}

// prepareToRelist deals with a watch that cannot be resumed.
func (w *watcher) prepareToRelist(ctx context.Context, err error) {
	switch kube.ClassOf(err) {
	case kube.Forbidden:
		w.fallBackToPolling(ctx, "not allowed to watch")
	case kube.Silent:
		w.emitToAll(ctx, w.group, failure(kube.Lost, err))
		w.silences++
		// Deadlines leave out silent time, so a proxy that swallows every watch would stop them for good.
		if w.silences > 1 {
			w.fallBackToPolling(ctx, "no answer comes from watches on")
		}
	default:
		apiserver.Sleep(ctx, apiserver.RetryDelay(w.backoff, err))
	}
}
