package helmrecord

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// maxUnpacked bounds a record, which the API server limits to 1 MiB only while it is compressed.
const maxUnpacked = 64 << 20

var (
	errNoRelease = errors.New("it has no key called release")
	errNotBase64 = errors.New("its key release is not base64")
	errNotGzip   = errors.New("its compressed data is damaged")
	errTooLarge  = errors.New("it unpacks to more than the limit of 64 MiB")
	errNotJSON   = errors.New("it is not the JSON of a Helm release")
)

// storedRelease is a record's content: https://github.com/helm/helm/blob/v4.2.0/pkg/release/v1/release.go
// Its times stay text, since Helm writes "" for one that is unset.
type storedRelease struct {
	Name string `json:"name"`
	Info struct {
		Description      string `json:"description"`
		LastDeployed     string `json:"last_deployed"`
		RollbackRevision int    `json:"rollback_revision"`
	} `json:"info"`
	Chart struct {
		Metadata struct {
			Name    string `json:"name"`
			Version string `json:"version"`
		} `json:"metadata"`
	} `json:"chart"`
	Values   json.RawMessage `json:"config"`
	Manifest string          `json:"manifest"`
	Hooks    []storedHook    `json:"hooks"`
}

type storedHook struct {
	Name     string   `json:"name"`
	Kind     string   `json:"kind"`
	Manifest string   `json:"manifest"`
	Events   []string `json:"events"`
	LastRun  struct {
		StartedAt string `json:"started_at"`
		Phase     string `json:"phase"`
	} `json:"last_run"`
}

// unpack undoes https://github.com/helm/helm/blob/v4.2.0/pkg/storage/driver/util.go
func unpack(storage kube.Resource, object *kube.Object) (*storedRelease, error) {
	var holder struct {
		Data struct {
			Release string `json:"release"`
		} `json:"data"`
	}
	if err := json.Unmarshal(object.Raw, &holder); err != nil || holder.Data.Release == "" {
		return nil, errNoRelease
	}
	data, err := base64.StdEncoding.DecodeString(holder.Data.Release)
	if err == nil && storage == kube.Secrets {
		data, err = base64.StdEncoding.AppendDecode(nil, data)
	}
	if err != nil {
		return nil, errNotBase64
	}
	if bytes.HasPrefix(data, []byte{0x1f, 0x8b, 0x08}) {
		data, err = gunzip(data)
	}
	if err != nil {
		return nil, err
	}
	var stored storedRelease
	if err := json.Unmarshal(data, &stored); err != nil || stored.Name == "" {
		return nil, errNotJSON
	}
	return &stored, nil
}

func gunzip(packed []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, errNotGzip
	}
	data, err := io.ReadAll(io.LimitReader(reader, maxUnpacked+1))
	switch {
	case err != nil:
		return nil, errNotGzip
	case len(data) > maxUnpacked:
		return nil, errTooLarge
	}
	return data, nil
}

// parseTime returns the zero time for one that is unset.
func parseTime(text string) time.Time {
	parsed, _ := time.Parse(time.RFC3339Nano, text)
	return parsed
}
