package apiserver

import (
	"net/url"
	"strconv"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

func rootPath(r kube.Resource) string {
	if r.Group == "" {
		return "/api/" + r.Version
	}
	return "/apis/" + r.APIVersion()
}

func collectionPath(q kube.Query) string {
	if q.Namespace == "" {
		return rootPath(q.Resource) + "/" + q.Resource.Plural
	}
	return rootPath(q.Resource) + "/namespaces/" + url.PathEscape(q.Namespace) + "/" + q.Resource.Plural
}

func objectPath(q kube.Query) string { return collectionPath(q) + "/" + url.PathEscape(q.Name) }

func selectors(q kube.Query) url.Values {
	values := url.Values{}
	if q.Labels != "" {
		values.Set("labelSelector", q.Labels)
	}
	switch {
	case q.Name != "":
		values.Set("fieldSelector", "metadata.name="+q.Name)
	case q.Fields != "":
		values.Set("fieldSelector", q.Fields)
	}
	return values
}

func logParameters(l kube.LogTail) url.Values {
	return url.Values{
		"container": {l.Container},
		"previous":  {strconv.FormatBool(l.Previous)},
		"tailLines": {strconv.Itoa(l.Lines)},
	}
}
