package api

import (
	"context"
	"encoding/json"
	"time"

	"k8s.io/apimachinery/pkg/watch"
)

const reconnectDelay = 200 * time.Millisecond

// Follow reports every object of the kind and namespace of like, and then each change, until ctx ends.
// After an outage it reports them all again; deletions during the outage are missed.
func Follow[T Object](ctx context.Context, client *Client, like T, changed func(object T, deleted bool)) {
	for {
		watchOnce(ctx, client, like, changed)
		select {
		case <-ctx.Done():
			return
		case <-time.After(reconnectDelay):
		}
	}
}

func watchOnce[T Object](ctx context.Context, client *Client, like T, changed func(T, bool)) {
	path, err := client.collection(ctx, like)
	if err != nil {
		return
	}
	stream, err := client.REST.Get().AbsPath(path).Param("watch", "true").Param("resourceVersion", "0").Stream(ctx)
	if err != nil {
		return
	}
	defer stream.Close()
	for decoder := json.NewDecoder(stream); ; {
		var event struct {
			Type   watch.EventType
			Object T
		}
		if decoder.Decode(&event) != nil || event.Type == watch.Error {
			return
		}
		changed(event.Object, event.Type == watch.Deleted)
	}
}
