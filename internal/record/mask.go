package record

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// masker replaces values that may be secret by digests. Equal values stay equal, so a replay still sees a
// changed template, and the key is thrown away, so a guess cannot be checked.
type masker struct{ key []byte }

func newMasker() masker { return masker{[]byte(rand.Text())} }

const longestPlainAnnotation = 256

var (
	// labelMaps have keys of the user's choosing, and a replay finds pods by them.
	labelMaps = []string{"labels", "matchLabels", "selector", "nodeSelector"}
	// dropped fields are bulk, or hold a metric provider's credentials.
	dropped = []string{"managedFields", "provider"}
	// maskedWhole fields have every string in them masked.
	maskedWhole = []string{"command", "args", "rayStartParams", "values", "valuesObject", "substitute", "resolvedPrometheusQuery", "ResolvedPrometheusQuery", "ResolvedWebURL"}
	// maskedValues are lists of name and value pairs.
	maskedValues = []string{"env", "httpHeaders", "headers", "parameters"}
)

func (m masker) object(object *kube.Object) (*kube.Object, error) {
	var tree map[string]any
	decoder := json.NewDecoder(bytes.NewReader(object.Raw))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		return nil, err
	}
	m.walk(tree)
	raw, err := json.Marshal(tree)
	return &kube.Object{Raw: raw}, err
}

func (m masker) walk(node any) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			m.walk(item)
		}
	case map[string]any:
		m.maskFields(node)
		for name, child := range node {
			if !slices.Contains(labelMaps, name) {
				m.walk(child)
			}
		}
	}
}

func (m masker) maskFields(fields map[string]any) {
	for _, name := range dropped {
		if _, isText := fields[name].(string); !isText {
			delete(fields, name)
		}
	}
	if message, ok := fields["message"].(string); ok {
		fields["message"] = workload.WithoutObjectDump(message)
	}
	// Deploy tools keep a copy of the whole object in an annotation, as JSON or packed.
	annotations, _ := fields["annotations"].(map[string]any)
	for name, value := range annotations {
		if text, _ := value.(string); strings.HasPrefix(text, "{") || len(text) > longestPlainAnnotation {
			m.mask(annotations, name)
		}
	}
	if kind := fields["kind"]; kind == "Secret" || kind == "ConfigMap" {
		m.mask(fields, "data", "stringData", "binaryData")
	}
	// A selector's or affinity's requirement has values too, and a replay needs them to find the same pods.
	if fields["operator"] == nil {
		m.mask(fields, maskedWhole...)
	}
	for _, name := range maskedValues {
		pairs, _ := fields[name].([]any)
		for _, item := range pairs {
			if pair, ok := item.(map[string]any); ok {
				m.mask(pair, "value")
			}
		}
		if _, isMap := fields[name].(map[string]any); isMap {
			m.mask(fields, name)
		}
	}
}

func (m masker) mask(fields map[string]any, names ...string) {
	for _, name := range names {
		if value, present := fields[name]; present {
			fields[name] = m.digestStrings(value)
		}
	}
}

func (m masker) digestStrings(node any) any {
	switch node := node.(type) {
	case string:
		mac := hmac.New(sha256.New, m.key)
		mac.Write([]byte(node))
		return "masked" + hex.EncodeToString(mac.Sum(nil)[:9])
	case []any:
		for i := range node {
			node[i] = m.digestStrings(node[i])
		}
	case map[string]any:
		for name := range node {
			node[name] = m.digestStrings(node[name])
		}
	}
	return node
}
