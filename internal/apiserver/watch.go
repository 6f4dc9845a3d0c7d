package apiserver

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// watchSpan is how long the server keeps one watch open. Its renewal is the only sign of life in a
// wait where nothing changes.
const watchSpan = kube.SilenceLimit - 10*time.Second

// Change is one event of a watch.
type Change struct {
	Object  *kube.Object
	Deleted bool
}

// Watch passes on the changes after a resource version, and calls opened once the server has accepted it.
// It returns the version to resume from, with a nil error if the server ended the watch in good order.
func (c *Client) Watch(ctx context.Context, q kube.Query, version string, opened func(), changed func(Change)) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, kube.SilenceLimit)
	defer cancel()
	params := selectors(q)
	params.Set("watch", "true")
	params.Set("allowWatchBookmarks", "true")
	params.Set("resourceVersion", version)
	params.Set("timeoutSeconds", strconv.Itoa(int(watchSpan.Seconds())))
	r := request{verb: "watch", about: q, path: collectionPath(q), params: params}
	body, err := c.open(ctx, r)
	if err != nil {
		return version, err
	}
	defer body.Close()
	opened()
	for events := json.NewDecoder(body); ; {
		var event struct {
			Type   string
			Object kube.Object
		}
		switch err := events.Decode(&event); {
		case errors.Is(err, io.EOF):
			return version, nil
		case err != nil:
			return version, c.transportError(r, err)
		}
		switch event.Type {
		case "ADDED", "MODIFIED", "DELETED":
			changed(Change{Object: &event.Object, Deleted: event.Type == "DELETED"})
		case "BOOKMARK":
		default:
			return version, c.watchError(r, &event.Object)
		}
		version = event.Object.ResourceVersion
	}
}

func (c *Client) watchError(r request, object *kube.Object) *kube.Error {
	status, err := kube.Decode[struct {
		Code    int
		Message string
	}](object)
	if err != nil {
		return c.transportError(r, err)
	}
	return c.statusError(r, status.Code, status.Message)
}
