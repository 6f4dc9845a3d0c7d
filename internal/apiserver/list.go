package apiserver

import (
	"context"
	"encoding/json"
	"io"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// pageSize is kubectl's.
const pageSize = 500

// ListOptions say what to keep of a list. The zero value keeps everything.
type ListOptions struct {
	Form kube.Form
	// Keep, if set, picks the objects to return.
	Keep func(*kube.Object) bool
	// Limit, if set, ends the list once that many objects have been read, kept or not.
	Limit int
}

// Listing is the reply to a list.
type Listing struct {
	Objects []*kube.Object
	// Version is the resource version from which to watch the objects.
	Version string
	// Truncated says that the limit was reached before the end.
	Truncated bool
}

// List returns the objects that match q, whole, and the resource version from which to watch them.
func (c *Client) List(ctx context.Context, q kube.Query) ([]*kube.Object, string, error) {
	listing, err := c.ListWith(ctx, q, ListOptions{})
	return listing.Objects, listing.Version, err
}

// ListWith reads the objects that match q page by page, and decodes each as it arrives.
func (c *Client) ListWith(ctx context.Context, q kube.Query, options ListOptions) (Listing, error) {
	r := request{verb: "list", query: q, path: collectionPath(q), params: selectors(q)}
	list := &listReader{options: options, decoder: kube.NewDecoder(options.Form, &c.siblings)}
	for {
		limit := pageSize
		if options.Limit > 0 {
			limit = min(limit, options.Limit-list.count)
		}
		r.params.Set("limit", strconv.Itoa(limit))
		if err := c.exchange(ctx, r, list.readPage); err != nil {
			return Listing{}, err
		}
		more := list.page.Continue != ""
		if !more || options.Limit > 0 && list.count >= options.Limit {
			return Listing{Objects: list.kept, Version: list.page.ResourceVersion, Truncated: more}, nil
		}
		r.params.Set("continue", list.page.Continue)
	}
}

// listReader gathers the pages of one list.
type listReader struct {
	options ListOptions
	decoder *kube.Decoder

	page  metav1.ListMeta
	count int
	kept  []*kube.Object
}

func (l *listReader) readPage(body io.Reader) error {
	l.page = metav1.ListMeta{}
	stream := json.NewDecoder(body)
	return eachField(stream, func(name string) error {
		switch name {
		case "metadata":
			return stream.Decode(&l.page)
		case "items":
			return eachItem(stream, func() error { return l.readItem(stream) })
		default:
			return stream.Decode(new(json.RawMessage))
		}
	})
}

func (l *listReader) readItem(stream *json.Decoder) error {
	object, err := l.decoder.Next(stream.Decode)
	if err != nil {
		return err
	}
	l.count++
	isNull := object.Name == ""
	if !isNull && (l.options.Keep == nil || l.options.Keep(object)) {
		l.kept = append(l.kept, object)
	}
	return nil
}
