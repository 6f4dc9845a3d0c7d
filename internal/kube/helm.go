package kube

import "strings"

var (
	// ConfigMaps are read only for the records that Helm may keep in them.
	ConfigMaps = Resource{"", "v1", "configmaps"}
	// HelmReleases is served by no cluster. It stands for the releases that Helm's records describe.
	HelmReleases = Resource{"helm.sh", "v3", "helms"}
)

const helmSelector = "owner=helm,name="

// HelmRecords picks the records of one release among Secrets or ConfigMaps.
func HelmRecords(storage Resource, namespace, release string) Query {
	return Query{Resource: storage, Namespace: namespace, Labels: helmSelector + release}
}

// IsHelmRecords reports whether [HelmRecords] made the query.
func (q Query) IsHelmRecords() bool {
	return (q.Resource == Secrets || q.Resource == ConfigMaps) && strings.HasPrefix(q.Labels, helmSelector)
}
